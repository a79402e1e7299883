/* A ring of pinned pieces, which the host's threads fill while the bus empties them, or the reverse. */
#ifndef LAMINA_DEVICE_STAGING_H
#define LAMINA_DEVICE_STAGING_H

#include "device/allocation.h"

enum { STAGING_SLOTS = 4, LARGEST_STAGED_PIECE = 8 << 20 };

struct Staging {
    Device *device;
    Pin ring;
    int64_t piece_bytes;                 /* 0 if nothing could be pinned */
    BackendEvent *passed[STAGING_SLOTS]; /* each piece's last copy over the bus */
    int32_t slot;
    int64_t filled; /* of that piece, by short uploads that share it */
};

/* Local: for copies of up to `bytes`, pinning at most `allowance`. The caller destroys `staging`, also after a failure,
 * once the device has finished. */
Status staging_create(Device *device, int64_t bytes, int64_t allowance, Staging *staging);
void staging_destroy(Staging *staging);

/* Issues the upload, and keeps the host busy until its last piece has been staged. */
void staging_upload(Staging *staging, StreamId stream, Buffer to, const void *from, int64_t bytes);

/* On the main stream, and finished on return. */
void staging_download(Staging *staging, void *to, Buffer from, int64_t bytes);

#endif
