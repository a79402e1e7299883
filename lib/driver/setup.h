/* Creating a solver, and setting it up for a step. Every function is collective. */
#ifndef LAMINA_SOLVER_SETUP_H
#define LAMINA_SOLVER_SETUP_H

#include "driver/solver.h"

/* `host` is borrowed. The caller destroys `solver`, also after a failure, and does not move it. */
Status solver_create(HostOperator *host, const Traits *traits, const Config *config, Solver *solver);
/* Its first step alone, which takes the settings and chooses nothing. */
Status solver_begin(HostOperator *host, const Traits *traits, const Config *config, Solver *solver);
void solver_destroy(Solver *solver);

/* Once the user's matrix has new values or near-null vectors: drops all that was made from the old ones. The devices,
 * the partition and the order stay. After a failure, only this function or solver_destroy() may follow. */
Status solver_refresh(Solver *solver, const Traits *traits);

/* Sets up a step that runs on the devices, for so many columns at once. The caller destroys `krylov`. */
Status solver_prepare(Solver *solver, PlanStep step, int32_t columns, Krylov *krylov);

/* Starts PETSc's solver or, for the direct one, runs its analysis, unless that has been done. */
Status solver_prepare_external(Solver *solver, Method method);

#endif
