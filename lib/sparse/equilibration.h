/* A badly scaled square matrix A as R^-1 A C^-1, for diagonal R and C that bring its rows to one size. */
#ifndef LAMINA_SPARSE_EQUILIBRATION_H
#define LAMINA_SPARSE_EQUILIBRATION_H

#include "sparse/row_scales.h"

/* Zeroed where the matrix is left as it is. */
typedef struct Equilibration {
    double *row_divisors;
    const double *column_divisors; /* the same array, or NULL for C = I */
    DistMatrix matrix;             /* only the values are its own */
    HostOperator host;             /* with the halo of A */
} Equilibration;

/* Collective: scales the rows, if they need it. The caller destroys `scaled`, also after a failure, does not move it,
 * and keeps `a` for as long. */
Status equilibrate_rows(HostOperator *a, const RowScales *scales, Equilibration *scaled);

/* Collective: the same with C = R, by Ruiz's iteration in powers of two, which keeps a symmetric matrix so. */
Status equilibrate_symmetrically(HostOperator *a, const RowScales *scales, Equilibration *scaled);

void equilibration_destroy(Equilibration *scaled);

#endif
