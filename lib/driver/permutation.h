/* Whether the solver works on the user's matrix as it lies, or on a copy that is partitioned or reordered. Every
 * function is collective. */
#ifndef LAMINA_DRIVER_PERMUTATION_H
#define LAMINA_DRIVER_PERMUTATION_H

#include "driver/solver.h"

/* Sets `renumbering`, `host` and `permutation`, and brings the matrix features up to date.
 */
Status permutation_choose(Solver *solver);

/* Brings the copy and the matrix features up to date with the user's matrix, whose traits the solver has taken.
 * Unless it `conditions`, the features stay, and the methods see the matrix as it is. */
Status permutation_refresh(Solver *solver, bool conditions);

#endif
