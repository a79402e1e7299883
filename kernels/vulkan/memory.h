/* Buffers, each with an allocation of its own: on the device, in the driver's host memory, or in the caller's. */
#ifndef LAMINA_VULKAN_MEMORY_H
#define LAMINA_VULKAN_MEMORY_H

#include "vulkan/context.h"

/* What a Buffer's handle points at. */
struct Memory {
    VkBuffer buffer;
    VkDeviceMemory allocation;
    int64_t bytes;
    char *host;   /* where it starts, unless it is on the device */
    int64_t lead; /* of a pin: bytes before the caller's memory, for alignment */
    Memory *rest; /* of a pin that is too large for one allocation, which then serves only copies */
    Memory *next_pin;
};

int64_t memory_free_bytes(BackendContext *context);
BackendResult memory_allocate(BackendContext *context, int64_t bytes, void **handle);
BackendResult memory_allocate_host(BackendContext *context, int64_t bytes, Memory **memory);
void memory_release(BackendContext *context, void *handle);

BackendResult memory_pin(BackendContext *context, void *host, int64_t bytes, void **handle);
void memory_unpin(BackendContext *context, void *host, void *handle);
/* The piece of a pin that holds this byte, or NULL. */
const Memory *memory_find_pinned(const BackendContext *context, const char *host);

#endif
