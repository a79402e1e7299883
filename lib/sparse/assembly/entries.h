/* Entries as a reader finds them: in any order, on any rank. */
#ifndef LAMINA_SPARSE_ASSEMBLY_ENTRIES_H
#define LAMINA_SPARSE_ASSEMBLY_ENTRIES_H

#include "base/job.h"

#include <stdatomic.h>
#include <string.h>

typedef struct Entry {
    int64_t row; /* global, from 0 */
    int64_t column;
    double value;
} Entry;

/* [begin, end) */
typedef struct IndexRange {
    int64_t begin;
    int64_t end;
} IndexRange;

static inline bool range_holds(IndexRange range, int64_t index) {
    return (uint64_t)(index - range.begin) < (uint64_t)(range.end - range.begin);
}

static inline bool range_covers(IndexRange outer, IndexRange inner) {
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

static inline bool range_meets(IndexRange a, IndexRange b) {
    return a.begin < b.end && b.begin < a.end;
}

/* Packed entries. Files are mostly ordered, so the bounds let most passes skip most blocks. */
typedef struct EntryBlock {
    uint64_t *words;
    int64_t count;
    IndexRange rows;
    IndexRange columns;
    atomic_int readers; /* the threads that have yet to make their last pass */
} EntryBlock;

/* One thread's entries. */
typedef struct EntryList {
    EntryBlock *block;
    int64_t blocks;
    int64_t capacity;
} EntryList;

typedef struct EntrySet {
    int64_t rows; /* of the whole matrix */
    int64_t columns;
    int mirror; /* unless 0, an entry off the diagonal also stands for its transpose, times this */
    bool wide;  /* the indices need a word each; else they share one */
    int lists;  /* one for each thread */
    EntryList *list;
} EntrySet;

Status entry_set_create(Job *job, int64_t rows, int64_t columns, int mirror, EntrySet *set);
void entry_set_destroy(EntrySet *set);

/* Threads may append to different lists at the same time. */
Status entry_set_append(Error *error, const EntrySet *set, int list, const Entry *entries, int64_t count);

/* Ends one reader's use of the block. The last one gives its memory back to the system. */
void entry_block_release(EntryBlock *block);

static inline int64_t entry_words(bool wide) {
    return wide ? 3 : 2;
}

static inline void entry_pack(uint64_t *words, int64_t index, bool wide, Entry entry) {
    uint64_t *word = words + index * entry_words(wide);
    memcpy(word, &entry.value, sizeof entry.value);
    word[1] = wide ? (uint64_t)entry.row : (uint64_t)entry.row | (uint64_t)entry.column << 32;
    if (wide)
        word[2] = (uint64_t)entry.column;
}

static inline Entry entry_unpack(const uint64_t *words, int64_t index, bool wide) {
    const uint64_t *word = words + index * entry_words(wide);
    Entry entry = {(int64_t)(wide ? word[1] : word[1] & UINT32_MAX), (int64_t)(wide ? word[2] : word[1] >> 32), 0.0};
    memcpy(&entry.value, word, sizeof entry.value);
    return entry;
}

static inline bool entry_has_image(Entry entry, int mirror) {
    return mirror != 0 && entry.row != entry.column;
}

static inline Entry entry_image(Entry entry, int mirror) {
    return (Entry){entry.column, entry.row, mirror < 0 ? -entry.value : entry.value};
}

#endif
