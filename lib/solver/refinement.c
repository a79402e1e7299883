#include "solver/refinement.h"

#include "base/clock.h"
#include "base/integer.h"
#include "base/memory.h"

#include <math.h>

static Status allocate_vectors(Refinement *refinement) {
    Error *error = &refinement->solver->job->error;
    const DistMatrix *matrix = refinement->solver->host->matrix;
    if (refinement->court.transposed != NULL) {
        TRY(ALLOCATE(error, refinement->court.row_scratch, matrix->rows.count));
        TRY(ALLOCATE(error, refinement->court.column_scratch, matrix->columns.count));
    }
    TRY(ALLOCATE(error, refinement->residuals, (int64_t)refinement->count * matrix->rows.count));
    /* Columns that are read side by side must not fall on the same sets of a cache. */
    enum { WAY_REALS = 512, STAGGER = WAY_REALS / HOST_COLUMNS };
    const int64_t pitch = round_up(larger(matrix->rows.count, matrix->columns.count), WAY_REALS) + STAGGER;
    const int64_t trials = smaller(refinement->count, HOST_COLUMNS);
    TRY(ALLOCATE(error, refinement->trials[0], trials * pitch));
    memory_touch(refinement->trials[0], trials * pitch * (int64_t)sizeof(double), refinement->solver->job->threads);
    for (int32_t i = 1; i < trials; i++)
        refinement->trials[i] = refinement->trials[i - 1] + pitch;
    return LAMINA_OK;
}

Status refinement_create(Solver *solver, const SolveColumn *columns, int32_t count, Refinement *refinement) {
    Job *job = solver->job;
    const Layout *rows = &solver->host->matrix->rows;
    *refinement = (Refinement){.solver = solver,
                               .court = court_create(solver->host, &solver->traits),
                               .count = count,
                               .start = clock_seconds()};
    refinement->court.transposed = solver_is_square(solver) ? NULL : &solver->transpose.host;
    TRY(job_agree(job, allocate_vectors(refinement)));
    for (int32_t c = 0; c < count; c++) {
        Column *column = &refinement->columns[c];
        *column =
            (Column){.judge = judge_create(&refinement->court, columns[c].b, solver->config.rtol, solver->config.atol),
                     .x = columns[c].x,
                     .r = refinement->residuals + (int64_t)c * rows->count};
        if (isinf(column->judge.scale))
            return FAIL(&job->error, LAMINA_BAD_INPUT,
                        "the right-hand side or its norm is not finite; scale the system");
        if (solver_has_constant_null_vector(solver))
            column->unreachable = fabs(host_mean(job, columns[c].b, rows)) * sqrt((double)rows->total);
        column_judge(column);
    }
    solver->history.length = 0;
    return LAMINA_OK;
}

void refinement_destroy(Refinement *refinement) {
    free(refinement->court.row_scratch);
    free(refinement->court.column_scratch);
    free(refinement->residuals);
    free(refinement->trials[0]);
}

void column_judge(Column *column) {
    column->verdict = judge_solution(&column->judge, column->x, column->r);
    column->stop = column->verdict.solved ? STOP_CONVERGED : STOP_NONE;
}

const Column *refinement_worst(const Refinement *refinement) {
    const Column *worst = refinement->columns;
    for (const Column *column = worst; column < refinement->columns + refinement->count; column++)
        if (column->verdict.solved != worst->verdict.solved
                ? worst->verdict.solved
                : column_relative(column, column->verdict.residual) > column_relative(worst, worst->verdict.residual))
            worst = column;
    return worst;
}

void refinement_record(Refinement *refinement, double residual) {
    History *history = &refinement->solver->history;
    if (history->length == history->capacity) {
        const int64_t capacity = 2 * history->capacity + 1024;
        double *grown = realloc(history->values, (size_t)capacity * sizeof *grown);
        if (grown == NULL) {
            refinement->history_lost = true;
            return;
        }
        *history = (History){grown, history->length, capacity};
    }
    history->values[history->length++] = residual;
}

/* A near null vector can buy a little residual with an x so large that its rounding stops every later method. */
static bool is_bloated(const Refinement *refinement, const Column *column, const double *trial, Verdict verdict) {
    const Job *job = refinement->solver->job;
    const int32_t unknowns = refinement->solver->host->matrix->columns.count;
    if (verdict.solved || verdict.residual < 0.1 * column->verdict.residual || !column->improved)
        return false;
    return host_norms(job, trial, unknowns).largest > 1e4 * host_norms(job, column->x, unknowns).largest;
}

/* The column's r holds A times `trial`. */
static void keep_if_better(Refinement *refinement, Column *column, const double *trial) {
    const Job *job = refinement->solver->job;
    const int32_t unknowns = refinement->solver->host->matrix->columns.count;
    const Verdict verdict = judge_product(&column->judge, trial, column->r);
    if (verdict.residual < column->verdict.residual && !is_bloated(refinement, column, trial, verdict)) {
        memory_copy(column->x, trial, unknowns * (int64_t)sizeof *trial, job->threads);
        column->verdict = verdict;
        column->improved = true;
    } else {
        column->verdict = judge_solution(&column->judge, column->x, column->r);
        column->stop = isinf(verdict.residual) ? STOP_NOT_FINITE : column->stop;
    }
}

void refinement_take_corrections(Refinement *refinement, Column *const columns[], int32_t count, int32_t exponent) {
    HostOperator *a = refinement->solver->host;
    double *products[HOST_COLUMNS] = {NULL};
    for (int32_t i = 0; i < count; i++) {
        double *trial = refinement->trials[i];
        host_add_multiple(a->job, trial, columns[i]->x, ldexp(columns[i]->unit, exponent), trial,
                          a->matrix->columns.count);
        products[i] = columns[i]->r;
    }
    host_multiply_columns(a, refinement->trials, products, count);
    for (int32_t i = 0; i < count; i++)
        keep_if_better(refinement, columns[i], refinement->trials[i]);
}
