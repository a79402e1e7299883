#include "graph/bisection.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

enum { TOP_VERTICES = 80, VERTICES_A_JUDGED_ONE = 60, LEAST_PATIENCE = 10, MOST_PATIENCE = 400 };
enum { SCOTCH_VERTICES = 3000 };

/* The vertices of each level that hold some of the part. */
typedef struct Bisection {
    Bisector *bisector;
    const int32_t *vertices[MAX_GRAPH_LEVELS];
    int32_t *owned[MAX_GRAPH_LEVELS];
    int32_t count[MAX_GRAPH_LEVELS];
    int32_t top;
    int64_t weight;
    Split split;
    uint8_t *best; /* the sides of the best trial */
} Bisection;

Status bisector_create(const GraphLevels *levels, Bisector *bisector) {
    *bisector = (Bisector){.levels = levels};
    for (int32_t level = 0; level < bisector->levels->count; level++) {
        const int32_t count = bisector->levels->level[level].graph.count;
        Marks *marks = &bisector->marks[level];
        TRY(ALLOCATE_ZEROED(&bisector->error, marks->weight, count));
        TRY(ALLOCATE_ZEROED(&bisector->error, marks->place, count));
        TRY(ALLOCATE_ZEROED(&bisector->error, marks->side, count));
    }
    return LAMINA_OK;
}

void bisector_destroy(Bisector *bisector) {
    for (Marks *marks = bisector->marks; marks < bisector->marks + MAX_GRAPH_LEVELS; marks++) {
        free(marks->side);
        free(marks->weight);
        free(marks->place);
        *marks = (Marks){0};
    }
}

static Status climb(Bisection *part) {
    const int32_t level = part->top, *parent = part->bisector->levels->level[level].parent;
    const int32_t *weight = part->bisector->marks[level].weight, *vertices = part->vertices[level];
    int32_t *sum = part->bisector->marks[level + 1].weight, *groups = NULL, count = 0;
    TRY(ALLOCATE(&part->bisector->error, groups, part->count[level]));
    for (const int32_t *vertex = vertices; vertex < vertices + part->count[level]; vertex++) {
        const int32_t group = groups[count] = parent[*vertex];
        count += sum[group] == 0;
        sum[group] += weight[*vertex];
    }
    part->vertices[level + 1] = part->owned[level + 1] = groups;
    part->count[++part->top] = count;
    return LAMINA_OK;
}

/* From the marks of a level. */
static void take_split(Bisection *part, int32_t level) {
    Split *split = &part->split;
    split->graph = &part->bisector->levels->level[level].graph;
    split->marks = part->bisector->marks[level];
    const uint8_t *side = split->marks.side;
    const int32_t *vertices = part->vertices[level];
    int32_t count = 0;
    for (const int32_t *vertex = vertices; vertex < vertices + part->count[level]; vertex++) {
        split->separator[count] = *vertex;
        count += side[*vertex] == SIDE_SEPARATOR;
    }
    split->separator_count = count;
}

static void refine(Bisection *part) {
    split_refine(&part->split, (int32_t)clamp(part->split.separator_count / 2, LEAST_PATIENCE, MOST_PATIENCE));
}

/* Breadth first from a seed, until the left side is the heavier. The queue is the separator. */
static void grow(Bisection *part, uint64_t trial) {
    const int32_t level = part->top, count = part->count[level], *vertices = part->vertices[level];
    const Adjacency *graph = &part->bisector->levels->level[level].graph;
    const Marks marks = part->bisector->marks[level];
    int32_t *queue = part->split.separator;
    for (int32_t k = 0; k < count; k++)
        marks.side[vertices[k]] = SIDE_RIGHT;
    int64_t left = 0;
    int64_t right = part->weight;
    int32_t seed = (int32_t)(random_mix(trial) % (uint64_t)count);
    for (int32_t head = 0, tail = 0; left < right; head++) {
        if (head == tail) {
            while (marks.side[vertices[seed]] != SIDE_RIGHT)
                seed = (seed + 1) % count;
            right -= marks.weight[queue[tail++] = vertices[seed]];
        }
        marks.side[queue[head]] = SIDE_LEFT;
        left += marks.weight[queue[head]];
        FOR_EACH_EDGE (edge, graph, queue[head]) {
            if (marks.side[graph->neighbour[edge]] == SIDE_RIGHT) {
                right -= marks.weight[queue[tail++] = graph->neighbour[edge]];
                marks.side[graph->neighbour[edge]] = SIDE_SEPARATOR;
            }
        }
    }
    memcpy(part->split.weight, (int64_t[SIDES]){0, left, right, part->weight - left - right},
           sizeof part->split.weight);
    take_split(part, level);
}

static void descend(Bisection *part, int32_t from, int32_t to) {
    for (int32_t level = from - 1; level >= to; level--) {
        const int32_t *parent = part->bisector->levels->level[level].parent, *vertices = part->vertices[level];
        const uint8_t *above = part->bisector->marks[level + 1].side;
        uint8_t *side = part->bisector->marks[level].side;
        for (const int32_t *vertex = vertices, *end = vertices + part->count[level]; vertex < end; vertex++)
            side[*vertex] = above[parent[*vertex]];
        take_split(part, level);
        refine(part);
    }
}

