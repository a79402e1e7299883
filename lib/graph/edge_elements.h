/* Recognising edge elements of the lowest order. The edges at a vertex hold a gradient, which has almost no energy, so
 * eliminating the rows near any row meets a small pivot. Those of diffusion or of a solid are all large. */
#ifndef LAMINA_GRAPH_EDGE_ELEMENTS_H
#define LAMINA_GRAPH_EDGE_ELEMENTS_H

#include "sparse/traits.h"

typedef struct EdgeElements {
    bool are_found;      /* also where the gradient is given */
    bool are_waves;      /* the gradients' energy opposes the diagonal */
    bool are_tetrahedra; /* by the lengths of the rows */
    double energy;       /* of a usual gradient beside the diagonal, where that is found to be small; else 1 */
} EdgeElements;

/* Collective, for a square matrix. */
EdgeElements edge_elements_examine(const Job *job, const DistMatrix *matrix, const Traits *traits);

/* Collective, for one that has its edges: whether it has gradients, and those are clearly not the given ones. */
bool edge_elements_contradict_gradient(const Job *job, const DistMatrix *matrix);

#endif
