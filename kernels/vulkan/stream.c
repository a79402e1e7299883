#include "vulkan/stream.h"

#include "base/clock.h"
#include "vulkan/memory.h"

#include <stdlib.h>

enum { ANY_STAGE = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT };

struct BackendGraph {
    VkCommandPool pool; /* its stream's */
    VkCommandBuffer commands;
    VkPipelineStageFlags stage_before; /* its stream's last, put aside during the recording */
    Mark last_replay;
};

static BackendResult add_stream(BackendContext *context, BackendStream **stream) {
    BackendStream *made = calloc(1, sizeof *made);
    const VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                            .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
    const VkResult result =
        made != NULL ? vkCreateSemaphore(context->device, &info, NULL, &made->timeline) : VK_ERROR_OUT_OF_HOST_MEMORY;
    if (result != VK_SUCCESS) {
        free(made);
        return context_check(context, result);
    }
    made->next = context->streams;
    made->last_stage = ANY_STAGE;
    *stream = context->streams = made;
    return BACKEND_OK;
}

BackendResult stream_create(BackendContext *context, bool urgent, BackendStream **stream) {
    BackendStream *idle = NULL;
    uint32_t busy = 0;
    for (BackendStream *other = context->streams; other != NULL; other = other->next) {
        busy += other->in_use;
        idle = other->in_use ? idle : other;
    }
    if (idle == NULL)
        TRY(add_stream(context, &idle));
    const Family *compute = &context->families[ENGINE_COMPUTE];
    const Family *transfer = &context->families[ENGINE_TRANSFER];
    idle->recorders[ENGINE_COMPUTE].queue = compute->queues[urgent ? compute->queue_count - 1 : 0];
    if (transfer->queue_count > 0)
        idle->recorders[ENGINE_TRANSFER].queue = transfer->queues[busy % transfer->queue_count];
    idle->in_use = true;
    *stream = idle;
    return BACKEND_OK;
}

void stream_destroy(BackendContext *context, BackendStream *stream) {
    stream_finish(context, stream);
    stream->in_use = false;
}

BackendResult stream_finish(BackendContext *context, BackendStream *stream) {
    const BackendResult flushed = stream_flush_all(context);
    const BackendResult waited = host_wait_for(context, stream_mark(stream));
    return flushed != BACKEND_OK ? flushed : waited;
}

Mark stream_mark(BackendStream *stream) {
    return (Mark){stream, stream->submitted + (stream->open != VK_NULL_HANDLE || stream->wait_count > 0)};
}

/* `commands` may be absent. */
static BackendResult submit(BackendContext *context, BackendStream *stream, VkCommandBuffer commands) {
    VkSemaphore semaphores[MAX_WAITS];
    uint64_t values[MAX_WAITS];
    VkPipelineStageFlags stages[MAX_WAITS];
    for (uint32_t i = 0; i < stream->wait_count; i++) {
        semaphores[i] = stream->waits[i].stream->timeline;
        values[i] = stream->waits[i].value;
        stages[i] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    }
    const VkTimelineSemaphoreSubmitInfo timeline = {.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                    .waitSemaphoreValueCount = stream->wait_count,
                                                    .pWaitSemaphoreValues = values,
                                                    .signalSemaphoreValueCount = 1,
                                                    .pSignalSemaphoreValues = &(uint64_t){stream->submitted + 1}};
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .pNext = &timeline,
                               .waitSemaphoreCount = stream->wait_count,
                               .pWaitSemaphores = semaphores,
                               .pWaitDstStageMask = stages,
                               .commandBufferCount = commands != VK_NULL_HANDLE,
                               .pCommandBuffers = &commands,
                               .signalSemaphoreCount = 1,
                               .pSignalSemaphores = &stream->timeline};
    stream->wait_count = 0;
    TRY_VULKAN(context, vkQueueSubmit(stream->recorders[stream->engine].queue, 1, &info, VK_NULL_HANDLE));
    stream->submitted++;
    return BACKEND_OK;
}

static VkAccessFlags writes_in(VkPipelineStageFlags stages) {
    return ((stages & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT) != 0 ? VK_ACCESS_SHADER_WRITE_BIT : 0) |
           ((stages & VK_PIPELINE_STAGE_TRANSFER_BIT) != 0 ? VK_ACCESS_TRANSFER_WRITE_BIT : 0);
}

static void add_barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier, VkPipelineStageFlags later) {
    const VkAccessFlags reads = later == VK_PIPELINE_STAGE_HOST_BIT       ? VK_ACCESS_HOST_READ_BIT
                                : later == VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_READ_BIT
                                                                          : VK_ACCESS_SHADER_READ_BIT;
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = writes_in(earlier),
                                     .dstAccessMask = reads | writes_in(later)};
    vkCmdPipelineBarrier(commands, earlier, later, 0, 1, &barrier, 0, NULL, 0, NULL);
}

