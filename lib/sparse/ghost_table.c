/* Each shard has its own lock and grows by itself, with linear probing. */
#include "sparse/ghost_table.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/random.h"

#include <omp.h>

enum { SHARDS = 64, LEAST_SLOTS = 16 };

typedef struct GhostWord {
    int64_t index; /* a column's, over 64 */
    uint64_t bits; /* 0 in a free slot */
    int32_t first_local;
} GhostWord;

typedef struct Shard {
    _Alignas(64) omp_lock_t lock;
    GhostWord *slots;
    int64_t capacity; /* a power of two, or 0 */
    int64_t words;
} Shard;

struct GhostTable {
    Shard shards[SHARDS];
};

Status ghost_table_create(Error *error, GhostTable **table) {
    TRY(ALLOCATE_ZEROED(error, *table, 1));
    for (int i = 0; i < SHARDS; i++)
        omp_init_lock(&(*table)->shards[i].lock);
    return LAMINA_OK;
}

void ghost_table_destroy(GhostTable *table) {
    for (int i = 0; table != NULL && i < SHARDS; i++) {
        omp_destroy_lock(&table->shards[i].lock);
        free(table->shards[i].slots);
    }
    free(table);
}

static size_t shard_of(int64_t index) {
    return random_mix((uint64_t)index) % SHARDS;
}

/* The word, or the free slot for it. */
static GhostWord *find(const Shard *shard, int64_t index) {
    const uint64_t mask = (uint64_t)shard->capacity - 1;
    uint64_t slot = random_mix((uint64_t)index) / SHARDS & mask;
    while (shard->slots[slot].bits != 0 && shard->slots[slot].index != index)
        slot = (slot + 1) & mask;
    return &shard->slots[slot];
}

static bool grow(Shard *shard) {
    const int64_t capacity = larger(2 * shard->capacity, LEAST_SLOTS);
    const Shard wider = {.slots = calloc((size_t)capacity, sizeof(GhostWord)), .capacity = capacity};
    if (wider.slots == NULL)
        return false;
    for (int64_t slot = 0; slot < shard->capacity; slot++)
        if (shard->slots[slot].bits != 0)
            *find(&wider, shard->slots[slot].index) = shard->slots[slot];
    free(shard->slots);
    shard->slots = wider.slots;
    shard->capacity = capacity;
    return true;
}

bool ghost_table_add(GhostTable *table, int64_t column) {
    Shard *shard = &table->shards[shard_of(column >> 6)];
    omp_set_lock(&shard->lock);
    const bool has_room = 4 * shard->words < 3 * shard->capacity || grow(shard);
    if (has_room) {
        GhostWord *word = find(shard, column >> 6);
        shard->words += word->bits == 0;
        word->index = column >> 6;
        word->bits |= UINT64_C(1) << (column & 63);
    }
    omp_unset_lock(&shard->lock);
    return has_room;
}

int64_t ghost_table_count(const GhostTable *table) {
    int64_t count = 0;
    for (const Shard *shard = table->shards; shard < table->shards + SHARDS; shard++)
        for (int64_t slot = 0; slot < shard->capacity; slot++)
            count += __builtin_popcountll(shard->slots[slot].bits);
    return count;
}

/* The words are sorted at the start of the list, which they then fill from its end. */
void ghost_table_list(GhostTable *table, int32_t first_local, int64_t *ghost) {
    int64_t words = 0, end = ghost_table_count(table);
    for (const Shard *shard = table->shards; shard < table->shards + SHARDS; shard++)
        for (int64_t slot = 0; slot < shard->capacity; slot++)
            if (shard->slots[slot].bits != 0)
                ghost[words++] = shard->slots[slot].index;
    qsort(ghost, (size_t)words, sizeof *ghost, compare_integers);
    while (words-- > 0) {
        GhostWord *word = find(&table->shards[shard_of(ghost[words])], ghost[words]);
        end -= __builtin_popcountll(word->bits);
        word->first_local = first_local + (int32_t)end;
        int64_t *next = ghost + end;
        for (uint64_t bits = word->bits; bits != 0; bits &= bits - 1)
            *next++ = 64 * word->index + __builtin_ctzll(bits);
    }
}

int32_t ghost_table_local(const GhostTable *table, int64_t column) {
    const GhostWord *word = find(&table->shards[shard_of(column >> 6)], column >> 6);
    return word->first_local + __builtin_popcountll(word->bits & ((UINT64_C(1) << (column & 63)) - 1));
}
