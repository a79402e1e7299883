/* Cells grow from scattered seeds, on the engine. They are few enough for the host to gather them greedily. */
#include "sparse/tiles/cells.h"

#include "sparse/cell_growth.h"

#include <string.h>

enum { NO_PATCH = -1, ELSEWHERE = -2, NO_REGION = -1, MOST_REGIONS = 16 };
enum { CELLS_PER_HUB = 100 }; /* around the pressures of a flow, a few cells have very many neighbours */

/* Of one cell. */
typedef struct Standing {
    int32_t patch;
    int32_t open;  /* its couplings but for those with finished patches */
    int32_t place; /* in the front, plus one; or 0 */
    int16_t nodes;
    bool is_queued;
} Standing;

/* A cell beside the patch that grows. */
typedef struct Bystander {
    float share; /* of its open couplings that it has with the patch; 0 once it is taken */
    int32_t nodes;
    int32_t couplings;
    int32_t cell;
} Bystander;

typedef struct Gatherer {
    const Cell *cells;
    Standing *standings;
    int32_t count;
    Bystander *front;
    int32_t front_count;
    int32_t *queue; /* the cells beside any patch, in the order in which they were met */
    int32_t head;
    int32_t end;
    int32_t unvisited;
} Gatherer;

/* NO_CELL once all are taken. */
static int32_t next_seed(Gatherer *at) {
    while (at->head < at->end && at->standings[at->queue[at->head]].patch != NO_PATCH)
        at->head++;
    if (at->head < at->end)
        return at->queue[at->head];
    while (at->unvisited < at->count && at->standings[at->unvisited].patch != NO_PATCH)
        at->unvisited++;
    return at->unvisited < at->count ? at->unvisited : NO_CELL;
}

static void take_cell(Gatherer *at, int32_t cell, int32_t patch) {
    const Cell *own = &at->cells[cell];
    at->standings[cell].patch = patch;
    if (at->standings[cell].place > 0)
        at->front[at->standings[cell].place - 1].share = 0;
    for (int32_t k = 0; k < own->links; k++) {
        Standing *other = &at->standings[own->neighbour[k]];
        if (other->patch != NO_PATCH)
            continue;
        if (other->place == 0) {
            at->front[at->front_count] = (Bystander){.nodes = other->nodes, .cell = own->neighbour[k]};
            other->place = ++at->front_count;
            __builtin_prefetch(at->cells[own->neighbour[k]].neighbour);
            __builtin_prefetch(at->cells[own->neighbour[k]].couplings);
        }
        Bystander *beside = &at->front[other->place - 1];
        beside->couplings += own->couplings[k];
        beside->share = (float)beside->couplings / (float)other->open;
    }
}

/* The one that fits and has the largest share, which leaves few enclaves. Without a branch: the bits of a float that is
 * not negative ascend with it. */
static int32_t best_of_front(const Gatherer *at, int32_t room) {
    uint64_t best = 0;
    for (int32_t k = 0; k < at->front_count; k++) {
        uint32_t bits = 0;
        memcpy(&bits, &at->front[k].share, sizeof bits);
        const uint64_t key =
            (uint64_t)(bits & -(uint32_t)(at->front[k].nodes <= room)) << 32 | (uint32_t)at->front[k].cell;
        best = key > best ? key : best;
    }
    return best >> 32 != 0 ? (int32_t)(best & INT32_MAX) : NO_CELL;
}

/* A patch that has met no other cell goes on with any. */
static void grow_patch(Gatherer *at, int32_t patch, int32_t room) {
    bool is_alone = true;
    for (int32_t cell = next_seed(at); cell != NO_CELL && at->standings[cell].nodes <= room;) {
        take_cell(at, cell, patch);
        room -= at->standings[cell].nodes;
        is_alone = is_alone && !at->standings[cell].is_queued;
        cell = best_of_front(at, room);
        cell = cell == NO_CELL && is_alone ? next_seed(at) : cell;
    }
    for (int32_t k = 0; k < at->front_count; k++) {
        Standing *cell = &at->standings[at->front[k].cell];
        if (!cell->is_queued)
            at->queue[at->end++] = at->front[k].cell;
        *cell = (Standing){cell->patch, (int32_t)larger(cell->open - at->front[k].couplings, 1), 0, cell->nodes, true};
    }
    at->front_count = 0;
}

/* Regions grow from evenly numbered cells, along the heaviest links, and over the others only where that ends. */
static void find_regions(const Cell *cells, int32_t count, int32_t regions, int8_t *region, int32_t *queue) {
    enum { HEAVY_LINKS = 6, AHEAD = 8 };
    memset(region, regions > 1 ? NO_REGION : 0, (size_t)count);
    int32_t end = 0;
    for (; regions > 1 && end < regions; end++)
        region[queue[end] = (int32_t)share_begin(count, 2 * end + 1, (int64_t)2 * regions)] = (int8_t)end;
    for (int32_t head = 0; head < end; head++) {
        const Cell *own = &cells[queue[head]];
        __builtin_prefetch(cells[queue[smaller(head + AHEAD, end - 1)]].neighbour);
        for (int32_t k = 0; k < smaller(own->links, HEAVY_LINKS); k++)
            if (region[own->neighbour[k]] == NO_REGION)
                region[queue[end++] = own->neighbour[k]] = region[queue[head]];
    }
    for (int32_t cell = 0; cell < count; cell++) {
        for (int32_t k = 0; region[cell] == NO_REGION && k < cells[cell].links; k++)
            region[cell] = region[cells[cell].neighbour[k]];
        if (region[cell] == NO_REGION)
            region[cell] = (int8_t)((int64_t)cell * regions / count);
    }
}

