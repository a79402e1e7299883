#include "driver/refinement.h"

#include "base/clock.h"
#include "base/integer.h"
#include "base/memory.h"
#include "driver/least_squares.h"
#include "driver/matrix_free.h"

#include <math.h>
#include <string.h>

static Status allocate_vectors(Refinement *refinement) {
    Error *error = &refinement->solver->job->error;
    const DistMatrix *matrix = refinement->solver->system.host->matrix;
    TRY(ALLOCATE(error, refinement->residuals, (int64_t)refinement->count * matrix->rows.count));
    /* Right-hand sides that are read side by side must not fall on the same sets of a cache. */
    enum { WAY_REALS = 512, STAGGER = WAY_REALS / HOST_RHS };
    const int64_t pitch = round_up(larger(matrix->rows.count, matrix->columns.count), WAY_REALS) + STAGGER;
    const int64_t trials = smaller(refinement->count, HOST_RHS);
    TRY(ALLOCATE(error, refinement->trials[0], trials * pitch));
    memory_touch(refinement->trials[0], trials * pitch * (int64_t)sizeof(double), refinement->solver->job->threads);
    for (int32_t i = 1; i < trials; i++)
        refinement->trials[i] = refinement->trials[i - 1] + pitch;
    return LAMINA_OK;
}

Status refinement_create(Solver *solver, const RhsPair *columns, int32_t count, Refinement *refinement) {
    Job *job = solver->job;
    const Layout *rows = &solver->system.host->matrix->rows;
    *refinement =
        (Refinement){.solver = solver,
                     .checker = {.a = solver->system.checked,
                                 .transposed = solver_is_square(solver) ? NULL : solver->tree.matrix.transposed->host,
                                 .traits = &solver->system.given_traits,
                                 .scales = solver_row_scales(solver),
                                 .contrast = solver->system.contrast,
                                 .row_divisors = solver->system.equilibration.row_divisors,
                                 .multiply = solver->matrix_free.is_in_use ? matrix_free_multiply : NULL,
                                 .solver = solver},
                     .count = count,
                     .start = clock_seconds()};
    TRY(checker_prepare(&refinement->checker));
    TRY(job_agree(job, allocate_vectors(refinement)));
    for (int32_t c = 0; c < count; c++) {
        Rhs *rhs = &refinement->rhs[c];
        *rhs = (Rhs){.criterion = criterion_create(&refinement->checker, columns[c].b, &solver->config),
                     .x = columns[c].x,
                     .r = refinement->residuals + (int64_t)c * rows->count};
        if (isinf(rhs->criterion.scale.plain))
            return FAIL(&job->error, LAMINA_BAD_INPUT,
                        "the right-hand side or its norm is not finite; scale the system");
        rhs->fixed_b =
            constraints_fixed_norm(&solver->system.constraints, columns[c].b, solver_row_scales(solver)->largest);
        if (solver_has_constant_null_vector(solver))
            rhs->unreachable = fabs(host_mean(job, columns[c].b, rows)) * sqrt((double)rows->total);
        rhs_check(rhs);
    }
    solver->last.history.length = 0;
    return LAMINA_OK;
}

void refinement_destroy(Refinement *refinement) {
    checker_destroy(&refinement->checker);
    free(refinement->residuals);
    free(refinement->outsides);
    free(refinement->earlier_x);
    free(refinement->trials[0]);
}

void rhs_check(Rhs *rhs) {
    rhs->check = check_solution(&rhs->criterion, rhs->x, rhs->r, INFINITY);
    rhs->stop = rhs->check.solved ? STOP_CONVERGED : STOP_NONE;
}

void rhs_start_from_zero(const Refinement *refinement, Rhs *rhs) {
    rhs->improved = rhs->has_guess = rhs->meets_constraints = rhs->exceeds_operator = false;
    rhs->estimate = (ErrorEstimate){0};
    rhs->least_found = 0;
    memset(rhs->x, 0, (size_t)refinement->solver->system.host->matrix->columns.count * sizeof *rhs->x);
    rhs_check(rhs);
}

