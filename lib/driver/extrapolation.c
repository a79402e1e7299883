#include "driver/extrapolation.h"

#include "auto/cost.h"
#include "base/memory.h"
#include "krylov/small.h"

#include <math.h>
#include <string.h>

/* No residual sees a null vector or a region that floats, so nothing would stop those from growing step by step. */
static bool is_firmly_held(const Solver *solver) {
    const System *system = &solver->system;
    return solver_is_square(solver) && !solver->matrix_free.is_in_use && !system->given_traits.rows_sum_to_zero &&
           system->contrast == 1 && !system->features.saddle.is_found && !system->features.edges.are_found;
}

/* It takes a product and a dozen passes over vectors on the host, and may save half of the iterations. */
static bool pays(const Refinement *refinement) {
    const Solver *solver = refinement->solver;
    const Problem *problem = PROBLEM_OF(solver);
    const double digits = -log10(refinement->rhs->check.reduction);
    return problem->iterative != NULL &&
           solver->reuse.rule.pace * digits * cost_of_iteration(problem, solver->tree.iterative) >
               6 * cost_of_host_check(problem);
}

/* An x that outgrows b may be gathering a null vector that nothing has shown. */
static bool is_swelling(const Rhs *rhs, Trend *trend) {
    const double size = rhs->check.x.largest / rhs->criterion.scaled_b_norms.largest;
    trend->least_size = trend->least_size > 0 ? fmin(trend->least_size, size) : size;
    return size > 10 * trend->least_size;
}

/* Returns the share of the latest change that they leave unexplained. */
static double fit_weights(const Trend *trend, double *weights) {
    const int32_t n = trend->count - 1;
    double gram[TREND_STEPS * TREND_STEPS], t[TREND_STEPS * TREND_STEPS], left = trend->gram[0][0];
    for (int32_t i = 0; i < n; i++)
        memcpy(gram + (int64_t)i * n, &trend->gram[i + 1][1], (size_t)n * sizeof *gram);
    if (small_orthonormalize(n, gram, 1e-13, t) <= 0)
        return 1;
    for (int32_t k = 0; k < n; k++) {
        double part = 0;
        for (int32_t i = 0; i < n; i++)
            part += t[i * n + k] * trend->gram[0][i + 1];
        for (int32_t i = 0; i < n; i++)
            weights[i] += t[i * n + k] * part;
        left -= part * part;
    }
    return sqrt(fmax(left, 0) / trend->gram[0][0]);
}

static void try_weights(Refinement *refinement, const Trend *trend, const double *weights) {
    const Job *job = refinement->solver->job;
    const int32_t rows = refinement->solver->system.host->matrix->rows.count;
    Rhs *rhs = refinement->rhs;
    const double before = rhs_residual(rhs);
    double *trial = refinement->trials[0];
    for (int32_t i = 0; i < trend->count - 1; i++)
        host_add_multiple(job, trial, i == 0 ? rhs->x : trial, weights[i], trend->changes[i], rows);
    refinement_try(refinement, rhs, trial);
    job_log(job, LAMINA_LOG_DETAIL, "the trend of the last steps takes the residual from %.1e to %.1e", before,
            rhs_residual(rhs));
}

void extrapolation_apply(Refinement *refinement) {
    Solver *solver = refinement->solver;
    Trend *trend = &solver->reuse.trend;
    const Rhs *rhs = refinement->rhs;
    const int32_t rows = solver->system.host->matrix->rows.count;
    double **spare = &trend->changes[TREND_STEPS - 1];
    Error unused;
    trend->has_guess = trend->has_new_values && solver->config.reuse != REUSE_NOTHING && rhs->has_guess &&
                       !rhs->check.solved && solver->checkpointing.path == NULL && is_firmly_held(solver) &&
                       (trend->count > 0 || pays(refinement)) &&
                       job_max(solver->job, *spare == NULL && ALLOCATE(&unused, *spare, rows) != LAMINA_OK) == 0;
    trend->has_new_values = false;
    if (!trend->has_guess)
        return;
    memory_copy(*spare, rhs->x, rows * (int64_t)sizeof **spare, solver->job->threads);
    double weights[TREND_STEPS] = {0};
    if (!is_swelling(rhs, trend) && trend->count > 1 && fit_weights(trend, weights) < 0.1)
        try_weights(refinement, trend, weights);
    else if (trend->count == TREND_STEPS && !pays(refinement))
        trend->has_guess = false;
}

void extrapolation_note(const Refinement *refinement) {
    Solver *solver = refinement->solver;
    Trend *trend = &solver->reuse.trend;
    const int32_t rows = solver->system.host->matrix->rows.count;
    if (!trend->has_guess || !refinement->rhs->check.solved) {
        trend->count = 0;
        return;
    }
    double *latest = trend->changes[TREND_STEPS - 1];
    host_add_multiple(solver->job, latest, refinement->rhs->x, -1, latest, rows);
    for (int32_t i = TREND_STEPS - 1; i > 0; i--) {
        trend->changes[i] = trend->changes[i - 1];
        memcpy(&trend->gram[i][1], trend->gram[i - 1], (TREND_STEPS - 1) * sizeof **trend->gram);
    }
    trend->changes[0] = latest;
    trend->count = (int32_t)smaller(trend->count + 1, TREND_STEPS);
    for (int32_t i = 0; i < trend->count; i++)
        trend->gram[0][i] = trend->gram[i][0] = host_dot(solver->job, latest, trend->changes[i], rows);
    trend->count = isnormal(trend->gram[0][0]) ? trend->count : 0;
}
