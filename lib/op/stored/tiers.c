#include "op/stored/tiers.h"

#include "base/host_memory.h"
#include "base/memory.h"
#include "base/text.h"
#include "device/allocation.h"

/* The driver needs some memory of its own for streams, graphs and page tables, and rounds allocations up. */
int64_t tiers_usable_memory(MemoryStrategy strategy, int64_t free_bytes, int64_t total) {
    if (strategy == MEMORY_CONSERVATIVE)
        return larger(free_bytes - total / 2, free_bytes / 4);
    if (strategy == MEMORY_AGGRESSIVE)
        return free_bytes - smaller(free_bytes / 32, 128 << 20);
    return free_bytes - smaller(free_bytes / 8, 1 << 30);
}

/* An integrated GPU's driver counts the page cache as used, and knows nothing of the half that the host plans with. */
static int64_t free_bytes_of(const Device *device, int32_t sharers) {
    if (!device->properties.is_integrated)
        return device->backend->free_memory(device->context);
    return smaller(device->properties.memory_bytes,
                   host_memory_read("").available / 2 / device->job->node_ranks * sharers);
}

void tiers_set_caps(Device *device, int32_t sharers) {
    const Config *config = device->config;
    device->pinned.cap =
        config->pinned_host_bytes != BYTES_AUTO ? config->pinned_host_bytes : memory_share(device->job->node_ranks);
    if (!device_is_host(device))
        device->memory.cap = tiers_usable_memory(config->memory_strategy, free_bytes_of(device, sharers),
                                                 device->properties.memory_bytes) /
                             sharers;
}

enum { LEAST_LAYER = 4 << 10 };

/* Large enough for the bus, and small enough to divide the matrix and the room finely. */
static int64_t layer_bytes_for(int64_t payload, int64_t room) {
    enum { PARTS = 32, MOST = 32 << 20 };
    return clamp(smaller(payload, room) / PARTS, LEAST_LAYER, MOST);
}

/* A layer may pass its size by one slice. */
int64_t tiers_least_room(const PackedMatrix *packed) {
    int64_t slice_bytes = 0;
    for (int32_t slice = 0; slice < packed->slice_count; slice++)
        slice_bytes = larger(slice_bytes, packed_offset(packed, slice + 1) - packed_offset(packed, slice));
    return allocation_bytes(smaller(packed->payload_bytes, slice_bytes + slice_bytes / 16 + LEAST_LAYER));
}

static Status plan_streaming(const Device *device, const PackedMatrix *packed, int64_t room, int64_t hot_cap,
                             Tiers *tiers) {
    int64_t largest = 0;
    for (int32_t layer = 0; layer < packed->layer_count; layer++)
        largest = larger(largest, packed->layers[layer].bytes);
    tiers->slot_bytes = allocation_bytes(largest);
    /* Two slots a stream: one fills while the other is multiplied. */
    const int64_t slots = smaller(2 * device->config->transfer_stream_count, room / tiers->slot_bytes);
    if (slots < 1)
        return FAIL(
            &device->job->error, LAMINA_UNAVAILABLE,
            "%s is out of memory: after the vectors it has %s left, and streaming the matrix needs %s; use more "
            "devices",
            device->title, text_bytes(room).text, text_bytes(tiers->slot_bytes).text);
    const int64_t hot_room = smaller(hot_cap, room - slots * tiers->slot_bytes);
    while (packed->payload_bytes - tiers->cold_bytes > hot_room)
        tiers->cold_bytes += packed->layers[tiers->cold_layers++].bytes;
    tiers->hot_bytes = packed->payload_bytes - tiers->cold_bytes;
    tiers->ring_slots = (int32_t)smaller(slots, tiers->cold_layers);
    return LAMINA_OK;
}

Room tiers_room(const Device *device, int64_t bytes) {
    const Config *config = device->config;
    return (Room){bytes, config->memory_strategy == MEMORY_STREAMING ? 0
                         : config->hot_tier_bytes != BYTES_AUTO      ? config->hot_tier_bytes
                                                                     : INT64_MAX};
}

Status tiers_plan(const Device *device, PackedMatrix *packed, Room allowed, Tiers *tiers) {
    const Config *config = device->config;
    const int64_t payload = packed->payload_bytes, room = allowed.bytes, hot_cap = allowed.hot_bytes;
    *tiers = (Tiers){.in_place = device_is_host(device) || config->memory_strategy == MEMORY_UNIFIED};
    if (tiers->in_place)
        return LAMINA_OK;
    if (payload <= smaller(room, hot_cap)) {
        tiers->hot_bytes = payload;
        return LAMINA_OK;
    }
    if (!config->layer_streaming)
        return FAIL(&device->job->error, LAMINA_UNAVAILABLE,
                    "layer_streaming: is false, and rank %d needs %s (%s bytes) for its matrix where %s allows %s; "
                    "allow streaming or use more devices",
                    device->job->rank, text_bytes(payload).text, text_count(payload).text,
                    hot_cap < room ? "hot_tier_bytes" : device->title, text_bytes(smaller(room, hot_cap)).text);
    TRY(packed_cut_layers(&device->job->error, packed,
                          smaller(layer_bytes_for(payload, room), device_largest_buffer(device) / 2)));
    return plan_streaming(device, packed, room, hot_cap, tiers);
}
