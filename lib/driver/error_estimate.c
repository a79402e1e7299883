#include "driver/error_estimate.h"

#include "base/memory.h"
#include "base/text.h"
#include "driver/checkpoint/checkpoint.h"
#include "driver/corrections.h"
#include "driver/range.h"
#include "krylov/type.h"

#include <float.h>

/* Of b by rows, over x. A random x gives 0.5 or more, and the load of a smooth one far less. */
static const double least_roughness = 1.0 / 3;
/* In x, beside its largest element. */
static const double tolerated_error = 1e-5;
/* A relative residual that is still within a method's reach on a singular matrix. */
static const double near_rounding = 1e-13;

/* A norm by rows, over this, is in the units of x. */
static double unit_of_rows(const Refinement *refinement) {
    const RowScales *scales = refinement->checker.scales;
    return scales->largest != NULL ? 1 : scales->level;
}

/* A dominant diagonal bounds the inverse, by its margin or else by the size of an even mesh that is held. */
static bool is_well_conditioned(const Solver *solver) {
    const Traits *traits = &solver->system.given_traits;
    return !solver->matrix_free.is_in_use && traits->dominant &&
           (LEAST_CONTRAST * (2 - traits->scaled_norm) >= 1 ||
            (traits->nearly_symmetric && traits->is_held && LEAST_CONTRAST * traits->least_coupling > traits->largest));
}

static bool is_in_doubt(const Refinement *refinement, const Rhs *rhs) {
    const Check *check = &rhs->check;
    const ErrorEstimate *estimate = &rhs->estimate;
    if (!check->solved || check->at_floor || !rhs->criterion.takes_floor)
        return false;
    if (estimate->is_made)
        return estimate->x_norm > 0 && !estimate->has_moved &&
               fabs(check->x.euclidean / estimate->x_norm - 1) > 0.1 * tolerated_error;
    const double whole = rhs->criterion.scale.by_rows, fixed = fmin(rhs->fixed_b / whole, 1);
    return check->residual.by_rows > fmax(0.1 * near_rounding * whole, rhs->criterion.least) &&
           check->x.euclidean > 0 &&
           whole * sqrt(1 - fixed * fixed) >= least_roughness * unit_of_rows(refinement) * check->x.euclidean;
}

/* The slow modes of edge elements are gradients, which AMS either solves for or leaves to the gauge. */
static bool treats_gradients(const Refinement *refinement) {
    const Krylov *krylov = refinement->root != NULL ? krylov_of(refinement->root) : NULL;
    return krylov != NULL && linop_has(krylov->pc, PROPERTY_TAKES_GRADIENT) &&
           refinement->solver->system.features.edges.are_found;
}

/* The matrix is singular, and what lies outside its range is unknown. */
static bool has_unknown_range(const Solver *solver) {
    const Traits *traits = &solver->system.given_traits;
    return !solver->matrix_free.is_in_use && traits->rows_sum_to_zero && !traits->nearly_symmetric;
}

bool error_estimate_is_due(const Refinement *refinement) {
    if (!solver_is_square(refinement->solver) || is_well_conditioned(refinement->solver) ||
        has_unknown_range(refinement->solver) || treats_gradients(refinement))
        return false;
    for (const Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++)
        if (is_in_doubt(refinement, rhs))
            return true;
    return false;
}

typedef struct RandomSolve {
    Refinement *refinement;
    int64_t iterations;
} RandomSolve;

static void count_iteration(void *user, const double *residuals, bool latest) {
    (void)residuals;
    (void)latest;
    ((RandomSolve *)user)->iterations++;
}

static Stop take_pause(void *user, const Goal *goals) {
    return checkpoint_amid_correction(((RandomSolve *)user)->refinement, NULL, goals);
}

/* Random, at each row's scale, and as the methods see it. */
static Status draw_rhs(const Solver *solver, double *g) {
    const Layout *rows = &solver->system.host->matrix->rows;
    const RowScales *scales = solver_row_scales(solver);
    host_randomize(solver->job, rows, 7, g);
    for (int32_t row = 0; row < rows->count; row++)
        g[row] *= row_scale(scales, row);
    constraints_clear(&solver->system.constraints, g);
    TRY(range_project(solver, g));
    host_divide(solver->job, g, g, solver->system.equilibration.row_divisors, rows->count);
    return LAMINA_OK;
}

