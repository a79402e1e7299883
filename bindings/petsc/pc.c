/* The plug-in that gives a PETSc program `-pc_type lamina`: the preconditioner's operations. One application is one
 * solve, or with -pc_lamina_linear one of Lamina's own preconditioner. */
#include "call.h"
#include "plugin.h"
#include "view.h"

#include <lamina/tools.h>
#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void pass_to_info(void *user, lamina_log_level level, const char *line) {
    (void)level;
    (void)PetscInfo((PC)user, "%s\n", line);
}

static PetscErrorCode choose_goal(PC pc) {
    Plugin *plugin = pc->data;
    return goal_choose(plugin->ksp, &plugin->settings, pc->useAmat && !plugin->operator_has_failed, &plugin->goal);
}

static PetscErrorCode drop_systems(PC pc) {
    Plugin *plugin = pc->data;
    plugin->source = SOURCE_NONE;
    plugin->operator_has_failed = false;
    plugin->first.system = NULL;
    PetscCall(system_clear(&plugin->transposed));
    PetscCall(system_clear(&plugin->system));
    PetscCall(VecDestroy(&plugin->first.in));
    PetscCall(VecDestroy(&plugin->first.out));
    return VecDestroy(&plugin->input);
}

static PetscErrorCode reset(PC pc) {
    PetscCall(drop_systems(pc));
    return known_clear(&((Plugin *)pc->data)->known);
}

static PetscErrorCode destroy(PC pc) {
    Plugin *plugin = pc->data;
    PetscCall(known_close(pc));
    PetscCall(drop_systems(pc));
    PetscCall(PetscFree(plugin->tree));
    lamina_config_destroy(plugin->settings.config);
    lamina_context_destroy(plugin->context);
    return PetscFree(pc->data);
}

static PetscErrorCode set_from_options(PC pc, OptionItems PetscOptionsObject) {
    Plugin *plugin = pc->data;
    lamina_config *before = lamina_config_copy(plugin->settings.config);
    PetscOptionsHeadBegin(PetscOptionsObject, "Lamina options");
    const PetscErrorCode read = settings_read(pc, PetscOptionsObject, plugin->context, &plugin->settings);
    int changed = !lamina_config_equal(before, plugin->settings.config);
    lamina_config_destroy(before);
    PetscCall(read);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &changed, 1, MPI_INT, MPI_LOR, PetscObjectComm((PetscObject)pc)));
    if (changed) {
        PetscCall(drop_systems(pc));
        pc->setupcalled = PETSC_FALSE;
    }
    return choose_goal(pc);
}

/* One that a Newton or time step may recover from, and so no error unless the program asks for that. */
static PetscErrorCode fail(PC pc, const char *why) {
    Plugin *plugin = pc->data;
    PetscCall(PetscSNPrintf(plugin->last, sizeof plugin->last, "failed: %s", why));
    PetscCall(PetscInfo(pc, "%s\n", plugin->last));
    PetscCheck(!pc->erroriffailure, PetscObjectComm((PetscObject)pc), PETSC_ERR_NOT_CONVERGED, "Lamina: %s", why);
    return PCSetFailedReason(pc, PC_SUBPC_ERROR);
}

/* As a block of a block method may be. */
static PetscErrorCode is_empty(PC pc, bool *empty) {
    PetscInt rows = 0;
    PetscCall(MatGetSize(pc->pmat, &rows, NULL));
    *empty = rows == 0;
    return 0;
}

static Mat matrix_of(PC pc, Source source) {
    return source == SOURCE_OPERATOR ? pc->mat : pc->pmat;
}

static PetscErrorCode take_matrix(PC pc, Source source) {
    Plugin *plugin = pc->data;
    Mat mat = matrix_of(pc, source);
    plugin->first.system = NULL;
    plugin->transposed.is_current = false;
    plugin->source = source;
    PetscCall(PetscObjectGetId((PetscObject)mat, &plugin->matrix_id));
    PetscCall(PetscObjectStateGet((PetscObject)mat, &plugin->matrix_state));
    return system_take(pc, plugin->context, plugin->settings.config, &plugin->known, mat, &plugin->system);
}

static PetscErrorCode count_nonzeros(Mat mat, double *count) {
    PetscBool is_sparse = PETSC_FALSE;
    MatInfo info = {.nz_used = NAN};
    PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)mat, &is_sparse, MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ, MATMPIBAIJ,
                                            MATSEQSBAIJ, MATMPISBAIJ, ""));
    PetscCall(is_sparse ? MatGetInfo(mat, MAT_GLOBAL_SUM, &info) : 0);
    *count = info.nz_used;
    return 0;
}

/* A second matrix that is hardly sparser than the operator was made for some other preconditioner. Where Lamina
 * chooses its own, it does better with the operator's nonzeros, and checks x against them. */
