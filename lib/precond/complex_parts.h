/* A complex matrix such as K + i M is preconditioned by the real K + M. One child inverts that, and serves the real and
 * the imaginary parts in turn. */
#ifndef LAMINA_PRECOND_COMPLEX_PARTS_H
#define LAMINA_PRECOND_COMPLEX_PARTS_H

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

/* As the functions of a LinOpType. The request is the child's, but for the matrix. */
Status complex_parts_create(LinOp *op, LinOpRequest request, ComplexParts *parts);
void complex_parts_declare(ComplexParts *parts, MemoryPlan *plan);
void complex_parts_apply(const ComplexParts *parts, Frame *frame, Buffer z, Buffer r);
Work complex_parts_work(const LinOp *op, const ComplexParts *parts);
void complex_parts_destroy(const LinOp *op, ComplexParts *parts);

#endif