BackendResult stream_flush(BackendContext *context, BackendStream *stream) {
    VkCommandBuffer commands = stream->open;
    if (commands == VK_NULL_HANDLE)
        return stream->wait_count > 0 ? submit(context, stream, VK_NULL_HANDLE) : BACKEND_OK;
    if (stream->downloads)
        add_barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT);
    stream->open = VK_NULL_HANDLE;
    stream->commands = 0;
    stream->downloads = stream->timed = false;
    TRY_VULKAN(context, vkEndCommandBuffer(commands));
    return submit(context, stream, commands);
}

BackendResult stream_flush_all(BackendContext *context) {
    for (BackendStream *stream = context->streams; stream != NULL; stream = stream->next)
        if (stream->open != VK_NULL_HANDLE)
            TRY(stream_flush(context, stream));
    return BACKEND_OK;
}

static BackendResult ensure_submitted(BackendContext *context, Mark mark) {
    if (mark.value > mark.stream->submitted)
        TRY(stream_flush(context, mark.stream));
    /* Else an earlier submission failed, and a wait would never end. */
    return mark.value <= mark.stream->submitted ? BACKEND_OK : BACKEND_FAILED;
}

static BackendResult add_wait(BackendContext *context, BackendStream *stream, Mark mark) {
    if (stream->open != VK_NULL_HANDLE || stream->wait_count == MAX_WAITS)
        TRY(stream_flush(context, stream));
    for (Mark *wait = stream->waits; wait < stream->waits + stream->wait_count; wait++)
        if (wait->stream == mark.stream) {
            wait->value = mark.value > wait->value ? mark.value : wait->value;
            return BACKEND_OK;
        }
    stream->waits[stream->wait_count++] = mark;
    return BACKEND_OK;
}

BackendResult stream_wait_for(BackendContext *context, BackendStream *stream, Mark mark) {
    if (mark.stream == NULL || mark.stream == stream || mark.value <= mark.stream->passed)
        return BACKEND_OK;
    TRY(ensure_submitted(context, mark));
    return add_wait(context, stream, mark);
}

static BackendResult look_at(BackendContext *context, BackendStream *stream) {
    return context_check(context, vkGetSemaphoreCounterValue(context->device, stream->timeline, &stream->passed));
}

bool mark_has_passed(BackendContext *context, Mark mark) {
    return mark.stream == NULL || mark.value <= mark.stream->passed || ensure_submitted(context, mark) != BACKEND_OK ||
           look_at(context, mark.stream) != BACKEND_OK || mark.value <= mark.stream->passed;
}

/* Waking from the driver's sleep takes longer than many a kernel, so the host polls first, unless the device needs
 * its processor. */
static BackendResult await(BackendContext *context, Mark mark) {
    const double polling_seconds = 0.02;
    BackendStream *stream = mark.stream;
    TRY(ensure_submitted(context, mark));
    if (!context->adapter->properties.software)
        for (const double end = clock_seconds() + polling_seconds;
             stream->passed < mark.value && clock_seconds() < end;)
            TRY(look_at(context, stream));
    if (stream->passed >= mark.value)
        return BACKEND_OK;
    const VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                      .semaphoreCount = 1,
                                      .pSemaphores = &stream->timeline,
                                      .pValues = &mark.value};
    TRY_VULKAN(context, vkWaitSemaphores(context->device, &info, UINT64_MAX));
    stream->passed = mark.value;
    return BACKEND_OK;
}

BackendResult host_wait_for(BackendContext *context, Mark mark) {
    if (mark.stream != NULL)
        TRY(await(context, mark));
    volatile uint32_t *loop_was_cut = (uint32_t *)context->fault->host;
    if (*loop_was_cut == 0)
        return BACKEND_OK;
    *loop_was_cut = 0;
    return context_fail(context, "this software driver cut a kernel's loops short, at 65,535 turns; shorten the "
                                 "restart, leave dispatch unset, or use another back end");
}

/* Queues do not order each other's work, so the first batch on the other one waits for the last on this. */
static BackendResult switch_engine(BackendContext *context, BackendStream *stream, Engine engine) {
    if (engine == stream->engine)
        return BACKEND_OK;
    if (stream->open != VK_NULL_HANDLE || stream->wait_count == MAX_WAITS)
        TRY(stream_flush(context, stream));
    TRY(add_wait(context, stream, (Mark){stream, stream->submitted}));
    stream->engine = engine;
    stream->last_stage = VK_PIPELINE_STAGE_TRANSFER_BIT; /* which both engines know */
    return BACKEND_OK;
}

