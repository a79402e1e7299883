/* Incomplete factors L D U, with unit triangles, of a square matrix whose entries are of size 1. */
#ifndef LAMINA_PRECOND_ILU_FACTOR_H
#define LAMINA_PRECOND_ILU_FACTOR_H

#include "sparse/csr.h"

typedef struct Factors {
    Csr upper;            /* without the diagonal, as is the next */
    Csr lower_transposed; /* unused for a symmetric matrix, where it is `upper` */
    double *pivots;
    double drop; /* as in the attempt that succeeded */
    double shift;
    double amplification; /* the largest magnitude in A (L D U)^-1 r for a random r of size 1 */
    bool unstable;        /* and so of no use */
} Factors;

typedef struct FactorRequest {
    const Csr *rows;
    const Csr *columns; /* the transpose */
    bool is_symmetric;  /* the pivots are then all positive */
    int threads;
    double epsilon;       /* of the arithmetic that applies the factors */
    double triangle;      /* about the entries of one complete triangle */
    int64_t budget;       /* for the entries of both triangles and the diagonal */
    bool has_alternative; /* which is better than a shift, so unstable factors are returned as such */
} FactorRequest;

/* Drops as little as the budget and a bound on the work allow, and shifts the diagonal if the factors break down or are
 * unstable. The caller destroys `factors`, also after a failure. */
Status factors_create(Error *error, const FactorRequest *request, Factors *factors);
void factors_destroy(Factors *factors);

#endif