/* The part's vertices of a level, as Scotch takes them. The caller frees the arrays. */
static Status copy_graph(const Bisection *part, int32_t level, Graph *copy) {
    Error *error = &part->bisector->error;
    const Adjacency *graph = &part->bisector->levels->level[level].graph;
    const Marks marks = part->bisector->marks[level];
    const int32_t count = part->count[level], *vertices = part->vertices[level];
    int64_t edges = 0;
    for (int32_t k = 0; k < count; k++)
        edges += graph->end[vertices[k]] - graph->begin[vertices[k]];
    TRY(ALLOCATE_ZEROED(error, copy->begin, (int64_t)count + 1));
    TRY(ALLOCATE(error, copy->weight, count));
    TRY(ALLOCATE(error, copy->neighbour, edges));
    copy->vertices = count;
    for (int32_t k = 0; k < count; k++)
        marks.place[vertices[k]] = k + 1;
    for (int32_t k = 0, listed = 0; k < count; copy->begin[++k] = listed) {
        copy->weight[k] = marks.weight[vertices[k]];
        FOR_EACH_EDGE (edge, graph, vertices[k])
            if (marks.place[graph->neighbour[edge]] != 0)
                copy->neighbour[listed++] = marks.place[graph->neighbour[edge]] - 1;
    }
    for (int32_t k = 0; k < count; k++)
        marks.place[vertices[k]] = 0;
    return LAMINA_OK;
}

/* Returns whether Scotch has left a split on the level. */
static bool split_by_scotch(Bisection *part, int32_t level) {
    const Marks marks = part->bisector->marks[level];
    int32_t *sides = part->split.separator;
    Graph copy = {0};
    const bool has_split =
        copy_graph(part, level, &copy) == LAMINA_OK && part->bisector->scotch->separate(&copy, sides);
    free(copy.begin);
    free(copy.weight);
    free(copy.neighbour);
    if (!has_split)
        return false;
    memset(part->split.weight, 0, sizeof part->split.weight);
    for (int32_t k = 0; k < part->count[level]; k++) {
        const int32_t vertex = part->vertices[level][k];
        marks.side[vertex] = sides[k] < 0 ? SIDE_SEPARATOR : sides[k] == 0 ? SIDE_LEFT : SIDE_RIGHT;
        part->split.weight[marks.side[vertex]] += marks.weight[vertex];
    }
    take_split(part, level);
    return true;
}

/* Returns the level of the split that it leaves, `finest` or above. Scotch coarsens afresh, which varies the trials. */
static int32_t begin_trial(Bisection *part, int32_t trial, bool by_scotch, int32_t finest) {
    int32_t level = finest;
    while (level < part->top && part->count[level] > SCOTCH_VERTICES)
        level++;
    if (by_scotch && part->count[level] <= SCOTCH_VERTICES && split_by_scotch(part, level))
        return level;
    grow(part, (uint64_t)trial);
    return part->top;
}

/* A separator of heavy vertices says little of the one that it will become, so the trials are judged further down. */
static void choose_trial(Bisection *part, int32_t trials, int32_t level) {
    const int32_t *vertices = part->vertices[level];
    uint8_t *side = part->bisector->marks[level].side;
    Split best = {0};
    const bool asks_scotch = trials > 1 && part->bisector->scotch != NULL;
    for (int32_t trial = 0; trial < trials + asks_scotch; trial++) {
        const int32_t from = begin_trial(part, trial, trial == trials, level);
        refine(part);
        descend(part, from, level);
        if (trial > 0 && split_cost(&part->split) >= split_cost(&best))
            continue;
        best = part->split;
        for (int32_t k = 0; k < part->count[level]; k++)
            part->best[k] = side[vertices[k]];
    }
    for (int32_t k = 0; k < part->count[level]; k++)
        side[vertices[k]] = part->best[k];
    part->split = best;
}

static Status find_split(Bisection *part, int32_t trials) {
    Bisector *bisector = part->bisector;
    const Adjacency *graph = &bisector->levels->level[0].graph;
    const int32_t count = part->count[0];
    TRY(ALLOCATE(&bisector->error, part->split.separator, count));
    TRY(ALLOCATE(&bisector->error, part->split.queue, count));
    TRY(ALLOCATE(&bisector->error, part->split.moves, 2 * (int64_t)count));
    for (const int32_t *vertex = part->vertices[0]; vertex < part->vertices[0] + count; vertex++)
        part->weight += bisector->marks[0].weight[*vertex] = VERTEX_WEIGHT(graph, *vertex);
    while (part->count[part->top] > TOP_VERTICES && part->top + 1 < bisector->levels->count)
        TRY(climb(part));
    int32_t level = part->top;
    while (level > 0 && part->count[level - 1] <= count / VERTICES_A_JUDGED_ONE)
        level--;
    TRY(ALLOCATE(&bisector->error, part->best, part->count[level]));
    choose_trial(part, trials, level);
    descend(part, level, 0);
    return LAMINA_OK;
}

Status bisect(Bisector *bisector, const int32_t *vertices, int32_t count, int32_t trials, int64_t weight[SIDES]) {
    Bisection part = {.bisector = bisector, .vertices = {vertices}, .count = {count}};
    const Status status = find_split(&part, trials);
    memcpy(weight, part.split.weight, sizeof part.split.weight);
    for (int32_t level = 1; level <= part.top; level++) {
        const Marks marks = bisector->marks[level];
        for (const int32_t *vertex = part.owned[level], *end = vertex + part.count[level]; vertex < end; vertex++)
            marks.weight[*vertex] = marks.side[*vertex] = 0;
        free(part.owned[level]);
    }
    free(part.split.separator);
    free(part.split.queue);
    free(part.split.moves);
    free(part.best);
    return status;
}
