/* Iterative refinement and the residual check on the solver's GPU, for a b and an x that lie there. It only ever
 * accepts an x that meets the tolerance; every other stop is left to the host. Everything is collective. */
#ifndef LAMINA_DRIVER_DEVICE_SOLVE_H
#define LAMINA_DRIVER_DEVICE_SOLVE_H

#include "driver/solver.h"

/* Of the `resident` rows, whose scales stay on the device for the check. */
Status device_solve_examine(Solver *solver, Traits *traits);

/* After device_solve_examine(), and once the solver has taken those traits. */
Status device_solve_find_contrast(Solver *solver);

/* LAMINA_NOT_CONVERGED, without a message, leaves the best x and the iterations so far for the host to restart from. */
Status device_solve(Solver *solver, const double *b, double *x, lamina_result *result);

#endif
