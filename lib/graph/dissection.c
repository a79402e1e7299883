#include "graph/dissection.h"

#include "base/memory.h"
#include "graph/adjacency.h"
#include "graph/bisection.h"
#include "graph/leaf_order.h"

#include <math.h>
#include <string.h>

/* Each worker marks the whole graph. */
enum { MOST_WORKERS = 16, SAMPLED_PARTS = 8, COARSEST_VERTICES = 60 };

/* Effort follows the operations at stake. Below a light separator, minimum degree takes over sooner. */
enum { LEAF_VERTICES = 300, LIGHT_LEAF_VERTICES = 2000, LIGHT_CUT = 120, CUT_A_TRIAL = 100, MOST_TRIALS = 6 };

typedef enum PartState { PART_ABSENT, PART_OPEN, PART_SPLIT, PART_ORDERED } PartState;

/* A range of the list of vertices: its two halves, and then its separator. Part k has the halves 2k and 2k + 1. */
typedef struct Part {
    PartState state;
    int32_t first;
    int32_t count;
    int32_t separator_count;
    int64_t weight;
    int64_t cut; /* the weight of the separator that made it, by whose cube its operations go */
    Fill fill;   /* of the separator's columns, or of all in a leaf */
} Part;

struct Dissection {
    Job *job;
    Engine engine;
    const int32_t *leader;
    /* The matrix's graph, and then that without dense rows and with each leader's follower in it. The coarsening starts
     * from that with its twins merged. Either step may have no parents, and then changes nothing. */
    GraphLevel compression[2];
    int32_t dense_rows;
    GraphLevels coarsening;
    int32_t *vertices;
    int32_t levels;
    Part *parts;
    Bisector workers[MOST_WORKERS];
    int32_t worker_count;
};

static const Adjacency *graph_of(const Dissection *dissection) {
    return &dissection->coarsening.level[0].graph;
}

/* A dense row would lie in every separator and halo, so it waits for the end. */
static Adjacency group_rows(Dissection *dissection) {
    GraphLevel *level = &dissection->compression[0];
    const Adjacency *graph = &level->graph;
    const int32_t *given = dissection->leader;
    int32_t *leader = NULL;
    if (NEW_ARRAY(&dissection->engine, leader, graph->count) == NULL)
        return *graph;
    const int64_t longest = larger((int64_t)(10 * sqrt(graph->count)), 200);
    int32_t dense = 0;
#pragma omp parallel for reduction(+ : dense) num_threads(dissection->job->threads)
    for (int32_t row = 0; row < graph->count; row++) {
        const int32_t first = given != NULL ? given[row] : row;
        const bool is_dense =
            larger(graph->end[row] - graph->begin[row], graph->end[first] - graph->begin[first]) > longest;
        leader[row] = is_dense ? NO_VERTEX : first;
        dense += is_dense;
    }
    dissection->dense_rows = dense;
    const Adjacency grouped = dense > 0 || given != NULL ? graph_contract(&dissection->engine, level, leader) : *graph;
    engine_free(&dissection->engine, leader);
    return grouped;
}

/* The separators above it hold all of a part's other neighbours. */
static int64_t halo_weight(const Dissection *dissection, int32_t index, const uint8_t *side) {
    const Adjacency *graph = graph_of(dissection);
    int64_t weight = dissection->dense_rows;
    for (index /= 2; index > 0; index /= 2) {
        const Part *above = &dissection->parts[index];
        const int32_t *end = dissection->vertices + above->first + above->count;
        for (const int32_t *vertex = end - above->separator_count; vertex < end; vertex++) {
            int64_t edge = graph->begin[*vertex];
            while (edge < graph->end[*vertex] && side[graph->neighbour[edge]] == SIDE_OUTSIDE)
                edge++;
            weight += edge < graph->end[*vertex] ? VERTEX_WEIGHT(graph, *vertex) : 0;
        }
    }
    return weight;
}