/* Its root mean square by rows. The host's scales are those of earlier values, once a device has taken new ones. */
static double size_of_draw(const Solver *solver) {
    const double *scales = solver_row_scales(solver)->largest;
    const int32_t rows = solver->system.host->matrix->rows.count;
    const double drawn = scales != NULL ? host_norms(solver->job, scales, rows).largest : 1;
    return (solver->matrix_free.scales.largest != NULL ? 1 : drawn / solver->system.given_traits.largest) / sqrt(3);
}

/* A single mode holds more than a tenth of one row's share nine times in ten. But in a definite matrix that is held,
 * with rows that are alike and unscaled, nothing floats, so slow modes come in great numbers or not at all. */
static double reduction_for(const Solver *solver) {
    const Traits *traits = &solver->system.left_traits;
    const bool is_even = !solver->matrix_free.is_in_use && traits_look_definite(traits) && traits->is_held &&
                         !traits_may_be_scaled(traits) && traits->row_spread < LEAST_CONTRAST;
    const double for_one_mode = 0.1 / sqrt((double)solver->system.host->matrix->rows.total);
    return fmax(for_one_mode, is_even ? 1e-2 : solver->tree.single ? 1e-3 : 0);
}

/* What the root would take for ten digits. */
static int64_t limit_for(double pace) {
    enum { LEAST = 10, WITHOUT_A_PACE = 1000 };
    return pace > 0 ? LEAST + (int64_t)(10 * pace) : WITHOUT_A_PACE;
}

/* Where the root cannot solve for it, the error may be any number of times the residual. */
static Status solve_random_rhs(Refinement *refinement, double pace, double *vector, double *amplification) {
    Solver *solver = refinement->solver;
    const System *system = &solver->system;
    const Layout *rows = &system->host->matrix->rows;
    LinOp *root = refinement->root;
    TRY(draw_rhs(solver, vector));
    const double norm = host_norms(solver->job, vector, rows->count).euclidean;
    const double unit = power_of_two_near(norm);
    RandomSolve solve = {refinement, 0};
    Goal goals[MAX_RHS] = {{.initial = norm / unit, .target = reduction_for(solver) * norm / unit}};
    for (int32_t c = 1; c < MAX_RHS; c++)
        goals[c].stop = STOP_CONVERGED;
    host_scale(solver->job, vector, 1 / unit, rows->count);
    TRY(job_agree(solver->job, root->type->solver->load(root, 0, vector)));
    alarm_start_ticking(&refinement->checkpoint->alarm);
    TRY(corrections_run_task(refinement, (SolveTask){.goals = goals,
                                                     .limit = limit_for(pace),
                                                     .observe = count_iteration,
                                                     .pause = take_pause,
                                                     .user = &solve}));
    root->type->solver->fetch(root, 0, vector);
    TRY(job_agree(solver->job, device_status(&solver->device)));
    host_divide(solver->job, vector, vector, system->equilibration.column_divisors, rows->count);
    const double largest = ldexp(unit, system->exponent) * host_norms(solver->job, vector, rows->count).largest;
    const bool is_solved = goals[0].stop == STOP_CONVERGED;
    *amplification = fmin(is_solved ? largest / size_of_draw(solver) : INFINITY, 1 / DBL_EPSILON);
    job_log(solver->job, LAMINA_LOG_DETAIL,
            "a random right-hand side is %s in %s iterations: an error may be %.0e times its residual",
            is_solved ? "solved" : "not solved", text_count(solve.iterations).text, *amplification);
    return LAMINA_OK;
}

static bool are_within_a_decade(double one, double other) {
    return one < 10 * other && other < 10 * one;
}

static Status find_amplification(Refinement *refinement, double pace, double *amplification) {
    Solver *solver = refinement->solver;
    const Traits *traits = &solver->system.given_traits;
    Amplification *known = &solver->system.amplification;
    *amplification = known->factor;
    if (known->factor > 0 && are_within_a_decade(known->norm, traits->norm) &&
        are_within_a_decade(known->least_row_norm, traits->least_row_norm))
        return LAMINA_OK;
    if (refinement->checkpoint->resumed && pace == 0) { /* no checkpoint holds a random solve, and it might never end */
        *amplification = 1 / DBL_EPSILON;
        return LAMINA_OK;
    }
    double *vector = NULL;
    Status status =
        job_agree(solver->job, ALLOCATE(&solver->job->error, vector, solver->system.host->matrix->rows.count));
    status = status == LAMINA_OK ? solve_random_rhs(refinement, pace, vector, amplification) : status;
    free(vector);
    if (status == LAMINA_OK && refinement->checkpoint->stop == STOP_NONE)
        *known = (Amplification){*amplification, traits->norm, traits->least_row_norm};
    return status;
}

