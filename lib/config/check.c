/* Settings that contradict one another. Each message names both keys. */
#include "config/config.h"
#include "config/configure.h"

static Status check_backend(const Config *config, Error *error) {
    const char *backend = backend_name(config->backend);
    const bool on_host = config->backend >= BACKEND_AVX512;
    if (!config->enabled && !on_host && config->backend != BACKEND_AUTO)
        return FAIL(error, LAMINA_BAD_INPUT, "enabled is false, but backend %s needs a GPU; drop one of the two",
                    backend);
    if (!config->enabled && !config->allow_cpu_fallback)
        return FAIL(
            error, LAMINA_BAD_INPUT,
            "enabled is false and so is allow_cpu_fallback, which leaves nothing to run on; drop one of the two");
    if (on_host && !config->allow_cpu_fallback)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "allow_cpu_fallback is false, but backend %s runs on the CPU; drop one of the two", backend);
    if ((on_host || !config->enabled) && config->precision == PRECISION_MIXED)
        return FAIL(error, LAMINA_BAD_INPUT, "precision mixed is for GPUs, but %s; drop one of the two",
                    on_host ? "backend names the CPU" : "enabled is false");
    for (int32_t i = 0; on_host && i < config->device_ordinal.count; i++)
        if (config->device_ordinal.ordinal[i] != 0)
            return FAIL(error, LAMINA_BAD_INPUT,
                        "device_ordinal names GPU %d, but backend %s runs on the CPU; drop one of the two",
                        config->device_ordinal.ordinal[i], backend);
    return LAMINA_OK;
}

static Status check_selection(const Config *config, Error *error) {
    const DeviceSelection selection = config->device_selection;
    const bool has_ordinal = config->device_ordinal.count > 0;
    if (has_ordinal && selection != SELECT_AUTO && selection != SELECT_ORDINAL)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "device_ordinal names the GPU, but device_selection %s would choose it; drop one of the two",
                    device_selection_name(selection));
    if (!has_ordinal && selection == SELECT_ORDINAL)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "device_selection is ordinal, but device_ordinal is unset; give it a GPU's number");
    return LAMINA_OK;
}

static Status check_memory(const Config *config, Error *error) {
    if (config->memory_strategy == MEMORY_STREAMING && !config->layer_streaming)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "memory_strategy is streaming, but layer_streaming is false; drop one of the two");
    if (config->memory_strategy == MEMORY_UNIFIED && config->pinned_host_bytes == 0)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "memory_strategy unified reads the matrix from pinned memory, but pinned_host_bytes is 0; drop one "
                    "of the two");
    return LAMINA_OK;
}

static Status check_method(const Config *config, Error *error) {
    const Method method = config->method;
    if (config->petsc_options[0] != '\0' && method != METHOD_PETSC)
        return FAIL(error, LAMINA_BAD_INPUT,
                    "petsc_options, or the words after --, are for method petsc, but method is %s; add --method petsc",
                    method_name(method));
    if ((method_is_external(method) && config->pc != PC_AUTO) || (method == METHOD_LSQR && config->pc > PC_JACOBI))
        return FAIL(error, LAMINA_BAD_INPUT, "method %s does not take pc %s; drop one of the two", method_name(method),
                    preconditioner_name(config->pc));
    return LAMINA_OK;
}

Status config_check(const Config *config, Error *error) {
    TRY(check_method(config, error));
    TRY(check_backend(config, error));
    TRY(check_selection(config, error));
    return check_memory(config, error);
}
