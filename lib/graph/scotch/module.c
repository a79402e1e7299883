#include "graph/scotch/module.h"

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

/* On one thread, and with a generator of its own, it repeats its result. */
static bool map_repeatably(MPI_Comm comm, const SCOTCH_Dgraph *graph, int32_t parts, const int32_t *shares,
                           int32_t *owner) {
    int processes = 0;
    MPI_Comm_size(comm, &processes);
    SCOTCH_Context context;
    SCOTCH_Dgraph bound;
    SCOTCH_contextInit(&context);
    SCOTCH_dgraphInit(&bound, comm);
    bool mapped = SCOTCH_contextOptionSetNum(&context, SCOTCH_OPTIONNUMDETERMINISTIC, 1) == 0 &&
                  SCOTCH_contextRandomClone(&context) == 0 && SCOTCH_contextThreadSpawn(&context, 1, NULL) == 0 &&
                  SCOTCH_contextBindDgraph(&context, graph, &bound) == 0;
    if (mapped) {
        SCOTCH_contextRandomSeed(&context, 1);
        SCOTCH_contextRandomReset(&context);
        mapped = map_graph(&bound, processes, parts, shares, owner);
    }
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

__attribute__((visibility("default"))) const Partitioner lamina_partitioner = {PARTITIONER_VERSION, partition};
