#include "op/stored/ring.h"

static int32_t slot_of(const Ring *ring, int64_t turn) {
    return (int32_t)(turn % ring->tiers.ring_slots);
}

/* The main stream is one of num_streams. The others are urgent, so their short kernels overtake the hot tier's long
 * one, and the bus is never kept waiting for a slot. */
static StreamId compute_stream_of(const Ring *ring, int32_t slot) {
    const int64_t others = ring->device->config->num_streams - 1;
    return others > 0 ? (StreamId)(STREAM_COMPUTE + slot % others) : STREAM_MAIN;
}

static void fill(Ring *ring, int64_t turn) {
    const int32_t slot = slot_of(ring, turn);
    const Layer *layer = &ring->layers[turn % ring->tiers.cold_layers];
    const StreamId stream = (StreamId)(STREAM_TRANSFER + slot % ring->device->config->transfer_stream_count);
    device_stream_wait(ring->device, stream, ring->slots[slot].consumed);
    feeder_upload(&ring->feeder, stream, ring->slots[slot].memory.buffer, layer->offset, layer->bytes);
    device_record(ring->device, stream, ring->slots[slot].filled);
}

Status ring_create(Device *device, const PackedMatrix *packed, const Tiers *tiers, Ring *ring) {
    *ring = (Ring){.device = device, .layers = packed->layers, .tiers = *tiers};
    for (int32_t slot = 0; slot < tiers->ring_slots; slot++)
        TRY(device_allocate(device, tiers->slot_bytes, &ring->slots[slot].memory));
    TRY(feeder_create(device, packed->payload, tiers->cold_bytes, &ring->feeder));
    ring->operands_ready = device_event_create(device);
    for (int32_t slot = 0; slot < tiers->ring_slots; slot++) {
        ring->slots[slot].filled = device_event_create(device);
        ring->slots[slot].consumed = device_event_create(device);
        fill(ring, slot);
    }
    return device_status(device);
}

void ring_destroy(Ring *ring) {
    for (int32_t slot = 0; slot < ring->tiers.ring_slots; slot++) {
        device_event_destroy(ring->device, ring->slots[slot].filled);
        device_event_destroy(ring->device, ring->slots[slot].consumed);
        device_release(ring->device, &ring->slots[slot].memory);
    }
    device_event_destroy(ring->device, ring->operands_ready);
    feeder_destroy(&ring->feeder);
    *ring = (Ring){0};
}

void ring_fork(Ring *ring) {
    device_record(ring->device, STREAM_MAIN, ring->operands_ready);
}

RingTurn ring_take(Ring *ring) {
    const int32_t slot = slot_of(ring, ring->turn);
    const StreamId stream = compute_stream_of(ring, slot);
    device_stream_wait(ring->device, stream, ring->operands_ready);
    device_stream_wait(ring->device, stream, ring->slots[slot].filled);
    return (RingTurn){&ring->layers[ring->turn % ring->tiers.cold_layers], ring->slots[slot].memory.buffer, stream};
}

void ring_refill(Ring *ring) {
    const int32_t slot = slot_of(ring, ring->turn);
    device_record(ring->device, compute_stream_of(ring, slot), ring->slots[slot].consumed);
    fill(ring, ring->turn++ + ring->tiers.ring_slots);
}

void ring_join(Ring *ring) {
    for (int32_t slot = 0; slot < ring->tiers.ring_slots; slot++)
        device_stream_wait(ring->device, STREAM_MAIN, ring->slots[slot].consumed);
}
