/* How much memory a rank may use, and which layers of its matrix go where. */
#ifndef LAMINA_OP_STORED_TIERS_H
#define LAMINA_OP_STORED_TIERS_H

#include "device/device.h"
#include "sparse/tiles/packed.h"

/* What the ranks on a device may fill of it. */
int64_t tiers_usable_memory(MemoryStrategy strategy, int64_t free_bytes, int64_t total);

/* Sets the caps on an open device that `sharers` ranks are about to fill. None of them may have begun. */
void tiers_set_caps(Device *device, int32_t sharers);

/* The first layers are cold and the rest hot, so the boundary's, which cannot start early, are the last to stream. */
typedef struct Tiers {
    bool in_place; /* kernels read the host's payload: there is neither a hot tier nor a ring */
    Buffer made;   /* where the whole payload already lies, if it was packed on the device */
    int32_t cold_layers;
    int64_t cold_bytes;
    int64_t hot_bytes;
    int32_t ring_slots;
    int64_t slot_bytes;
} Tiers;

static inline int64_t tiers_device_bytes(const Tiers *tiers) {
    return tiers->hot_bytes + tiers->ring_slots * tiers->slot_bytes;
}

/* What the layers of some matrices may take of the device, and how much of that as hot ones. */
typedef struct Room {
    int64_t bytes;
    int64_t hot_bytes;
} Room;

Room tiers_room(const Device *device, int64_t bytes);

/* In which this matrix can still stream. */
int64_t tiers_least_room(const PackedMatrix *packed);

/* Local: cuts the layers and shares them out. */
Status tiers_plan(const Device *device, PackedMatrix *packed, Room allowed, Tiers *tiers);

#endif
