#include "driver/vectors.h"

#include "base/memory.h"
#include "base/text.h"
#include "driver/explain.h"
#include "driver/permuted_solve.h"
#include "driver/solve.h"

#include <math.h>
#include <string.h>

static bool is_worse(const RhsPair *one, const RhsPair *other) {
    return one->check.solved != other->check.solved ? other->check.solved : one->residual.plain > other->residual.plain;
}

/* A complex right-hand side passes if its two parts do. Where atol counts, that takes tighter tolerances for them:
 * the two max(rtol^2 ||part||^2 / 2, atol^2 / 4) add up to at most max(rtol^2 ||b||^2, atol^2). */
static Status solve_parts(Solver *solver, const DistVector *b, const DistVector *x, RhsPair *parts,
                          lamina_result *result) {
    Config *config = &solver->config;
    for (int32_t i = 0; i < dist_vector_real_columns(b); i++)
        parts[i] = (RhsPair){.b = dist_vector_real_column(b, i), .x = dist_vector_real_column(x, i)};
    const double rtol = config->rtol;
    const double atol = config->atol;
    if (b->field == VECTOR_SPLIT && atol > 0) {
        config->rtol = rtol == RTOL_AUTO ? rtol : rtol / sqrt(2);
        config->atol = atol / 2;
    }
    const Status status = permutation_solve(solver, parts, dist_vector_real_columns(b), result);
    config->rtol = rtol;
    config->atol = atol;
    return status;
}

/* The relative norm of two parts, each given as its own relative norm and its scale. */
static double join_norms(const double relative[2], const double scale[2]) {
    const double largest = fmax(scale[0], scale[1]);
    const double unit = largest > 0 ? largest : 1; /* keeps each term in range */
    double norm = 0;
    for (int32_t part = 0; part < 2; part++)
        norm = hypot(norm, scale[part] > 0 ? relative[part] * (scale[part] / unit) : relative[part] / unit);
    return largest > 0 ? norm / hypot(scale[0] / unit, scale[1] / unit) : norm;
}

/* A part of a square system may miss its own tolerance while the whole meets the user's. */
static RhsPair join_parts(const Solver *solver, const RhsPair parts[2]) {
    const RhsPair *re = &parts[0], *im = &parts[1];
    const NormPair residual = {
        join_norms((double[]){re->residual.plain, im->residual.plain}, (double[]){re->scale.plain, im->scale.plain}),
        join_norms((double[]){re->residual.by_rows, im->residual.by_rows},
                   (double[]){re->scale.by_rows, im->scale.by_rows})};
    const double size = hypot(re->scale.plain, im->scale.plain), atol = solver->config.atol;
    const double target = size > 0 ? fmax(config_rtol(&solver->config), atol / size) : atol;
    const bool meets = (re->check.meets_target && im->check.meets_target) ||
                       (solver_is_square(solver) && residual.plain <= target && residual.by_rows <= target);
    const bool settled = (re->check.meets_target || re->check.settled) && (im->check.meets_target || im->check.settled);
    return (RhsPair){
        .check = {.solved = meets || (re->check.solved && im->check.solved), .meets_target = meets, .settled = settled},
        .residual = residual};
}

/* Turns the outcomes of the real right-hand sides into those of the user's. */
static Status join_columns(Solver *solver, const DistVector *b, RhsPair *outcomes, lamina_result *result) {
    int32_t unsolved = 0;
    int32_t worst = 0;
    RhsPair worst_outcome = {.check.solved = true};
    for (int32_t column = 0; column < b->columns; column++) {
        const RhsPair *parts = &outcomes[(int64_t)column * dist_vector_width(b)];
        const RhsPair outcome = b->field == VECTOR_SPLIT ? join_parts(solver, parts) : *parts;
        solver->last.residuals[column] = outcome.residual.plain;
        outcomes[column] = outcome;
        unsolved += !outcome.check.solved;
        if (is_worse(&outcome, &worst_outcome)) {
            worst = column;
            worst_outcome = outcome;
        }
    }
    solver_summarize(solver, outcomes, b->columns, result);
    result->columns = b->columns;
    result->residuals = solver->last.residuals;
    if (unsolved == 0) {
        result->stop =
            explain_stop_name(solver->last.accuracy.working_precision ? STOP_ROUNDING_FLOOR : STOP_CONVERGED);
        result->reason = "";
        result->checkpointed = false;
        return LAMINA_OK;
    }
    Error *error = &solver->job->error;
    if (b->columns > 1)
        error_write(error, "%s of %s right-hand sides did not converge, and number %s is the worst: %s",
                    text_count(unsolved).text, text_count(b->columns).text, text_count(worst + 1).text, result->reason);
    else
        error_write(error, "%s", result->reason);
    result->reason = memcpy(solver->last.reason, error->message, sizeof solver->last.reason);
    return result->checkpointed ? LAMINA_CHECKPOINTED : LAMINA_NOT_CONVERGED;
}

Status vectors_solve(Solver *solver, const DistVector *b, const DistVector *x, lamina_result *result) {
    Job *job = solver->job;
    RhsPair *parts = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, parts, dist_vector_real_columns(b)));
    if (status == LAMINA_OK)
        status = solve_parts(solver, b, x, parts, result);
    if (status == LAMINA_OK || status == LAMINA_NOT_CONVERGED)
        status = join_columns(solver, b, parts, result);
    free(parts);
    return status;
}
