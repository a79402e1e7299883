/* Iterative refinement with one solver, which finds each correction d from A d = r, for the true residual r. So a
 * recurrence that has drifted, or a device in single precision, just takes more corrections. */
#ifndef LAMINA_DRIVER_CORRECTIONS_H
#define LAMINA_DRIVER_CORRECTIONS_H

#include "driver/refinement.h"

/* Collective: corrects the open right-hand sides while they gain. */
Status corrections_run(Refinement *refinement, LinOp *root, SwitchRule rule);

/* Its steps, for a caller that holds the vectors itself. It loads the root's right-hand sides, and takes its d. */
void corrections_begin(Refinement *refinement, LinOp *root, SwitchRule rule);
Goal corrections_goal(const Refinement *refinement, Rhs *rhs, double initial, double unit, bool first);
Status corrections_iterate(Refinement *refinement, Goal *goals);

/* Collective: runs the root on what it has loaded. It fills in the task's `nrhs` and `patience`. */
Status corrections_run_task(Refinement *refinement, SolveTask task);

#endif
