/* Whether the solver works on the user's matrix as it lies, or on a copy that is partitioned or reordered. Every
 * function is collective. */
#ifndef LAMINA_DRIVER_PERMUTATION_H
#define LAMINA_DRIVER_PERMUTATION_H

#include "driver/solver.h"

/* Before any device is open. Sets `renumbering`, `host` and `permutation`, and brings the matrix features up to date.
 */
Status permutation_choose(Solver *solver);

/* Brings the copy and the matrix features up to date with the user's matrix, whose traits the solver has taken. */
Status permutation_refresh(Solver *solver);

/* solver_solve() for vectors in the user's order, with the last word left to the user's own matrix. */
Status permutation_solve(Solver *solver, RhsPair *columns, int32_t count, lamina_result *result);

#endif
