/* Telling the caller about devices, and about where each rank runs. */
#include "api/objects.h"

#include "base/integer.h"
#include "base/text.h"
#include "comm/halo/transport.h"
#include "device/select.h"
#include "direct/library.h"
#include "driver/solver.h"

static lamina_rank_info rank_on(const Job *job, BackendKind kind, int32_t ordinal, const char *name) {
    lamina_rank_info info = {.rank = job->rank, .threads = job->threads, .ordinal = ordinal};
    char host[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    MPI_Get_processor_name(host, &length);
    text_format(info.host, sizeof info.host, "%s", host);
    text_format(info.backend, sizeof info.backend, "%s", backend_name(kind));
    text_format(info.name, sizeof info.name, "%s", name);
    return info;
}

static Status gather_ranks(Job *job, const lamina_rank_info *own, lamina_rank_info **ranks) {
    *ranks = NULL;
    TRY(job_agree(job, job->rank == 0 ? ALLOCATE(&job->error, *ranks, job->ranks) : LAMINA_OK));
    MPI_Gather(own, sizeof *own, MPI_BYTE, *ranks, sizeof *own, MPI_BYTE, 0, job->comm);
    return LAMINA_OK;
}

lamina_status lamina_solver_ranks(lamina_solver *solver, lamina_rank_info **ranks) {
    CLEAR(ranks);
    REQUIRE_OBJECT(solver);
    REQUIRE_GIVEN(solver->job, ranks != NULL);
    const Device *device = &solver->device;
    const Csr *csr = &solver->system.checked->matrix->local;
    lamina_rank_info own = rank_on(solver->job, device->kind, device->ordinal, device->properties.name);
    const int64_t reals = dist_matrix_rows_per_unknown(solver->system.host->matrix);
    own.rows = csr->rows / reals;
    own.entries = csr_nonzeros(csr) / (reals * reals);
    const Matrix *a = &solver->tree.matrix;
    for (const Matrix *matrix = a; matrix != NULL; matrix = matrix->transposed) {
        const int64_t streamed =
            stored_is_placed(&matrix->stored) ? device_matrix_streamed_bytes(&matrix->stored.local) : 0;
        own.streamed_bytes += streamed;
        own.resident_bytes += matrix->stored.packed.payload_bytes - streamed;
    }
    if (solver->job->ranks > 1)
        text_format(own.halo, sizeof own.halo, "%s", halo_name(transport_kind(&a->stored.exchange.halo)));
    own.sums_on_device = transport_adds_sums(device);
    own.pinned_bytes = device->pinned.peak;
    own.device_bytes = device->memory.peak + (device_is_host(device) ? own.resident_bytes : 0);
    return gather_ranks(solver->job, &own, ranks);
}

const char *lamina_solver_device(const lamina_solver *solver, int32_t *ordinal) {
    if (ordinal != NULL)
        *ordinal = solver != NULL ? solver->device.ordinal : 0;
    return solver != NULL ? backend_name(solver->device.kind) : NULL;
}

lamina_status lamina_devices_assign(lamina_context *context, const lamina_config *config, lamina_rank_info **ranks) {
    CLEAR(ranks);
    REQUIRE_OBJECT(context);
    REQUIRE_GIVEN(&context->job, config != NULL && ranks != NULL);
    Job *job = &context->job;
    TRY(config_agree(job, config));
    Selection selection = {0};
    TRY(select_devices(job, config, INT64_MAX, &selection));
    const DeviceChoice choice = selection.choice;
    DeviceProperties properties;
    choice.backend->describe(choice.ordinal, &properties);
    const lamina_rank_info own = rank_on(job, choice.kind, choice.ordinal, properties.name);
    return gather_ranks(job, &own, ranks);
}

lamina_status lamina_devices_list(lamina_context *context, const lamina_config *config, lamina_device_info **devices,
                                  size_t *count) {
    CLEAR(devices);
    REQUIRE_OBJECT(context);
    REQUIRE_GIVEN(&context->job, config != NULL && devices != NULL && count != NULL);
    Job *job = &context->job;
    const Backend *backends[BACKEND_COUNT];
    char reasons[BACKEND_COUNT][BACKEND_REASON_SIZE];
    int32_t found[BACKEND_COUNT];
    int64_t lines = 0;
    for (BackendKind kind = BACKEND_AUTO + 1; kind < BACKEND_COUNT; kind++) {
        text_format(reasons[kind], BACKEND_REASON_SIZE, "not looked at, since `enabled` is false");
        found[kind] =
            config->enabled || !backend_is_gpu(kind) ? registry_find(kind, &backends[kind], reasons[kind]) : 0;
        lines += larger(found[kind], 1);
    }
    *count = 0;
    const Status status = job_agree(job, ALLOCATE_ZEROED(&job->error, *devices, lines));
    if (status != LAMINA_OK) {
        free(*devices);
        *devices = NULL;
        return status;
    }
    for (BackendKind kind = BACKEND_AUTO + 1; kind < BACKEND_COUNT; kind++) {
        for (int32_t ordinal = found[kind] > 0 ? 0 : -1; ordinal < found[kind]; ordinal++) {
            lamina_device_info *line = &(*devices)[(*count)++];
            DeviceProperties properties = {0};
            if (ordinal >= 0)
                backends[kind]->describe(ordinal, &properties);
            else
                text_format(line->unusable, sizeof line->unusable, "%s", reasons[kind]);
            text_format(line->backend, sizeof line->backend, "%s", backend_name(kind));
            text_format(line->name, sizeof line->name, "%s", properties.name);
            line->ordinal = ordinal;
            line->memory_bytes = properties.memory_bytes;
            line->software = properties.software;
            line->has_double = properties.has_double;
        }
    }
    return LAMINA_OK;
}

lamina_status lamina_libraries_list(lamina_context *context, lamina_library_info libraries[LAMINA_LIBRARIES]) {
    _Static_assert((int)LAMINA_LIBRARIES == (int)LIBRARY_MODULES, "one for each");
    REQUIRE_OBJECT(context);
    REQUIRE_GIVEN(&context->job, libraries != NULL);
    for (LibraryKind kind = 0; kind < LIBRARY_MODULES; kind++) {
        lamina_library_info *info = &libraries[kind];
        *info = (lamina_library_info){0};
        text_format(info->name, sizeof info->name, "%s", library_name(kind));
        (void)library_load(kind, info->unusable, sizeof info->unusable);
    }
    return LAMINA_OK;
}
