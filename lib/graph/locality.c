#include "graph/locality.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/random.h"

#include "portable/tile_format.h"

#include <stdbool.h>

double locality_lines_per_entry(const Csr *csr) {
    enum { SAMPLES = 32, MOST_ENTRIES = 4096, SLOTS = 4 * MOST_ENTRIES, LINE_COLUMNS = 8 };
    int64_t entries = 0;
    int64_t lines = 0;
    for (int64_t sample = 0; sample < SAMPLES; sample++) {
        int32_t seen[SLOTS] = {0}; /* a line plus one; a collision only counts one twice */
        const int64_t row = share_begin(csr->rows, sample, SAMPLES), first = csr->row_begin[row];
        const int64_t end = smaller(csr->row_begin[smaller(row + SLICE_ROWS, csr->rows)], first + MOST_ENTRIES);
        for (int64_t entry = first; entry < end; entry++) {
            const int32_t line = csr->column[entry] / LINE_COLUMNS + 1;
            int32_t *slot = &seen[random_mix((uint64_t)line) % SLOTS];
            lines += *slot != line;
            *slot = line;
        }
        entries += end - first;
    }
    return (double)lines / (double)larger(entries, 1);
}

typedef struct Search {
    const Csr *csr;
    int32_t side;
    int32_t *queue;
    uint64_t *reached; /* a bit for each node, so that they stay in the cache */
} Search;

static bool is_reached(const Search *search, int32_t node) {
    return (search->reached[node / 64] >> node % 64 & 1) != 0;
}

static void flip(const Search *search, int32_t node) {
    search->reached[node / 64] ^= UINT64_C(1) << node % 64;
}

/* Queues what `root` reaches, from position `head` on, and returns the new end. */
static int32_t search_from(const Search *search, int32_t root, int32_t head) {
    enum { NEAR = 8, FAR = 16 };
    const Csr *csr = search->csr;
    const int64_t side = search->side;
    int32_t end = head;
    search->queue[end++] = root;
    flip(search, root);
    for (; head < end; head++) {
        if (head + FAR < end) {
            __builtin_prefetch(csr->row_begin + search->queue[head + FAR] * side);
            __builtin_prefetch(csr->column + csr->row_begin[search->queue[head + NEAR] * side]);
            __builtin_prefetch(csr->column + csr->row_begin[search->queue[head + NEAR] * side + 1]);
        }
        const int64_t *begin = csr->row_begin + search->queue[head] * side;
        for (int64_t entry = begin[0]; entry < begin[side]; entry++) {
            const int32_t node = side == 1 ? csr->column[entry] : csr->column[entry] / search->side;
            if (csr->column[entry] < csr->owned_columns && !is_reached(search, node)) {
                flip(search, node);
                search->queue[end++] = node;
            }
        }
    }
    return end;
}

/* The last node of a first search lies at the rim, from where the levels are narrowest. In a matrix that is not
 * symmetric it may not reach them all, and the rest start searches of their own. */
static void order_nodes(const Search *search, int32_t nodes) {
    int32_t done = 0;
    for (int32_t node = 0; node < nodes; node++) {
        if (is_reached(search, node))
            continue;
        const int32_t end = search_from(search, node, done);
        for (int32_t k = done; k < end; k++)
            flip(search, search->queue[k]);
        done = search_from(search, search->queue[end - 1], done);
        if (!is_reached(search, node))
            done = search_from(search, node, done);
    }
}

Status locality_order(Error *error, const Csr *csr, int32_t side, int32_t *place) {
    const int32_t nodes = csr->rows / side;
    Search search = {.csr = csr, .side = side};
    Status status = ALLOCATE(error, search.queue, nodes);
    if (status == LAMINA_OK)
        status = ALLOCATE_ZEROED(error, search.reached, nodes / 64 + 1);
    if (status == LAMINA_OK) {
        order_nodes(&search, nodes);
        for (int32_t row = 0; row < csr->rows; row++)
            place[search.queue[row / side] * side + row % side] = row;
    }
    free(search.queue);
    free(search.reached);
    return status;
}
