/* cuSPARSE's sliced ELLPACK on the host: each slice of rows is stored column by column, padded to its longest row
 * with column -1. */
#ifndef LAMINA_BENCH_SELL_H
#define LAMINA_BENCH_SELL_H

#include "base/job.h"
#include "sparse/csr.h"

enum { SELL_SLICE_ROWS = 32 };

typedef struct Sell {
    int32_t slices;
    int32_t *slice_begin; /* slices + 1 */
    int32_t *column;
    double *value;
} Sell;

/* Entries with their padding. */
int64_t sell_size(const Csr *csr);

/* The size must fit 32 bits. The caller destroys `sell`, also after a failure. */
Status sell_create(Job *job, const Csr *csr, Sell *sell);
void sell_destroy(Sell *sell);

#endif
