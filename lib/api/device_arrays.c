#include "api/objects.h"

#include "base/clock.h"
#include "driver/device_arrays.h"
#include "driver/device_solve.h"
#include "driver/reuse.h"

Status matrix_fetch_values(lamina_matrix *matrix) {
    if (matrix->ahead != NULL)
        matrix->has_lost_values = device_rows_fetch(matrix->ahead) != LAMINA_OK;
    matrix->ahead = NULL;
    return matrix->has_lost_values ? FAIL(&matrix->job->error, LAMINA_UNAVAILABLE,
                                          "the matrix's values were on a device that has failed; set them again")
                                   : LAMINA_OK;
}

static Status set_through_host(Solver *solver, DeviceArray values) {
    double *on_host = NULL;
    Status status = device_array_download(solver, values, &on_host);
    status = status == LAMINA_OK ? lamina_matrix_set_values(solver->owner, on_host) : status;
    free(on_host);
    return status;
}

lamina_status lamina_solver_set_device_values(lamina_solver *solver, const double *values, void *stream) {
    REQUIRE_OBJECT(solver);
    lamina_matrix *matrix = solver->owner;
    const Origin *origin = &matrix->origin;
    const int32_t reals = dist_matrix_rows_per_unknown(&matrix->dist);
    REQUIRE(solver->job, origin->row_begin != NULL, "the matrix must come from lamina_matrix_create()");
    const Summation *summation = matrix->summation.term_begin != NULL ? &matrix->summation : NULL;
    const int64_t count = summation != NULL ? summation->count : origin->row_begin[matrix->dist.rows.count / reals];
    const DeviceArray array = {"values", (double *)values, reals * count};
    TRY(device_arrays_accept(solver, &array, 1, stream));
    if (!device_rows_take(solver->job, summation) || !device_rows_open(solver))
        return set_through_host(solver, array);
    TRY(device_rows_place(solver, origin, summation, matrix->info.duplicates > 0, values));
    matrix_note_new_values(matrix, solver);
    return LAMINA_OK;
}

/* A solver whose host side is left behind catches up when it next needs that. */
static Status catch_up_on_device(Solver *solver, bool *is_ready) {
    lamina_matrix *matrix = solver->owner;
    DeviceSystem *system = &solver->reuse.on_device;
    Traits traits;
    *is_ready = system->is_examined && system->revision == matrix->revision;
    if (*is_ready)
        return LAMINA_OK;
    if (matrix->ahead == solver && !solver_has_new_hints(solver) && reuse_may_keep(solver)) {
        TRY(device_solve_examine(solver, &traits));
        *is_ready = reuse_keep(solver, &traits);
    }
    if (*is_ready) {
        TRY(device_solve_find_contrast(solver));
    } else {
        TRY(solver_catch_up(solver));
        *is_ready = device_rows_open(solver);
        TRY(*is_ready ? device_solve_examine(solver, &traits) : LAMINA_OK);
    }
    system->is_examined = *is_ready;
    system->revision = matrix->revision;
    return LAMINA_OK;
}

/* The iterations that the device has made count against the limit. */
static Status solve_through_host(Solver *solver, DeviceArray b, DeviceArray x, lamina_result *result) {
    const int64_t earlier = result->iterations;
    double *host_b = NULL, *host_x = NULL;
    Status status = device_array_download(solver, b, &host_b);
    status = status == LAMINA_OK ? device_array_download(solver, x, &host_x) : status;
    solver->config.max_iterations -= earlier;
    status = status == LAMINA_OK ? lamina_solve(solver, host_b, host_x, result) : status;
    solver->config.max_iterations += earlier;
    solver->record.result.iterations = result->iterations += earlier;
    if (status == LAMINA_OK || status == LAMINA_NOT_CONVERGED || status == LAMINA_CHECKPOINTED) {
        const Status sent = device_array_upload(solver, host_x, x);
        status = sent != LAMINA_OK ? sent : status;
    }
    free(host_b);
    free(host_x);
    return status;
}

lamina_status lamina_solve_device(lamina_solver *solver, const double *b, double *x, void *stream,
                                  lamina_result *result) {
    REQUIRE_OBJECT(solver);
    const DistMatrix *matrix = solver->system.given->matrix;
    const DeviceArray arrays[] = {{"b", (double *)b, matrix->rows.count}, {"x", x, matrix->columns.count}};
    lamina_result unwanted;
    bool is_ready = false;
    result = result != NULL ? result : &unwanted;
    *result = solver->record.result = (lamina_result){0};
    REQUIRE(solver->job, !arrays_overlap(b, matrix->rows.count, x, matrix->columns.count), "b and x overlap");
    TRY(device_arrays_accept(solver, arrays, 2, stream));
    const double start = clock_seconds();
    if (solver->config.check == CHECK_ON_DEVICE && solver->matrix_free.function == NULL)
        TRY(catch_up_on_device(solver, &is_ready));
    solver->record.pending_seconds += clock_seconds() - start;
    const Status status = is_ready ? device_solve(solver, b, x, result) : LAMINA_NOT_CONVERGED;
    if (status != LAMINA_NOT_CONVERGED)
        return solver_record(solver, status, result);
    if (solver->config.check == CHECK_ON_DEVICE)
        job_log(solver->job, LAMINA_LOG_INFO, "the solve moves to the host: %s",
                result->iterations > 0 ? "the first method has not met the tolerance"
                                       : "the device cannot check this one");
    return solve_through_host(solver, arrays[0], arrays[1], result);
}
