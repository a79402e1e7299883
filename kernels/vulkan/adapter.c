#include "vulkan/adapter.h"

#include "common/patch_bytes.h"
#include "common/pci.h"
#include "portable/tile_format.h"
#include "vulkan/interface.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if FOR_METAL
#define DRIVERS "a current MoltenVK, from the Vulkan SDK"
#else
#define DRIVERS                                                                                                        \
    "the GPU's Vulkan driver (Debian: mesa-vulkan-drivers for AMD and Intel; nvidia-vulkan-icd and libegl1 for "       \
    "NVIDIA), or run on a GPU node"
#endif

/* Found once. The instance lasts as long as the process, as the module does. */
static struct {
    bool searched;
    VkInstance instance;
    int32_t count;
    Adapter adapters[MAX_ADAPTERS];
    char reason[BACKEND_REASON_SIZE];
} found;

const char *result_text(VkResult result) {
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
        return "the Vulkan driver is out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
        return "out of device memory";
    case VK_ERROR_TOO_MANY_OBJECTS:
        return "the Vulkan driver allows no more allocations";
    case VK_ERROR_DEVICE_LOST:
        return "the Vulkan driver has lost the device; see the system's log for a fault or a time-out";
    case VK_ERROR_INITIALIZATION_FAILED:
        return "the Vulkan driver failed to initialise";
    case VK_ERROR_INCOMPATIBLE_DRIVER:
        return "no Vulkan driver is installed";
    case VK_ERROR_LAYER_NOT_PRESENT:
        return "a Vulkan layer that the environment names is missing";
    case VK_ERROR_EXTENSION_NOT_PRESENT:
    case VK_ERROR_FEATURE_NOT_PRESENT:
        return "the Vulkan driver or loader lacks a feature";
    case VK_ERROR_INVALID_EXTERNAL_HANDLE:
        return "the Vulkan driver cannot import this memory";
    default:
        return "the Vulkan driver reports an error";
    }
}

typedef struct Extensions {
    uint32_t count;
    const VkExtensionProperties *list;
} Extensions;

static bool offers(Extensions extensions, const char *name) {
    for (uint32_t i = 0; i < extensions.count; i++)
        if (strcmp(extensions.list[i].extensionName, name) == 0)
            return true;
    return false;
}

/* Fills one structure of properties, if the device knows it. */
static bool query(const Adapter *adapter, bool known, void *structure) {
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = structure};
    if (known)
        vkGetPhysicalDeviceProperties2(adapter->handle, &all);
    return known;
}

/* Only NVIDIA and AMD tell. The number sizes grids, and on a GPU too many groups cost less than too few. A software
 * device pays for each group, yet needs enough to keep each thread's loops within lavapipe's limit. */
static int32_t count_compute_units(const Adapter *adapter, Extensions extensions) {
    enum { DISCRETE_UNITS = 64, INTEGRATED_UNITS = 16, SOFTWARE_UNITS = 2 };
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
    VkPhysicalDeviceShaderCorePropertiesAMD amd = {.sType =
                                                       VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD};
    if (query(adapter, offers(extensions, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME), &nvidia))
        return (int32_t)nvidia.shaderSMCount;
    if (query(adapter, offers(extensions, VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME), &amd))
        return (int32_t)(amd.shaderEngineCount * amd.shaderArraysPerEngineCount * amd.computeUnitsPerShaderArray);
    if (adapter->properties.software)
        return SOFTWARE_UNITS;
    return adapter->type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? DISCRETE_UNITS : INTEGRATED_UNITS;
}

static int32_t largest_group(const Adapter *adapter) {
    enum { LEAST_ALLOWED = 128 };
    const VkPhysicalDeviceLimits *limits = &adapter->limits;
    const bool wide = limits->maxComputeWorkGroupInvocations >= MAX_GROUP_SIZE &&
                      limits->maxComputeWorkGroupSize[0] >= MAX_GROUP_SIZE;
    return wide ? MAX_GROUP_SIZE : LEAST_ALLOWED;
}

static void identify(Adapter *adapter, Extensions extensions, const uint8_t uuid[VK_UUID_SIZE]) {
    DeviceProperties *properties = &adapter->properties;
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {.sType =
                                                       VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    properties->part = pci_part_of(uuid);
    if (query(adapter, offers(extensions, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME), &pci)) {
        (void)snprintf(properties->identity, sizeof properties->identity, "%04x:%02x:%02x.%x", pci.pciDomain,
                       pci.pciBus, pci.pciDevice, pci.pciFunction);
        properties->numa_node = (int32_t)pci_number(properties->identity, "numa_node");
        return;
    }
    for (size_t i = 0; i < VK_UUID_SIZE; i++)
        (void)snprintf(properties->identity + 2 * i, 3, "%02x", uuid[i]);
    properties->numa_node = -1;
}

static void measure_memory(Adapter *adapter, Extensions extensions, VkDeviceSize largest_allocation) {
    vkGetPhysicalDeviceMemoryProperties(adapter->handle, &adapter->memory);
    DeviceProperties *properties = &adapter->properties;
    for (uint32_t i = 0; i < adapter->memory.memoryHeapCount; i++) {
        const VkMemoryHeap heap = adapter->memory.memoryHeaps[i];
        if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0 && (int64_t)heap.size > properties->memory_bytes) {
            adapter->heap = i;
            properties->memory_bytes = (int64_t)heap.size;
        }
    }
    adapter->has_budget = offers(extensions, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
    adapter->largest_allocation = (int64_t)(largest_allocation < INT64_MAX ? largest_allocation : INT64_MAX);
    const int64_t range = adapter->limits.maxStorageBufferRange;
    properties->largest_buffer = (range < adapter->largest_allocation ? range : adapter->largest_allocation) & -256;

    VkPhysicalDeviceExternalMemoryHostPropertiesEXT host = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT};
    /* A pin is widened to this alignment, which is safe only within a page. */
    if (query(adapter, offers(extensions, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME), &host) &&
        (int64_t)host.minImportedHostPointerAlignment <= sysconf(_SC_PAGESIZE))
        adapter->import_alignment = (int64_t)host.minImportedHostPointerAlignment;
}

