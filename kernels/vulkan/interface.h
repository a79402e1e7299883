/* What the host and the shaders agree on beyond portable/kernel_table.h. Both read this file. */
#ifndef LAMINA_VULKAN_INTERFACE_H
#define LAMINA_VULKAN_INTERFACE_H

#include "portable/kernel_table.h"

/* Each of a launch's buffers has the binding of its slot. One more takes the flag of a loop that was cut short. */
enum { BINDING_FAULT = MAX_BUFFERS, BINDING_COUNT };

/* Specialisation constants. */
enum {
    CONSTANT_GROUP_SIZE,
    CONSTANT_SUBGROUP, /* neighbouring threads that are sure to share a subgroup; at most SLICE_LANES */
    CONSTANT_SOFTWARE,
    CONSTANT_PATCH_BYTES,
    CONSTANT_COUNT
};

typedef struct PushConstants {
    KernelParameters parameters;
    int32_t groups;
    uint32_t skip[BINDING_COUNT]; /* bytes from the start of a binding, which must be aligned, to the operand */
} PushConstants;

#endif
