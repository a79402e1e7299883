/* Lamina's solve is no linear operator: it is one only as far as it is exact. So the outer method decides how exact
 * it must be. */
#include "goal.h"

#include <math.h>

static const double petsc_default_rtol = 1e-5;

/* Its residual is that of its x whatever the preconditioner does. */
static PetscErrorCode checks_true_residual(KSP ksp, bool *checks_residual) {
    PetscBool is_flexible = PETSC_FALSE;
    KSPNormType norm = KSP_NORM_DEFAULT;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &is_flexible, KSPFGMRES, KSPPIPEFGMRES, KSPGCR, KSPFCG,
                                        KSPRICHARDSON, ""));
    PetscCall(KSPGetNormType(ksp, &norm));
    *checks_residual = is_flexible && norm == KSP_NORM_UNPRECONDITIONED;
    return 0;
}

/* PETSc does not read the tolerances' options for preonly. A program that leaves them alone expects a direct solver. */
static PetscErrorCode take_tolerances(KSP ksp, Goal *goal) {
    PetscReal rtol = 0, atol = 0;
    PetscBool is_set = PETSC_FALSE;
    PetscOptions options = NULL;
    const char *prefix = NULL;
    PetscCall(KSPGetTolerances(ksp, &rtol, &atol, NULL, NULL));
    PetscCall(PetscObjectGetOptions((PetscObject)ksp, &options));
    PetscCall(KSPGetOptionsPrefix(ksp, &prefix));
    PetscCall(PetscOptionsGetReal(options, prefix, "-ksp_rtol", &rtol, &is_set));
    PetscCall(PetscOptionsGetReal(options, prefix, "-ksp_atol", &atol, NULL));
    goal->required_rtol = rtol;
    goal->atol = fmax(goal->atol, atol);
    if (is_set || rtol != petsc_default_rtol) {
        goal->rtol = rtol;
        goal->takes_floor = false;
    }
    return 0;
}

PetscErrorCode goal_choose(KSP ksp, const Settings *settings, bool may_pass_operator, Goal *goal) {
    *goal = (Goal){.rtol = settings->has_rtol ? settings->rtol : LAMINA_RTOL_AUTO,
                   .required_rtol = settings->rtol,
                   .inconsistent_rtol = INFINITY,
                   .atol = settings->atol,
                   .takes_floor = !settings->has_rtol};
    if (ksp == NULL)
        return 0;
    PetscReal rtol = 0;
    PetscBool is_alone = PETSC_FALSE, is_cg = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &is_alone, KSPPREONLY, "none", ""));
    if (is_alone)
        return settings->has_rtol ? 0 : take_tolerances(ksp, goal);
    PetscCall(KSPGetTolerances(ksp, &rtol, NULL, NULL, NULL));
    bool checks_residual = false;
    Mat a = NULL, p = NULL;
    PetscCall(checks_true_residual(ksp, &checks_residual));
    PetscCall(KSPGetOperators(ksp, &a, &p));
    const bool is_operator = a == p || may_pass_operator;
    const double margin = is_operator ? 0.1 : 1e-3; /* else the errors of many applications add up */
    PetscCall(PetscObjectTypeCompare((PetscObject)ksp, KSPCG, &is_cg));
    if (checks_residual)
        *goal = (Goal){.rtol = settings->has_rtol ? settings->rtol : margin * rtol,
                       .required_rtol = INFINITY,
                       .inconsistent_rtol = is_operator ? rtol : INFINITY,
                       .atol = settings->atol};
    else
        *goal = (Goal){.rtol = fmin(margin * rtol, settings->has_rtol ? settings->rtol : 1),
                       .required_rtol = rtol,
                       .inconsistent_rtol = INFINITY,
                       .takes_floor = true,
                       .gets_residuals = is_cg};
    goal->is_in_iteration = true;
    goal->passes_operator = a != p && may_pass_operator;
    return 0;
}
