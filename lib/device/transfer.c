#include "device/transfer.h"

#include "base/memory.h"
#include "device/early_upload.h"
#include "device/staging.h"

#include <stdlib.h>

/* The driver pins on one thread, at half the bus's rate. Several threads copy faster than that. The ring lasts as long
 * as the device, so it takes only a small share of what streamed layers may want pinned. */
void transfer_expect(Device *device, int64_t bytes) {
    enum { LEAST_THREADS = 4, RINGS_IN_CAP = 16 };
    const int64_t ring_bytes = (int64_t)STAGING_SLOTS * LARGEST_STAGED_PIECE;
    if (device->ring != NULL || device_is_host(device) || device->job->threads < LEAST_THREADS || bytes < ring_bytes ||
        usage_left(&device->pinned) < RINGS_IN_CAP * ring_bytes || device->backend->launch_setup == NULL)
        return;
    device->ring = calloc(1, sizeof *device->ring);
    if (device->ring != NULL)
        (void)staging_create(device, bytes, ring_bytes, device->ring);
}

void transfer_release_ring(Device *device) {
    if (device->ring != NULL)
        staging_destroy(device->ring);
    free(device->ring);
    device->ring = NULL;
}

static bool takes_ring(Device *device, int64_t bytes) {
    transfer_expect(device, bytes);
    return device->ring != NULL && device->ring->piece_bytes > 0;
}

/* Piece by piece, each of whole pages within the cap but for the two ends. A copy must lie wholly inside or outside
 * pinned memory. */
static void copy_and_wait(Device *device, Buffer buffer, char *host, int64_t bytes, bool upload) {
    enum { LEAST_PINNED = 4 << 20, MOST_PINNED = 256 << 20 };
    const int64_t most = smaller(usage_left(&device->pinned), MOST_PINNED) & -PAGE_BYTES;
    const bool pins = device->config->prefer_direct_host_dma && !device_is_host(device) && most >= LEAST_PINNED;
    for (int64_t done = 0, piece = 0; done < bytes; done += piece) {
        const int64_t to_page = (int64_t)(-(uintptr_t)(host + done) % PAGE_BYTES);
        Pin pin = {0};
        piece = bytes - done;
        if (pins && piece >= LEAST_PINNED) {
            piece = to_page > 0 ? to_page : smaller(piece & -PAGE_BYTES, most);
            device_pin(device, host + done, to_page > 0 ? 0 : piece, &pin);
        }
        if (upload)
            device_upload(device, STREAM_MAIN, buffer_at(buffer, done), host + done, piece);
        else
            device_download(device, STREAM_MAIN, host + done, buffer_at(buffer, done), piece);
        device_finish(device, STREAM_MAIN);
        device_unpin(device, &pin);
    }
}

void device_send(Device *device, Buffer to, const void *from, int64_t bytes) {
    for (int64_t done = 0, part = bytes; done < bytes; done += part, part = bytes - done) {
        const Buffer there = early_upload_find(device->early, device, from, done, &part);
        if (there.handle != NULL)
            (void)DEVICE_CALL(device, "copy", copy, device_stream(device, STREAM_MAIN), buffer_at(to, done), there,
                              part);
        else if (takes_ring(device, part))
            staging_upload(device->ring, STREAM_MAIN, buffer_at(to, done), (const char *)from + done, part);
        else
            copy_and_wait(device, buffer_at(to, done), (char *)from + done, part, true);
    }
}

void device_write(Device *device, Buffer to, const void *from, int64_t bytes) {
    device_send(device, to, from, bytes);
    if (bytes > 0 && takes_ring(device, bytes))
        device_finish(device, STREAM_MAIN);
}

void device_read(Device *device, void *to, Buffer from, int64_t bytes) {
    enum { LEAST_STAGED = 64 << 10 };
    if (bytes >= LEAST_STAGED && takes_ring(device, bytes))
        staging_download(device->ring, to, from, bytes);
    else
        copy_and_wait(device, from, to, bytes, false);
}

Status device_allocate_copy(Device *device, const void *from, int64_t bytes, Allocation *allocation) {
    TRY(device_allocate(device, bytes, allocation));
    device_write(device, allocation->buffer, from, bytes);
    return device_status(device);
}
