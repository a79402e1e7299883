/* A square matrix with its rows and columns in another order and on other ranks, and the way between the two orders.
 * Every function but the last is collective. */
#ifndef LAMINA_SPARSE_RENUMBERING_H
#define LAMINA_SPARSE_RENUMBERING_H

#include "sparse/host_operator.h"
#include "sparse/migration.h"

typedef struct Renumbering {
    Job *job;
    DistMatrix matrix;
    HostOperator host;
    Derivation derivation; /* where no row changes its rank: `matrix` is then deferred, and the rest is unused */
    int32_t given_rows;
    int32_t own_rows;  /* without the padding */
    int32_t *leaving;  /* the given rows, by the rank that they go to */
    int32_t *arriving; /* the new row of each that comes, by the rank that it comes from */
    Shares to;
    Shares from;
    MPI_Request *requests; /* two for each rank */
    double *given_buffer;
    double *own_buffer;
} Renumbering;

/* A rank's row i becomes its row place[i]. A place that no row takes becomes a padding row, which has only a diagonal
 * and whose unknown is 0. */
typedef struct Permutation {
    int32_t *place;
    int32_t rows;      /* with the padding */
    int32_t node_rows; /* for the copy. Padding needs nodes, and does not fill a whole one. */
} Permutation;

/* For each row. On its new rank it comes by its `group`, then by its `tie`, and then in the given order. Either may be
 * NULL, on all ranks alike. The groups on one rank are nearly consecutive numbers, and no tie is negative. */
typedef struct Destinations {
    const int32_t *rank;
    const int32_t *group;
    const int32_t *tie;
} Destinations;

/* The caller frees `renumbering`, also after a failure, and does not move it. */
Status renumbering_create(HostOperator *given, Destinations to, Renumbering *renumbering);

/* Then each rank's rows change places, once. */
Status renumbering_reorder(Renumbering *renumbering, const Permutation *permutation);

/* The same where no row changes its rank. It reads no nonzero, and borrows `given`. */
Status renumbering_create_in_place(HostOperator *given, const Permutation *permutation, Renumbering *renumbering);

static inline bool renumbering_is_in_place(const Renumbering *renumbering) {
    return renumbering->derivation.from != NULL;
}

/* Brings over the values and hints that `given` has now, on the pattern that it had. */
Status renumbering_refresh(Renumbering *renumbering, HostOperator *given);

/* A vector from the given order to the new one, and back. */
void renumbering_apply(Renumbering *renumbering, const double *given, double *own);
void renumbering_undo(Renumbering *renumbering, const double *own, double *given);

/* Also frees the structure, which is from malloc's family, or NULL. */
void renumbering_free(Renumbering *renumbering);

#endif
