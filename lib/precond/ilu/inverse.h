/* From a square matrix to the substitution that applies the inverse of its incomplete factors. */
#ifndef LAMINA_PRECOND_ILU_INVERSE_H
#define LAMINA_PRECOND_ILU_INVERSE_H

#include "precond/ilu/substitution.h"
#include "sparse/csr.h"

typedef struct InverseRequest {
    bool symmetric; /* the result is then positive definite, and stands for the inverse of `sign` times the matrix */
    double sign;
    int64_t budget;  /* for the nonzeros of the factors */
    int32_t outputs; /* only the first so many unknowns are wanted */
    int threads;
    bool single; /* the precision in which it is applied */
} InverseRequest;

typedef struct InverseSummary {
    int64_t nonzeros;
    double drop;
    double shift;
} InverseSummary;

/* Scales, matches, orders and factorises. `matrix` has no zero entry, and is used up. The caller destroys it and
 * `list`, also after a failure. */
Status inverse_create(Error *error, Csr *matrix, const InverseRequest *request, Substitution *list,
                      InverseSummary *summary);

#endif
