/* When a CPU's SpMM works on an interleaved copy of x (kernels/cpu/panels.h), and what that takes. */
#ifndef LAMINA_OP_STORED_PANEL_H
#define LAMINA_OP_STORED_PANEL_H

#include "device/allocation.h"
#include "sparse/tiles/packed.h"

/* Its products do not overlap, so all matrices of a device share one allocation. */
typedef struct Panel {
    Buffer x; /* without a handle where the right-hand sides take the slices in turn */
    Buffer windows;
    int32_t window_rows;
} Panel;

/* 0 where it does not pay. */
int64_t panel_bytes(const Device *device, const PackedMatrix *packed, int32_t nrhs);

/* `room` has at least those bytes. */
Panel panel_in(Buffer room, const Device *device, const PackedMatrix *packed, int32_t nrhs);

/* The work groups of a CPU's SpMM of so many slices. */
int32_t panel_groups(const Device *device, int32_t slices);

#endif
