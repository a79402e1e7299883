/* From the user's discrete gradient to a matrix's Edges. */
#ifndef LAMINA_SPARSE_EDGE_HINT_H
#define LAMINA_SPARSE_EDGE_HINT_H

#include "sparse/host_operator.h"
#include "sparse/vector.h"

/* Collective: replaces the matrix's edges. The ranks may share the rows of `gradient` in any way. `coordinates` is
 * NULL, or has a row for each of its columns, or is made from `matrix` and holds each edge's vector. After a failure
 * the matrix keeps what it had. */
Status dist_matrix_set_gradient(DistMatrix *matrix, HostOperator *gradient, const DistVector *coordinates);

#endif
