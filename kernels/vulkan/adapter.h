/* The physical devices that can run the kernels, and what each offers. None of this starts a device. */
#ifndef LAMINA_VULKAN_ADAPTER_H
#define LAMINA_VULKAN_ADAPTER_H

#include "backend.h"

#include <vulkan/vulkan.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PORTABILITY_SUBSET "VK_KHR_portability_subset" /* its own macro is among the headers' provisional ones */

enum { MAX_ADAPTERS = 64 };

typedef struct Adapter {
    VkPhysicalDevice handle;
    VkPhysicalDeviceType type;
    DeviceProperties properties;
    VkPhysicalDeviceLimits limits;
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t heap; /* the largest one on the device */
    int64_t largest_allocation;
    int64_t import_alignment; /* of host memory; 0 if it cannot be imported */
    uint32_t subgroup;        /* the fewest threads that a subgroup may have, or a slice's lanes if that is fewer */
    uint32_t full_subgroup;   /* groups of a multiple of it can be required to fill their subgroups; 0 if none can */
    bool has_budget;
    bool is_portability_subset;
} Adapter;

int32_t adapter_count(char reason[BACKEND_REASON_SIZE]);
/* Discrete cards come first, and software devices last. */
const Adapter *adapter_at(int32_t ordinal);

/* What the driver would let this process add; -1 if it does not tell. */
int64_t adapter_budget(const Adapter *adapter);

const char *result_text(VkResult result);

#endif