static Status sort_by_side(Dissection *dissection, Bisector *worker, int32_t index, const int64_t weight[SIDES]) {
    Part *part = &dissection->parts[index];
    const uint8_t *side = worker->marks[0].side;
    int32_t *vertices = dissection->vertices + part->first, *rest = NULL;
    TRY(ALLOCATE(&worker->error, rest, 2 * (int64_t)part->count));
    int32_t *const begin[SIDES] = {NULL, vertices, rest, rest + part->count};
    int32_t count[SIDES] = {0};
    for (int32_t k = 0; k < part->count; k++) {
        const int32_t vertex = vertices[k];
        begin[side[vertex]][count[side[vertex]]++] = vertex;
    }
    for (int32_t which = SIDE_LEFT, first = 0; which < SIDES; first += count[which++]) {
        memmove(vertices + first, begin[which], (size_t)count[which] * sizeof *vertices);
        if (which != SIDE_SEPARATOR)
            dissection->parts[2 * index + which - SIDE_LEFT] = (Part){.state = PART_OPEN,
                                                                      .first = part->first + first,
                                                                      .count = count[which],
                                                                      .weight = weight[which],
                                                                      .cut = weight[SIDE_SEPARATOR]};
    }
    part->separator_count = count[SIDE_SEPARATOR];
    part->state = PART_SPLIT;
    free(rest);
    return LAMINA_OK;
}

/* A part without a good separator is left whole, as that of a graph with hubs is. */
static Status split_part(Dissection *dissection, Bisector *worker, int32_t index, bool is_sample) {
    Part *part = &dissection->parts[index];
    const int32_t *vertices = dissection->vertices + part->first;
    uint8_t *side = worker->marks[0].side;
    int64_t weight[SIDES] = {0};
    const int32_t trials = (int32_t)clamp(part->cut / CUT_A_TRIAL, 1, MOST_TRIALS);
    Status status = bisect(worker, vertices, part->count, trials, weight);
    if (status == LAMINA_OK && weight[SIDE_SEPARATOR] < smaller(weight[SIDE_LEFT], weight[SIDE_RIGHT])) {
        if (is_sample)
            part->fill = fill_of_front((double)weight[SIDE_SEPARATOR], (double)halo_weight(dissection, index, side));
        status = sort_by_side(dissection, worker, index, weight);
    }
    for (int32_t k = 0; k < part->count; k++)
        side[vertices[k]] = SIDE_OUTSIDE;
    return status;
}

static Status treat_part(Dissection *dissection, Bisector *worker, int32_t index, bool is_sample) {
    Part *part = &dissection->parts[index];
    if (part->count > (part->cut < LIGHT_CUT ? LIGHT_LEAF_VERTICES : LEAF_VERTICES) &&
        2 * index < 1 << dissection->levels)
        TRY(split_part(dissection, worker, index, is_sample));
    if (part->state == PART_SPLIT)
        return LAMINA_OK;
    part->state = PART_ORDERED;
    return leaf_order(&worker->error, graph_of(dissection), dissection->vertices + part->first, part->count,
                      worker->marks[0].place, &part->fill);
}

/* Those of a level that are open, or a sample of them: the heaviest of each run, which lead to the deepest leaves. */
static int32_t choose_parts(const Dissection *dissection, int32_t level, bool is_sample, int32_t *chosen) {
    const int32_t run = is_sample ? (int32_t)divide_up(1 << level, SAMPLED_PARTS) : 1;
    int32_t count = 0;
    for (int32_t first = 1 << level; first < 2 << level; first += run) {
        chosen[count] = 0;
        for (int32_t index = first; index < first + run; index++)
            if (dissection->parts[index].state == PART_OPEN &&
                dissection->parts[index].weight > dissection->parts[chosen[count]].weight)
                chosen[count] = index;
        count += chosen[count] != 0;
    }
    return count;
}

static Status first_failure(const Dissection *dissection) {
    for (const Bisector *worker = dissection->workers; worker < dissection->workers + dissection->worker_count;
         worker++) {
        if (worker->error.message[0] != '\0') {
            dissection->job->error = worker->error;
            return LAMINA_UNAVAILABLE;
        }
    }
    return LAMINA_OK;
}

