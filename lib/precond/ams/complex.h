/* A complex matrix of edge elements, such as K + i M, is preconditioned by the real K + M. The one child inverts that,
 * with the operator's own settings, and serves the real and the imaginary parts in turn. */
#ifndef LAMINA_PRECOND_AMS_COMPLEX_H
#define LAMINA_PRECOND_AMS_COMPLEX_H

#include "op/matrix.h"

typedef struct ComplexParts {
    Matrix sum;
    LinOp *solver; /* NULL for a real matrix */
    Kept rows[2];  /* of each part */
    Kept place;    /* of each row in `joined` */
    Vec b;
    Vec x;
    VecSpace joined_space;
    Vec joined; /* the parts' x, one after the other */
} ComplexParts;

/* As the functions of a LinOpType. */
Status complex_parts_create(LinOp *op, ComplexParts *parts);
void complex_parts_declare(ComplexParts *parts, MemoryPlan *plan);
void complex_parts_apply(const ComplexParts *parts, Frame *frame, Buffer z, Buffer r);
void complex_parts_destroy(const LinOp *op, ComplexParts *parts);

#endif
