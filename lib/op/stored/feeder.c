#include "op/stored/feeder.h"

#include "base/clock.h"
#include "base/memory.h"
#include "device/profile.h"

enum { LARGEST_PIECE = 8 << 20 };

static Status create_staging(Feeder *feeder, int64_t bytes, int64_t allowance) {
    const int64_t piece =
        smaller(smaller(round_up(bytes, PAGE_BYTES), LARGEST_PIECE), allowance / STAGING_SLOTS) & -PAGE_BYTES;
    if (piece == 0)
        return LAMINA_OK;
    TRY(device_allocate_host(feeder->device, STAGING_SLOTS * piece, &feeder->staging));
    if (feeder->staging.mapped.handle != NULL)
        feeder->piece_bytes = piece;
    for (int32_t slot = 0; slot < STAGING_SLOTS; slot++)
        feeder->emptied[slot] = device_event_create(feeder->device);
    return device_status(feeder->device);
}

Status feeder_create(Device *device, uint8_t *source, int64_t bytes, Feeder *feeder) {
    *feeder = (Feeder){.device = device};
    feeder->source = source;
    const bool direct = device->config->prefer_direct_host_dma;
    if (direct && device_pin(device, source, round_up(bytes, PAGE_BYTES), &feeder->in_place))
        return LAMINA_OK;
    TRY(create_staging(feeder, bytes, usage_left(&device->pinned) / (direct ? 2 : 1)));
    if (direct)
        device_pin(device, source, smaller(bytes, usage_left(&device->pinned)) & -PAGE_BYTES, &feeder->in_place);
    return LAMINA_OK;
}

void feeder_destroy(Feeder *feeder) {
    for (int32_t slot = 0; slot < STAGING_SLOTS; slot++)
        device_event_destroy(feeder->device, feeder->emptied[slot]);
    device_release_host(feeder->device, &feeder->staging);
    device_unpin(feeder->device, &feeder->in_place);
    *feeder = (Feeder){0};
}

static void stage(Feeder *feeder, StreamId stream, Buffer to, const uint8_t *from, int64_t bytes) {
    Device *device = feeder->device;
    const int32_t slot = feeder->next_slot;
    feeder->next_slot = (slot + 1) % STAGING_SLOTS;
    uint8_t *piece = (uint8_t *)feeder->staging.memory + slot * feeder->piece_bytes;
    device_host_wait(device, feeder->emptied[slot]);
    const double start = clock_seconds();
    memory_copy(piece, from, bytes, device->job->threads);
    profile_host(device, LABEL_STAGING, start, bytes);
    device_upload(device, stream, to, piece, bytes);
    device_record(device, stream, feeder->emptied[slot]);
}

void feeder_upload(Feeder *feeder, StreamId stream, Buffer to, int64_t offset, int64_t bytes) {
    Device *device = feeder->device;
    const uint8_t *from = feeder->source + offset;
    const int64_t pinned_end = feeder->in_place.mapped.handle != NULL ? feeder->in_place.bytes : 0;
    int64_t done = clamp(pinned_end - offset, 0, bytes);
    device_upload(device, stream, to, from, done);
    if (feeder->piece_bytes == 0 || bytes - done < device->config->pinned_staging_threshold_bytes) {
        device_upload(device, stream, buffer_at(to, done), from + done, bytes - done);
        return;
    }
    for (; done < bytes && !device->failed; done += feeder->piece_bytes)
        stage(feeder, stream, buffer_at(to, done), from + done, smaller(feeder->piece_bytes, bytes - done));
}
