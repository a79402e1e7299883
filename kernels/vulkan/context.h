/* A started device. Starting it and compiling its pipelines take long, so it lasts as long as the process, and all
 * solvers on the device share it, as they do a CUDA context. Closing gives back the memory. */
#ifndef LAMINA_VULKAN_CONTEXT_H
#define LAMINA_VULKAN_CONTEXT_H

#include "vulkan/adapter.h"

#include "portable/tile_format.h"

/* A kind of queue. Where the device has no family for transfers alone, the compute queues do both. */
typedef enum Engine { ENGINE_COMPUTE, ENGINE_TRANSFER, ENGINE_COUNT } Engine;

enum { MAX_QUEUES = 2, STAGING_SLOTS = 4 };

typedef struct Family {
    uint32_t index;
    uint32_t queue_count; /* 0 if there is no such family */
    uint32_t timestamp_bits;
    VkQueue queues[MAX_QUEUES];
} Family;

/* A point in a stream's work: the value that its semaphore takes there. Without a stream it has passed. */
typedef struct Mark {
    BackendStream *stream;
    uint64_t value;
} Mark;

typedef struct Memory Memory;

/* For copies from and to memory that is not pinned. */
typedef struct Staging {
    Memory *memory; /* made on first use */
    Mark free_at;
} Staging;

typedef struct TimerBlock TimerBlock;

struct BackendContext {
    const Adapter *adapter;
    VkDevice device;
    Family families[ENGINE_COUNT];
    PFN_vkCmdPushDescriptorSetKHR push_descriptors;
    VkDescriptorSetLayout bindings;
    VkPipelineLayout layout;
    Memory *fault; /* the word at BINDING_FAULT, which also stands in for absent operands */

    VkPipeline pipelines[KERNEL_COUNT][2][MAX_GROUP_SIZE / SLICE_LANES]; /* by precision and by size of group */
    BackendStream *streams;
    TimerBlock *timers;
    Memory *pins;
    Staging staging[STAGING_SLOTS];
    int32_t next_staging;

    int64_t device_bytes;
    uint32_t allocations;
    bool lost;
    const char *last_error;
};

/* Both note the cause of a failure for last_error(). */
static inline BackendResult context_check(BackendContext *context, VkResult result) {
    if (result == VK_SUCCESS)
        return BACKEND_OK;
    context->last_error = result_text(result);
    context->lost = context->lost || result == VK_ERROR_DEVICE_LOST;
    const bool no_room = result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY ||
                         result == VK_ERROR_TOO_MANY_OBJECTS;
    return no_room ? BACKEND_OUT_OF_MEMORY : BACKEND_FAILED;
}

static inline BackendResult context_fail(BackendContext *context, const char *cause) {
    context->last_error = cause;
    return BACKEND_FAILED;
}

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        const BackendResult result_ = (call);                                                                          \
        if (result_ != BACKEND_OK)                                                                                     \
            return result_;                                                                                            \
    } while (0)
#define TRY_VULKAN(context, call) TRY(context_check(context, call))

#endif
