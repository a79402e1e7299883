/* Work, counted in bytes, launches and messages, and expressed as seconds on a nominal device of each kind. It never
 * looks at the clock, the threads or what streams, so the same command decides alike on every run. Every function but
 * the last is collective. */
#ifndef LAMINA_SOLVER_COST_H
#define LAMINA_SOLVER_COST_H

#include "driver/solver.h"

/* Of a step that has been set up. */
double cost_of_iteration(const Solver *solver, const Krylov *krylov);

/* A prediction for a whole solve by a step, with its set-up. One without factors needs the solver's outlook. */
double cost_of_step(const Solver *solver, PlanStep step, int32_t columns);

/* What a multiplication loses to its halo and to scattered reads of x, once the devices are chosen. */
double cost_of_numbering(const Solver *solver);
/* Whether a solve is expected to win back the work. */
bool cost_repays_partition(const Solver *solver);
bool cost_repays_reordering(const Solver *solver);

/* How many more iterations would reach `target`, if the best residual went on falling as it has over the second half
 * of `history`. It may be infinite. */
double cost_iterations_left(const double *history, int64_t length, double target);

#endif
