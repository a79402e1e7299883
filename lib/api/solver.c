#include "api/objects.h"

#include "base/clock.h"
#include "base/integer.h"
#include "device/early_upload.h"
#include "driver/devices.h"
#include "driver/matrix_free.h"
#include "driver/multiply.h"
#include "driver/precondition.h"
#include "driver/reuse.h"
#include "driver/setup.h"
#include "driver/vectors.h"
#include "tools/bench.h"

#include <math.h>

static void note_revision(Solver *solver) {
    solver->revision = solver->owner->revision;
    solver->hint_revision = solver->owner->revision - solver->owner->updates;
}

static Status create(lamina_matrix *matrix, const Config *config, Solver *solver) {
    REQUIRE_VALUES(matrix);
    TRY(solver_begin(&matrix->host, config, solver));
    if (!matrix->examined)
        TRY(devices_upload(solver, matrix->early));
    early_upload_destroy(&matrix->early);
    return solver_set_up(solver, matrix_traits(matrix, &solver->tree.upload));
}

lamina_status lamina_solver_create(lamina_matrix *matrix, const lamina_config *config, lamina_solver **solver) {
    CLEAR(solver);
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, solver != NULL);
    Job *job = matrix->job;
    const double start = clock_seconds();
    const Config settings = config != NULL ? *config : config_defaults();
    Status status = job_agree(job, ALLOCATE_ZEROED(&job->error, *solver, 1));
    if (status == LAMINA_OK)
        status = create(matrix, &settings, *solver);
    if (status != LAMINA_OK) {
        lamina_solver_destroy(*solver);
        *solver = NULL;
        return status;
    }
    (*solver)->owner = matrix;
    (*solver)->record.pending_seconds = clock_seconds() - start;
    note_revision(*solver);
    return LAMINA_OK;
}

bool solver_has_new_hints(const Solver *solver) {
    return solver->hint_revision != solver->owner->revision - solver->owner->updates;
}

static Status catch_up(Solver *solver, bool may_reuse) {
    lamina_matrix *matrix = solver->owner;
    if (solver->revision == matrix->revision)
        return LAMINA_OK;
    const bool starts_afresh = !may_reuse || solver_has_new_hints(solver), is_loaded = matrix->ahead == solver;
    REQUIRE_VALUES(matrix);
    solver->applied.spec = (OpSpec){""};
    const bool may_keep = !starts_afresh && reuse_may_keep(solver);
    if (may_keep && !is_loaded)
        TRY(reuse_load_values(solver));
    const Traits *traits = matrix_traits(matrix, may_keep ? &solver->reuse.resident : NULL);
    TRY(may_keep && reuse_keep(solver, traits) ? reuse_catch_up_on_host(solver)
                                               : reuse_renew(solver, traits, !starts_afresh));
    note_revision(solver);
    solver->reuse.trend.has_new_values = true;
    return LAMINA_OK;
}

Status solver_catch_up(Solver *solver) {
    return catch_up(solver, true);
}

void lamina_solver_destroy(lamina_solver *solver) {
    if (solver == NULL)
        return;
    if (solver->owner != NULL && solver->owner->ahead == solver)
        (void)matrix_fetch_values(solver->owner);
    solver_destroy(solver);
    if (solver->matrix_free.has_no_matrix)
        lamina_matrix_destroy(solver->owner);
    free(solver);
}

const lamina_arrangement *lamina_solver_arrangement(const lamina_solver *solver) {
    return solver != NULL ? &solver->system.permutation : NULL;
}

const lamina_accuracy *lamina_solver_accuracy(const lamina_solver *solver) {
    return solver != NULL ? &solver->last.accuracy : NULL;
}

const lamina_operator *lamina_solver_tree(const lamina_solver *solver, int32_t *count) {
    if (count != NULL)
        *count = solver != NULL ? solver->last.tree.count : 0;
    return solver != NULL ? solver->last.tree.operators : NULL;
}

void lamina_solver_on_progress(lamina_solver *solver, lamina_progress_function progress, void *user) {
    if (solver == NULL)
        return;
    solver->progress = progress;
    solver->progress_user = user;
}

void lamina_solver_set_checkpointing(lamina_solver *solver, const lamina_checkpointing *checkpointing) {
    if (solver != NULL)
        solver->checkpointing = checkpointing != NULL ? *checkpointing : (lamina_checkpointing){0};
}

lamina_status lamina_solver_set_tolerances(lamina_solver *solver, double rtol, double atol, int64_t max_iterations) {
    REQUIRE_OBJECT(solver);
    REQUIRE(solver->job,
            ((rtol >= 0 && rtol <= 1) || rtol == LAMINA_RTOL_AUTO) && atol >= 0 && isfinite(atol) &&
                max_iterations >= 0,
            "rtol must be from 0 to 1 or LAMINA_RTOL_AUTO, atol finite and 0 or more, and max_iterations 0 or more");
    Config config = solver->config;
    config.rtol = rtol;
    config.atol = atol;
    config.max_iterations = smaller(max_iterations, INT64_MAX / 4); /* leaves room to count past it */
    TRY(config_agree(solver->job, &config));
    solver->config = config;
    return LAMINA_OK;
}

