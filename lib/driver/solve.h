#ifndef LAMINA_DRIVER_SOLVE_H
#define LAMINA_DRIVER_SOLVE_H

#include "driver/sequence.h"

/* Collective, for vectors in the solver's order. `result` tells of the worst right-hand side. */
Status solver_solve(Solver *solver, RhsPair *columns, int32_t count, lamina_result *result);

/* Local: the residual of `result`, and the solver's accuracy. */
void solver_summarize(Solver *solver, const RhsPair *columns, int32_t count, lamina_result *result);

/* Collective: the result of one right-hand side that has been solved by other means. */
void solver_report_solved(const Refinement *refinement, const StepLog *log, lamina_result *result);

#endif
