/* One application of a solver's preconditioner, as a linear operator on the user's vectors. */
#ifndef LAMINA_DRIVER_PRECONDITION_H
#define LAMINA_DRIVER_PRECONDITION_H

#include "driver/solver.h"

/* Collective: z = M r for a square matrix, both in the user's order. `z` may be `r`. M stays the same until the
 * solver's `applied.spec` is cleared. */
Status solver_precondition(Solver *solver, const double *r, double *z);

#endif
