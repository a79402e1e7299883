#include "driver/refinement.h"

#include "base/clock.h"
#include "base/integer.h"
#include "base/memory.h"
#include "driver/least_squares.h"

#include <math.h>

static Status allocate_vectors(Refinement *refinement) {
    Error *error = &refinement->solver->job->error;
    const DistMatrix *matrix = refinement->solver->system.host->matrix;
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
    const Layout *rows = &solver->system.host->matrix->rows;
    *refinement =
        (Refinement){.solver = solver,
                     .checker = {.a = solver->system.checked,
                                 .transposed = solver_is_square(solver) ? NULL : solver->tree.matrix.transposed->host,
                                 .traits = &solver->system.given_traits,
                                 .scales = &solver->system.scales,
                                 .contrast = solver->system.contrast,
                                 .row_divisors = solver->system.equilibration.row_divisors},
                     .count = count,
                     .start = clock_seconds()};
    TRY(checker_prepare(&refinement->checker));
    TRY(job_agree(job, allocate_vectors(refinement)));
    for (int32_t c = 0; c < count; c++) {
        Column *column = &refinement->columns[c];
        *column = (Column){.criterion = criterion_create(&refinement->checker, columns[c].b, &solver->config),
                           .x = columns[c].x,
                           .r = refinement->residuals + (int64_t)c * rows->count};
        if (isinf(column->criterion.scale.plain))
            return FAIL(&job->error, LAMINA_BAD_INPUT,
                        "the right-hand side or its norm is not finite; scale the system");
        if (solver_has_constant_null_vector(solver))
            column->unreachable = fabs(host_mean(job, columns[c].b, rows)) * sqrt((double)rows->total);
        column_check(column);
    }
    solver->last.history.length = 0;
    return LAMINA_OK;
}

void refinement_destroy(Refinement *refinement) {
    checker_destroy(&refinement->checker);
    free(refinement->residuals);
    free(refinement->trials[0]);
}

void column_check(Column *column) {
    column->check = check_solution(&column->criterion, column->x, column->r, INFINITY);
    column->stop = column->check.solved ? STOP_CONVERGED : STOP_NONE;
}

const Column *refinement_worst(const Refinement *refinement) {
    const Column *worst = refinement->columns;
    for (const Column *column = worst; column < refinement->columns + refinement->count; column++)
        if (column->check.solved != worst->check.solved ? worst->check.solved
                                                        : column_residual(column) > column_residual(worst))
            worst = column;
    return worst;
}

void refinement_record(Refinement *refinement, double residual) {
    History *history = &refinement->solver->last.history;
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
static bool is_bloated(const Refinement *refinement, const Column *column, const double *trial, const Check *check) {
    const Job *job = refinement->solver->job;
    const int32_t unknowns = refinement->solver->system.host->matrix->columns.count;
    if (check->meets_target || check->remaining < 0.1 * column->check.remaining || !column->improved)
        return false;
    return host_norms(job, trial, unknowns).largest > 1e4 * host_norms(job, column->x, unknowns).largest;
}

/* At the floor a residual is mostly chance, so there what is known of x counts first. */
static bool is_better(const Check *fresh, const Check *old) {
    if (fresh->solved || fresh->settled != old->settled)
        return fresh->solved || fresh->settled;
    return fresh->remaining < old->remaining ||
           (fresh->at_floor && !old->at_floor && fresh->residual.plain < 4 * old->residual.plain);
}

/* `check` is that of `trial`, whose residual the column's r holds. */
static void keep_if_better(Refinement *refinement, Column *column, const double *trial, Check check) {
    const Job *job = refinement->solver->job;
    const int32_t unknowns = refinement->solver->system.host->matrix->columns.count;
    if (is_better(&check, &column->check) && !is_bloated(refinement, column, trial, &check)) {
        memory_copy(column->x, trial, unknowns * (int64_t)sizeof *trial, job->threads);
        column->check = check;
        column->improved = true;
    } else {
        column->check = check_solution(&column->criterion, column->x, column->r, column->check.unrounded);
        column->stop = isinf(check.residual.plain) ? STOP_NOT_FINITE : column->stop;
    }
}

void refinement_take_least_squares(Refinement *refinement, Column *column) {
    const double *trial = refinement->trials[0];
    keep_if_better(refinement, column, trial, least_squares_check(&column->criterion, trial, column->r, true));
}

/* Turns d into x + d. Returns the residual of that sum before its rounding, where that is of use. */
static double add_correction(Refinement *refinement, Column *column, double *d) {
    const Solver *solver = refinement->solver;
    const int32_t unknowns = solver->system.host->matrix->columns.count;
    double factor = ldexp(column->unit, solver->system.exponent), unrounded = INFINITY;
    if (solver->system.equilibration.column_divisors != NULL)
        host_divide(solver->job, d, d, solver->system.equilibration.column_divisors, unknowns);
    if (column->check.floor.plain > 0 || !solver_is_square(solver)) {
        host_scale(solver->job, d, factor, unknowns);
        factor = 1;
        if (solver_is_square(solver))
            unrounded = check_unrounded(&column->criterion, column->r, d);
        else
            host_residual_accurate(solver->system.checked, column->r, d, column->r);
    }
    host_add_multiple(solver->job, d, column->x, factor, d, unknowns);
    return unrounded;
}

void refinement_take_corrections(Refinement *refinement, Column *const columns[], int32_t count) {
    double *const *trials = refinement->trials;
    double *products[HOST_COLUMNS] = {NULL};
    double unrounded[HOST_COLUMNS] = {0};
    for (int32_t i = 0; i < count; i++) {
        unrounded[i] = add_correction(refinement, columns[i], trials[i]);
        products[i] = columns[i]->r;
    }
    const bool is_square = solver_is_square(refinement->solver);
    if (is_square)
        host_multiply_columns(refinement->solver->system.checked, trials, products, count);
    for (int32_t i = 0; i < count; i++) {
        const Criterion *criterion = &columns[i]->criterion;
        keep_if_better(refinement, columns[i], trials[i],
                       is_square ? check_product(criterion, trials[i], products[i], unrounded[i])
                                 : least_squares_check(criterion, trials[i], products[i], true));
    }
}
