/* Following the plan: a step after another, each from the best x so far, until no column can do better. */
#ifndef LAMINA_SOLVER_COURSE_H
#define LAMINA_SOLVER_COURSE_H

#include "solver/plan.h"
#include "solver/refinement.h"

typedef struct CourseLog {
    PlanStep last; /* the step that ended the solve */
    lamina_step steps[LAMINA_MOST_STEPS];
    int32_t count;
} CourseLog;

/* Collective. Adds the steps that run to those in `log`. */
Status course_follow(Refinement *refinement, const Plan *plan, CourseLog *log);

const char *course_preconditioner_name(const Solver *solver, PlanStep step);

#endif
