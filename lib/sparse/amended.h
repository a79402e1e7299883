/* A square matrix with some of its rows replaced. */
#ifndef LAMINA_SPARSE_AMENDED_H
#define LAMINA_SPARSE_AMENDED_H

#include "sparse/host_operator.h"

/* It is never moved. */
typedef struct Amended {
    DistMatrix amendment; /* laid out like the matrix, and empty in the rows that stay */
    int32_t *ghost_place;
    int32_t *is_cleared; /* in place of those two, where the pattern stays */
    Derivation derivation;
    DistMatrix matrix; /* deferred; it borrows its layouts and its hints */
    HostOperator host;
} Amended;

/* Collective, for a zeroed one that has its `amendment`, whose columns become those of `matrix`. The caller destroys
 * it, also after a failure, and keeps `from` for as long. */
Status amended_create(Job *job, const DistMatrix *from, Amended *amended);

/* Local, for a zeroed one: the columns that are marked in `is_cleared`, which it takes over, hold zeros but for
 * `diagonal`, and so do their rows. Each of those has a stored diagonal. */
void amended_clear(const HostOperator *from, int32_t *is_cleared, double diagonal, Amended *amended);

void amended_destroy(Amended *amended);

#endif
