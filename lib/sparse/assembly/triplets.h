/* A matrix from a calling program's triplets, which any rank may give for any row, and new values for them. Every
 * function but the last is collective. */
#ifndef LAMINA_SPARSE_ASSEMBLY_TRIPLETS_H
#define LAMINA_SPARSE_ASSEMBLY_TRIPLETS_H

#include "comm/halo_plan.h"
#include "sparse/assembly/rows.h"

typedef struct CallerTriplets {
    int64_t own_rows; /* this rank's share of b and of x */
    int64_t unknowns;
    int64_t count;
    Indices rows; /* global, as the columns are */
    Indices columns;
    const double *values; /* two for each complex triplet */
    int64_t base;
    bool is_complex;
} CallerTriplets;

/* How triplets add up to the nonzeros of this rank's rows. A term is one of the rank's own triplets or, from `count`
 * on, one that another rank sends. */
typedef struct Summation {
    int64_t count;
    HaloPlan plan; /* without a `send_index` */
    int64_t *sent; /* the triplet behind each item of the send buffer */
    int64_t nonzeros;
    int64_t *term_begin; /* nonzeros + 1, into `term`; NULL unless the matrix was made from triplets */
    int64_t *term;
} Summation;

/* `origin` describes the summed rows. The caller destroys the last three, also after a failure. */
Status triplets_build(Job *job, const CallerTriplets *triplets, DistMatrix *matrix, Origin *origin,
                      Summation *summation);

/* `values` lie as the first ones did. After a failure the matrix is unchanged. */
Status triplets_set_values(Job *job, const Summation *summation, const Origin *origin, const double *values,
                           DistMatrix *matrix);

void summation_destroy(Summation *summation);

#endif
