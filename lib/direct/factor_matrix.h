/* The scaled and permuted matrix that a library factorises, and the vectors that go with it. Everything is local. */
#ifndef LAMINA_DIRECT_FACTOR_MATRIX_H
#define LAMINA_DIRECT_FACTOR_MATRIX_H

#include "direct/factoriser.h"
#include "direct/pivoting.h"

/* The pattern of these rows in the matrix's `form`, each with a diagonal. A rank's own keep their order, and are
 * numbered. The caller frees the three arrays. */
Status factor_matrix_make_pattern(Job *job, const Gathered *rows, bool is_distributed, const Pivoting *pivoting,
                                  FactorMatrix *matrix);
/* Their values, for which it has room. */
void factor_matrix_fill_values(const Job *job, const Gathered *rows, const Pivoting *pivoting,
                               const FactorMatrix *matrix);

/* From a right-hand side to that of the matrix, which is divided by the unit that this returns. And back, for d. */
double factor_matrix_scale_rhs(const Job *job, const Pivoting *pivoting, const FactorMatrix *matrix, const double *r,
                               void *to);
void factor_matrix_scale_solution(const Job *job, const Pivoting *pivoting, const FactorMatrix *matrix,
                                  const void *from, double unit, double *d);

#endif
