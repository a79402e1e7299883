/* Hubs: the few columns that a large share of a scattered matrix's entries lie in.
 *
 * Each takes a whole cache line where it stands in x, and is soon evicted by the other columns. So before each
 * multiplication they are copied side by side behind x's ghosts, and full-width indices point at the copies. */
#ifndef LAMINA_SPARSE_TILES_HUBS_H
#define LAMINA_SPARSE_TILES_HUBS_H

#include "base/status.h"
#include "sparse/csr.h"

enum { MAX_HUBS = 4096 }; /* more do not stay in a GPU's first-level cache */

typedef struct Hubs {
    int32_t count;
    int32_t *column;  /* the owned column that each copy is of, busiest first */
    uint16_t *number; /* for each owned column, 1 + its place among the hubs, or 0 */
} Hubs;

/* Leaves `count` at 0 unless a sample of the entries shows that copies would pay. */
Status hubs_find(Error *error, const Csr *csr, Hubs *hubs);
void hubs_destroy(Hubs *hubs);

/* Where the multiplication reads this column. */
static inline int32_t hubs_redirect(const Hubs *hubs, const Csr *csr, int32_t column) {
    const bool hub = hubs->count > 0 && column < csr->owned_columns && hubs->number[column] > 0;
    return hub ? csr->columns + hubs->number[column] - 1 : column;
}

#endif
