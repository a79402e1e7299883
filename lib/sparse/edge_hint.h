/* From the user's discrete gradient to a matrix's Edges. */
#ifndef LAMINA_SPARSE_EDGE_HINT_H
#define LAMINA_SPARSE_EDGE_HINT_H

#include "sparse/host_operator.h"
#include "sparse/vector.h"

/* Collective: the edges of `matrix`. The ranks may share the rows of `gradient` in any way. `coordinates` is NULL, or
 * has a row for each of its columns, or is made from `matrix` and holds each edge's vector. The caller frees the
 * values, also after a failure. */
Status edges_create(const DistMatrix *matrix, HostOperator *gradient, const DistVector *coordinates, Edges *edges);

#endif
