/* A solver's life. Every function is collective. */
#ifndef LAMINA_DRIVER_SETUP_H
#define LAMINA_DRIVER_SETUP_H

#include "driver/solver.h"

/* Takes the settings, and chooses nothing. `host` is borrowed. The caller destroys `solver`, also after a failure, and
 * does not move it. */
Status solver_begin(HostOperator *host, const Config *config, Solver *solver);
/* Local: the first step of solver_set_up(), which is all that a dry run takes. */
void solver_take_traits(Solver *solver, const Traits *traits);
Status solver_set_up(Solver *solver, const Traits *traits);
void solver_destroy(Solver *solver);

/* Once the user's matrix has new values or hints. The devices, the partition and the order stay. After a failure, only
 * this function or solver_destroy() may follow. */
Status solver_refresh(Solver *solver, const Traits *traits);

#endif