/* Makes the command buffer if it is absent. */
static BackendResult begin_recording(BackendContext *context, BackendStream *stream, Engine engine,
                                     VkCommandBufferUsageFlags usage, VkCommandBuffer *commands) {
    Recorder *recorder = &stream->recorders[engine];
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                          .queueFamilyIndex = context->families[engine].index};
    if (recorder->pool == VK_NULL_HANDLE)
        TRY_VULKAN(context, vkCreateCommandPool(context->device, &pool, NULL, &recorder->pool));
    const VkCommandBufferAllocateInfo one = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = recorder->pool,
                                             .commandBufferCount = 1};
    if (*commands == VK_NULL_HANDLE)
        TRY_VULKAN(context, vkAllocateCommandBuffers(context->device, &one, commands));
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage};
    return context_check(context, vkBeginCommandBuffer(*commands, &begin));
}

BackendResult stream_open(BackendContext *context, BackendStream *stream, Engine engine, VkCommandBuffer *commands) {
    TRY(switch_engine(context, stream, engine));
    if (stream->open == VK_NULL_HANDLE) {
        const uint64_t value = stream->submitted + 1;
        VkCommandBuffer *batch = &stream->recorders[engine].batches[value % BATCHES];
        if (value > BATCHES)
            TRY(await(context, (Mark){stream, value - BATCHES}));
        TRY(begin_recording(context, stream, engine, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, batch));
        stream->open = *batch;
    }
    *commands = stream->open;
    return BACKEND_OK;
}

BackendResult stream_begin_command(BackendContext *context, BackendStream *stream, Engine engine,
                                   VkPipelineStageFlags stage, VkCommandBuffer *commands) {
    if (stream->graph == NULL)
        TRY(stream_open(context, stream, engine, commands));
    else if (stage == VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT)
        *commands = stream->graph->commands;
    else
        return context_fail(context, "a graph takes only launches");
    add_barrier(*commands, stream->last_stage, stage);
    stream->last_stage = stage;
    return BACKEND_OK;
}

/* A batch goes when the device has run dry, or when it is long enough to hide the cost of going. */
BackendResult stream_end_command(BackendContext *context, BackendStream *stream) {
    enum { MOST_COMMANDS = 32 };
    if (stream->graph != NULL)
        return BACKEND_OK;
    stream->commands++;
    if (!stream->timed &&
        (stream->commands >= MOST_COMMANDS || mark_has_passed(context, (Mark){stream, stream->submitted})))
        return stream_flush(context, stream);
    return BACKEND_OK;
}

BackendResult graph_begin(BackendContext *context, BackendStream *stream) {
    BackendGraph *graph = calloc(1, sizeof *graph);
    if (graph == NULL)
        return context_check(context, VK_ERROR_OUT_OF_HOST_MEMORY);
    const BackendResult result = begin_recording(context, stream, ENGINE_COMPUTE,
                                                 VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &graph->commands);
    graph->pool = stream->recorders[ENGINE_COMPUTE].pool;
    if (result != BACKEND_OK) {
        graph_destroy(context, graph);
        return result;
    }
    graph->stage_before = stream->last_stage;
    stream->last_stage = ANY_STAGE; /* a replay may follow anything */
    stream->graph = graph;
    return BACKEND_OK;
}

BackendResult graph_end(BackendContext *context, BackendStream *stream, BackendGraph **graph) {
    BackendGraph *made = stream->graph;
    stream->graph = NULL;
    stream->last_stage = made->stage_before;
    const VkResult result = vkEndCommandBuffer(made->commands);
    if (result == VK_SUCCESS)
        *graph = made;
    else
        graph_destroy(context, made);
    return context_check(context, result);
}

BackendResult graph_replay(BackendContext *context, BackendStream *stream, BackendGraph *graph) {
    if (stream->open != VK_NULL_HANDLE)
        TRY(stream_flush(context, stream));
    TRY(switch_engine(context, stream, ENGINE_COMPUTE));
    TRY(submit(context, stream, graph->commands));
    stream->last_stage = ANY_STAGE;
    graph->last_replay = stream_mark(stream);
    return BACKEND_OK;
}

void graph_destroy(BackendContext *context, BackendGraph *graph) {
    if (graph->last_replay.stream != NULL)
        await(context, graph->last_replay);
    if (graph->commands != VK_NULL_HANDLE)
        vkFreeCommandBuffers(context->device, graph->pool, 1, &graph->commands);
    free(graph);
}
