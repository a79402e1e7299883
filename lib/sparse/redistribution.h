/* A square matrix with its unknowns cut otherwise among the ranks, and its rows perhaps in another order. */
#ifndef LAMINA_SPARSE_REDISTRIBUTION_H
#define LAMINA_SPARSE_REDISTRIBUTION_H

#include "sparse/matrix.h"
#include "sparse/transfer.h"

typedef struct Redistribution {
    DistMatrix matrix; /* with the hints */
    Transfer rhs;      /* from the given rows to those of `matrix` */
    Transfer solution; /* from its unknowns to the given ones */
} Redistribution;

/* Collective: the rank gets `unknowns`, which keep their global numbers. `row_of` is NULL, or has for each of its given
 * unknowns the global row that moves to that place. The caller destroys `moved`, also after a failure. */
Status redistribution_create(Job *job, const DistMatrix *given, int64_t unknowns, const int64_t *row_of,
                             Redistribution *moved);
void redistribution_destroy(Redistribution *moved);

#endif
