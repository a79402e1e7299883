#include "precond/amg/amg.h"

#include "base/clock.h"
#include "base/memory.h"
#include "precond/amg/hierarchy.h"

#include <string.h>

Status amg_create(Preconditioner *pc) {
    Job *job = pc->request.a->job;
    pc->apply = hierarchy_cycle;
    pc->scratch_vectors = 1;
    pc->is_pending = true;
    return job_agree(job, ALLOCATE_ZEROED(&job->error, pc->hierarchy, 1));
}

void amg_destroy(Hierarchy *hierarchy) {
    if (hierarchy != NULL)
        hierarchy_clear(hierarchy);
    free(hierarchy);
}

/* A matrix that does not itself stay on the device leaves no room for this, and a pool is the only allocation. */
static bool can_build_on(const DeviceMatrix *resident) {
    const Device *device = resident->device;
    return device_is_host(device) ||
           (device->backend->launch_setup != NULL && device->properties.has_double && !resident->tiers.in_place &&
            resident->tiers.cold_layers == 0 && device->pool.handle == NULL);
}

static Status build_with(Preconditioner *pc, const DeviceMatrix *resident, bool on_device) {
    const Traits *traits = pc->request.traits;
    Hierarchy *hierarchy = pc->hierarchy;
    hierarchy_clear(hierarchy);
    hierarchy->device = resident->device;
    hierarchy->definite = traits->nearly_symmetric && traits_have_one_sign(traits);
    Engine engine;
    engine_open(&engine, resident->device, on_device, csr_entries(&pc->request.a->matrix->local));
    const Status status = hierarchy_build(&engine, &pc->request, resident, hierarchy);
    hierarchy->info.built_on_device = job_max(engine.job, engine_is_host(&engine)) == 0;
    engine_close(&engine);
    return status;
}

Status amg_build(Preconditioner *pc, const DeviceMatrix *resident) {
    Device *device = resident->device;
    Job *job = device->job;
    Hierarchy *hierarchy = pc->hierarchy;
    const double start = clock_seconds();
    const bool on_device = can_build_on(resident);
    Status status = build_with(pc, resident, on_device);
    if (status != LAMINA_OK && job_max(job, on_device && !device_is_host(device)) != 0) {
        TRY(job_agree(job, device_status(device)));
        job_log(job, LAMINA_LOG_INFO, "multigrid is set up on the host: %.*s", (int)strcspn(job->error.message, ";"),
                job->error.message);
        status = build_with(pc, resident, device_is_host(device));
    }
    TRY(status);
    hierarchy->info.setup_seconds = clock_seconds() - start;
    const LevelMatrix *restriction = &hierarchy->levels[0].parts[PART_RESTRICTION];
    pc->vector_length = packed_x_length(&restriction->packed);
    pc->is_pending = false;
    return LAMINA_OK;
}

lamina_multigrid_info amg_describe(const Hierarchy *hierarchy) {
    const Job *job = hierarchy->device->job;
    lamina_multigrid_info info = hierarchy->info;
    for (int32_t index = 0; index < info.level_count; index++) {
        lamina_level_info *level = &info.levels[index];
        for (LevelPart part = 0; part < LEVEL_PARTS; part++) {
            const LevelMatrix *matrix = &hierarchy->levels[index].parts[part];
            level->packed_bytes += matrix->packed.payload_bytes;
            level->streamed_bytes +=
                level_matrix_exists(matrix) ? device_matrix_streamed_bytes(&matrix->on_device.local) : 0;
        }
        level->packed_bytes = job_sum(job, level->packed_bytes);
        level->streamed_bytes = job_sum(job, level->streamed_bytes);
        info.operator_complexity += (double)level->entries / (double)larger(info.levels[0].entries, 1);
    }
    info.setup_seconds = job_max_real(job, info.setup_seconds);
    return info;
}