static PetscErrorCode prefers_operator(PC pc, bool *prefers) {
    const Settings *settings = &((const Plugin *)pc->data)->settings;
    double of_operator = 0, of_second = 0;
    *prefers = false;
    if (pc->mat == pc->pmat || !pc->useAmat || settings->is_linear || settings->has_pc)
        return 0;
    PetscCall(count_nonzeros(pc->mat, &of_operator));
    PetscCall(count_nonzeros(pc->pmat, &of_second));
    *prefers = of_operator <= 1.5 * of_second;
    return 0;
}

/* Which matrix it needs may depend on the KSP, which is known only in the solve. */
static PetscErrorCode set_up(PC pc) {
    Plugin *plugin = pc->data;
    bool empty = false, waits = false;
    if (plugin->known.is_new)
        PetscCall(drop_systems(pc));
    plugin->source = SOURCE_NONE;
    plugin->known.is_new = false;
    plugin->known.has_used_splits = plugin->known.split_count > 0;
    PetscCall(PCSetFailedReason(pc, PC_NOERROR));
    PetscCall(is_empty(pc, &empty));
    PetscCall(prefers_operator(pc, &waits));
    return empty || waits ? 0 : take_matrix(pc, SOURCE_SECOND);
}

/* PETSc withholds the operator's new values from a preconditioner that is reused. An outer iteration would then need a
 * whole solve with the old ones in each of its steps. */
static PetscErrorCode follow_matrix(PC pc) {
    const Plugin *plugin = pc->data;
    PetscObjectId id = 0;
    PetscObjectState state = 0;
    bool prefers = false;
    PetscCall(plugin->goal.passes_operator ? prefers_operator(pc, &prefers) : 0);
    const Source source = prefers ? SOURCE_OPERATOR : SOURCE_SECOND;
    Mat mat = matrix_of(pc, source);
    PetscCall(PetscObjectGetId((PetscObject)mat, &id));
    PetscCall(PetscObjectStateGet((PetscObject)mat, &state));
    const bool is_stale = id != plugin->matrix_id || state != plugin->matrix_state;
    const bool must_be_current =
        mat == pc->mat && plugin->goal.is_in_iteration && !plugin->settings.is_linear && plugin->system.matrix != NULL;
    return source != plugin->source || (is_stale && must_be_current) ? take_matrix(pc, source) : 0;
}

static PetscErrorCode begin_solve(PC pc, KSP ksp, Vec b, Vec x) {
    (void)b, (void)x;
    Plugin *plugin = pc->data;
    plugin->ksp = ksp;
    plugin->first.system = NULL;
    /* PETSc has just copied the last solve's failure, and would take it for this one's. */
    if (ksp->reason == KSP_DIVERGED_PC_FAILED)
        ksp->reason = KSP_CONVERGED_ITERATING;
    PetscCall(PCSetFailedReason(pc, PC_NOERROR));
    return choose_goal(pc);
}

static PetscErrorCode end_solve(PC pc, KSP ksp, Vec b, Vec x) {
    (void)ksp, (void)b, (void)x;
    Plugin *plugin = pc->data;
    plugin->ksp = NULL;
    plugin->first.system = NULL;
    return choose_goal(pc);
}

/* What rounding leaves of a residual outside the range of a singular matrix, no solve could remove. As in
 * KSPSolve(), the null spaces are the operator's. */
static PetscErrorCode copy_input(PC pc, const System *system, bool is_transposed, Vec in) {
    Plugin *plugin = pc->data;
    MatNullSpace of_matrix = NULL, of_transpose = NULL;
    PetscCall(MatGetNullSpace(pc->mat, &of_matrix));
    PetscCall(MatGetTransposeNullSpace(pc->mat, &of_transpose));
    MatNullSpace outside = is_transposed ? of_matrix : of_transpose;
    if (outside == NULL && system->is_symmetric)
        outside = is_transposed ? of_transpose : of_matrix;
    if (plugin->input == NULL)
        PetscCall(VecDuplicate(in, &plugin->input));
    PetscCall(VecCopy(in, plugin->input));
    return outside != NULL ? MatNullSpaceRemove(outside, plugin->input) : 0;
}

/* Having got the solution from the first application, GMRES asks for it again, scaled. From this guess that takes no
 * iteration. */
static PetscErrorCode guess(const Plugin *plugin, const System *system, PetscReal norm, Vec out) {
    const First *first = &plugin->first;
    PetscScalar dot = 0;
    PetscCall(VecZeroEntries(out));
    if (first->system != system)
        return 0;
    PetscCall(VecDot(plugin->input, first->in, &dot));
    const double along = dot / first->norm;
    return isfinite(along) && fabs(along) > 0.99 * norm ? VecAXPY(out, along / first->norm, first->out) : 0;
}

