#include "device/allocation.h"

#include "base/memory.h"
#include "base/text.h"

#include <string.h>

static void count_bytes(Usage *usage, int64_t change) {
    usage->bytes += change;
    usage->peak = larger(usage->peak, usage->bytes);
}

Status device_fits_a_buffer(const Device *device, int64_t bytes) {
    if (bytes > device_largest_buffer(device))
        return FAIL(&device->job->error, LAMINA_UNAVAILABLE,
                    "%s has no buffer larger than %s, and one of %s is needed; use more ranks", device->title,
                    text_bytes(device_largest_buffer(device)).text, text_bytes(bytes).text);
    return LAMINA_OK;
}

Status device_allocate(Device *device, int64_t bytes, Allocation *allocation) {
    TRY(device_status(device));
    const int64_t padded = allocation_bytes(bytes);
    Pool *pool = &device->pool;
    if (padded <= pool->bytes - pool->used) {
        *allocation = (Allocation){{.handle = pool->handle, .offset = pool->used}, padded, true};
        pool->used += padded;
        return LAMINA_OK;
    }
    TRY(device_fits_a_buffer(device, padded));
    void *handle = NULL;
    const BackendResult result = padded <= usage_left(&device->memory)
                                     ? device->backend->allocate(device->context, padded, &handle)
                                     : BACKEND_OUT_OF_MEMORY;
    if (result == BACKEND_OUT_OF_MEMORY)
        return FAIL(&device->job->error, LAMINA_UNAVAILABLE,
                    "%s is out of memory: it holds %s of the problem and %s more were needed; use more %s",
                    device->title, text_bytes(device->memory.bytes).text, text_bytes(padded).text,
                    device_is_host(device) ? "nodes" : "devices");
    if (device_check(device, result, "allocate memory")) {
        *allocation = (Allocation){{.handle = handle}, padded, false};
        count_bytes(&device->memory, padded);
    }
    return device_status(device);
}

Status device_allocate_columns(Device *device, int64_t bytes, int32_t columns, Allocation *allocation) {
    TRY(device_allocate(device, columns * allocation_bytes(bytes), allocation));
    allocation->buffer.pitch = allocation_bytes(bytes);
    return LAMINA_OK;
}

void device_release(Device *device, Allocation *allocation) {
    if (allocation->buffer.handle != NULL && !allocation->pooled) {
        device->backend->release(device->context, allocation->buffer.handle);
        count_bytes(&device->memory, -allocation->bytes);
    }
    *allocation = (Allocation){0};
}

static void widen_cap(Usage *usage, int64_t change) {
    if (usage->cap != INT64_MAX)
        usage->cap += change;
}

Status device_allocate_extra(Device *device, int64_t bytes, MemoryKey *key, Allocation *allocation) {
    const Backend *backend = device->backend;
    const int64_t padded = allocation_bytes(bytes);
    TRY(device_status(device));
    TRY(device_fits_a_buffer(device, padded));
    void *handle = NULL;
    if ((key != NULL ? backend->allocate_shared(device->context, padded, &handle, key)
                     : backend->allocate(device->context, padded, &handle)) != BACKEND_OK)
        return FAIL(&device->job->error, LAMINA_UNAVAILABLE, "%s of rank %d cannot %s %s: %s", device->title,
                    device->job->rank, key != NULL ? "share" : "spare", text_bytes(padded).text,
                    backend->last_error(device->context));
    *allocation = (Allocation){{.handle = handle}, padded, false};
    widen_cap(&device->memory, padded);
    count_bytes(&device->memory, padded);
    return LAMINA_OK;
}

void device_release_extra(Device *device, Allocation *allocation) {
    widen_cap(&device->memory, -allocation->bytes);
    device_release(device, allocation);
}

Status device_pool_create(Device *device, int64_t bytes) {
    Allocation whole = {0};
    TRY(device_allocate(device, smaller(bytes, device_largest_buffer(device)), &whole));
    device->pool = (Pool){whole.buffer.handle, whole.bytes, 0};
    return LAMINA_OK;
}

void device_pool_destroy(Device *device) {
    device_release(device, &(Allocation){{.handle = device->pool.handle}, device->pool.bytes, false});
    device->pool = (Pool){0};
}

/* Nothing is locked for a device that works in the host's memory. */
static int64_t locked_bytes(const Device *device, int64_t bytes) {
    return device_is_host(device) ? 0 : round_up(bytes, PAGE_BYTES);
}

bool device_pin(Device *device, void *memory, int64_t bytes, Pin *pin) {
    *pin = (Pin){.memory = memory, .bytes = bytes};
    void *handle = NULL;
    if (bytes == 0 || device->failed || locked_bytes(device, bytes) > usage_left(&device->pinned) ||
        device->backend->pin(device->context, memory, bytes, &handle) != BACKEND_OK)
        return false;
    pin->mapped.handle = handle;
    count_bytes(&device->pinned, locked_bytes(device, bytes));
    return true;
}

void device_unpin(Device *device, Pin *pin) {
    if (pin->mapped.handle == NULL)
        return;
    device->backend->unpin(device->context, pin->memory, pin->mapped.handle);
    count_bytes(&device->pinned, -locked_bytes(device, pin->bytes));
    pin->mapped.handle = NULL;
}

Status device_allocate_host(Device *device, int64_t bytes, Pin *pin) {
    void *memory = memory_allocate_pages(&device->job->error, bytes);
    if (memory == NULL)
        return LAMINA_UNAVAILABLE;
    memory_zero(memory, bytes, device->job->threads);
    device_pin(device, memory, round_up(bytes, PAGE_BYTES), pin);
    return LAMINA_OK;
}

void device_release_host(Device *device, Pin *pin) {
    device_unpin(device, pin);
    free(pin->memory);
    *pin = (Pin){0};
}
