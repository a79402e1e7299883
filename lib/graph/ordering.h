/* An order of elimination that makes little fill, and short chains of dependence in the factors. */
#ifndef LAMINA_GRAPH_ORDERING_H
#define LAMINA_GRAPH_ORDERING_H

#include "sparse/csr.h"

/* For the pattern of a square matrix and its transpose together. order[k] is the k-th pivot, and `*triangle` the
 * number of nonzeros below the diagonal of a complete factor. */
Status ordering_by_degree(Error *error, const Csr *csr, const Csr *transposed, int32_t *order, double *triangle);

#endif
