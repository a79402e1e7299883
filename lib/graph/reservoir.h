/* Whether a matrix is a reservoir's, from a sample of its rows. */
#ifndef LAMINA_GRAPH_RESERVOIR_H
#define LAMINA_GRAPH_RESERVOIR_H

#include "graph/components.h"

typedef struct Reservoir {
    int32_t pressure; /* the unknown of a cell that is most like one */
    bool is_likely;
} Reservoir;

/* Collective, for cells that are numbered so. The same on any number of ranks, as is the next. */
Reservoir reservoir_examine(const Job *job, const DistMatrix *matrix, Strides cells);

/* Collective: a reservoir's numbering, whatever zeros it has dropped, with its wells last; of size 1 if there is none.
 */
Strides reservoir_find_strides(const Job *job, const DistMatrix *matrix);

#endif
