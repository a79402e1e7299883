/* A solver's life. Every function is collective. */
#ifndef LAMINA_DRIVER_SETUP_H
#define LAMINA_DRIVER_SETUP_H

#include "auto/candidates.h"
#include "driver/solver.h"

/* Takes the settings, and chooses nothing. `host` is borrowed. The caller destroys `solver`, also after a failure, and
 * does not move it. */
Status solver_begin(HostOperator *host, const Config *config, Solver *solver);
Status solver_set_up(Solver *solver, const Traits *traits);
void solver_destroy(Solver *solver);

/* Collective: candidates_create(), after an estimate of the factors where that could change the first. */
Status solver_list_candidates(Solver *solver, int32_t nrhs, Candidates *candidates);

#endif
