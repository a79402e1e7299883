/* How exactly one application must solve, given the outer method. */
#ifndef LAMINA_BINDINGS_PETSC_GOAL_H
#define LAMINA_BINDINGS_PETSC_GOAL_H

#include "settings.h"

typedef struct Goal {
    double rtol;          /* the rtol that Lamina gets */
    double required_rtol; /* the relative residual, as it stands or by rows, above which the application has failed */
    double atol;          /* one that meets it has not */
    double inconsistent_rtol; /* the share of the outer b above which a part outside the range ends the solve */
    bool takes_floor;         /* nor has one that is as exact as rounding allows */
    bool gets_residuals;      /* each input is the outer method's residual, so a small one needs few digits */
    bool is_in_iteration;     /* of a KSP that has announced itself */
    bool passes_operator;     /* Lamina solves with that one's operator, though it has a second matrix */
} Goal;

/* Local. `ksp` is NULL where none has announced its solve. */
PetscErrorCode goal_choose(KSP ksp, const Settings *settings, bool may_pass_operator, Goal *goal);

#endif
