/* One step of the plan. In each round its method finds a correction d from A d = r, for the true residual r. So a
 * recurrence that has drifted, or a device in single precision, just takes more rounds. */
#ifndef LAMINA_SOLVER_ROUNDS_H
#define LAMINA_SOLVER_ROUNDS_H

#include "driver/refinement.h"

/* Collective: runs rounds on the open columns while they gain: of `krylov`, or if that is NULL of the solver's external
 * one. */
Status rounds_run(Refinement *refinement, Krylov *krylov, Race race);

#endif
