/* A ring of pinned pieces, which the host's threads fill while the bus empties them. */
#ifndef LAMINA_DEVICE_STAGING_H
#define LAMINA_DEVICE_STAGING_H

#include "device/allocation.h"

enum { STAGING_SLOTS = 4 };

typedef struct Staging {
    Device *device;
    Pin ring;
    int64_t piece_bytes; /* 0 if nothing could be pinned */
    BackendEvent *emptied[STAGING_SLOTS];
    int32_t next_slot;
} Staging;

/* Local: for copies of up to `bytes`, pinning at most `allowance`. The caller destroys `staging`, also after a failure,
 * once the device has finished. */
Status staging_create(Device *device, int64_t bytes, int64_t allowance, Staging *staging);
void staging_destroy(Staging *staging);

/* Issues the upload, and keeps the host busy until its last piece has been staged. */
void staging_upload(Staging *staging, StreamId stream, Buffer to, const void *from, int64_t bytes);

/* device_write() for an array that may be large. `staging` has its device, and is created when it is first of use. */
void staging_write(Staging *staging, Buffer to, const void *from, int64_t bytes);

#endif
