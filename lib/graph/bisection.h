/* Multilevel bisection of any part of a graph. All parts use the one coarsening of the whole, so a bisection touches
 * each of the part's vertices a few times, and only the edges near its separator. */
#ifndef LAMINA_GRAPH_BISECTION_H
#define LAMINA_GRAPH_BISECTION_H

#include "graph/partitioner.h"
#include "graph/separator.h"

/* One thread's. Its `error` is empty until it fails. */
typedef struct Bisector {
    const GraphLevels *levels;
    const Partitioner *scotch; /* or NULL */
    Marks marks[MAX_GRAPH_LEVELS];
    Error error;
} Bisector;

/* The caller destroys `bisector`, also after a failure. */
Status bisector_create(const GraphLevels *levels, Bisector *bisector);
void bisector_destroy(Bisector *bisector);

/* Leaves each of the vertices' sides in marks[0], for the caller to clear, and gives the sides' weights. The result
 * depends only on the vertices, on `trials` and on whether there is Scotch. */
Status bisect(Bisector *bisector, const int32_t *vertices, int32_t count, int32_t trials, int64_t weight[SIDES]);

#endif
