#include "device/staging.h"

#include "base/clock.h"
#include "base/memory.h"
#include "device/profile.h"

enum { LARGEST_PIECE = 8 << 20 };

Status staging_create(Device *device, int64_t bytes, int64_t allowance, Staging *staging) {
    const int64_t piece =
        smaller(smaller(round_up(bytes, PAGE_BYTES), LARGEST_PIECE), allowance / STAGING_SLOTS) & -PAGE_BYTES;
    *staging = (Staging){.device = device};
    if (piece == 0)
        return LAMINA_OK;
    TRY(device_allocate_host(device, STAGING_SLOTS * piece, &staging->ring));
    if (staging->ring.mapped.handle != NULL)
        staging->piece_bytes = piece;
    for (int32_t slot = 0; slot < STAGING_SLOTS; slot++)
        staging->emptied[slot] = device_event_create(device);
    return device_status(device);
}

void staging_destroy(Staging *staging) {
    for (int32_t slot = 0; slot < STAGING_SLOTS; slot++)
        device_event_destroy(staging->device, staging->emptied[slot]);
    device_release_host(staging->device, &staging->ring);
    *staging = (Staging){0};
}

static void stage(Staging *staging, StreamId stream, Buffer to, const char *from, int64_t bytes) {
    Device *device = staging->device;
    const int32_t slot = staging->next_slot;
    staging->next_slot = (slot + 1) % STAGING_SLOTS;
    char *piece = (char *)staging->ring.memory + slot * staging->piece_bytes;
    device_host_wait(device, staging->emptied[slot]);
    const double start = clock_seconds();
    memory_copy(piece, from, bytes, device->job->threads);
    profile_host(device, LABEL_STAGING, start, bytes);
    device_upload(device, stream, to, piece, bytes);
    device_record(device, stream, staging->emptied[slot]);
}

void staging_upload(Staging *staging, StreamId stream, Buffer to, const void *from, int64_t bytes) {
    for (int64_t done = 0; done < bytes && !staging->device->failed; done += staging->piece_bytes)
        stage(staging, stream, buffer_at(to, done), (const char *)from + done,
              smaller(staging->piece_bytes, bytes - done));
}

/* The driver pins on one thread, at half the bus's rate. Several threads copy faster than that. */
void staging_write(Staging *staging, Buffer to, const void *from, int64_t bytes) {
    enum { LEAST_THREADS = 4 };
    const int64_t ring_bytes = (int64_t)STAGING_SLOTS * LARGEST_PIECE;
    Device *device = staging->device;
    if (staging->ring.memory == NULL && device->job->threads >= LEAST_THREADS && bytes >= 4 * ring_bytes &&
        usage_left(&device->pinned) >= 2 * ring_bytes)
        (void)staging_create(device, bytes, ring_bytes, staging);
    if (staging->piece_bytes == 0 || bytes < LARGEST_PIECE) {
        device_write(device, to, from, bytes);
        return;
    }
    staging_upload(staging, STREAM_MAIN, to, from, bytes);
    device_finish(device, STREAM_MAIN);
}
