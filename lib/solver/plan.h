/* What to try, and in what order. */
#ifndef LAMINA_SOLVER_PLAN_H
#define LAMINA_SOLVER_PLAN_H

#include "solver/solver.h"

enum { MAX_PLAN_STEPS = 14, SHORTEST_RESTART = 5 };

/* A step may give way to a stronger one because that is cheaper. A last resort runs only when all else has failed. */
typedef enum Strength {
    STRENGTH_CHEAP,
    STRENGTH_MULTIGRID,
    STRENGTH_CHOLESKY,
    STRENGTH_LU,
    STRENGTH_DIRECT,
    STRENGTH_LAST_RESORT
} Strength;

typedef enum StepState { STEP_UNTRIED, STEP_SET_ASIDE, STEP_RESUMED, STEP_SPENT } StepState;

typedef struct PlanEntry {
    PlanStep step;
    Strength strength;
    StepState state;
    double forecast; /* once set aside: the work that finishing would have taken */
} PlanEntry;

typedef struct Plan {
    PlanEntry entries[MAX_PLAN_STEPS];
    int32_t count;
    int32_t columns;
    const char *why; /* of the first step */
} Plan;

/* Collective, as are plan_next() and plan_rival(). The first entry is the one to start with. Refuses a method that the
 * matrix's shape rules out. */
Status plan_create(const Solver *solver, int32_t columns, Plan *plan);

/* Local: whether the plan may choose multigrid by itself. */
bool plan_weighs_multigrid(const Solver *solver);

/* Local: one step that, from x = 0, tends to the least-squares solution of a square system. */
void plan_diagnosis(const Solver *solver, int32_t columns, Plan *plan);

/* The step to run next, or NULL. */
PlanEntry *plan_next(Plan *plan, const Solver *solver);

/* The work of the cheapest step that `entry` may give way to, or infinity. */
double plan_rival(const Plan *plan, const Solver *solver, const PlanEntry *entry);

/* Notes that a step was too slow, and would have taken `forecast`. Untried steps as weak as it are no better. */
void plan_set_aside(Plan *plan, PlanEntry *entry, double forecast);

/* Notes that CG has found the matrix indefinite. */
void plan_rule_out_cg(Plan *plan);

#endif
