#include "graph/locality.h"

#include "base/integer.h"
#include "base/random.h"
#include "graph/node_search.h"

#include <string.h>

double locality_lines_per_entry(const Csr *csr) {
    enum { SAMPLES = 32, MOST_ENTRIES = 4096, SLOTS = 4 * MOST_ENTRIES, LINE_COLUMNS = 8 };
    int64_t entries = 0;
    int64_t lines = 0;
    for (int64_t sample = 0; sample < SAMPLES; sample++) {
        int32_t seen[SLOTS] = {0}; /* a line plus one; a collision only counts one twice */
        const int32_t first = (int32_t)share_begin(csr->rows, sample, SAMPLES);
        const int64_t end = entries + MOST_ENTRIES;
        for (int32_t row = first; row < smaller(first + SLICE_ROWS, csr->rows); row++) {
            for (int32_t k = 0; k < csr_row_length(csr, row) && entries < end; k++, entries++) {
                const int32_t line = csr_nonzero(csr, row, k).column / LINE_COLUMNS + 1;
                int32_t *slot = &seen[random_mix((uint64_t)line) % SLOTS];
                lines += *slot != line;
                *slot = line;
            }
        }
    }
    return (double)lines / (double)larger(entries, 1);
}

typedef struct Search {
    Engine *engine;
    Frontier frontier; /* without a queue where the engine would be no quicker than one thread */
    const Csr *csr;
    int32_t block_size;
    int32_t nodes;
    const int32_t *place;
    int32_t *source;   /* the row in each place, or PADDING_ROW */
    int32_t *queue;    /* each node's longest row, which stands for it */
    uint64_t *reached; /* a bit for each column, so that they stay in the cache; a ghost's is always set */
} Search;

static bool is_reached(const Search *search, int32_t column) {
    return (search->reached[(uint32_t)column / 64] >> (uint32_t)column % 64 & 1) != 0;
}

static void flip(const Search *search, int32_t column) {
    search->reached[(uint32_t)column / 64] ^= UINT64_C(1) << (uint32_t)column % 64;
}

static const int32_t *rows_beside(const Search *search, int32_t row) {
    return search->source + search->place[row] - search->place[row] % search->block_size;
}

/* Flips all rows of this row's node, and returns the longest. */
static int32_t flip_node(const Search *search, int32_t row) {
    if (search->block_size == 1) {
        flip(search, row);
        return row;
    }
    const int32_t *rows = rows_beside(search, row);
    int32_t longest = -1;
    for (int32_t k = 0; k < search->block_size; k++) {
        if (rows[k] == PADDING_ROW)
            continue;
        flip(search, rows[k]);
        if (longest < 0 || csr_row_length(search->csr, rows[k]) > csr_row_length(search->csr, longest))
            longest = rows[k];
    }
    return longest;
}

/* The first search of all, from the one node in the queue, a whole level at a time while the levels are wide. Returns
 * the queue's end, and its `head`, from which the host goes on. */
static int32_t search_by_levels(const Search *search, int32_t *head) {
    enum { FIRST_LEVELS = 128, LEAST_MEAN_WIDTH = 128 };
    Engine *engine = search->engine;
    Frontier with = search->frontier;
    engine_clear(engine, with.claim, search->nodes * (int64_t)sizeof *with.claim);
    engine_write(engine, with.queue, search->queue, sizeof *with.queue);
    engine_run(engine, SETUP(claim_root, 1, with));
    with.tail = 1;
    for (int32_t level = 0; with.head < with.tail && level < FIRST_LEVELS + with.tail / LEAST_MEAN_WIDTH; level++) {
        const int32_t width = with.tail - with.head;
        engine_run(engine, SETUP(claim_neighbours, width, with));
        with.fills = false;
        engine_run(engine, SETUP(queue_children, width, with));
        const int32_t children = (int32_t)engine_scan(engine, with.first, width);
        with.fills = true;
        engine_run(engine, SETUP(queue_children, width, with));
        with.head = with.tail;
        with.tail += children;
    }
    engine_read(engine, search->queue + 1, with.queue + 1, (with.tail - 1) * (int64_t)sizeof *with.queue);
    if (!engine_works(engine))
        return 1;
    for (int32_t k = 1; k < with.tail; k++)
        flip_node(search, search->queue[k]);
    *head = with.head;
    return with.tail;
}

