#include "device/stand_in.h"

/* Only what the packing and the cost model look at. */
static void describe_typical_gpu(int32_t ordinal, DeviceProperties *properties) {
    (void)ordinal;
    *properties = (DeviceProperties){.memory_bytes = INT64_C(80) << 30,
                                     .has_double = true,
                                     .has_single = true,
                                     .numa_node = -1,
                                     .compute_units = 132,
                                     .group_size = MAX_GROUP_SIZE,
                                     .patch_bytes = MOST_PATCH_BYTES};
}

static Selection select_typical(BackendKind kind, Backend *stand_in) {
    const bool sets_up_multigrid = kind == BACKEND_CUDA || kind == BACKEND_ROCM;
    *stand_in = (Backend){.describe = describe_typical_gpu,
                          .launch_setup = sets_up_multigrid ? registry_scalar_backend()->launch_setup : NULL};
    return (Selection){.choice = {kind, stand_in, 0}, .settled = true, .sharers = 1};
}

Selection stand_in_select(const Config *config, Backend *stand_in) {
    const BackendKind kind =
        config->backend == BACKEND_AUTO && !config->allow_cpu_fallback ? BACKEND_CUDA : config->backend;
    return backend_is_gpu(kind) ? select_typical(kind, stand_in) : (Selection){0};
}

Selection stand_in_for_model(bool is_cpu, Backend *stand_in) {
    return is_cpu ? (Selection){.choice = {BACKEND_CPU, registry_scalar_backend(), 0}}
                  : select_typical(BACKEND_CUDA, stand_in);
}