static PetscErrorCode keep_if_first(Plugin *plugin, const System *system, PetscReal norm, Vec out) {
    First *first = &plugin->first;
    if (plugin->ksp == NULL || first->system != NULL || norm == 0)
        return 0;
    if (first->in == NULL) {
        PetscCall(VecDuplicate(out, &first->in));
        PetscCall(VecDuplicate(out, &first->out));
    }
    first->system = system;
    first->norm = norm;
    PetscCall(VecCopy(plugin->input, first->in));
    return VecCopy(out, first->out);
}

static PetscErrorCode keep_tree(Plugin *plugin, const lamina_solver *solver) {
    int32_t count = 0;
    const lamina_operator *tree = lamina_solver_tree(solver, &count);
    if (count == 0)
        return 0;
    plugin->tree_size = 0;
    PetscCall(PetscFree(plugin->tree));
    PetscCall(PetscMalloc1((size_t)count, &plugin->tree));
    plugin->tree_size = count;
    return PetscArraycpy(plugin->tree, tree, (size_t)count);
}

/* Leaves `*why` NULL if the goal is met. */
static PetscErrorCode solve(PC pc, const System *system, PetscReal norm, Vec out, const char **why) {
    Plugin *plugin = pc->data;
    const Goal *goal = &plugin->goal;
    const double eased = goal->gets_residuals && plugin->first.system != NULL && norm > 0
                             ? fmin(goal->rtol * plugin->first.norm / norm, 1e-2)
                             : 0;
    CALL_LAMINA(pc, plugin->context,
                lamina_solver_set_tolerances(system->solver, eased > 0 ? fmax(goal->rtol, eased) : goal->rtol,
                                             goal->atol, plugin->settings.max_iterations));
    const PetscScalar *b = NULL;
    PetscScalar *x = NULL;
    lamina_result result;
    PetscCall(guess(plugin, system, norm, out));
    PetscCall(VecGetArrayRead(plugin->input, &b));
    PetscCall(VecGetArray(out, &x));
    const lamina_status status = lamina_solve(system->solver, b, x, &result);
    PetscCall(VecRestoreArray(out, &x));
    PetscCall(VecRestoreArrayRead(plugin->input, &b));
    CALL_LAMINA(pc, plugin->context, status == LAMINA_NOT_CONVERGED ? LAMINA_OK : status);
    plugin->iterations += result.iterations;
    PetscCall(keep_tree(plugin, system->solver));
    const lamina_accuracy *accuracy = lamina_solver_accuracy(system->solver);
    const bool suffices =
        (result.residual <= goal->required_rtol && accuracy->scaled_residual <= goal->required_rtol) ||
        (goal->takes_floor && accuracy->working_precision) ||
        (goal->passes_operator && plugin->first.system != NULL && strcmp(result.stop, "rounding-floor") == 0);
    /* A flexible method would continue with a huge x, until its recurrence drifts below the tolerance. */
    const double first_norm = plugin->first.system != NULL ? plugin->first.norm : norm;
    const bool is_inconsistent =
        strcmp(result.stop, "inconsistent") == 0 && result.residual * norm > goal->inconsistent_rtol * first_norm;
    if (status != LAMINA_OK && (is_inconsistent || !suffices))
        *why = result.reason;
    else if (status != LAMINA_OK && result.residual >= 1 &&
             !accuracy->working_precision) /* a flexible method would take x = 0 for convergence */
        PetscCall(VecCopy(plugin->input, out));
    else if (result.iterations > 0)
        PetscCall(PetscSNPrintf(plugin->last, sizeof plugin->last,
                                "%s with %s, %" PetscInt64_FMT " iterations, residual %g", result.method,
                                result.preconditioner, (PetscInt64)result.iterations, result.residual));
    return 0;
}

/* PETSc's methods notice a failure by an infinite result. */
static PetscErrorCode spoil(Vec out) {
    PetscInt count = 0;
    PetscScalar *values = NULL;
    PetscCall(VecGetLocalSize(out, &count));
    PetscCall(VecGetArrayWrite(out, &values));
    for (PetscInt i = 0; i < count; i++)
        values[i] = INFINITY;
    return VecRestoreArrayWrite(out, &values);
}

static PetscErrorCode precondition(PC pc, const System *system, Vec out) {
    Plugin *plugin = pc->data;
    const PetscScalar *r = NULL;
    PetscScalar *z = NULL;
    PetscCall(VecGetArrayRead(plugin->input, &r));
    PetscCall(VecGetArray(out, &z));
    const lamina_status status = lamina_precondition(system->solver, r, z);
    PetscCall(VecRestoreArray(out, &z));
    PetscCall(VecRestoreArrayRead(plugin->input, &r));
    CALL_LAMINA(pc, plugin->context, status);
    return keep_tree(plugin, system->solver);
}

