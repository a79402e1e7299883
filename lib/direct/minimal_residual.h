/* The few minimal-residual steps that inexact factors need. Unlike a Krylov solver's, its vectors are on the host, and
 * it follows the rounding in its residual, by which the factors are judged. */
#ifndef LAMINA_DIRECT_MINIMAL_RESIDUAL_H
#define LAMINA_DIRECT_MINIMAL_RESIDUAL_H

#include "direct/contraction.h"

typedef struct Convergence {
    double rtol; /* given */
    double residual;
    bool is_finite;
    bool has_stalled; /* short of that and of the rounding floor */
} Convergence;

/* Collective: the best d that it finds for A d = r. */
Status minimal_residual_solve(HostOperator *a, FactorSolve *solve, void *user, const double *r, double *d,
                              Convergence *convergence);

#endif