const Rhs *refinement_worst(const Refinement *refinement) {
    const Rhs *worst = refinement->rhs;
    for (const Rhs *rhs = worst; rhs < refinement->rhs + refinement->count; rhs++)
        if (rhs->check.solved != worst->check.solved ? worst->check.solved : rhs_residual(rhs) > rhs_residual(worst))
            worst = rhs;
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
static bool is_bloated(const Refinement *refinement, const Rhs *rhs, const double *trial, const Check *check) {
    const Job *job = refinement->solver->job;
    const int32_t unknowns = refinement->solver->system.host->matrix->columns.count;
    if (check->meets_target || check->remaining < 0.1 * rhs->check.remaining || !rhs->improved)
        return false;
    return host_norms(job, trial, unknowns).largest > 1e4 * host_norms(job, rhs->x, unknowns).largest;
}

/* At the floor a residual is mostly chance, so there what is known of x counts first. */
static bool is_better(const Check *fresh, const Check *old) {
    if (fresh->solved || fresh->settled != old->settled)
        return fresh->solved || fresh->settled;
    return fresh->remaining < old->remaining ||
           (fresh->at_floor && !old->at_floor && fresh->residual.plain < 4 * old->residual.plain);
}

/* `check` is that of `trial`, whose residual the right-hand side's r holds. */
static void keep_if_better(Refinement *refinement, Rhs *rhs, const double *trial, Check check) {
    const Job *job = refinement->solver->job;
    const int32_t unknowns = refinement->solver->system.host->matrix->columns.count;
    const bool swells = rhs->estimate.x_norm > 0 && check.x.euclidean > 100 * rhs->estimate.x_norm;
    rhs->estimate.has_swollen =
        rhs->estimate.has_swollen || (swells && check.residual.plain < rhs->check.residual.plain);
    if (!swells && is_better(&check, &rhs->check) && !is_bloated(refinement, rhs, trial, &check)) {
        memory_copy(rhs->x, trial, unknowns * (int64_t)sizeof *trial, job->threads);
        rhs->check = check;
        rhs->improved = true;
    } else {
        rhs->check = check_solution(&rhs->criterion, rhs->x, rhs->r, rhs->check.unrounded);
        rhs->stop = isinf(check.residual.plain) ? STOP_NOT_FINITE : rhs->stop;
    }
}

/* From x = 0 it takes no pass over the matrix, since only the changed rows meet what it sets. */
void refinement_impose_constraints(Refinement *refinement, Rhs *rhs) {
    Constraints *constraints = &refinement->solver->system.constraints;
    const Job *job = refinement->solver->job;
    const int32_t rows = constraints->a->matrix->rows.count;
    const bool is_zero = rhs->check.x_is_zero && refinement->checker.multiply == NULL;
    double *d = is_zero ? rhs->x : refinement->trials[0];
    if (!is_zero)
        memory_zero(d, rows * (int64_t)sizeof *d, job->threads);
    constraints_impose(constraints, rhs->r, d);
    if (is_zero) {
        memory_zero(rhs->r, rows * (int64_t)sizeof *d, job->threads);
        constraints_multiply(constraints, rhs->x, rhs->r);
        rhs->check = check_product(&rhs->criterion, rhs->x, rhs->r, INFINITY);
    } else {
        host_add_multiple(job, rhs->x, rhs->x, 1, d, rows);
        rhs->check = check_solution(&rhs->criterion, rhs->x, rhs->r, INFINITY);
    }
    rhs->stop = rhs->check.solved ? STOP_CONVERGED : STOP_NONE;
    rhs->meets_constraints = true;
}

void refinement_try(Refinement *refinement, Rhs *rhs, const double *trial) {
    keep_if_better(refinement, rhs, trial, check_solution(&rhs->criterion, trial, rhs->r, INFINITY));
    rhs->stop = rhs->check.solved ? STOP_CONVERGED : STOP_NONE;
}

void refinement_take_least_squares(Refinement *refinement, Rhs *rhs) {
    const double *trial = refinement->trials[0];
    keep_if_better(refinement, rhs, trial, least_squares_check(&rhs->criterion, trial, rhs->r, true));
}

/* Turns d into x + d. Returns the residual of that sum before its rounding, where that is of use. */
static double add_correction(Refinement *refinement, Rhs *rhs, double *d) {
    Solver *solver = refinement->solver;
    const int32_t unknowns = solver->system.host->matrix->columns.count;
    double factor = ldexp(rhs->unit, solver->system.exponent), unrounded = INFINITY;
    if (solver->system.equilibration.column_divisors != NULL)
        host_divide(solver->job, d, d, solver->system.equilibration.column_divisors, unknowns);
    if (rhs->check.floor.plain > 0 || !solver_is_square(solver) || solver_has_constraints(solver)) {
        host_scale(solver->job, d, factor, unknowns);
        factor = 1;
    }
    if (solver_has_constraints(solver))
        constraints_impose(&solver->system.constraints, rhs->r, d);
    if (!solver_is_square(solver))
        host_residual_accurate(solver->system.checked, rhs->r, d, rhs->r);
    else if (rhs->check.floor.plain > 0)
        unrounded = check_unrounded(&rhs->criterion, rhs->r, d);
    host_add_multiple(solver->job, d, rhs->x, factor, d, unknowns);
    return unrounded;
}

void refinement_take_corrections(Refinement *refinement, Rhs *const columns[], int32_t count) {
    double *const *trials = refinement->trials;
    double *products[HOST_RHS] = {NULL};
    double unrounded[HOST_RHS] = {0};
    for (int32_t i = 0; i < count; i++) {
        unrounded[i] = add_correction(refinement, columns[i], trials[i]);
        products[i] = columns[i]->r;
    }
    const bool is_square = solver_is_square(refinement->solver);
    const bool at_once = is_square && count > 1 && refinement->checker.multiply == NULL;
    if (at_once)
        host_multiply_columns(refinement->solver->system.checked, trials, products, count);
    for (int32_t i = 0; i < count; i++) {
        const Criterion *criterion = &columns[i]->criterion;
        keep_if_better(refinement, columns[i], trials[i],
                       !is_square ? least_squares_check(criterion, trials[i], products[i], true)
                       : at_once  ? check_product(criterion, trials[i], products[i], unrounded[i])
                                  : check_solution(criterion, trials[i], products[i], unrounded[i]));
    }
}