/* Returns its patches. */
static int32_t gather_region(Gatherer at, const int8_t *region, int32_t own, int32_t most_nodes) {
    for (int32_t cell = 0; cell < at.count; cell++) {
        const Cell *links = &at.cells[cell];
        at.standings[cell] = (Standing){ELSEWHERE, .open = 1};
        if (region[cell] != own)
            continue;
        at.standings[cell] = (Standing){NO_PATCH, .open = 1, .nodes = (int16_t)links->nodes};
        for (int32_t k = 0; k < links->links; k++)
            at.standings[cell].open += region[links->neighbour[k]] == own ? links->couplings[k] : 0;
    }
    int32_t patches = 0;
    while (next_seed(&at) != NO_CELL)
        grow_patch(&at, patches++, most_nodes);
    return patches;
}

/* `patch` gets each cell's. The threads take a region each, whose number does not depend on theirs. */
static int32_t gather_cells(Engine *engine, const Cell *cells, int32_t count, int32_t most_nodes, int32_t *patch) {
    enum { LEAST_REGION_CELLS = 2048 };
    const int32_t regions = (int32_t)clamp(count / LEAST_REGION_CELLS, 1, MOST_REGIONS);
    Gatherer all;
    int8_t *region = NEW_HOST_ARRAY(engine, region, count);
    NEW_HOST_ARRAY(engine, all.standings, (int64_t)regions * count);
    NEW_HOST_ARRAY(engine, all.front, (int64_t)regions * count);
    NEW_HOST_ARRAY(engine, all.queue, (int64_t)regions * count);
    if (!engine_works(engine))
        return 0;
    find_regions(cells, count, regions, region, all.queue);
    int32_t first_patch[MOST_REGIONS + 1] = {0};
#pragma omp parallel for schedule(dynamic) num_threads(engine->job->threads)
    for (int32_t own = 0; own < regions; own++) {
        const int64_t first = (int64_t)own * count;
        const Gatherer at = {cells, all.standings + first, count, all.front + first, .queue = all.queue + first};
        first_patch[own + 1] = gather_region(at, region, own, most_nodes);
    }
    for (int32_t own = 0; own < regions; own++)
        first_patch[own + 1] += first_patch[own];
    for (int32_t cell = 0; cell < count; cell++)
        patch[cell] = first_patch[region[cell]] + all.standings[(int64_t)region[cell] * count + cell].patch;
    ENGINE_FREE_ALL(engine, region, all.standings, all.front, all.queue);
    return first_patch[regions];
}

/* Returns the patches, or 0; and whether a cell `is_too_large` for one. */
static int32_t try_spacing(Engine *engine, CellSearch with, int32_t most_nodes, int32_t *patch, bool *is_too_large) {
    const int32_t nodes = with.graph.count;
    const int32_t count = cells_grow(engine, NULL, &with);
    Grouping members = {.leader = with.cell};
    rows_list_members(engine, nodes, count, &members);
    with.begin = members.begin;
    with.member = members.member;
    NEW_ARRAY(engine, with.cells, count);
    SetupLaunch link = in_teams(SETUP(link_cell, count, with), MAX_LANES);
    link.scratch_bytes = sizeof(CellScratch);
    const Tally tally = engine_tally(engine, link);
    const bool is_mesh = CELLS_PER_HUB * (int64_t)tally.sum <= count;
    *is_too_large = is_mesh && (int64_t)tally.most > most_nodes;
    int32_t patches = 0;
    if (is_mesh && !*is_too_large) {
        const Cell *cells = engine_download(engine, with.cells, count, sizeof *cells);
        int32_t *of_cells = NEW_HOST_ARRAY(engine, of_cells, count);
        patches = gather_cells(engine, cells, count, most_nodes, of_cells);
        engine_write(engine, members.voted, of_cells, count * (int64_t)sizeof *of_cells);
        engine_gather(engine, patch, members.voted, with.cell, nodes, sizeof *patch);
        ENGINE_FREE_ALL(engine, cells, of_cells);
    }
    ENGINE_FREE_ALL(engine, with.cell, with.cells, members.begin, members.member, members.voted);
    return engine_works(engine) ? patches : 0;
}

/* A few long rows can hand one seed far more than its share, and the seeds are then sown closer. */
int32_t cells_find_patches(Engine *engine, Rows graph, int32_t block_size, int32_t most_nodes, int32_t *patch) {
    enum { LEAST_CELLS_A_PATCH = 12, MOST_CELLS_A_PATCH = 48 };
    int32_t patches = 0;
    bool is_too_large = true;
    for (int32_t cells = LEAST_CELLS_A_PATCH; is_too_large && cells <= MOST_CELLS_A_PATCH; cells *= 2) {
        const CellSearch with = {.graph = graph, .block_size = block_size, .spacing = most_nodes / cells};
        patches = try_spacing(engine, with, most_nodes, patch, &is_too_large);
    }
    return patches;
}
