#include "vulkan/memory.h"

#include "base/integer.h"

#include <stdlib.h>

#define HOST_POINTER VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT
#define ANY_TYPE UINT32_MAX

/* The host's is coherent, so that nothing needs flushing. Reading it back is slow unless it is cached too. */
enum {
    DEVICE_MEMORY = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    HOST_MEMORY = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED_HOST_MEMORY = HOST_MEMORY | VK_MEMORY_PROPERTY_HOST_CACHED_BIT
};

int64_t memory_free_bytes(BackendContext *context) {
    const int64_t budget = adapter_budget(context->adapter);
    return budget >= 0 ? budget : context->adapter->properties.memory_bytes - context->device_bytes;
}

/* As a mask of memory types. */
static uint32_t types_with(const Adapter *adapter, VkMemoryPropertyFlags flags) {
    uint32_t types = 0;
    for (uint32_t i = 0; i < adapter->memory.memoryTypeCount; i++) {
        const VkMemoryType type = adapter->memory.memoryTypes[i];
        if ((type.propertyFlags & flags) == flags && (flags != DEVICE_MEMORY || type.heapIndex == adapter->heap))
            types |= 1U << i;
    }
    return types;
}

static BackendResult create_buffer(BackendContext *context, Memory *memory) {
    const Family *families = context->families;
    const VkExternalMemoryBufferCreateInfo external = {.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                       .handleTypes = HOST_POINTER};
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .pNext = memory->host != NULL ? &external : NULL,
        .size = (VkDeviceSize)memory->bytes,
        .usage =
            VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        .sharingMode =
            families[ENGINE_TRANSFER].queue_count > 0 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = ENGINE_COUNT,
        .pQueueFamilyIndices = (const uint32_t[]){families[ENGINE_COMPUTE].index, families[ENGINE_TRANSFER].index}};
    return context_check(context, vkCreateBuffer(context->device, &info, NULL, &memory->buffer));
}

/* Drivers list the types from best to worst, so the first that is allowed is taken. */
static BackendResult back_buffer(BackendContext *context, Memory *memory, VkMemoryPropertyFlags kind,
                                 uint32_t allowed) {
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(context->device, memory->buffer, &needs);
    allowed &= needs.memoryTypeBits & types_with(context->adapter, kind);
    const uint32_t cached = allowed & types_with(context->adapter, CACHED_HOST_MEMORY);
    if (allowed == 0 || (memory->host != NULL && needs.size > (VkDeviceSize)memory->bytes))
        return context_fail(context, "the Vulkan driver has no memory of the kind needed");
    if (context->allocations >= context->adapter->limits.maxMemoryAllocationCount)
        return context_check(context, VK_ERROR_TOO_MANY_OBJECTS);
    const VkImportMemoryHostPointerInfoEXT import = {.sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                                                     .handleType = HOST_POINTER,
                                                     .pHostPointer = memory->host};
    const VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = memory->host != NULL ? &import : NULL,
        .allocationSize = needs.size,
        .memoryTypeIndex = (uint32_t)__builtin_ctz(kind == HOST_MEMORY && cached != 0 ? cached : allowed)};
    VkDeviceMemory allocation = VK_NULL_HANDLE;
    TRY_VULKAN(context, vkAllocateMemory(context->device, &info, NULL, &allocation));
    memory->allocation = allocation;
    context->allocations++;
    return context_check(context, vkBindBufferMemory(context->device, memory->buffer, allocation, 0));
}

static void destroy(BackendContext *context, Memory *memory) {
    for (Memory *rest = NULL; memory != NULL; memory = rest) {
        rest = memory->rest;
        vkDestroyBuffer(context->device, memory->buffer, NULL);
        vkFreeMemory(context->device, memory->allocation, NULL);
        context->allocations -= memory->allocation != VK_NULL_HANDLE;
        free(memory);
    }
}