/* On a singular matrix the floor is out of reach. So it is asked for only once the way there has moved x. Until then
 * nothing speaks against x, and a method that the user has named may end with a warning. */
static void tighten(const Config *config, Rhs *rhs, double hidden, bool may_be_singular) {
    Criterion *criterion = &rhs->criterion;
    const Criterion before = *criterion;
    const double reachable = near_rounding * criterion->scale.by_rows;
    criterion_tighten(criterion, hidden);
    if (may_be_singular)
        criterion->fallback = fmax(criterion->fallback, fmin(10 * reachable, before.fallback));
    if (may_be_singular && !rhs->estimate.is_made) {
        criterion->target.by_rows = fmax(criterion->target.by_rows, fmin(reachable, before.target.by_rows));
        criterion->fallback = chooses_method(config) ? criterion->fallback : before.fallback;
        rhs->estimate = (ErrorEstimate){.x_norm = rhs->check.x.euclidean, .earlier_target = before.target.by_rows};
    }
    rhs->check.solved = rhs->check.residual.by_rows <= criterion->target.by_rows;
}

static double *earlier_x_of(const Refinement *refinement, const Rhs *rhs) {
    return refinement->earlier_x + (rhs - refinement->rhs) * refinement->solver->system.host->matrix->rows.count;
}

/* A device's x is not here, and is not taken further. */
static Status keep_x(Refinement *refinement, const Rhs *rhs) {
    Job *job = refinement->solver->job;
    const int64_t rows = refinement->solver->system.host->matrix->rows.count;
    if (refinement->residuals == NULL)
        return LAMINA_OK;
    if (refinement->earlier_x == NULL)
        TRY(job_agree(job, ALLOCATE(&job->error, refinement->earlier_x, refinement->count * rows)));
    memory_copy(earlier_x_of(refinement, rhs), rhs->x, rows * (int64_t)sizeof *rhs->x, job->threads);
    return LAMINA_OK;
}

Status error_estimate_apply(Refinement *refinement, double pace) {
    double amplification = 0;
    TRY(find_amplification(refinement, pace, &amplification));
    const double root_of_rows = sqrt((double)refinement->solver->system.host->matrix->rows.total);
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        if (!is_in_doubt(refinement, rhs))
            continue;
        const double as_large_as_x = unit_of_rows(refinement) * root_of_rows * rhs->check.x.largest / amplification;
        rhs->estimate.has_moved = rhs->estimate.is_made;
        if (rhs->check.residual.by_rows > tolerated_error * as_large_as_x)
            tighten(&refinement->solver->config, rhs, rhs->criterion.scale.by_rows / as_large_as_x,
                    amplification * near_rounding >= 1);
        if (rhs->estimate.x_norm > 0 && !rhs->estimate.is_made)
            TRY(keep_x(refinement, rhs));
        rhs->estimate.is_made = true;
    }
    return LAMINA_OK;
}

/* CG breaks down on a null vector, and not on a small eigenvalue. */
static bool shows_null_vector(const Refinement *refinement, const Rhs *rhs) {
    const Krylov *krylov = krylov_of(refinement->root);
    return rhs->estimate.has_swollen || refinement->has_null_pivots ||
           (rhs->stop == STOP_BREAKDOWN && krylov != NULL && krylov->method->requirement == REQUIRE_DEFINITE);
}

void error_estimate_withdraw(Refinement *refinement) {
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        if (rhs->check.solved || rhs->estimate.x_norm == 0 || !shows_null_vector(refinement, rhs))
            continue;
        job_log(refinement->solver->job, LAMINA_LOG_DETAIL, "the matrix is singular, so x has no error to estimate");
        memory_copy(rhs->x, earlier_x_of(refinement, rhs),
                    refinement->solver->system.host->matrix->rows.count * (int64_t)sizeof *rhs->x,
                    refinement->solver->job->threads);
        rhs->criterion.target.by_rows = rhs->criterion.fallback = rhs->estimate.earlier_target;
        rhs->estimate.x_norm = 0;
        rhs_check(rhs);
    }
}
