#include "driver/error_estimate.h"

#include "base/memory.h"
#include "driver/amplification.h"
#include "krylov/type.h"

/* Of b by rows, over x. A random x gives 0.5 or more, and the load of a smooth one far less. */
static const double least_roughness = 1.0 / 3;
/* In x, beside its largest element. */
static const double tolerated_error = 1e-5;

/* A norm by rows, over this, is in the units of x. */
static double unit_of_rows(const Refinement *refinement) {
    const RowScales *scales = refinement->checker.scales;
    return scales->largest != NULL ? 1 : scales->level;
}

/* A dominant diagonal bounds the inverse, by its margin or else by the size of an even mesh that is firmly held. */
static bool is_well_conditioned(const Solver *solver) {
    const Traits *traits = &solver->system.given_traits;
    const bool is_even = traits->nearly_symmetric && LEAST_CONTRAST * traits->least_coupling > traits->largest;
    const bool is_firm = !traits->is_faintly_held || traits->scaled_norm <= 2 - 1e-5;
    return !solver->matrix_free.is_in_use &&
           (traits_dominate_clearly(traits) || (traits->dominant && is_even && is_firm));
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
    return check->residual.by_rows > fmax(0.1 * NEAR_ROUNDING * whole, rhs->criterion.least) &&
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

/* On a singular matrix the floor is out of reach. So it is asked for only once the way there has moved x. Until then
 * nothing speaks against x, and a method that the user has named may end with a warning. */
static void tighten(const Config *config, Rhs *rhs, double hidden, bool is_in_stages) {
    Criterion *criterion = &rhs->criterion;
    const Criterion before = *criterion;
    const double reachable = NEAR_ROUNDING * criterion->scale.by_rows;
    criterion_tighten(criterion, hidden);
    if (is_in_stages)
        criterion->fallback = fmax(criterion->fallback, fmin(10 * reachable, before.fallback));
    if (is_in_stages && !rhs->estimate.is_made) {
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

Status error_estimate_apply(Refinement *refinement, int64_t iterations, double initial) {
    const double pace = (double)iterations / fmax(rhs_digits_since(refinement_worst(refinement), initial), 1);
    double amplification = 0;
    TRY(amplification_find(refinement, pace, &amplification));
    const double root_of_rows = sqrt((double)refinement->solver->system.host->matrix->rows.total);
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        if (!is_in_doubt(refinement, rhs))
            continue;
        const double as_large_as_x = unit_of_rows(refinement) * root_of_rows * rhs->check.x.largest / amplification;
        rhs->estimate.has_moved = rhs->estimate.is_made;
        if (rhs->check.residual.by_rows > tolerated_error * as_large_as_x)
            tighten(&refinement->solver->config, rhs, rhs->criterion.scale.by_rows / as_large_as_x,
                    amplification_may_be_infinite(amplification));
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