/* Imports `host` unless it is NULL. */
static BackendResult create(BackendContext *context, char *host, int64_t bytes, VkMemoryPropertyFlags kind,
                            uint32_t allowed, Memory **made) {
    Memory *memory = calloc(1, sizeof *memory);
    if (memory == NULL)
        return context_check(context, VK_ERROR_OUT_OF_HOST_MEMORY);
    memory->host = host;
    memory->bytes = bytes;
    BackendResult result = create_buffer(context, memory);
    if (result == BACKEND_OK)
        result = back_buffer(context, memory, kind, allowed);
    if (result == BACKEND_OK)
        *made = memory;
    else
        destroy(context, memory);
    return result;
}

BackendResult memory_allocate(BackendContext *context, int64_t bytes, void **handle) {
    if (bytes > context->adapter->properties.largest_buffer) {
        context->last_error = "a buffer would be larger than the device's largest";
        return BACKEND_OUT_OF_MEMORY;
    }
    Memory *memory = NULL;
    TRY(create(context, NULL, bytes, DEVICE_MEMORY, ANY_TYPE, &memory));
    context->device_bytes += bytes;
    *handle = memory;
    return BACKEND_OK;
}

BackendResult memory_allocate_host(BackendContext *context, int64_t bytes, Memory **memory) {
    Memory *made = NULL;
    TRY(create(context, NULL, bytes, HOST_MEMORY, ANY_TYPE, &made));
    void *host = NULL;
    const VkResult result = vkMapMemory(context->device, made->allocation, 0, VK_WHOLE_SIZE, 0, &host);
    made->host = host;
    if (result == VK_SUCCESS)
        *memory = made;
    else
        destroy(context, made);
    return context_check(context, result);
}

void memory_release(BackendContext *context, void *handle) {
    Memory *memory = handle;
    if (memory != NULL && memory->host == NULL)
        context->device_bytes -= memory->bytes;
    destroy(context, memory);
}

static BackendResult import(BackendContext *context, char *host, int64_t bytes, Memory **memory) {
    const PFN_vkGetMemoryHostPointerPropertiesEXT examine =
        (PFN_vkGetMemoryHostPointerPropertiesEXT)vkGetDeviceProcAddr(context->device,
                                                                     "vkGetMemoryHostPointerPropertiesEXT");
    VkMemoryHostPointerPropertiesEXT pointer = {.sType = VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
    TRY_VULKAN(context, examine(context->device, HOST_POINTER, host, &pointer));
    return create(context, host, bytes, HOST_MEMORY, pointer.memoryTypeBits, memory);
}

BackendResult memory_pin(BackendContext *context, void *host, int64_t bytes, void **handle) {
    const int64_t alignment = context->adapter->import_alignment;
    if (alignment == 0)
        return context_fail(context, "the Vulkan driver lacks " VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
    const int64_t lead = (int64_t)((uintptr_t)host % (uintptr_t)alignment);
    const int64_t whole = round_up(lead + bytes, alignment);
    const int64_t most = context->adapter->largest_allocation & -alignment;
    Memory *first = NULL;
    Memory **end = &first;
    int64_t done = 0;
    do {
        const BackendResult result = import(context, (char *)host - lead + done, smaller(whole - done, most), end);
        if (result != BACKEND_OK) {
            destroy(context, first);
            return result;
        }
        done += (*end)->bytes;
        end = &(*end)->rest;
    } while (done < whole);
    first->lead = lead;
    first->next_pin = context->pins;
    *handle = context->pins = first;
    return BACKEND_OK;
}

void memory_unpin(BackendContext *context, void *host, void *handle) {
    (void)host;
    Memory **link = &context->pins;
    while (*link != handle)
        link = &(*link)->next_pin;
    *link = (*link)->next_pin;
    destroy(context, handle);
}

const Memory *memory_find_pinned(const BackendContext *context, const char *host) {
    for (const Memory *pin = context->pins; pin != NULL; pin = pin->next_pin)
        for (const Memory *piece = pin; piece != NULL; piece = piece->rest)
            if ((uintptr_t)host - (uintptr_t)piece->host < (uintptr_t)piece->bytes)
                return piece;
    return NULL;
}
