#include "io/read/relist.h"

#include "base/integer.h"

#include <math.h>

enum { RELISTED_AT_ONCE = 512 };

static inline bool next_stored(ListCursor *cursor, Entry *entry) {
    const EntrySet *set = &cursor->listing->set;
    const EntryList *list = &set->list[cursor->list];
    if (cursor->block < list->blocks && cursor->at == list->block[cursor->block].count) {
        cursor->block++;
        cursor->at = 0;
    }
    if (cursor->block == list->blocks)
        return false;
    *entry = entry_unpack(list->block[cursor->block].words, cursor->at++, set->wide);
    return true;
}

bool cursor_next(ListCursor *cursor, Entry *entry, double *imaginary) {
    Entry second = {0};
    if (!next_stored(cursor, entry))
        return false;
    if (cursor->listing->shape.is_complex && next_stored(cursor, &second))
        entry->column /= 2;
    *imaginary = second.value;
    return true;
}

Extents relist_survey(const Job *job, const Listing *listing) {
    int64_t least = INT64_MAX, row = -1, column = -1, below = 0, above = 0;
    double real = 0, imaginary = 0;
#pragma omp parallel for num_threads(job->threads) reduction(min : least) reduction(max : row, column, real, imaginary) reduction(+ : below, above)
    for (int list = 0; list < listing->set.lists; list++) {
        ListCursor cursor = {.listing = listing, .list = list};
        Entry entry;
        for (double part = 0; cursor_next(&cursor, &entry, &part);) {
            least = smaller(least, smaller(entry.row, entry.column));
            row = larger(row, entry.row);
            column = larger(column, entry.column);
            below += entry.row > entry.column && (entry.value != 0 || part != 0);
            above += entry.row < entry.column && (entry.value != 0 || part != 0);
            if (entry.row == entry.column) {
                real = fmax(real, fabs(entry.value));
                imaginary = fmax(imaginary, fabs(part));
            }
        }
    }
    return (Extents){-job_max(job, -least),
                     job_max(job, row),
                     job_max(job, column),
                     {job_sum(job, below), job_sum(job, above)},
                     {job_max_real(job, real), job_max_real(job, imaginary)}};
}

static Status copy_list(Error *error, ListCursor cursor, EntryMap map, bool frees, const Listing *copy) {
    EntryBlock *blocks = cursor.listing->set.list[cursor.list].block;
    Entry entries[RELISTED_AT_ONCE];
    double imaginary[RELISTED_AT_ONCE];
    for (int64_t count = RELISTED_AT_ONCE, freed = 0; count == RELISTED_AT_ONCE;) {
        for (count = 0; count < RELISTED_AT_ONCE && cursor_next(&cursor, &entries[count], &imaginary[count]);)
            count += map.apply == NULL || map.apply(map.context, &entries[count]);
        TRY(listing_append(error, copy, cursor.list, entries, imaginary, count));
        for (; frees && freed < cursor.block; freed++) {
            blocks[freed].readers = 1;
            entry_block_release(&blocks[freed]);
        }
    }
    return LAMINA_OK;
}

static Status copy_lists(Job *job, const Listing *listing, Shape shape, EntryMap map, bool frees, Listing *copy) {
    TRY(listing_create(job, listing->path, shape, copy));
    Status status = LAMINA_OK;
#pragma omp parallel for num_threads(job->threads)
    for (int list = 0; list < listing->set.lists; list++) {
        Error error;
        const Status own = copy_list(&error, (ListCursor){.listing = listing, .list = list}, map, frees, copy);
        if (own != LAMINA_OK) {
#pragma omp critical
            status = FAIL(&job->error, own, "%s", error.message);
        }
    }
    return job_agree(job, status);
}

Status relist(Job *job, Listing *listing, Shape shape, EntryMap map) {
    Listing old = *listing;
    const Status status = copy_lists(job, &old, shape, map, true, listing);
    listing_destroy(&old);
    return status;
}

Status relist_copy(Job *job, const Listing *listing, Shape shape, EntryMap map, Listing *copy) {
    return copy_lists(job, listing, shape, map, false, copy);
}
