/* A distributed matrix in tiles, and its SpMV, which hides the halo exchange behind the interior rows. */
#ifndef LAMINA_OP_STORED_SPMV_H
#define LAMINA_OP_STORED_SPMV_H

#include "device/engine.h"
#include "op/frame.h"
#include "op/stored/exchange.h"
#include "op/stored/product.h"
#include "sparse/upload.h"

typedef struct StoredMatrix {
    /* What the memory plan packs it from, times 2^exponent; the host then keeps only the layers that stream. NULL
     * where a set-up has packed it, into `payload`. */
    const Csr *source;
    int32_t exponent;
    const Upload *upload; /* which may still hold that, or NULL */
    Upload *own_upload;   /* where a set-up has left it on the GPU; else NULL */
    double pack_seconds;
    PackedMatrix packed;
    Kept payload;
    Tiers tiers;
    DeviceMatrix local; /* without a device until it is placed there */
    Exchange exchange;
    Allocation piece_sums;
    Panel panel; /* in the memory plan's allocation */
} StoredMatrix;

static inline bool stored_is_placed(const StoredMatrix *matrix) {
    return matrix->local.device != NULL;
}

/* Patches take one right-hand side at a time, where slices are read once for several. Only a CPU gains by that. */
static inline bool stored_patches_suit(const Device *device, int32_t nrhs) {
    return nrhs <= 2 || !device_is_host(device) || device->config->symmetric_tiles == TILE_USE_ALWAYS;
}

/* What the device holds for it beside the tiers. */
int64_t stored_fixed_bytes(const Device *device, const StoredMatrix *matrix, int32_t nrhs);

/* Local: places the layers as `tiers` say, unless that has been done, and makes room for so many right-hand sides. The
 * caller releases it, also after a failure. */
Status stored_allocate(StoredMatrix *matrix, Device *device, int32_t nrhs);

/* Local, once the device has finished. */
void stored_release(StoredMatrix *matrix, bool keeps_layers);

/* Collective: y = A x, or as the KernelFlags say, unless the method has stopped. It fills x's ghosts, and leaves its
 * sums for frame_reduce(). */
void stored_multiply(StoredMatrix *matrix, Frame *frame, Product product);

#endif
