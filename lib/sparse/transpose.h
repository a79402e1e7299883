/* The transpose of a distributed matrix, as a second matrix. */
#ifndef LAMINA_SPARSE_TRANSPOSE_H
#define LAMINA_SPARSE_TRANSPOSE_H

#include "sparse/matrix.h"
#include "sparse/par_csr.h"

/* `rows` is the layout of matrix's rows. The result's rows are sorted. */
Status par_csr_transpose(Engine *engine, ParCsr *matrix, const Layout *rows, ParCsr *transposed);

/* Collective. The result's rows are laid out like matrix->columns and its columns like matrix->rows. Of a real
 * equivalent it is that of the conjugate transpose. The caller destroys `transposed`, also after a failure. */
Status dist_matrix_transpose(Job *job, const DistMatrix *matrix, DistMatrix *transposed);

#endif