Status solver_record(Solver *solver, Status status, const lamina_result *result) {
    const bool has_x = status != LAMINA_BAD_INPUT && status != LAMINA_UNAVAILABLE;
    solver->record = (SolveRecord){.result = has_x ? *result : (lamina_result){0},
                                   .solved = status == LAMINA_OK,
                                   .setup_seconds = solver->record.pending_seconds};
    return status;
}

/* With the matrix, or with the caller's operator. */
static Status solve_either(Solver *solver, const DistVector *b, const DistVector *x, lamina_result *result) {
    solver->applied.spec = (OpSpec){""};
    if (solver->matrix_free.function == NULL)
        return vectors_solve(solver, b, x, result);
    Status status = matrix_free_begin(solver);
    status = status == LAMINA_OK ? vectors_solve(solver, b, x, result) : status;
    result->backward_error = NAN;
    return matrix_free_end(solver, status);
}

static Status solve(Solver *solver, const DistVector *b, const DistVector *x, lamina_result *result) {
    lamina_result unwanted;
    result = result != NULL ? result : &unwanted;
    *result = (lamina_result){0};
    const double start = clock_seconds();
    const Status status = solver_catch_up(solver);
    solver->record.pending_seconds += clock_seconds() - start;
    return solver_record(solver, status == LAMINA_OK ? solve_either(solver, b, x, result) : status, result);
}

lamina_status lamina_solver_solve(lamina_solver *solver, const lamina_vector *b, lamina_vector *x,
                                  lamina_result *result) {
    REQUIRE_OBJECT(solver);
    REQUIRE_GIVEN(solver->job, b != NULL && x != NULL);
    TRY(vectors_check(solver->job, solver->system.given->matrix, b, x));
    return solve(solver, &b->dist, &x->dist, result);
}

static bool is_given(const double *array, const Layout *layout) {
    return array != NULL || layout->count == 0;
}

/* A complex matrix's vectors are just longer. `spare` stands in for an array of no entries. */
static DistVector vector_over(const double *array, const Layout *layout, double *spare) {
    return (DistVector){.layout = layout, .columns = 1, .values = array != NULL ? (double *)array : spare};
}

lamina_status lamina_solve(lamina_solver *solver, const double *b, double *x, lamina_result *result) {
    REQUIRE_OBJECT(solver);
    const DistMatrix *matrix = solver->system.given->matrix;
    REQUIRE_GIVEN(solver->job, is_given(b, &matrix->rows) && is_given(x, &matrix->columns));
    REQUIRE(solver->job, !arrays_overlap(b, matrix->rows.count, x, matrix->columns.count), "b and x overlap");
    double spare[2] = {0};
    const DistVector rhs = vector_over(b, &matrix->rows, spare), solution = vector_over(x, &matrix->columns, spare + 1);
    return solve(solver, &rhs, &solution, result);
}

lamina_status lamina_multiply(lamina_solver *solver, const double *x, double *y) {
    REQUIRE_OBJECT(solver);
    const DistMatrix *matrix = solver->system.given->matrix;
    REQUIRE_GIVEN(solver->job, is_given(x, &matrix->columns) && is_given(y, &matrix->rows));
    TRY(solver_catch_up(solver));
    double spare[2] = {0};
    x = x != NULL ? x : spare;
    y = y != NULL ? y : spare + 1;
    if (solver->matrix_free.function == NULL)
        return solver_multiply(solver, x, y);
    REQUIRE(solver->job, !arrays_overlap(x, matrix->columns.count, y, matrix->rows.count), "x and y overlap");
    return matrix_free_call(solver->job, &solver->matrix_free, x, y);
}

lamina_status lamina_precondition(lamina_solver *solver, const double *r, double *z) {
    REQUIRE_OBJECT(solver);
    const Layout *rows = &solver->system.given->matrix->rows;
    REQUIRE_GIVEN(solver->job, is_given(r, rows) && is_given(z, rows));
    REQUIRE(solver->job, solver_is_square(solver), "the matrix must be square");
    TRY(catch_up(solver, solver->config.reuse != REUSE_AUTO)); /* which cannot count the caller's iterations */
    double spare = 0;
    return solver_precondition(solver, r != NULL ? r : &spare, z != NULL ? z : &spare);
}

lamina_status lamina_solver_bench(lamina_solver *solver, lamina_bench_result *result) {
    REQUIRE_OBJECT(solver);
    REQUIRE_GIVEN(solver->job, result != NULL);
    TRY(solver_catch_up(solver));
    TRY(reuse_end_keeping(solver));
    return solver_bench(solver, result);
}
