/* Random vectors, smoothed until only what a matrix nearly annihilates is left of them. */
#ifndef LAMINA_SPARSE_PROBES_H
#define LAMINA_SPARSE_PROBES_H

#include "sparse/par_csr.h"

typedef struct ProbeFilter {
    const double *inverse_diagonal; /* on the engine */
    double lambda_max;              /* of D^-1 A */
    int32_t steps;
    double damping; /* of all but the lowest eigenvalues; with more of it, those reach higher */
} ProbeFilter;

/* Collective, for a definite matrix of 1 by 1 blocks. The result has an item for each column, and the caller frees it.
 */
Status probes_create(Engine *engine, ParCsr *a, ProbeFilter filter, Probe **probes);

#endif
