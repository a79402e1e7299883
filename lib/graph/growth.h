/* The shape of a square matrix's graph, from how a few balls grow in it. It reads some thousands of rows at most. */
#ifndef LAMINA_GRAPH_GROWTH_H
#define LAMINA_GRAPH_GROWTH_H

#include "base/job.h"
#include "sparse/matrix.h"

/* As if the mesh were as wide as it is long, in each of its dimensions. */
typedef struct Growth {
    int32_t dimensions; /* 1 to 3, or 4 for a graph that is no mesh */
    double separator;   /* the rows that would cut it in two */
    double diameter;    /* in edges */
} Growth;

/* Collective. Balls stay on one rank unless the numbering scatters them, so it depends a little on the ranks. */
Growth growth_measure(const Job *job, const DistMatrix *matrix);

#endif
