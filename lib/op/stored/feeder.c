#include "op/stored/feeder.h"

#include "base/memory.h"

Status feeder_create(Device *device, uint8_t *source, int64_t bytes, Feeder *feeder) {
    *feeder = (Feeder){.device = device};
    feeder->source = source;
    const bool direct = device->config->prefer_direct_host_dma;
    if (direct && device_pin(device, source, round_up(bytes, PAGE_BYTES), &feeder->in_place))
        return LAMINA_OK;
    TRY(staging_create(device, bytes, usage_left(&device->pinned) / (direct ? 2 : 1), &feeder->staging));
    if (direct)
        device_pin(device, source, smaller(bytes, usage_left(&device->pinned)) & -PAGE_BYTES, &feeder->in_place);
    return LAMINA_OK;
}

void feeder_destroy(Feeder *feeder) {
    staging_destroy(&feeder->staging);
    device_unpin(feeder->device, &feeder->in_place);
    *feeder = (Feeder){0};
}

void feeder_upload(Feeder *feeder, StreamId stream, Buffer to, int64_t offset, int64_t bytes) {
    Device *device = feeder->device;
    const uint8_t *from = feeder->source + offset;
    const int64_t pinned_end = feeder->in_place.mapped.handle != NULL ? feeder->in_place.bytes : 0;
    const int64_t done = clamp(pinned_end - offset, 0, bytes);
    device_upload(device, stream, to, from, done);
    if (feeder->staging.piece_bytes == 0 || bytes - done < device->config->pinned_staging_threshold_bytes)
        device_upload(device, stream, buffer_at(to, done), from + done, bytes - done);
    else
        staging_upload(&feeder->staging, stream, buffer_at(to, done), from + done, bytes - done);
}
