/* How a rank numbers the columns of a distributed matrix: those that it owns come first, and then its ghosts. */
#ifndef LAMINA_SPARSE_COLUMNS_H
#define LAMINA_SPARSE_COLUMNS_H

#include "comm/layout.h"

/* It borrows from a DistMatrix, a ParCsr or a Subdomain. */
typedef struct Columns {
    const Layout *layout;
    const int64_t *ghost; /* global indices, ascending */
    int32_t ghosts;
} Columns;

enum { NO_COLUMN = -1 };

static inline int64_t columns_global(Columns columns, int32_t local) {
    const int32_t owned = columns.layout->count;
    return local < owned ? columns.layout->first + local : columns.ghost[local - owned];
}

/* NO_COLUMN for one that is neither owned nor a ghost. */
static inline int32_t columns_local(Columns columns, int64_t global) {
    const Layout *layout = columns.layout;
    if (global >= layout->first && global < layout->first + layout->count)
        return (int32_t)(global - layout->first);
    int32_t low = 0;
    for (int32_t high = columns.ghosts; high - low > 1;) {
        const int32_t middle = low + (high - low) / 2;
        *(columns.ghost[middle] <= global ? &low : &high) = middle;
    }
    return columns.ghosts > 0 && columns.ghost[low] == global ? layout->count + low : NO_COLUMN;
}

#endif
