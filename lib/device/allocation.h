/* Device memory and page-locked host memory, both counted and held within their caps. A zeroed allocation or pin may
 * be released. */
#ifndef LAMINA_DEVICE_ALLOCATION_H
#define LAMINA_DEVICE_ALLOCATION_H

#include "base/integer.h"
#include "device/copy.h"

typedef struct Allocation {
    Buffer buffer;
    int64_t bytes;
    bool pooled; /* it is part of another, and is given back with that */
} Allocation;

/* What an allocation of this size takes. */
static inline int64_t allocation_bytes(int64_t bytes) {
    return round_up(larger(bytes, 1), 256);
}

Status device_fits_a_buffer(const Device *device, int64_t bytes);

/* Local. Running out of memory leaves the device usable. */
Status device_allocate(Device *device, int64_t bytes, Allocation *allocation);
/* `bytes` for each right-hand side. */
Status device_allocate_columns(Device *device, int64_t bytes, int32_t columns, Allocation *allocation);
/* The device's work on it must have finished. */
void device_release(Device *device, Allocation *allocation);

/* For a path between ranks, which starts when the layers have filled the cap: it comes out of the reserve beyond that.
 * With a `key`, other processes can attach it. A failure leaves the device usable. */
Status device_allocate_extra(Device *device, int64_t bytes, MemoryKey *key, Allocation *allocation);
void device_release_extra(Device *device, Allocation *allocation);

/* One allocation, from which later ones are cut while it lasts. They are all given back with it. */
Status device_pool_create(Device *device, int64_t bytes);
void device_pool_destroy(Device *device);

/* Host memory that the device reaches directly. */
typedef struct Pin {
    void *memory;
    int64_t bytes;
    Buffer mapped; /* without a handle if it is not pinned */
} Pin;

/* `memory` starts on a page. False past the cap or where the system refuses: copies still work then, more slowly. */
bool device_pin(Device *device, void *memory, int64_t bytes, Pin *pin);
void device_unpin(Device *device, Pin *pin);

/* Zeroed host memory for copies, on pages of its own, pinned if possible. */
Status device_allocate_host(Device *device, int64_t bytes, Pin *pin);
void device_release_host(Device *device, Pin *pin);

#endif
