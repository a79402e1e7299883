/* Nonzeros on their way to other ranks' rows. They travel in rounds, through buffers that stay in the cache, and
 * straight to their places. */
#ifndef LAMINA_SPARSE_MIGRATION_H
#define LAMINA_SPARSE_MIGRATION_H

#include "device/engine.h"
#include "sparse/matrix.h"

/* Each rank's count, and where its items start. */
typedef struct Shares {
    int *count;
    int *first;
} Shares;

/* The rows at one end of the way, by the rank at the other. */
typedef struct RowList {
    const Csr *csr;
    const int32_t *row;
    Shares shares;
} RowList;

/* Collective, on an engine of the host. `number` is the new global one of each old column. The rows that arrive are
 * those of `matrix`, which has its layouts, the rows' beginnings and room for the nonzeros. It gets its ghosts, unless
 * it has them from an earlier migration of the same pattern. */
Status migrate_nonzeros(Engine *engine, RowList leaving, const int64_t *number, RowList arriving, DistMatrix *matrix);

#endif
