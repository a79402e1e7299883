/* New values: which of its set-up a solver keeps, and how it makes the rest again. Every function that returns a
 * status is collective.
 *
 * While the preconditioner is kept, the constraints' roles, the equilibration, the matrix features and the tree's
 * matrix stay those of the old values. The method multiplies by a Refill instead, and the check has the new ones. */
#ifndef LAMINA_DRIVER_REUSE_H
#define LAMINA_DRIVER_REUSE_H

#include "driver/solver.h"

/* Collective: opens `resident` with the host's values, unless it is open, and returns whether all ranks have it. */
bool reuse_open_resident(Solver *solver, bool needs_gpu);

/* Collective, for each set of new values: whether the preconditioner may stay. `resident` is then open. */
bool reuse_may_keep(Solver *solver);

/* Where reuse_may_keep(): gives `resident` the host's values. */
Status reuse_load_values(Solver *solver);

/* Collective: keeps the preconditioner for the values in `resident`, if their traits and the memory allow. That is
 * enough for a check on the device. */
bool reuse_keep(Solver *solver, const Traits *traits);

/* After reuse_keep(), for a check on the host. */
Status reuse_catch_up_on_host(Solver *solver);

/* Takes the host's values, with at most the structure of the preconditioner. The devices, the partition and the order
 * stay, and the next solve sets up what it needs. After a failure the solver counts as behind its matrix. */
Status reuse_renew(Solver *solver, const Traits *traits, bool may_keep_structure);

/* reuse_renew(), if the preconditioner is kept: before any other solver is set up. */
Status reuse_end_keeping(Solver *solver);

/* Local: why the first candidate runs. */
const char *reuse_reason(const Solver *solver, const char *otherwise);

/* Collective: when a root that has inherited gives way, if it has to lower the residual by this factor. */
SwitchRule reuse_rule_of(const Solver *solver, LinOp *root, double reduction, int64_t first_iteration);

/* Collective, after a method has solved the system. `root` may be a direct solver. */
void reuse_note_run(Solver *solver, LinOp *root, int64_t iterations, double digits);

/* Local, once the tree has dropped its matrix. */
void reuse_destroy(Solver *solver);

#endif
