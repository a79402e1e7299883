#include "device/staging.h"

#include "base/clock.h"
#include "base/memory.h"
#include "device/profile.h"

Status staging_create(Device *device, int64_t bytes, int64_t allowance, Staging *staging) {
    const int64_t piece =
        smaller(smaller(round_up(bytes, PAGE_BYTES), LARGEST_STAGED_PIECE), allowance / STAGING_SLOTS) & -PAGE_BYTES;
    *staging = (Staging){.device = device};
    if (piece == 0)
        return LAMINA_OK;
    TRY(device_allocate_host(device, STAGING_SLOTS * piece, &staging->ring));
    if (staging->ring.mapped.handle != NULL)
        staging->piece_bytes = piece;
    for (int32_t slot = 0; slot < STAGING_SLOTS; slot++)
        staging->passed[slot] = device_event_create(device);
    return device_status(device);
}

void staging_destroy(Staging *staging) {
    for (int32_t slot = 0; slot < STAGING_SLOTS; slot++)
        device_event_destroy(staging->device, staging->passed[slot]);
    device_release_host(staging->device, &staging->ring);
    *staging = (Staging){0};
}

static char *piece_of(const Staging *staging, int64_t slot) {
    return (char *)staging->ring.memory + slot * staging->piece_bytes;
}

static void copy_on_host(Device *device, void *to, const void *from, int64_t bytes) {
    const double start = clock_seconds();
    memory_copy(to, from, bytes, device->job->threads);
    profile_host(device, LABEL_STAGING, start, bytes);
}

static void take_next_slot(Staging *staging) {
    staging->slot = (staging->slot + 1) % STAGING_SLOTS;
    staging->filled = 0;
    device_host_wait(staging->device, staging->passed[staging->slot]);
}

/* A piece has one event, so only copies that are all on the main stream may share it. */
void staging_upload(Staging *staging, StreamId stream, Buffer to, const void *from, int64_t bytes) {
    for (int64_t done = 0; done < bytes && !staging->device->failed; done += staging->piece_bytes) {
        const int64_t length = smaller(staging->piece_bytes, bytes - done);
        if (stream != STREAM_MAIN || staging->filled + length > staging->piece_bytes)
            take_next_slot(staging);
        char *place = piece_of(staging, staging->slot) + staging->filled;
        staging->filled = stream == STREAM_MAIN ? staging->filled + allocation_bytes(length) : staging->piece_bytes;
        copy_on_host(staging->device, place, (const char *)from + done, length);
        device_upload(staging->device, stream, buffer_at(to, done), place, length);
        device_record(staging->device, stream, staging->passed[staging->slot]);
    }
}

void staging_download(Staging *staging, void *to, Buffer from, int64_t bytes) {
    Device *device = staging->device;
    const int64_t size = staging->piece_bytes, pieces = divide_up(bytes, size);
    for (int64_t issued = 0, taken = 0; taken < pieces && !device->failed; taken++) {
        for (; issued < smaller(taken + STAGING_SLOTS, pieces); issued++) {
            device_download(device, STREAM_MAIN, piece_of(staging, issued % STAGING_SLOTS),
                            buffer_at(from, issued * size), smaller(size, bytes - issued * size));
            device_record(device, STREAM_MAIN, staging->passed[issued % STAGING_SLOTS]);
        }
        device_host_wait(device, staging->passed[taken % STAGING_SLOTS]);
        copy_on_host(device, (char *)to + taken * size, piece_of(staging, taken % STAGING_SLOTS),
                     smaller(size, bytes - taken * size));
    }
}
