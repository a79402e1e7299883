/* cuSPARSE's block rows on the host, for a matrix on one rank. */
#ifndef LAMINA_BENCH_BSR_H
#define LAMINA_BENCH_BSR_H

#include "sparse/matrix.h"

typedef struct Bsr {
    int32_t block_rows;
    int32_t blocks;
    int32_t block_values; /* the square of the block size, row by row; 2 for a complex number */
    int32_t *row_begin;
    int32_t *column;
    double *value;
} Bsr;

/* A complex matrix gives its CSR, for a `block_size` of 2. The caller destroys `bsr`, also after a failure. */
Status bsr_create(Job *job, const DistMatrix *matrix, int32_t block_size, Bsr *bsr);
void bsr_destroy(Bsr *bsr);

#endif
