/* Which steps of a factorisation may run at the same time. */
#ifndef LAMINA_PRECOND_ILU_WAVES_H
#define LAMINA_PRECOND_ILU_WAVES_H

#include "sparse/csr.h"

/* Pivots [begin, end), which one thread takes in turn. */
typedef struct PivotRange {
    int32_t begin;
    int32_t end;
    int32_t wave;
} PivotRange;

/* Whatever the fill, a pivot's row and column reach only its own range, and at most one range of each later wave. */
typedef struct Waves {
    PivotRange *ranges; /* by wave, and within one by pivot */
    int32_t count;
} Waves;

/* For a square matrix and its transpose, both in the order of the pivots. That order shows its independent subtrees if
 * it is a postorder, as AMD's is. The caller frees `ranges`, also after a failure. */
Status waves_create(Error *error, const Csr *rows, const Csr *columns, Waves *waves);

#endif
