/* Whether the solver works on the user's matrix as it lies, or on a copy that is partitioned or reordered. Every
 * function is collective. */
#ifndef LAMINA_SOLVER_ARRANGEMENT_H
#define LAMINA_SOLVER_ARRANGEMENT_H

#include "driver/solver.h"

/* Before any device is open. Sets `renumbering`, `host` and `arrangement`, and brings the outlook up to date. */
Status arrangement_choose(Solver *solver);

/* Brings the copy and the outlook up to date with the user's matrix, whose traits the solver has taken. */
Status arrangement_refresh(Solver *solver);

/* solver_solve() for vectors in the user's order, with the last word left to the user's own matrix. */
Status arrangement_solve(Solver *solver, SolveColumn *columns, int32_t count, lamina_result *result);

#endif
