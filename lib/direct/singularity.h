/* Whether a factorised matrix is singular to working precision. The size of a pivot cannot say: rounding leaves a true
 * zero near 1e-13, and a condition number of 1e15 allows a true pivot of 1e-15. */
#ifndef LAMINA_DIRECT_SINGULARITY_H
#define LAMINA_DIRECT_SINGULARITY_H

#include "sparse/matrix.h"

/* Collective: d from A d = r, by factors that have dropped no pivot. `*finite` is false if it overflowed. */
typedef Status FactorSolve(void *user, const double *r, double *d, bool *finite);

/* Collective. It takes a few solves, and no scaling of the rows changes its answer. */
Status singularity_test(Job *job, const DistMatrix *matrix, FactorSolve *solve, void *user, bool *singular);

#endif
