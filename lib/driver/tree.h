/* Putting the matrix, the preconditioner and a method's vectors on each rank's device, and falling back where that
 * fails. */
#ifndef LAMINA_SOLVER_PLACEMENT_H
#define LAMINA_SOLVER_PLACEMENT_H

#include "driver/footprint.h"

/* Collective. What is already in place stays there if it can. Only the first placement may fall back: a later one that
 * fails leaves the devices open for another method. */
Status placement_settle(Solver *solver, Needs needs);

/* Local: frees the device of all but the matrix, or of everything. */
void placement_release_method(Solver *solver);
void placement_release(Solver *solver);

#endif
