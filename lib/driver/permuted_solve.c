#include "driver/permuted_solve.h"

#include "base/memory.h"
#include "base/text.h"
#include "driver/check.h"
#include "driver/explain.h"

#include <math.h>

/* Returns whether a right-hand side that was solved is not any more. */
static bool check_again(const Solver *solver, const Checker *checker, RhsPair *column, double *r) {
    const Criterion criterion = criterion_create(checker, column->b, &solver->config);
    const Check check = check_solution(&criterion, column->x, r, column->check.unrounded);
    const NormPair residual = check_relative_pair(&criterion, check.residual);
    const bool was_solved = column->check.solved;
    column->residual =
        (NormPair){fmax(column->residual.plain, residual.plain), fmax(column->residual.by_rows, residual.by_rows)};
    if (was_solved && !check.meets_target) {
        /* At the floor already, or so near the target that only the order of a sum decides. */
        column->check.meets_target = false;
        column->check.settled = check.at_floor;
        column->check.solved = criterion.takes_floor && check.at_floor;
    }
    return was_solved && !column->check.solved;
}

/* The two orders round a row's sum differently. A copy that is made in place has been checked by the user's matrix. */
static Status check_as_given(Solver *solver, RhsPair *columns, int32_t count, lamina_result *result) {
    Job *job = solver->job;
    RowScales scales = solver->system.scales;
    Checker checker = {
        .a = solver->system.given, .traits = &solver->system.given_traits, .scales = &scales, .contrast = 1};
    bool overturned = false;
    scales.owned = NULL;
    Status status = checker_prepare(&checker);
    if (status == LAMINA_OK && solver->system.scales.largest != NULL)
        status = job_agree(job, ALLOCATE(&job->error, scales.owned, solver->system.given->matrix->rows.count));
    if (status == LAMINA_OK && scales.owned != NULL)
        renumbering_undo(solver->system.renumbering, solver->system.scales.largest, scales.owned);
    scales.largest = scales.owned;
    for (RhsPair *column = columns; status == LAMINA_OK && column < columns + count; column++)
        overturned = check_again(solver, &checker, column, solver->system.renumbering->given_buffer) || overturned;
    row_scales_destroy(&scales);
    checker_destroy(&checker);
    TRY(status);
    solver_summarize(solver, columns, count, result);
    if (!overturned || solver->last.reason[0] != '\0')
        return LAMINA_OK;
    text_format(solver->last.reason, sizeof solver->last.reason,
                "the tolerance is so near the rounding floor that x misses it in the file's order; raise --rtol");
    result->stop = explain_stop_name(STOP_ROUNDING_FLOOR);
    return FAIL(&solver->job->error, LAMINA_NOT_CONVERGED, "%s", solver->last.reason);
}

static Status solve_copy(Solver *solver, RhsPair *columns, int32_t count, RhsPair *copies, double *values,
                         lamina_result *result) {
    const int64_t rows = solver->system.host->matrix->rows.count;
    for (int32_t c = 0; c < count; c++) {
        double *b = values + 2 * rows * c;
        copies[c] = (RhsPair){.b = b, .x = b + rows};
        renumbering_apply(solver->system.renumbering, columns[c].b, b);
        renumbering_apply(solver->system.renumbering, columns[c].x, copies[c].x);
    }
    const Status status = solver_solve(solver, copies, count, result);
    for (int32_t c = 0; c < count; c++) {
        renumbering_undo(solver->system.renumbering, copies[c].x, columns[c].x);
        copies[c].b = columns[c].b;
        copies[c].x = columns[c].x;
        columns[c] = copies[c];
    }
    if ((status == LAMINA_OK || status == LAMINA_NOT_CONVERGED) &&
        !renumbering_is_in_place(solver->system.renumbering) && !solver->matrix_free.is_in_use)
        TRY(check_as_given(solver, columns, count, result));
    return status;
}

Status permutation_solve(Solver *solver, RhsPair *columns, int32_t count, lamina_result *result) {
    Job *job = solver->job;
    if (solver->system.renumbering == NULL)
        return solver_solve(solver, columns, count, result);
    RhsPair *copies = NULL;
    double *values = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, copies, count));
    if (status == LAMINA_OK)
        status =
            job_agree(job, ALLOCATE(&job->error, values, 2 * (int64_t)count * solver->system.host->matrix->rows.count));
    if (status == LAMINA_OK)
        status = solve_copy(solver, columns, count, copies, values, result);
    free(copies);
    free(values);
    return status;
}
