/* From the user's right-hand sides, which may be complex, to the real ones that are solved, and back. */
#ifndef LAMINA_DRIVER_VECTORS_H
#define LAMINA_DRIVER_VECTORS_H

#include "driver/solver.h"
#include "sparse/vector.h"

/* Collective. `b` and `x` have one shape, and belong to the user's matrix. */
Status vectors_solve(Solver *solver, const DistVector *b, const DistVector *x, lamina_result *result);

#endif
