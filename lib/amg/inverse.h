#ifndef LAMINA_AMG_INVERSE_H
#define LAMINA_AMG_INVERSE_H

#include "op/linop.h"

/* A level of at most so many rows can be inverted, and has been gathered on one rank if it is the coarsest. */
enum { MAX_INVERTED_ROWS = 2000 };

/* NULL for a coarse solver of another type. */
const Matrix *inverse_matrix(const LinOp *op);

#endif
