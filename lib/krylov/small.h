/* Square matrices of order n <= MAX_RHS on the host, row by row. */
#ifndef LAMINA_KRYLOV_SMALL_H
#define LAMINA_KRYLOV_SMALL_H

#include "op/block.h"

typedef enum Transposing { PLAIN, FIRST_TRANSPOSED, SECOND_TRANSPOSED } Transposing;

/* c = factor a b */
void small_multiply(int32_t n, double *c, double factor, const double *a, const double *b, Transposing transposing);

/* For the Gram matrix G of some vectors, the T that makes them orthonormal: T'G T = sign I. It has a zero column for
 * each vector whose square lies within `tolerance` of the others' span. Returns the sign, or 0 if G is zero or not
 * definite. */
double small_orthonormalize(int32_t n, const double *gram, double tolerance, double *t);

#endif
