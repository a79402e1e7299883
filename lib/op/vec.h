/* A vector on the device, with a column for each right-hand side. */
#ifndef LAMINA_OP_VEC_H
#define LAMINA_OP_VEC_H

#include "device/allocation.h"

/* What the vectors of one layout share. Kernels rely on their columns lying equally far apart. */
typedef struct VecSpace {
    int32_t length; /* the rank's own entries, and then room for the ghosts of any matrix that multiplies them */
} VecSpace;

typedef struct Vec {
    const VecSpace *space;
    Allocation memory; /* of the device's reals; the memory plan makes it */
} Vec;

static inline Buffer vec_buffer(const Vec *vec) {
    return vec->memory.buffer;
}

#endif
