/* The interface of the PT-Scotch module, which exports `lamina_partitioner`. */
#ifndef LAMINA_GRAPH_SCOTCH_MODULE_H
#define LAMINA_GRAPH_SCOTCH_MODULE_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { PARTITIONER_VERSION = 3 };

/* A rank's vertices of a symmetric graph without loops. Over all ranks, the vertices, the edges counted from both ends
 * and either kind of weight each add up to less than 2^31. */
typedef struct Graph {
    int32_t vertices;
    int32_t *begin;
    int32_t *neighbour; /* global */
    int32_t *weight;
    int32_t *edge_weight;
} Graph;

typedef struct Partitioner {
    int32_t version;
    /* Collective: gives each vertex a part, whose weight follows its share. The same call gives the same
     * result. */
    bool (*partition)(MPI_Comm comm, const Graph *graph, int32_t parts, const int32_t *shares, int32_t *owner);
    /* Local, for any thread, and repeatable too: gives each vertex of a whole graph the side 0 or 1, or -1 in the
     * separator. */
    bool (*separate)(const Graph *graph, int32_t *side);
} Partitioner;

#endif
