/* A badly scaled square matrix A as R^-1 A C^-1, for diagonal R and C that bring its rows to one size. */
#ifndef LAMINA_SPARSE_EQUILIBRATION_H
#define LAMINA_SPARSE_EQUILIBRATION_H

#include "sparse/row_scales.h"

/* Zeroed where the matrix is left as it is. */
typedef struct Equilibration {
    double *row_divisors;
    const double *column_divisors; /* the same array, or NULL for C = I */
    double *fields;                /* that `matrix` has in addition, or NULL */
    Derivation derivation;
    DistMatrix matrix; /* deferred; only the values are ever its own */
    HostOperator host; /* with the halo of A */
} Equilibration;

/* Whether the rows are to be scaled. */
bool equilibration_is_needed(const RowScales *scales);

/* Collective: scales the rows, if they need it, from a pass over them in `upload`. The caller destroys `scaled`, also
 * after a failure, does not move it, and keeps `a` for as long. */
Status equilibrate_rows(HostOperator *a, const RowScales *scales, Upload *upload, Equilibration *scaled);

/* Collective: the same where that makes the matrix symmetric. */
Status equilibrate_to_symmetry(HostOperator *a, Equilibration *scaled);

/* Collective: the same with C = R, by Ruiz's iteration in powers of two, which keeps a symmetric matrix so. */
Status equilibrate_symmetrically(HostOperator *a, double row_spread, Upload *upload, Equilibration *scaled);

/* Collective: divides the rows and the columns of the last field by a power of two near `divisor`. A matrix without
 * fields gets two, from the 0 or 1 that `marks` has for each row. */
Status equilibrate_last_field(HostOperator *a, const int32_t *marks, double divisor, Equilibration *scaled);

void equilibration_destroy(Equilibration *scaled);

#endif
