#include "driver/amplification.h"

#include "base/memory.h"
#include "base/text.h"
#include "driver/checkpoint/checkpoint.h"
#include "driver/corrections.h"
#include "driver/range.h"

#include <float.h>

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

/* Random, at each row's scale, and as the methods see it. `*projects` stays true only if that has changed it. */
static Status draw_rhs(const Solver *solver, double *g, bool *projects) {
    const Layout *rows = &solver->system.host->matrix->rows;
    const RowScales *scales = solver_row_scales(solver);
    host_randomize(solver->job, rows, 7, g);
    for (int32_t row = 0; row < rows->count; row++)
        g[row] *= row_scale(scales, row);
    constraints_clear(&solver->system.constraints, g);
    TRY(*projects ? range_project(solver, g, projects) : LAMINA_OK);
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
                         !(traits->dominant && traits->is_faintly_held) && !traits_may_be_scaled(traits) &&
                         traits->row_spread < LEAST_CONTRAST;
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

/* Projecting takes several passes on the host, so a matrix that is seldom singular is tried without it first. */
static Status measure_amplification(Refinement *refinement, double pace, double *vector, double *amplification) {
    const Solver *solver = refinement->solver;
    const System *system = &solver->system;
    const bool may_project = !solver->matrix_free.is_in_use;
    const bool is_often_singular = system->features.saddle.is_found || system->given_traits.rows_sum_to_zero;
    bool projects = may_project && is_often_singular;
    TRY(draw_rhs(solver, vector, &projects));
    TRY(solve_random_rhs(refinement, pace, vector, amplification));
    projects = may_project && !is_often_singular && amplification_may_be_infinite(*amplification) &&
               refinement->checkpoint->stop == STOP_NONE;
    TRY(projects ? draw_rhs(solver, vector, &projects) : LAMINA_OK);
    return projects ? solve_random_rhs(refinement, pace, vector, amplification) : LAMINA_OK;
}

static bool are_within_a_decade(double one, double other) {
    return one < 10 * other && other < 10 * one;
}

Status amplification_find(Refinement *refinement, double pace, double *amplification) {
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
    status = status == LAMINA_OK ? measure_amplification(refinement, pace, vector, amplification) : status;
    free(vector);
    if (status == LAMINA_OK && refinement->checkpoint->stop == STOP_NONE)
        *known = (Amplification){*amplification, traits->norm, traits->least_row_norm};
    return status;
}
