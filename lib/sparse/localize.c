#include "sparse/localize.h"

#include "base/memory.h"
#include "base/text.h"

Status column_map_create(Error *error, const Layout *columns, ColumnMap *map) {
    *map = (ColumnMap){.first = columns->first, .count = columns->count};
    enum { ALWAYS_PAGED = 1 << 24, PAGED_FOR_EACH_OWNED = 128 }; /* 3 MB, and 24 bytes */
    if (columns->total > ALWAYS_PAGED + PAGED_FOR_EACH_OWNED * (int64_t)columns->count)
        return ghost_table_create(error, &map->table);
    const int64_t pages = (columns->total >> GHOST_PAGE_BITS) + 1;
    TRY(ALLOCATE_ZEROED(error, map->page, pages));
    map->pages = pages;
    return LAMINA_OK;
}

void column_map_destroy(ColumnMap *map) {
    for (int64_t page = 0; page < map->pages; page++)
        free(map->page[page]);
    free((void *)map->page);
    ghost_table_destroy(map->table);
    *map = (ColumnMap){0};
}

/* Of the threads that race to make a page, one wins and the others take its page. */
static GhostPage *make_page(_Atomic(GhostPage *) *slot) {
    GhostPage *fresh = calloc(1, sizeof *fresh);
    GhostPage *present = NULL;
    if (atomic_compare_exchange_strong(slot, &present, fresh))
        return fresh;
    free(fresh);
    return present;
}

void column_map_add_ghost(ColumnMap *map, int64_t column) {
    if (map->table != NULL) {
        if (!ghost_table_add(map->table, column))
            map->out_of_memory = true;
        return;
    }
    _Atomic(GhostPage *) *slot = &map->page[column >> GHOST_PAGE_BITS];
    GhostPage *page = *slot;
    if (page == NULL)
        page = make_page(slot);
    if (page == NULL) {
        map->out_of_memory = true;
        return;
    }
    _Atomic uint64_t *word = &page->bits[(column >> 6) % GHOST_PAGE_WORDS];
    const uint64_t bit = UINT64_C(1) << (column & 63);
    if ((*word & bit) == 0)
        *word |= bit;
}

static int64_t count_ghosts(const ColumnMap *map) {
    int64_t ghosts = map->table != NULL ? ghost_table_count(map->table) : 0;
    for (int64_t index = 0; index < map->pages; index++) {
        const GhostPage *page = map->page[index];
        for (int word = 0; page != NULL && word < GHOST_PAGE_WORDS; word++)
            ghosts += __builtin_popcountll(page->bits[word]);
    }
    return ghosts;
}

Status column_map_list(Error *error, ColumnMap *map, int64_t **ghost, int32_t *ghost_count) {
    if (map->out_of_memory)
        return FAIL(error, LAMINA_UNAVAILABLE, "out of host memory; use more nodes or ask for more memory");
    const int64_t columns = map->count + count_ghosts(map);
    if (columns > MAX_LOCAL_SIZE)
        return FAIL(error, LAMINA_BAD_INPUT, "a rank's rows reach %s columns and the limit is %s; use more ranks",
                    text_count(columns).text, text_count(MAX_LOCAL_SIZE).text);
    TRY(ALLOCATE(error, *ghost, columns - map->count));
    *ghost_count = (int32_t)(columns - map->count);
    if (map->table != NULL)
        ghost_table_list(map->table, (int32_t)map->count, *ghost);

    int64_t ghosts = 0;
    for (int64_t index = 0; index < map->pages; index++) {
        GhostPage *page = map->page[index];
        for (int64_t word = 0; page != NULL && word < GHOST_PAGE_WORDS; word++) {
            page->first_local[word] = (int32_t)(map->count + ghosts);
            for (uint64_t bits = page->bits[word]; bits != 0; bits &= bits - 1)
                (*ghost)[ghosts++] = (index << GHOST_PAGE_BITS) + 64 * word + __builtin_ctzll(bits);
        }
    }
    return LAMINA_OK;
}

Status column_map_number(Error *error, ColumnMap *map, DistMatrix *matrix) {
    int32_t ghosts = 0;
    TRY(column_map_list(error, map, &matrix->ghost, &ghosts));
    matrix->local.owned_columns = (int32_t)map->count;
    matrix->local.columns = (int32_t)map->count + ghosts;
    return LAMINA_OK;
}
