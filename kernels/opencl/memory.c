/* Device memory, pinned memory, and copies between them. */
#include "opencl/context.h"

#include <stdlib.h>
#include <unistd.h>

/* Host memory is pinned as buffers, so in pieces of at most the largest. */
struct PinnedPiece {
    const void *whole;
    cl_mem buffer;
    PinnedPiece *next;
};

/* OpenCL itself does not tell what other processes hold. */
int64_t memory_free(BackendContext *context) {
    const int64_t told = devices_free_memory(context->ordinal);
    return told > 0 ? told
                    : (int64_t)device_number(context->device, CL_DEVICE_GLOBAL_MEM_SIZE) - context->allocated_bytes;
}

/* Drivers find the memory only at a buffer's first use, so it is used here, where running out can be survived. */
BackendResult memory_allocate(BackendContext *context, int64_t bytes, void **handle) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(context->handle, CL_MEM_READ_WRITE, (size_t)bytes, NULL, &status);
    if (buffer == NULL)
        return checked(context, status);
    status = clEnqueueWriteBuffer(context->housekeeping, buffer, CL_FALSE, 0, 1, "", 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clFinish(context->housekeeping);
    if (status == CL_SUCCESS) {
        *handle = buffer;
        context->allocated_bytes += bytes;
    } else {
        (void)clReleaseMemObject(buffer);
    }
    return checked(context, status);
}

void memory_release(BackendContext *context, void *handle) {
    size_t bytes = 0;
    (void)clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    context->allocated_bytes -= (int64_t)bytes;
    (void)clReleaseMemObject(handle);
}

/* A driver locks the memory under such a buffer, and knows those addresses when a copy names them. It may keep a copy
 * on the device once the buffer is mapped or given to a kernel, so it is never mapped. Intel's would copy it to a
 * discrete card at once, unless told not to. */
static cl_int pin_piece(BackendContext *context, char *whole, int64_t offset, int64_t bytes) {
    PinnedPiece *piece = malloc(sizeof *piece);
    if (piece == NULL)
        return CL_OUT_OF_HOST_MEMORY;
    enum { FORCE_HOST_MEMORY_INTEL = 1 << 20 };
    const cl_mem_flags stays =
        device_has_extension(context->device, "cl_intel_mem_force_host_memory") ? FORCE_HOST_MEMORY_INTEL : 0;
    cl_int status = CL_SUCCESS;
    cl_mem buffer = clCreateBuffer(context->handle, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | stays, (size_t)bytes,
                                   whole + offset, &status);
    *piece = (PinnedPiece){whole, buffer, context->pinned};
    if (buffer != NULL)
        context->pinned = piece;
    else
        free(piece);
    return status;
}

/* The handle is that of the first piece. A copy across two pieces is slow but right. */
BackendResult memory_pin(BackendContext *context, void *memory, int64_t bytes, void **handle) {
    const int64_t most = (int64_t)device_number(context->device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) & -getpagesize();
    cl_int status = CL_SUCCESS;
    for (int64_t offset = 0; offset < bytes && status == CL_SUCCESS; offset += most) {
        status = pin_piece(context, memory, offset, bytes - offset < most ? bytes - offset : most);
        if (offset == 0 && status == CL_SUCCESS)
            *handle = context->pinned->buffer;
    }
    if (status != CL_SUCCESS)
        memory_unpin(context, memory, NULL);
    return checked(context, status);
}

void memory_unpin(BackendContext *context, void *memory, void *handle) {
    (void)handle;
    for (PinnedPiece **link = &context->pinned; *link != NULL;) {
        PinnedPiece *piece = *link;
        if (piece->whole != memory) {
            link = &piece->next;
            continue;
        }
        *link = piece->next;
        (void)clReleaseMemObject(piece->buffer);
        free(piece);
    }
}

BackendResult memory_upload(BackendContext *context, BackendStream *stream, Buffer to, const void *from,
                            int64_t bytes) {
    return submitted(context, stream,
                     clEnqueueWriteBuffer((cl_command_queue)stream, to.handle, CL_FALSE, (size_t)to.offset,
                                          (size_t)bytes, from, 0, NULL, NULL));
}

BackendResult memory_download(BackendContext *context, BackendStream *stream, void *to, Buffer from, int64_t bytes) {
    return submitted(context, stream,
                     clEnqueueReadBuffer((cl_command_queue)stream, from.handle, CL_FALSE, (size_t)from.offset,
                                         (size_t)bytes, to, 0, NULL, NULL));
}
