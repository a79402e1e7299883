#include "vulkan/copy.h"

#include "base/integer.h"
#include "vulkan/memory.h"
#include "vulkan/stream.h"

#include <string.h>

enum { STAGING_BYTES = 2 << 20 };

/* A copy engine runs beside the kernels, but changing queues costs about as much as copying this. */
enum { LEAST_FOR_TRANSFER_ENGINE = 256 << 10 };

static BackendResult enqueue(BackendContext *context, BackendStream *stream, const Memory *host, int64_t host_offset,
                             Buffer device, int64_t bytes, bool upload) {
    const bool large = bytes >= LEAST_FOR_TRANSFER_ENGINE && context->families[ENGINE_TRANSFER].queue_count > 0;
    VkCommandBuffer commands = VK_NULL_HANDLE;
    TRY(stream_begin_command(context, stream, large ? ENGINE_TRANSFER : stream->engine, VK_PIPELINE_STAGE_TRANSFER_BIT,
                             &commands));
    const Memory *memory = device.handle;
    const VkDeviceSize near = (VkDeviceSize)host_offset;
    const VkDeviceSize far = (VkDeviceSize)(memory->lead + device.offset);
    if (upload)
        vkCmdCopyBuffer(commands, host->buffer, memory->buffer, 1, &(VkBufferCopy){near, far, (VkDeviceSize)bytes});
    else
        vkCmdCopyBuffer(commands, memory->buffer, host->buffer, 1, &(VkBufferCopy){far, near, (VkDeviceSize)bytes});
    stream->downloads = stream->downloads || !upload;
    return stream_end_command(context, stream);
}

static BackendResult stage(BackendContext *context, BackendStream *stream, char *host, Buffer device, int64_t bytes,
                           bool upload) {
    Staging *slot = &context->staging[context->next_staging];
    context->next_staging = (context->next_staging + 1) % STAGING_SLOTS;
    if (slot->memory == NULL)
        TRY(memory_allocate_host(context, STAGING_BYTES, &slot->memory));
    TRY(host_wait_for(context, slot->free_at));
    if (upload)
        memcpy(slot->memory->host, host, (size_t)bytes);
    TRY(enqueue(context, stream, slot->memory, 0, device, bytes, upload));
    slot->free_at = stream_mark(stream);
    if (upload)
        return stream_flush(context, stream);
    TRY(host_wait_for(context, slot->free_at));
    memcpy(host, slot->memory->host, (size_t)bytes);
    return BACKEND_OK;
}

static BackendResult copy(BackendContext *context, BackendStream *stream, char *host, Buffer device, int64_t bytes,
                          bool upload) {
    for (int64_t done = 0, piece = 0; done < bytes; done += piece) {
        const Memory *pinned = memory_find_pinned(context, host + done);
        const int64_t offset = pinned != NULL ? host + done - pinned->host : 0;
        piece = smaller(bytes - done, pinned != NULL ? pinned->bytes - offset : STAGING_BYTES);
        TRY(pinned != NULL ? enqueue(context, stream, pinned, offset, buffer_at(device, done), piece, upload)
                           : stage(context, stream, host + done, buffer_at(device, done), piece, upload));
    }
    return BACKEND_OK;
}

BackendResult copy_upload(BackendContext *context, BackendStream *stream, Buffer to, const void *from, int64_t bytes) {
    return copy(context, stream, (char *)from, to, bytes, true);
}

BackendResult copy_download(BackendContext *context, BackendStream *stream, void *to, Buffer from, int64_t bytes) {
    return copy(context, stream, to, from, bytes, false);
}

void copy_release_staging(BackendContext *context) {
    for (Staging *slot = context->staging; slot < context->staging + STAGING_SLOTS; slot++) {
        host_wait_for(context, slot->free_at);
        memory_release(context, slot->memory);
        *slot = (Staging){0};
    }
}