static Status start_workers(Dissection *dissection) {
    const int32_t parts = 1 + graph_of(dissection)->count / LIGHT_LEAF_VERTICES;
    dissection->worker_count = (int32_t)smaller(smaller(dissection->job->threads, MOST_WORKERS), parts);
#pragma omp parallel for if (parts > 1) num_threads(dissection->job->threads)
    for (int32_t k = 0; k < dissection->worker_count; k++)
        (void)bisector_create(&dissection->coarsening, &dissection->workers[k]);
    char reason[LAMINA_MESSAGE_SIZE];
    const bool has_trials = dissection->parts[1].cut / CUT_A_TRIAL > 1;
    const Partitioner *scotch = has_trials ? partitioner_load(reason, sizeof reason) : NULL;
    if (has_trials && scotch == NULL)
        job_log(dissection->job, LAMINA_LOG_DETAIL, "separators are found without Scotch: %s", reason);
    for (int32_t k = 0; k < dissection->worker_count; k++)
        dissection->workers[k].scotch = scotch;
    return first_failure(dissection);
}

static Status treat_parts(Dissection *dissection, const int32_t *chosen, int32_t count, bool is_sample) {
    int32_t next = 0;
#pragma omp parallel for if (count > 1) num_threads(dissection->job->threads)
    for (int32_t worker = 0; worker < dissection->worker_count; worker++)
        for (int32_t k = 0; (k = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)) < count;)
            if (treat_part(dissection, &dissection->workers[worker], chosen[k], is_sample) != LAMINA_OK)
                break;
    return first_failure(dissection);
}

/* In the estimate, each part of the sample stands for its share of all the weight that reaches its level. */
static Status descend(Dissection *dissection, bool is_sample, Fill *estimate) {
    int32_t chosen[(1 << (MOST_DISSECTION_LEVELS - 1)) + 1];
    double reaching = (double)dissection->parts[1].weight;
    *estimate = fill_of_front(dissection->dense_rows, 0);
    for (int32_t level = 0; level < dissection->levels; level++) {
        const int32_t count = choose_parts(dissection, level, is_sample, chosen);
        TRY(treat_parts(dissection, chosen, count, is_sample));
        double sampled = 0;
        double passed = 0;
        for (int32_t k = 0; k < count; k++)
            sampled += (double)dissection->parts[chosen[k]].weight;
        for (int32_t k = 0; k < count; k++) {
            const Part *part = &dissection->parts[chosen[k]];
            estimate->nonzeros += reaching / sampled * part->fill.nonzeros;
            estimate->operations += reaching / sampled * part->fill.operations;
            if (part->state == PART_SPLIT)
                passed += (double)(part[chosen[k]].weight + part[chosen[k] + 1].weight) / sampled;
        }
        reaching *= passed;
    }
    return LAMINA_OK;
}

static Status begin(Dissection *dissection, const Csr *csr, int32_t most_levels, Fill *estimate) {
    Engine *engine = &dissection->engine;
    dissection->compression[0].graph = adjacency_of(engine, csr);
    dissection->compression[1].graph = group_rows(dissection);
    const Adjacency graph = graph_merge_twins(engine, &dissection->compression[1]);
    const int32_t weight = csr->rows - dissection->dense_rows;
    dissection->levels = 1;
    while (dissection->levels < most_levels && graph.count >> (dissection->levels - 1) > LEAF_VERTICES)
        dissection->levels++;
    graph_coarsen(engine, graph, weight, dissection->levels > 1 ? COARSEST_VERTICES : INT32_MAX,
                  &dissection->coarsening);
    NEW_ARRAY(engine, dissection->vertices, graph.count);
    NEW_ARRAY(engine, dissection->parts, 1 << dissection->levels);
    engine_clear(engine, dissection->parts, (int64_t)sizeof(Part) << dissection->levels);
    if (!engine_works(engine))
        return engine->status;
    for (int32_t vertex = 0; vertex < graph.count; vertex++)
        dissection->vertices[vertex] = vertex;
    dissection->parts[1] = (Part){.state = PART_OPEN, .count = graph.count, .weight = weight, .cut = weight / 20};
    TRY(start_workers(dissection));
    return descend(dissection, true, estimate);
}

