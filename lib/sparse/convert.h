/* From a DistMatrix to a ParCsr, and back. */
#ifndef LAMINA_SPARSE_CONVERT_H
#define LAMINA_SPARSE_CONVERT_H

#include "sparse/matrix.h"
#include "sparse/par_csr.h"

/* Local: `matrix` in blocks of 1 by 1, which must outlast the result. Nothing is copied where the engine is the host,
 * so the result is only to be read. The caller destroys it. */
ParCsr par_csr_view(Engine *engine, const DistMatrix *matrix);

/* Local: a square matrix of 1 by 1 blocks and sorted rows, in blocks of `block_size` rows and columns, which are laid
 * out like `nodes`. The caller destroys the result. */
ParCsr par_csr_in_blocks(Engine *engine, const ParCsr *matrix, int32_t block_size, const Layout *nodes);

/* A copy on the host that outlasts the engine, with sorted rows and only the ghosts that they use. Blocks are stored in
 * full, and square ones set `node_rows`. */
Status par_csr_to_dist_matrix(Engine *engine, const ParCsr *matrix, DistMatrix *copy);

#endif
