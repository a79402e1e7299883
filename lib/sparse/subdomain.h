/* A rank's overlapping part of a square matrix, as restricted additive Schwarz solves it. */
#ifndef LAMINA_SPARSE_SUBDOMAIN_H
#define LAMINA_SPARSE_SUBDOMAIN_H

#include "comm/halo_plan.h"
#include "sparse/matrix.h"

typedef struct SubdomainRequest {
    int32_t overlap;    /* layers of neighbours round the rank's own rows */
    int32_t block_size; /* optional: the rows of a node, which no rank cuts, and a layer then takes whole */
    /* Optional: if a layer would bring some rank's remote rows to more nonzeros than that rank allows here, no rank
     * takes it. */
    int64_t most_remote_nonzeros;
} SubdomainRequest;

typedef struct Subdomain {
    /* Square, on the rank alone and with the hints: its own rows and then the remote ones, without their nonzeros in
     * other columns. */
    DistMatrix matrix;
    int64_t *remote; /* global indices, ascending */
    HaloPlan plan;   /* that fetches them */
    int32_t remotes;
    int32_t overlap; /* the same on all ranks, and as requested unless the limit on nonzeros cut it short */
} Subdomain;

/* Collective; `alone` is a job of this rank. The caller destroys `subdomain`, also after a failure. */
Status subdomain_create(Job *job, Job *alone, const DistMatrix *matrix, SubdomainRequest request, Subdomain *subdomain);
void subdomain_destroy(Subdomain *subdomain);

#endif