/* NULL, or what the device lacks. */
static const char *examine(Adapter *adapter, Extensions extensions) {
    VkPhysicalDeviceProperties core;
    vkGetPhysicalDeviceProperties(adapter->handle, &core);
    DeviceProperties *properties = &adapter->properties;
    (void)snprintf(properties->name, sizeof properties->name, "%.100s", core.deviceName);
    VkPhysicalDeviceVulkan11Properties more = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
    if (!query(adapter, core.apiVersion >= VK_API_VERSION_1_2, &more))
        return "Vulkan 1.2";
    if (!offers(extensions, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME))
        return VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
    if ((more.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) == 0)
        return "subgroup shuffles";
    if (core.limits.maxPerStageDescriptorStorageBuffers < BINDING_COUNT)
        return "enough storage buffers for a shader";

    const bool has_control = offers(extensions, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT control = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
    VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                     .pNext = has_control ? &control : NULL};
    vkGetPhysicalDeviceFeatures2(adapter->handle, &all);
    adapter->full_subgroup = control.computeFullSubgroups ? more.subgroupSize : 0;
    VkPhysicalDeviceSubgroupSizeControlPropertiesEXT sizes = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT,
        .minSubgroupSize = more.subgroupSize};
    query(adapter, has_control, &sizes);
    adapter->subgroup = sizes.minSubgroupSize < SLICE_LANES ? sizes.minSubgroupSize : SLICE_LANES;
    adapter->type = core.deviceType;
    adapter->limits = core.limits;
    adapter->is_portability_subset = offers(extensions, PORTABILITY_SUBSET);
    properties->patch_bytes = fixed_patch_bytes(core.limits.maxComputeSharedMemorySize, largest_group(adapter));
    properties->has_double = all.features.shaderFloat64 && !FOR_METAL;
    properties->has_single = true;
    properties->software = core.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    /* A software device runs both sides of each branch for every thread, so a wide group only multiplies the cost of
     * what one thread does. */
    properties->group_size = properties->software ? 2 * SLICE_LANES : largest_group(adapter);
    properties->compute_units = count_compute_units(adapter, extensions);
    identify(adapter, extensions, more.deviceUUID);
    measure_memory(adapter, extensions, more.maxMemoryAllocationSize);
    return NULL;
}

static int32_t place_in_order(const Adapter *adapter) {
    return (adapter->type != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) + adapter->properties.software;
}

static void consider(VkPhysicalDevice handle) {
    uint32_t count = 0;
    vkEnumerateDeviceExtensionProperties(handle, NULL, &count, NULL);
    VkExtensionProperties *list = calloc(count + 1, sizeof *list);
    if (list == NULL)
        return;
    vkEnumerateDeviceExtensionProperties(handle, NULL, &count, list);
    Adapter adapter = {.handle = handle};
    const char *lack = examine(&adapter, (Extensions){count, list});
    free(list);
    if (lack != NULL) {
        (void)snprintf(found.reason, sizeof found.reason, "%s lacks %s; install a newer driver",
                       adapter.properties.name, lack);
        return;
    }
    int32_t place = found.count++;
    for (; place > 0 && place_in_order(&found.adapters[place - 1]) > place_in_order(&adapter); place--)
        found.adapters[place] = found.adapters[place - 1];
    found.adapters[place] = adapter;
}

static void search(void) {
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Lamina", .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
#if FOR_METAL
    static const char *const portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = &portability;
#endif
    const VkResult result = vkCreateInstance(&info, NULL, &found.instance);
    (void)snprintf(found.reason, sizeof found.reason, "%s; install " DRIVERS,
                   result == VK_SUCCESS ? "no Vulkan driver finds a device" : result_text(result));
    VkPhysicalDevice handles[MAX_ADAPTERS];
    uint32_t count = MAX_ADAPTERS;
    if (result == VK_SUCCESS && vkEnumeratePhysicalDevices(found.instance, &count, handles) >= VK_SUCCESS)
        for (uint32_t i = 0; i < count; i++)
            consider(handles[i]);
}

int32_t adapter_count(char reason[BACKEND_REASON_SIZE]) {
    if (!found.searched)
        search();
    found.searched = true;
    if (found.count == 0)
        memcpy(reason, found.reason, sizeof found.reason);
    return found.count;
}

const Adapter *adapter_at(int32_t ordinal) {
    return &found.adapters[ordinal];
}

int64_t adapter_budget(const Adapter *adapter) {
    if (!adapter->has_budget)
        return -1;
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 memory = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                                .pNext = &budget};
    vkGetPhysicalDeviceMemoryProperties2(adapter->handle, &memory);
    const int64_t left = (int64_t)budget.heapBudget[adapter->heap] - (int64_t)budget.heapUsage[adapter->heap];
    return left > 0 ? left : 0;
}
