/* Plain arithmetic on the host, on the matrix as it was loaded. It shares nothing with the tiles or the devices, which
 * is why it can check their work. Every function but the last is collective. */
#ifndef LAMINA_SPARSE_HOST_OPERATOR_H
#define LAMINA_SPARSE_HOST_OPERATOR_H

#include "comm/halo_channel.h"
#include "sparse/matrix.h"

enum { HOST_RHS = 8 };

typedef struct HostOperator {
    Job *job;
    const DistMatrix *matrix;
    HaloPlan plan;
    HaloChannel channel;
    double *outgoing;
    double *ghosts; /* with room for HOST_RHS columns */
    /* That of the matrix from which this one is permuted within the ranks, or NULL. It then does the products. */
    struct HostOperator *origin;
    double *origin_vectors; /* room for twice HOST_RHS of them */
} HostOperator;

/* The caller destroys `host`, also after a failure. */
Status host_operator_create(Job *job, const DistMatrix *matrix, HostOperator *host);

/* For a matrix that follows from that of `origin` by a permutation. */
Status host_operator_create_permuted(HostOperator *origin, const DistMatrix *matrix, HostOperator *host);

/* Local: `matrix` and `host` become those of `a` with other values, which are deferred. `by` says how they follow, and
 * gets its two matrices. They borrow all else, so the caller frees only the values. */
void host_operator_revalue(const HostOperator *a, Derivation *by, DistMatrix *matrix, HostOperator *host);

/* Gives a deferred or complex matrix its arrays. One that is complex or only permuted needs none for its products. */
Status host_operator_complete(HostOperator *host);

/* Fills host->ghosts with the entries of x that other ranks own. */
void host_fetch_ghosts(HostOperator *host, const double *x);

/* Local, after that: the element of x in this column of the rank's matrix. */
static inline double host_factor(const HostOperator *host, const double *x, int32_t column) {
    const Csr *csr = &host->matrix->local;
    return column < csr->owned_columns ? x[column] : host->ghosts[column - csr->owned_columns];
}

/* y = A x. Each row is summed in the order of its global columns, so y is the same on any number of ranks. */
void host_multiply(HostOperator *host, const double *x, double *y);

/* y[c] = A x[c] for up to HOST_RHS columns, in one pass over the matrix where there are several. */
void host_multiply_columns(HostOperator *host, double *const x[], double *const y[], int32_t columns);

/* r = b - A x, as if summed with twice the digits. Returns a bound on the norm of the error left. */
double host_residual_accurate(HostOperator *host, const double *b, const double *x, double *r);

/* A x and |A| |x| in one pass. Either may be NULL. */
void host_multiply_sized(HostOperator *host, const double *x, double *y, double *sizes);

/* y = |A| |x|. */
void host_multiply_magnitudes(HostOperator *host, const double *x, double *y);

void host_operator_destroy(HostOperator *host);

#endif
