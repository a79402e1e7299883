#include "sparse/assembly/entries.h"

#include "base/integer.h"
#include "base/memory.h"

#include <sys/mman.h>

/* One huge page: the cheapest to touch, and the least that can be given back while the CSR fills. */
enum { BLOCK_BYTES = 2 << 20, BLOCK_WORDS = BLOCK_BYTES / sizeof(uint64_t) };

Status entry_set_create(Job *job, int64_t rows, int64_t columns, int mirror, EntrySet *set) {
    *set = (EntrySet){.rows = rows, .columns = columns, .mirror = mirror, .wide = larger(rows, columns) > UINT32_MAX};
    TRY(ALLOCATE_ZEROED(&job->error, set->list, job->threads));
    set->lists = job->threads;
    return LAMINA_OK;
}

void entry_set_destroy(EntrySet *set) {
    for (int list = 0; list < set->lists; list++) {
        for (int64_t block = 0; block < set->list[list].blocks; block++)
            free(set->list[list].block[block].words);
        free(set->list[list].block);
    }
    free(set->list);
    *set = (EntrySet){0};
}

static Status add_block(Error *error, EntryList *list) {
    EntryBlock *blocks = memory_make_room(error, list->block, list->blocks, &list->capacity, sizeof *blocks);
    if (blocks == NULL)
        return LAMINA_UNAVAILABLE;
    list->block = blocks;
    EntryBlock *block = &list->block[list->blocks];
    *block = (EntryBlock){.rows = {INT64_MAX, 0}, .columns = {INT64_MAX, 0}};
    block->words = aligned_alloc(BLOCK_BYTES, BLOCK_BYTES);
    if (block->words == NULL)
        return FAIL(error, LAMINA_UNAVAILABLE, "out of host memory for the nonzeros; use more nodes or ask for more");
    (void)madvise(block->words, BLOCK_BYTES, MADV_HUGEPAGE);
    list->blocks++;
    return LAMINA_OK;
}

static void fill_block(EntryBlock *block, bool wide, const Entry *entries, int64_t count) {
    uint64_t *words = block->words + block->count * entry_words(wide);
    IndexRange rows = block->rows;
    IndexRange columns = block->columns;
    for (int64_t k = 0; k < count; k++) {
        const Entry entry = entries[k];
        entry_pack(words, k, wide, entry);
        rows = (IndexRange){smaller(rows.begin, entry.row), larger(rows.end, entry.row + 1)};
        columns = (IndexRange){smaller(columns.begin, entry.column), larger(columns.end, entry.column + 1)};
    }
    block->rows = rows;
    block->columns = columns;
    block->count += count;
}

Status entry_set_append(Error *error, const EntrySet *set, int list, const Entry *entries, int64_t count) {
    EntryList *own = &set->list[list];
    const int64_t room = BLOCK_WORDS / entry_words(set->wide);
    for (int64_t done = 0; done < count;) {
        if (own->blocks == 0 || own->block[own->blocks - 1].count == room)
            TRY(add_block(error, own));
        EntryBlock *block = &own->block[own->blocks - 1];
        const int64_t part = smaller(count - done, room - block->count);
        fill_block(block, set->wide, entries + done, part);
        done += part;
    }
    return LAMINA_OK;
}

void entry_block_release(EntryBlock *block) {
    if (--block->readers > 0)
        return;
    /* free() alone may keep the pages for blocks of this size, which will not be asked for again. */
    (void)madvise(block->words, BLOCK_BYTES, MADV_DONTNEED);
    free(block->words);
    block->words = NULL;
}
