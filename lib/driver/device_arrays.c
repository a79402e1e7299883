#include "driver/device_arrays.h"

#include "base/memory.h"
#include "driver/reuse.h"
#include "driver/tree.h"
#include "sparse/derivation.h"

#include <inttypes.h>

static Status check_arrays(Solver *solver, const DeviceArray *arrays, int32_t count) {
    Device *device = &solver->device;
    Error *error = &solver->job->error;
    if (!engine_runs_on_gpu(device))
        return FAIL(error, LAMINA_BAD_INPUT,
                    "arrays in device memory need a solver on their GPU, and this one is on %s; set backend to cuda or "
                    "rocm, and memory_strategy to anything but pool",
                    device->title);
    for (const DeviceArray *array = arrays; array < arrays + count; array++)
        if (array->count > 0 && !(array->values != NULL && device->backend->reaches(device->context, array->values)))
            return FAIL(error, LAMINA_BAD_INPUT, "the array %s is not in the memory of %s; %s", array->name,
                        device->title,
                        "pass host arrays to the functions for those, or set device_ordinal to the arrays' GPU");
    return LAMINA_OK;
}

Status device_arrays_accept(Solver *solver, const DeviceArray *arrays, int32_t count, void *stream) {
    Device *device = &solver->device;
    TRY(tree_open_devices(solver));
    TRY(job_agree(solver->job, check_arrays(solver, arrays, count)));
    device_check(device, device->backend->finish(device->context, stream), "wait for the caller's stream");
    return job_agree(solver->job, device_status(device));
}

/* Only kernels take the caller's addresses, so a copy passes through an array of the engine's. */
static Status copy_in_pieces(Solver *solver, DeviceArray array, double *to_host, const double *from_host) {
    enum { PIECE = 1 << 23 };
    Engine engine;
    engine_open(&engine, solver->job, &solver->device, true, 0);
    double *piece = NEW_ARRAY(&engine, piece, smaller(array.count, PIECE));
    for (int64_t first = 0; first < array.count; first += PIECE) {
        const int64_t count = smaller(array.count - first, PIECE), bytes = count * (int64_t)sizeof *piece;
        if (to_host != NULL) {
            engine_gather(&engine, piece, array.values + first, NULL, count, sizeof *piece);
            engine_read(&engine, to_host + first, piece, bytes);
        } else {
            engine_write(&engine, piece, from_host + first, bytes);
            engine_gather(&engine, array.values + first, piece, NULL, count, sizeof *piece);
        }
    }
    device_finish_all(&solver->device);
    return job_agree(solver->job, engine_end(&engine));
}

Status device_array_download(Solver *solver, DeviceArray array, double **on_host) {
    TRY(job_agree(solver->job, ALLOCATE(&solver->job->error, *on_host, array.count)));
    memory_touch(*on_host, array.count * (int64_t)sizeof **on_host, solver->job->threads);
    return copy_in_pieces(solver, array, *on_host, NULL);
}

Status device_array_upload(Solver *solver, const double *on_host, DeviceArray array) {
    return copy_in_pieces(solver, array, NULL, on_host);
}

bool device_rows_open(Solver *solver) {
    const Renumbering *renumbering = solver->system.renumbering;
    return (renumbering == NULL || renumbering_is_in_place(renumbering)) && reuse_open_resident(solver, true);
}

/* Triplets become rows that repeat columns, and the order in which to gather their values. */
static void upload_terms(Engine *engine, const Origin *origin, const Summation *summation, int32_t rows,
                         DeviceSystem *system) {
    int64_t *begin = NEW_HOST_ARRAY(engine, begin, (int64_t)rows + 1);
    int32_t *column = NEW_HOST_ARRAY(engine, column, summation->count);
    int32_t *order = NEW_HOST_ARRAY(engine, order, summation->count);
    if (!engine_works(engine))
        return;
    for (int32_t row = 0; row <= rows; row++)
        begin[row] = summation->term_begin[origin->row_begin[row]];
#pragma omp parallel for num_threads(engine->job->threads)
    for (int64_t nonzero = 0; nonzero < summation->nonzeros; nonzero++) {
        for (int64_t k = summation->term_begin[nonzero]; k < summation->term_begin[nonzero + 1]; k++) {
            column[k] = origin->column[nonzero];
            order[k] = (int32_t)summation->term[k];
        }
    }
    system->callers_pattern = (Rows){.begin = engine_upload(engine, begin, (int64_t)rows + 1, sizeof *begin),
                                     .column = engine_upload(engine, column, summation->count, sizeof *column)};
    system->callers_order = engine_upload(engine, order, summation->count, sizeof *order);
    ENGINE_FREE_ALL(engine, begin, column, order);
}

bool device_rows_take(const Job *job, const Summation *summation) {
    return summation == NULL || !job_max(job, summation->plan.sends > 0 || summation->count > INT32_MAX);
}

Status device_rows_place(Solver *solver, const Origin *origin, const Summation *summation, bool has_duplicates,
                         const double *values) {
    const DistMatrix *matrix = solver->system.given->matrix;
    Upload *resident = &solver->reuse.resident;
    Engine *engine = &resident->engine;
    Rows *pattern = &solver->reuse.on_device.callers_pattern;
    const int32_t reals = dist_matrix_rows_per_unknown(matrix), count = matrix->rows.count / reals;
    const int64_t entries = origin->row_begin[count];
    if (pattern->begin == NULL && summation != NULL)
        upload_terms(engine, origin, summation, count, &solver->reuse.on_device);
    else if (pattern->begin == NULL)
        *pattern = (Rows){.begin = engine_upload(engine, origin->row_begin, (int64_t)count + 1, sizeof *pattern->begin),
                          .column = engine_upload(engine, origin->column, entries, sizeof *pattern->column)};
    double *gathered = NULL;
    if (summation != NULL) {
        NEW_ARRAY(engine, gathered, reals * summation->count);
        engine_gather(engine, gathered, values, solver->reuse.on_device.callers_order, summation->count,
                      (size_t)reals * sizeof *values);
        values = gathered;
    }
    Placing with = {
        {pattern->begin, pattern->column, (double *)values, count, 1, 1}, resident->rows, matrix->is_complex};
    NEW_ARRAY(engine, with.to.value, csr_nonzeros(&matrix->local));
    const SetupLaunch launch = SETUP(place_values, count, with);
    const Tally bad = engine_tally(engine, in_teams(launch, has_duplicates ? 1 : entries / larger(count, 1) / 2));
    engine_free(engine, gathered);
    TRY(engine_agree(engine));
    const Status status =
        job_agree(solver->job, bad.most == 0 ? LAMINA_OK
                                             : FAIL(&solver->job->error, LAMINA_BAD_INPUT,
                                                    "row %" PRId64 " has a value that is not finite",
                                                    matrix->rows.first / reals + (int64_t)~bad.most + origin->base));
    engine_free(engine, status == LAMINA_OK ? resident->rows.value : with.to.value);
    resident->rows.value = status == LAMINA_OK ? with.to.value : resident->rows.value;
    return status;
}

Status device_rows_fetch(Solver *solver) {
    Upload *resident = &solver->reuse.resident;
    const Csr *csr = resident->source;
    TRY(csr_complete(solver->job, csr));
    device_read(&solver->device, csr->value, arena_buffer(&resident->engine.arena, resident->rows.value),
                csr_nonzeros(csr) * (int64_t)sizeof *csr->value);
    return device_status(&solver->device);
}
