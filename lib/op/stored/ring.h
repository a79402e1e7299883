/* The ring of device buffers that the cold layers pass through, over and over in the same order.
 *
 * A slot is refilled as soon as its layer has been multiplied, with the layer that is a whole ring ahead. At the end
 * of an SpMV that is one of the next one's, so the bus works on while the vector kernels run. */
#ifndef LAMINA_OP_STORED_RING_H
#define LAMINA_OP_STORED_RING_H

#include "op/stored/feeder.h"
#include "op/stored/tiers.h"

enum { MAX_RING_SLOTS = 2 * MAX_STREAM_COUNT };

typedef struct RingSlot {
    Allocation memory;
    BackendEvent *filled;
    BackendEvent *consumed;
} RingSlot;

typedef struct Ring {
    Device *device;
    const Layer *layers;
    Tiers tiers;
    Feeder feeder;
    RingSlot slots[MAX_RING_SLOTS];
    BackendEvent *operands_ready;
    int64_t turn; /* layers consumed so far */
} Ring;

/* Local; starts the first uploads. `packed` is borrowed. The caller destroys `ring`, also after a failure. */
Status ring_create(Device *device, const PackedMatrix *packed, const Tiers *tiers, Ring *ring);
void ring_destroy(Ring *ring);

/* Layers taken from now on come after all that has been issued on the main stream so far. */
void ring_fork(Ring *ring);

/* The next layer, where it will be, and a stream that waits for it. */
typedef struct RingTurn {
    const Layer *layer;
    Buffer payload;
    StreamId stream;
} RingTurn;

RingTurn ring_take(Ring *ring);
/* After the layer's kernel has been issued. */
void ring_refill(Ring *ring);

/* Makes the main stream wait for every layer taken. */
void ring_join(Ring *ring);

#endif
