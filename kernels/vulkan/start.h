/* Starting a device: its queues, and the layout that all kernels share. */
#ifndef LAMINA_VULKAN_START_H
#define LAMINA_VULKAN_START_H

#include "vulkan/context.h"

BackendContext *context_open(int32_t ordinal, int32_t threads, char reason[BACKEND_REASON_SIZE]);

#endif