Status dissection_begin(Job *job, const Csr *csr, const int32_t *leader, int32_t most_levels, Dissection **dissection,
                        Fill *estimate) {
    TRY(ALLOCATE_ZEROED(&job->error, *dissection, 1));
    (*dissection)->job = job;
    (*dissection)->leader = leader;
    engine_open_host(&(*dissection)->engine, job);
    return begin(*dissection, csr, most_levels, estimate);
}

/* A part that was ordered above the last level becomes the leftmost leaf below it. */
static const Part *part_at(const Dissection *dissection, int32_t index, bool is_leaf) {
    while (is_leaf && dissection->parts[index].state == PART_ABSENT && index % 2 == 0)
        index /= 2;
    return dissection->parts[index].state == (is_leaf ? PART_ORDERED : PART_SPLIT) ? &dissection->parts[index] : NULL;
}

static void place_vertices(const Dissection *dissection, int32_t *start, int32_t *sizes) {
    int32_t placed = 0;
    for (int32_t level = dissection->levels - 1; level >= 0; level--) {
        for (int32_t index = 1 << level; index < 2 << level; index++) {
            const Part *part = part_at(dissection, index, level == dissection->levels - 1);
            const int32_t before = placed, end = part != NULL ? part->first + part->count : 0;
            const int32_t count = part == NULL ? 0 : part->state == PART_SPLIT ? part->separator_count : part->count;
            for (const int32_t *vertex = dissection->vertices + end - count; vertex < dissection->vertices + end;
                 vertex++) {
                start[*vertex] = placed;
                placed += VERTEX_WEIGHT(graph_of(dissection), *vertex);
            }
            *sizes++ = placed - before + (index == 1 ? dissection->dense_rows : 0);
        }
    }
}

/* From where each group starts, which this uses up, to where each of its members does. */
static void place_members(const GraphLevel *level, int32_t *group_start, int32_t first_dense, int32_t *start) {
    for (int32_t vertex = 0; vertex < level->graph.count; vertex++) {
        const int32_t group = level->parent != NULL ? level->parent[vertex] : vertex;
        int32_t *next = group != NO_VERTEX ? &group_start[group] : &first_dense;
        start[vertex] = *next;
        *next += VERTEX_WEIGHT(&level->graph, vertex);
    }
}

Status dissection_finish(Dissection *dissection, EliminationOrder *order) {
    Error *error = &dissection->job->error;
    const int32_t rows = dissection->compression[0].graph.count, *leader = dissection->leader;
    *order = (EliminationOrder){0};
    TRY(descend(dissection, false, &(Fill){0, 0}));
    int32_t last = (1 << dissection->levels) - 1;
    while (dissection->parts[last].state == PART_ABSENT)
        last--;
    order->levels = dissection->levels = 32 - __builtin_clz((uint32_t)last);
    TRY(ALLOCATE(error, order->place, rows));
    int32_t *place = order->place, *between = NULL;
    if (NEW_ARRAY(&dissection->engine, between, rows) == NULL)
        return LAMINA_UNAVAILABLE;
    TRY(ALLOCATE(error, order->sizes, (1 << order->levels) - 1));
    place_vertices(dissection, place, order->sizes);
    place_members(&dissection->compression[1], place, 0, between);
    place_members(&dissection->compression[0], between, rows - dissection->dense_rows, place);
    for (int32_t row = 0; leader != NULL && row < rows; row++)
        if (place[row] + 1 == place[leader[row]])
            place[leader[row]] = place[row]++;
    return LAMINA_OK;
}

void dissection_destroy(Dissection *dissection) {
    if (dissection == NULL)
        return;
    for (int32_t k = 0; k < MOST_WORKERS; k++)
        bisector_destroy(&dissection->workers[k]);
    engine_close(&dissection->engine);
    free(dissection);
}

void elimination_order_destroy(EliminationOrder *order) {
    free(order->place);
    free(order->sizes);
    *order = (EliminationOrder){0};
}
