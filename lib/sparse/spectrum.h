/* The largest eigenvalue of D^-1 A, for a symmetric definite A. */
#ifndef LAMINA_SPARSE_SPECTRUM_H
#define LAMINA_SPARSE_SPECTRUM_H

#include "sparse/par_csr.h"

/* Gershgorin's bound, where the diagonal dominates. An estimate then costs more than it saves. */
#define DOMINANT_LAMBDA_MAX 2.01

/* Lowers the bound in `*lambda_max` to an estimate from up to LANCZOS_STEPS steps of Lanczos's method. The inverse
 * diagonal is on the engine. */
Status spectrum_estimate(Engine *engine, ParCsr *a, const double *inverse_diagonal, int32_t steps, double *lambda_max);

#endif
