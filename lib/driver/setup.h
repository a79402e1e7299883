/* A solver's life. Every function is collective. */
#ifndef LAMINA_DRIVER_SETUP_H
#define LAMINA_DRIVER_SETUP_H

#include "driver/solver.h"

/* `host` is borrowed. The caller destroys `solver`, also after a failure, and does not move it. */
Status solver_create(HostOperator *host, const Traits *traits, const Config *config, Solver *solver);
/* Its first step alone, which takes the settings and chooses nothing. */
Status solver_begin(HostOperator *host, const Traits *traits, const Config *config, Solver *solver);
void solver_destroy(Solver *solver);

/* Once the user's matrix has new values or hints. The devices, the partition and the order stay. After a failure, only
 * this function or solver_destroy() may follow. */
Status solver_refresh(Solver *solver, const Traits *traits);

#endif
