/* The size of a complete factor, in time that is nearly linear in the matrix's own nonzeros. */
#ifndef LAMINA_GRAPH_FILL_H
#define LAMINA_GRAPH_FILL_H

#include "sparse/csr.h"

/* The nonzeros below the diagonal of the Cholesky factor of the pattern of a square matrix and its transpose together,
 * where order[k] is the k-th pivot. */
Status fill_count(Error *error, const Csr *csr, const Csr *transposed, const int32_t *order, int64_t *nonzeros);

#endif
