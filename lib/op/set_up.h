/* Building an operator from its matrix, once that is on the devices. */
#ifndef LAMINA_OP_SET_UP_H
#define LAMINA_OP_SET_UP_H

#include "op/matrix.h"

/* It first frees what an earlier call has left. */
typedef Status BuildFunction(LinOp *op, Engine *engine);

/* Collective: builds on each rank's device where that can, and else, or once that has failed, on its host. */
Status linop_set_up(LinOp *op, BuildFunction *build);

/* A longer row is a hub. One team of a GPU would spend longer on it than the others on all the rest. */
static inline int32_t hub_length(const DistMatrix *matrix) {
    enum { LEAST = 1024, OVER_MEAN = 32 };
    return (int32_t)clamp(OVER_MEAN * (matrix->nonzeros / larger(matrix->rows.total, 1)), LEAST, INT32_MAX);
}

/* Collective: the matrix on an engine, in blocks of `block_size` rows, where a hub's row and column have only the
 * diagonal. The caller destroys `nodes` and `a`, also after a failure. */
Status matrix_in_nodes(const Matrix *matrix, Engine *engine, int32_t block_size, Layout *nodes, ParCsr *a);

#endif
