#include "config/config.h"
#include "config/configure.h"

#include <strings.h>

Status config_preset(Config *config, const char *name, Error *error) {
    Config preset = config_defaults();
    for (BackendKind kind = BACKEND_CUDA; kind <= BACKEND_METAL; kind++)
        if (strcasecmp(name, backend_name(kind)) == 0)
            preset.backend = kind;
    /* Apple's GPUs share the host's memory, so a copy on the device would only double the matrix. */
    if (preset.backend == BACKEND_METAL)
        preset.memory_strategy = MEMORY_UNIFIED;
    /* The back end of that name is scalar. Without GPUs, auto takes the widest vector instructions. */
    preset.enabled = strcasecmp(name, "cpu") != 0;
    if (preset.enabled && preset.backend == BACKEND_AUTO)
        return FAIL(error, LAMINA_BAD_INPUT, "preset must be " LAMINA_PRESETS ", not \"%.200s\"", name);
    *config = preset;
    return LAMINA_OK;
}