/* Queues what `root` reaches, from position `head` on, and returns the new end. */
static int32_t search_from(const Search *search, int32_t root, int32_t head) {
    enum { NEAR = 8, FAR = 16, LINE_COLUMNS = 16, MOST_FETCHED = 128 };
    const Csr *csr = search->csr;
    int32_t end = head;
    search->queue[end++] = flip_node(search, root);
    if (head == 0 && search->frontier.queue != NULL)
        end = search_by_levels(search, &head);
    for (; head < end; head++) {
        if (head + FAR < end) {
            const StoredColumns near = csr_stored_columns(csr, search->queue[head + NEAR]);
            __builtin_prefetch(csr->row_begin + search->queue[head + FAR]);
            for (int64_t k = 0; k < smaller(near.end - near.begin, MOST_FETCHED); k += LINE_COLUMNS)
                __builtin_prefetch(near.begin + k);
            __builtin_prefetch(near.end);
        }
        const StoredColumns own = csr_stored_columns(csr, search->queue[head]);
        for (const int32_t *column = own.begin; column < own.end; column++)
            if (!is_reached(search, *column))
                search->queue[end++] = flip_node(search, *column);
    }
    return end;
}

/* The last node of a first search lies at the rim, from where the levels are narrowest. In a matrix that is not
 * symmetric it may not reach them all, and the rest start searches of their own. */
static int32_t order_component(const Search *search, int32_t row, int32_t done) {
    const int32_t end = search_from(search, row, done);
    for (int32_t k = done; k < end; k++)
        flip_node(search, search->queue[k]);
    done = search_from(search, search->queue[end - 1], done);
    return is_reached(search, row) ? done : search_from(search, row, done);
}

/* Rows that reach no other come after the first that does, whose search is likely to be the long one. */
static void order_nodes(const Search *search) {
    const Csr *csr = search->csr;
    int32_t first = 0;
    while (first < csr->rows && csr_row_length(csr, first) <= 1)
        first++;
    int32_t done = first < csr->rows ? order_component(search, first, 0) : 0;
    for (int32_t row = 0; row < csr->rows; row++)
        if (!is_reached(search, row))
            done = order_component(search, row, done);
}

static void search_nodes(const Search *search, const Permutation *permutation) {
    const Csr *csr = search->csr;
    const int32_t block_size = search->block_size;
    memset(search->reached, 0, (size_t)(csr->columns / 64 + 1) * sizeof *search->reached);
    for (int32_t place = 0; place < permutation->rows; place++)
        search->source[place] = PADDING_ROW;
    for (int32_t row = 0; row < csr->rows; row++)
        search->source[search->place[row]] = row;
    for (int32_t ghost = csr->owned_columns; ghost < csr->columns; ghost++)
        flip(search, ghost);
    order_nodes(search);
    if (!engine_works(search->engine))
        return;
#pragma omp parallel for num_threads(search->engine->job->threads)
    for (int32_t node = 0; node < search->nodes; node++) {
        const int32_t *rows = rows_beside(search, search->queue[node]);
        for (int32_t k = 0; k < block_size; k++)
            if (rows[k] != PADDING_ROW)
                permutation->place[rows[k]] = node * block_size + k;
    }
}

static Frontier open_frontier(Engine *engine, Rows rows, int32_t block_size, const Permutation *permutation) {
    const int32_t nodes = permutation->rows / block_size;
    Frontier with = {.nodes = {rows, block_size,
                               .place = block_size > 1
                                            ? engine_upload(engine, permutation->place, rows.count, sizeof(int32_t))
                                            : NULL}};
    with.nodes.leader = node_leaders_find(engine, with.nodes, permutation->rows);
    NEW_ARRAY(engine, with.queue, (int64_t)nodes + 1);
    NEW_ARRAY(engine, with.claim, nodes);
    NEW_ARRAY(engine, with.leads, nodes);
    NEW_ARRAY(engine, with.first, (int64_t)nodes + 1);
    return with;
}

void locality_order(Engine *engine, Rows rows, const Csr *csr, int32_t block_size, const Permutation *permutation) {
    enum { LEAST_THREADS = 4 };
    Search search = {.engine = engine,
                     .csr = csr,
                     .block_size = block_size,
                     .nodes = permutation->rows / block_size,
                     .place = permutation->place};
    if (!engine_is_host(engine) || engine->job->threads >= LEAST_THREADS)
        search.frontier = open_frontier(engine, rows, block_size, permutation);
    NEW_HOST_ARRAY(engine, search.source, permutation->rows);
    NEW_HOST_ARRAY(engine, search.queue, search.nodes);
    NEW_HOST_ARRAY(engine, search.reached, csr->columns / 64 + 1);
    if (engine_works(engine))
        search_nodes(&search, permutation);
    const Frontier *with = &search.frontier;
    ENGINE_FREE_ALL(engine, search.source, search.queue, search.reached, with->nodes.place, with->nodes.leader,
                    with->queue, with->claim, with->leads, with->first);
}
