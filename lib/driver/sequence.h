/* One candidate after another, each from the best x so far, until no right-hand side can do better. */
#ifndef LAMINA_DRIVER_SEQUENCE_H
#define LAMINA_DRIVER_SEQUENCE_H

#include "driver/refinement.h"

/* The candidate that ended a solve, or would have begun it. */
typedef struct LastStep {
    OpSpec spec;
    TreeView tree; /* empty unless it ran */
} LastStep;

typedef struct StepLog {
    LastStep last;
    lamina_step steps[LAMINA_MOST_STEPS];
    int32_t count;
} StepLog;

/* Collective: tells of a solver that is about to run. */
void step_log_add(StepLog *log, Solver *solver, LinOp *root, const char *why, int64_t first_iteration);

typedef Status ChooseCandidates(const Problem *problem, int32_t nrhs, Candidates *candidates);

/* Collective. Adds the candidates that run to the steps in `log`. */
Status sequence_run(Refinement *refinement, ChooseCandidates *choose, int32_t nrhs, StepLog *log);

const char *sequence_preconditioner_name(const Solver *solver, const OpSpec *spec);

#endif
