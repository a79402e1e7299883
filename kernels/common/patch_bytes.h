/* The local memory for a patch, where that is fixed as a kernel is compiled. */
#ifndef LAMINA_COMMON_PATCH_BYTES_H
#define LAMINA_COMMON_PATCH_BYTES_H

#include "portable/patch_format.h"

#include <stdint.h>

/* A kernel always takes all of it, so more would leave room for too few groups. */
static inline int32_t fixed_patch_bytes(int64_t local_bytes, int32_t largest_group) {
    enum { MOST = 48 << 10, FOR_SUMS = 4 << 10 };
    if (largest_group < PATCH_LANES || local_bytes < FOR_SUMS)
        return 0;
    return (int32_t)(local_bytes < MOST ? local_bytes : MOST) - FOR_SUMS;
}

#endif
