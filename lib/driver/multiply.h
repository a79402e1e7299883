/* The SpMV alone, on a solver's devices. */
#ifndef LAMINA_DRIVER_MULTIPLY_H
#define LAMINA_DRIVER_MULTIPLY_H

#include "driver/solver.h"

/* Collective: y = A x, both in the user's order. Refuses an x that is not finite. */
Status solver_multiply(Solver *solver, const double *x, double *y);

#endif
