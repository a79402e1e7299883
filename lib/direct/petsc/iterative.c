/* Any solver that PETSc's options can name. */
#include "direct/petsc/session.h"

#include "base/integer.h"
#include "base/text.h"

#include <string.h>

/* PETSc passes over a word that is neither an option nor the value of one. */
static PetscErrorCode check_words(PetscToken words) {
    PetscBool takes_value = PETSC_FALSE;
    for (;;) {
#if PETSC_VERSION_GE(3, 23, 0)
        const char *word = NULL;
#else
        char *word = NULL;
#endif
        PetscCall(PetscTokenFind(words, &word));
        if (word == NULL)
            return 0;
        PetscBool is_option = PETSC_FALSE;
        PetscCall(PetscOptionsValidKey(word, &is_option));
        PetscCheck(is_option || takes_value || word[0] == '\0', PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
                   "\"%.200s\" is neither an option, which begins with one dash, nor the value of one", word);
        takes_value = is_option;
    }
}

static PetscErrorCode insert_options(ExternalSession *session, const char *options) {
    PetscToken words = NULL;
    PetscCall(PetscTokenCreate(options, ' ', &words));
    const PetscErrorCode checked = check_words(words);
    PetscCall(PetscTokenDestroy(&words));
    PetscCall(checked);
    return PetscOptionsInsertString(session->options, options);
}

static Status read_options(ExternalSession *session, const char *options) {
    session->has_user_options = true;
    return IN_SESSION(session, insert_options(session, options));
}

/* PETSc's norm may be of the preconditioned residual, so it is scaled to begin at that of r. A restart reports its
 * iteration a second time. */
static PetscErrorCode monitor(KSP solver, PetscInt iteration, PetscReal norm, void *context) {
    Watch *watch = context;
    if (iteration == 0)
        watch->scale = norm > 0 ? watch->initial / norm : 0;
    for (; watch->scale > 0 && watch->shown < iteration; watch->shown++)
        if (watch->task->observe != NULL)
            watch->task->observe(watch->task->user, watch->scale * norm, true);
    if (iteration > 0 && watch->task->is_called_off != NULL && watch->task->is_called_off(watch->task->user))
        PetscCall(KSPSetTolerances(solver, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT, iteration));
    return 0;
}

static PetscErrorCode create_solver(ExternalSession *session, char name[LAMINA_NAME_SIZE]) {
    PetscCall(KSPCreate(session->comm, &session->solver));
    KSP solver = session->solver;
    PetscCall(KSPSetOperators(solver, session->matrix, session->matrix));
    /* Lamina's own test has the absolute tolerance, and its task the limit. */
    PetscCall(KSPSetTolerances(solver, PETSC_DEFAULT, 0, PETSC_DEFAULT, PETSC_MAX_INT - 1));
    PetscCall(KSPSetFromOptions(solver));
    PetscCall(KSPSetErrorIfNotConverged(solver, PETSC_FALSE));
    PetscCall(KSPGetTolerances(solver, NULL, NULL, NULL, &session->user_limit));
    PetscBool has_rtol = PETSC_FALSE;
    PetscCall(PetscOptionsHasName(session->options, NULL, "-ksp_rtol", &has_rtol));
    session->has_user_rtol = has_rtol;
    PetscCall(KSPMonitorSet(solver, monitor, &session->watch, NULL));
    PetscCall(KSPSetUp(solver));
    PetscCall(KSPSetUpOnBlocks(solver));

    PC preconditioner = NULL;
    PCType type = NULL;
    PetscCall(KSPGetPC(solver, &preconditioner));
    PetscCall(PCGetType(preconditioner, &type));
    text_format(name, LAMINA_NAME_SIZE, "%s", type);
    return 0;
}

static Status set_up(ExternalSession *session, char preconditioner[LAMINA_NAME_SIZE]) {
    return IN_SESSION(session, create_solver(session, preconditioner));
}

static Stop stop_for(KSPConvergedReason reason) {
    if (reason > 0)
        return STOP_CONVERGED;
    if (reason == KSP_DIVERGED_ITS)
        return STOP_ITERATION_LIMIT;
    return reason == KSP_DIVERGED_NANORINF ? STOP_NOT_FINITE : STOP_BREAKDOWN;
}

static PetscErrorCode iterate(ExternalSession *session, const ExternalTask *task, Stop *stop) {
    Watch *watch = &session->watch;
    *watch = (Watch){.task = task};
    PetscCall(VecNorm(session->r, NORM_2, &watch->initial));
    PetscReal rtol = 0, atol = 0, dtol = 0;
    PetscCall(KSPGetTolerances(session->solver, &rtol, &atol, &dtol, NULL));
    if (!session->has_user_rtol)
        rtol = PetscMin(task->rtol, 1 - PETSC_MACHINE_EPSILON);
    PetscCall(KSPSetTolerances(session->solver, rtol, atol, dtol, (PetscInt)smaller(task->limit, session->user_limit)));
    PetscCall(KSPSolve(session->solver, session->r, session->d));

    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscInt iterations = 0;
    PetscCall(KSPGetConvergedReason(session->solver, &reason));
    PetscCall(KSPGetIterationNumber(session->solver, &iterations));
    *stop = stop_for(reason);
    return matrix_observe(session, task, iterations - watch->shown);
}

static Status solve(ExternalSession *session, const double *r, double *d, const ExternalTask *task, Stop *stop) {
    return matrix_solve(session, iterate, r, d, task, stop);
}

static PetscErrorCode join_unused(const ExternalSession *session, char text[LAMINA_MESSAGE_SIZE]) {
    PetscInt count = 0;
    char **names = NULL, **values = NULL;
    PetscCall(PetscOptionsLeftGet(session->options, &count, &names, &values));
    text[0] = '\0';
    for (PetscInt i = 0; i < count; i++) {
        const size_t length = strlen(text);
        text_format(text + length, LAMINA_MESSAGE_SIZE - length, "%s-%s", i > 0 ? ", " : "", names[i]);
    }
    return PetscOptionsLeftRestore(session->options, &count, &names, &values);
}

static Status list_unused(ExternalSession *session, char names[LAMINA_MESSAGE_SIZE]) {
    return IN_SESSION(session, join_unused(session, names));
}

const IterativeSteps iterative_steps = {read_options, set_up, solve, list_unused};
