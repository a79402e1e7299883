#include "vulkan/start.h"

#include "vulkan/interface.h"
#include "vulkan/memory.h"

#include <stdio.h>

/* The first family that has the `wanted` flag and none of the `unwanted` ones. */
static Family find_family(const Adapter *adapter, VkQueueFlags wanted, VkQueueFlags unwanted) {
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT_OF(families);
    vkGetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, families);
    for (uint32_t i = 0; i < count; i++)
        if ((families[i].queueFlags & (wanted | unwanted)) == wanted)
            return (Family){.index = i,
                            .queue_count = families[i].queueCount < MAX_QUEUES ? families[i].queueCount : MAX_QUEUES,
                            .timestamp_bits = families[i].timestampValidBits};
    return (Family){0};
}

/* A family without graphics does not wait for a display's frames. One for transfers alone has the copy engines. */
static void choose_families(BackendContext *context) {
    const VkQueueFlags neither = VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT | VK_QUEUE_PROTECTED_BIT;
    Family *compute = &context->families[ENGINE_COMPUTE];
    *compute = find_family(context->adapter, VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT);
    if (compute->queue_count == 0)
        *compute = find_family(context->adapter, VK_QUEUE_COMPUTE_BIT, 0);
    context->families[ENGINE_TRANSFER] = find_family(context->adapter, VK_QUEUE_TRANSFER_BIT, ~neither);
}

static BackendResult create_device(BackendContext *context) {
    static const float priorities[MAX_QUEUES] = {0.5F, 1}; /* urgent streams take the last compute queue */
    const Adapter *adapter = context->adapter;
    VkDeviceQueueCreateInfo queues[ENGINE_COUNT];
    for (Engine engine = 0; engine < ENGINE_COUNT; engine++)
        queues[engine] = (VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                                   .queueFamilyIndex = context->families[engine].index,
                                                   .queueCount = context->families[engine].queue_count,
                                                   .pQueuePriorities = priorities};
    const char *extensions[5] = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME};
    uint32_t count = 1;
    if (adapter->import_alignment > 0)
        extensions[count++] = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
    if (adapter->has_budget)
        extensions[count++] = VK_EXT_MEMORY_BUDGET_EXTENSION_NAME;
    if (adapter->is_portability_subset)
        extensions[count++] = PORTABILITY_SUBSET;
    if (adapter->full_subgroup > 0)
        extensions[count++] = VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME;
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT control = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT, .computeFullSubgroups = VK_TRUE};
    const VkPhysicalDeviceVulkan12Features features = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                       .pNext = adapter->full_subgroup > 0 ? &control : NULL,
                                                       .hostQueryReset = VK_TRUE,
                                                       .timelineSemaphore = VK_TRUE};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .pNext = &features,
                                     .queueCreateInfoCount = queues[ENGINE_TRANSFER].queueCount > 0 ? 2 : 1,
                                     .pQueueCreateInfos = queues,
                                     .enabledExtensionCount = count,
                                     .ppEnabledExtensionNames = extensions,
                                     .pEnabledFeatures =
                                         &(VkPhysicalDeviceFeatures){.shaderFloat64 = adapter->properties.has_double}};
    VkDevice device = VK_NULL_HANDLE;
    TRY_VULKAN(context, vkCreateDevice(adapter->handle, &info, NULL, &device));
    context->device = device;
    for (Family *family = context->families; family < context->families + ENGINE_COUNT; family++)
        for (uint32_t i = 0; i < family->queue_count; i++)
            vkGetDeviceQueue(device, family->index, i, &family->queues[i]);
    context->push_descriptors = (PFN_vkCmdPushDescriptorSetKHR)vkGetDeviceProcAddr(device, "vkCmdPushDescriptorSetKHR");
    return BACKEND_OK;
}

/* All kernels take their arguments alike. */
static BackendResult create_layout(BackendContext *context) {
    VkDescriptorSetLayoutBinding bindings[BINDING_COUNT];
    for (uint32_t i = 0; i < BINDING_COUNT; i++)
        bindings[i] =
            (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    const VkDescriptorSetLayoutCreateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR,
                                                 .bindingCount = BINDING_COUNT,
                                                 .pBindings = bindings};
    TRY_VULKAN(context, vkCreateDescriptorSetLayout(context->device, &set, NULL, &context->bindings));
    _Static_assert(sizeof(PushConstants) <= 128, "a device need take no more push constants");
    const VkPipelineLayoutCreateInfo layout = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &context->bindings,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(PushConstants)}};
    return context_check(context, vkCreatePipelineLayout(context->device, &layout, NULL, &context->layout));
}

static BackendResult start(BackendContext *context) {
    choose_families(context);
    TRY(create_device(context));
    TRY(create_layout(context));
    TRY(memory_allocate_host(context, 256, &context->fault));
    *(uint32_t *)context->fault->host = 0;
    return BACKEND_OK;
}

static void abandon(BackendContext *context) {
    if (context->device != VK_NULL_HANDLE) {
        vkDestroyPipelineLayout(context->device, context->layout, NULL);
        vkDestroyDescriptorSetLayout(context->device, context->bindings, NULL);
        vkDestroyDevice(context->device, NULL);
    }
    *context = (BackendContext){0};
}

BackendContext *context_open(int32_t ordinal, int32_t threads, char reason[BACKEND_REASON_SIZE]) {
    (void)threads;
    static BackendContext contexts[MAX_ADAPTERS];
    BackendContext *context = &contexts[ordinal];
    if (context->lost) {
        (void)snprintf(reason, BACKEND_REASON_SIZE, "%s", result_text(VK_ERROR_DEVICE_LOST));
        return NULL;
    }
    context->adapter = adapter_at(ordinal);
    if (context->device != VK_NULL_HANDLE || start(context) == BACKEND_OK)
        return context;
    (void)snprintf(reason, BACKEND_REASON_SIZE, "%s", context->last_error);
    abandon(context);
    return NULL;
}
