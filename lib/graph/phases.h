/* Whether a complex symmetric matrix is diffusion times some phase, plus a shift that makes no waves. That covers
 * admittance networks, eddy-current potentials and time steps of Schroedinger's equation. */
#ifndef LAMINA_GRAPH_PHASES_H
#define LAMINA_GRAPH_PHASES_H

#include "base/job.h"
#include "sparse/matrix.h"

typedef struct Phases {
    bool is_diffusion;
    double shift; /* of most rows, over their magnitudes: about the least eigenvalue's modulus, or 0 */
} Phases;

/* Collective, from a sample of the rows. */
Phases phases_examine(const Job *job, const DistMatrix *matrix);

#endif
