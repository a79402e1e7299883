/* Telling the user what runs. Both functions are collective. */
#ifndef LAMINA_DRIVER_DESCRIBE_H
#define LAMINA_DRIVER_DESCRIBE_H

#include "driver/solver.h"

/* Logs the precision, the size of the groups and the loads. */
void describe_devices(const Solver *solver);

/* The tree under `root` as rank 0 has it. It also keeps the levels of its first multigrid over all ranks. */
void describe_tree(Solver *solver, LinOp *root, TreeView *view);

/* Local: warns of those that the named preconditioner would take only under a child. */
void describe_unused_settings(const Solver *solver);

#endif
