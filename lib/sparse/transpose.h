/* The transpose of a distributed matrix, as a second matrix. */
#ifndef LAMINA_SPARSE_TRANSPOSE_H
#define LAMINA_SPARSE_TRANSPOSE_H

#include "sparse/matrix.h"

/* Collective. The result's rows are laid out like matrix->columns and its columns like matrix->rows. Of a real
 * equivalent it is that of the conjugate transpose. Besides the two matrices a rank holds one copy of its own entries.
 * The caller destroys `transposed`, also after a failure. */
Status dist_matrix_transpose(Job *job, const DistMatrix *matrix, DistMatrix *transposed);

#endif
