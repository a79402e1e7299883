/* Finding the nodes of a matrix whose file does not show them, and putting each one's unknowns side by side. */
#ifndef LAMINA_DRIVER_NODE_GATHERING_H
#define LAMINA_DRIVER_NODE_GATHERING_H

#include "driver/solver.h"

/* Collective. Returns whether the solver's matrix is now settled, also in its partition and its locality order.
 * Multigrid needs all nodes of one size. */
bool node_gathering_try(Solver *solver, bool by_graph, bool for_locality);

#endif
