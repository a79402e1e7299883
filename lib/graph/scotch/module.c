#include "graph/scotch/module.h"

#include <pthread.h>
#include <stdio.h>

#include <ptscotch.h>

_Static_assert(sizeof(SCOTCH_Num) == sizeof(int32_t), "the build takes only a Scotch of 32-bit numbers");

static bool map_graph(SCOTCH_Dgraph *graph, int processes, int32_t parts, const int32_t *shares, int32_t *owner) {
    const double imbalance = 0.02;
    SCOTCH_Arch target;
    SCOTCH_Strat strategy;
    SCOTCH_archInit(&target);
    SCOTCH_stratInit(&strategy);
    const bool mapped = SCOTCH_archCmpltw(&target, parts, shares) == 0 &&
                        SCOTCH_stratDgraphMapBuild(&strategy, SCOTCH_STRATSPEED, processes, parts, imbalance) == 0 &&
                        SCOTCH_dgraphMap(graph, &target, &strategy, owner) == 0;
    SCOTCH_stratExit(&strategy);
    SCOTCH_archExit(&target);
    return mapped;
}

/* On one thread, and with a generator of its own, Scotch repeats its results. The caller ends the context. */
static bool start_repeatable(SCOTCH_Context *context) {
    SCOTCH_contextInit(context);
    if (SCOTCH_contextOptionSetNum(context, SCOTCH_OPTIONNUMDETERMINISTIC, 1) != 0 ||
        SCOTCH_contextRandomClone(context) != 0 || SCOTCH_contextThreadSpawn(context, 1, NULL) != 0)
        return false;
    SCOTCH_contextRandomSeed(context, 1);
    SCOTCH_contextRandomReset(context);
    return true;
}

static bool map_repeatably(MPI_Comm comm, const SCOTCH_Dgraph *graph, int32_t parts, const int32_t *shares,
                           int32_t *owner) {
    int processes = 0;
    MPI_Comm_size(comm, &processes);
    SCOTCH_Context context;
    SCOTCH_Dgraph bound;
    SCOTCH_dgraphInit(&bound, comm);
    const bool mapped = start_repeatable(&context) && SCOTCH_contextBindDgraph(&context, graph, &bound) == 0 &&
                        map_graph(&bound, processes, parts, shares, owner);
    SCOTCH_dgraphExit(&bound);
    SCOTCH_contextExit(&context);
    return mapped;
}

static bool partition(MPI_Comm comm, const Graph *graph, int32_t parts, const int32_t *shares, int32_t *owner) {
    SCOTCH_Dgraph built;
    if (SCOTCH_dgraphInit(&built, comm) != 0)
        return false;
    const int32_t edges = graph->begin[graph->vertices];
    const bool mapped =
        SCOTCH_dgraphBuild(&built, 0, graph->vertices, graph->vertices, graph->begin, NULL, graph->weight, NULL, edges,
                           edges, graph->neighbour, NULL, graph->edge_weight) == 0 &&
        map_repeatably(comm, &built, parts, shares, owner);
    SCOTCH_dgraphExit(&built);
    return mapped;
}

/* One multilevel bisection, whose sides may differ by a fifth. Not every Scotch has a reentrant parser. */
static bool plan_separation(SCOTCH_Strat *strategy) {
    static const char plan[] =
        "r{sep=m{rat=0.7,vert=100,low=h{pass=5},asc=b{width=3,bnd=f{bal=0.2},org=(|h{pass=5})f{bal=0.2}}}}";
    static pthread_mutex_t parser = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&parser);
    const bool parsed = SCOTCH_stratGraphPartOvl(strategy, plan) == 0;
    pthread_mutex_unlock(&parser);
    return parsed;
}

static bool separate(const Graph *graph, int32_t *side) {
    SCOTCH_Context context;
    SCOTCH_Graph built, bound;
    SCOTCH_Strat strategy;
    SCOTCH_graphInit(&built);
    SCOTCH_graphInit(&bound);
    SCOTCH_stratInit(&strategy);
    const bool separated =
        start_repeatable(&context) && plan_separation(&strategy) &&
        SCOTCH_graphBuild(&built, 0, graph->vertices, graph->begin, NULL, graph->weight, NULL,
                          graph->begin[graph->vertices], graph->neighbour, graph->edge_weight) == 0 &&
        SCOTCH_contextBindGraph(&context, &built, &bound) == 0 && SCOTCH_graphPartOvl(&bound, 2, &strategy, side) == 0;
    SCOTCH_stratExit(&strategy);
    SCOTCH_graphExit(&bound);
    SCOTCH_graphExit(&built);
    SCOTCH_contextExit(&context);
    return separated;
}

__attribute__((visibility("default")))
const Partitioner lamina_partitioner = {PARTITIONER_VERSION, partition, separate};
