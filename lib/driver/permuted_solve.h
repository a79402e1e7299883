/* A solve in the user's order of the rows, on the solver's copy in another. */
#ifndef LAMINA_DRIVER_PERMUTED_SOLVE_H
#define LAMINA_DRIVER_PERMUTED_SOLVE_H

#include "driver/solve.h"

/* solver_solve() for vectors in the user's order, with the last word left to the user's own matrix. */
Status permutation_solve(Solver *solver, RhsPair *columns, int32_t count, lamina_result *result);

#endif
