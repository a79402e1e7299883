/* From global to local column numbers.
 *
 * The ghosts are a bitmap over the global columns, of which only the pages that hold one exist. A ghost's local
 * number is its rank among the set bits, so marking and looking up take constant time and nothing is sorted.
 * Where those pages could outweigh the rank's own columns, a table takes their place. */
#ifndef LAMINA_SPARSE_LOCALIZE_H
#define LAMINA_SPARSE_LOCALIZE_H

#include "sparse/ghost_table.h"
#include "sparse/matrix.h"

#include <stdatomic.h>

enum { GHOST_PAGE_BITS = 16, GHOST_PAGE_WORDS = (1 << GHOST_PAGE_BITS) / 64 };

typedef struct GhostPage {
    _Atomic uint64_t bits[GHOST_PAGE_WORDS];
    int32_t first_local[GHOST_PAGE_WORDS]; /* the local column of each word's lowest set bit */
} GhostPage;

typedef struct ColumnMap {
    int64_t first; /* the owned columns */
    int64_t count;
    int64_t pages;
    _Atomic(GhostPage *) *page;
    GhostTable *table; /* or NULL */
    atomic_bool out_of_memory;
} ColumnMap;

Status column_map_create(Error *error, const Layout *columns, ColumnMap *map);
void column_map_destroy(ColumnMap *map);

static inline bool column_map_owns(const ColumnMap *map, int64_t column) {
    return (uint64_t)(column - map->first) < (uint64_t)map->count;
}

void column_map_add_ghost(ColumnMap *map, int64_t column);

/* Notes that a nonzero has this column. Threads may call it at the same time. */
static inline void column_map_add(ColumnMap *map, int64_t column) {
    if (!column_map_owns(map, column))
        column_map_add_ghost(map, column);
}

/* Ends the adding, and lists the ghosts in ascending order. The caller frees them. */
Status column_map_list(Error *error, ColumnMap *map, int64_t **ghost, int32_t *ghost_count);
/* The same into matrix->ghost and the column counts of matrix->local. */
Status column_map_number(Error *error, ColumnMap *map, DistMatrix *matrix);

/* The local number of a column that was added. */
static inline int32_t column_map_local(const ColumnMap *map, int64_t column) {
    if (column_map_owns(map, column))
        return (int32_t)(column - map->first);
    if (map->table != NULL)
        return ghost_table_local(map->table, column);
    const GhostPage *page = map->page[column >> GHOST_PAGE_BITS];
    const int64_t word = (column >> 6) % GHOST_PAGE_WORDS;
    const uint64_t below = (UINT64_C(1) << (column & 63)) - 1;
    return page->first_local[word] + __builtin_popcountll(page->bits[word] & below);
}

#endif