/* The transpose of a matrix that is not symmetric gets a solver of its own. */
static PetscErrorCode find_system(PC pc, bool is_transposed, System **system) {
    Plugin *plugin = pc->data;
    PetscCall(follow_matrix(pc));
    *system = &plugin->system;
    if (!is_transposed || plugin->system.is_symmetric || !plugin->system.is_current || plugin->system.matrix == NULL)
        return 0;
    *system = &plugin->transposed;
    if (plugin->transposed.is_current)
        return 0;
    Mat transposed = NULL;
    PetscCall(MatTranspose(matrix_of(pc, plugin->source), MAT_INITIAL_MATRIX, &transposed));
    const PetscErrorCode taken =
        system_take(pc, plugin->context, plugin->settings.config, &plugin->known, transposed, &plugin->transposed);
    PetscCall(MatDestroy(&transposed));
    return taken;
}

/* Leaves `*why` NULL if it succeeds. */
static PetscErrorCode try_to_apply(PC pc, bool is_transposed, Vec in, Vec out, const char **why) {
    Plugin *plugin = pc->data;
    System *system = NULL;
    PetscReal norm = 0;
    PetscCall(find_system(pc, is_transposed, &system));
    PetscCall(copy_input(pc, system, is_transposed, in));
    PetscCall(VecNorm(plugin->input, NORM_2, &norm));
    *why = !system->is_current ? "the matrix has a value that is not finite"
           : !isfinite(norm)   ? "the right-hand side or its norm is not finite"
                               : NULL;
    if (*why != NULL)
        return 0;
    if (plugin->settings.is_linear)
        return precondition(pc, system, out);
    const bool is_passed = plugin->goal.passes_operator && plugin->source != SOURCE_OPERATOR;
    Mat own = system->matrix == NULL ? pc->pmat : NULL;
    PetscCall(system_set_operator(pc, plugin->context, is_passed ? pc->mat : own, is_transposed, system));
    PetscCall(solve(pc, system, norm, out, why));
    plugin->operator_has_failed |= *why != NULL && plugin->goal.passes_operator && plugin->first.system == NULL;
    return *why == NULL ? keep_if_first(plugin, system, norm, out) : 0;
}

/* An operator may be too inexact for Lamina's check, as one with an inner iteration is. The outer method then gets
 * solves with the second matrix. */
static PetscErrorCode apply_either_way(PC pc, bool is_transposed, Vec in, Vec out) {
    Plugin *plugin = pc->data;
    const char *why = NULL;
    bool empty = false;
    PetscCall(is_empty(pc, &empty));
    if (empty)
        return 0;
    plugin->applications++;
    PetscCall(try_to_apply(pc, is_transposed, in, out, &why));
    if (plugin->operator_has_failed && plugin->goal.passes_operator) {
        PetscCall(PetscInfo(pc, "solving with the second matrix from now on: %s\n", why));
        PetscCall(choose_goal(pc));
        PetscCall(try_to_apply(pc, is_transposed, in, out, &why));
    }
    if (why == NULL)
        return 0;
    PetscCall(spoil(out));
    return fail(pc, why);
}

static PetscErrorCode apply(PC pc, Vec in, Vec out) {
    return apply_either_way(pc, false, in, out);
}

static PetscErrorCode apply_transpose(PC pc, Vec in, Vec out) {
    return apply_either_way(pc, true, in, out);
}

static PetscErrorCode create(PC pc) {
    Plugin *plugin = NULL;
    PetscCall(PetscNew(&plugin));
    pc->data = plugin;
    pc->useAmat = PETSC_TRUE;
    pc->ops->destroy = destroy;
    pc->ops->reset = reset;
    pc->ops->setfromoptions = set_from_options;
    pc->ops->setup = set_up;
    pc->ops->presolve = begin_solve;
    pc->ops->postsolve = end_solve;
    pc->ops->apply = apply;
    pc->ops->applytranspose = apply_transpose;
    pc->ops->view = plugin_view;
    PetscCall(known_open(pc));
    CALL_LAMINA(pc, NULL, lamina_context_create(PetscObjectComm((PetscObject)pc), pass_to_info, pc, &plugin->context));
    PetscCall(settings_create(pc, &plugin->settings));
    return choose_goal(pc);
}

/* PETSc makes this name from the file's, liblamina_pc.so. */
__attribute__((visibility("default"))) PetscErrorCode PetscDLLibraryRegister_lamina_pc(void);
PetscErrorCode PetscDLLibraryRegister_lamina_pc(void) {
    return PCRegister("lamina", create);
}
