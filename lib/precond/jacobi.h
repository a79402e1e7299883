/* What the preconditioners that divide by the diagonal share. */
#ifndef LAMINA_PRECOND_JACOBI_H
#define LAMINA_PRECOND_JACOBI_H

#include "op/matrix.h"

/* Collective: what to divide each row by to meet `requirement`, never zero. The caller frees it, also after a failure.
 */
Status jacobi_divisors(const LinOp *op, Requirement requirement, double **divisors);

#endif
