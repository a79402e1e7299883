/* A method with its preconditioner. */
#ifndef LAMINA_SOLVER_PLAN_STEP_H
#define LAMINA_SOLVER_PLAN_STEP_H

#include "config/config.h"

typedef struct PlanStep {
    Method method;
    PreconditionerKind pc;
    int32_t restart; /* 0 for a method without a basis */
} PlanStep;

#endif
