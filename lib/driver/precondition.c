#include "driver/precondition.h"

#include "auto/candidates.h"
#include "base/memory.h"
#include "comm/host_vector.h"
#include "driver/describe.h"
#include "driver/reuse.h"
#include "driver/solve.h"
#include "driver/tree.h"
#include "driver/vector_order.h"
#include "krylov/type.h"

#include <math.h>

static int32_t rows_of(const Solver *solver) {
    return solver->system.host->matrix->rows.count;
}

static void clear_vector(const Solver *solver, double *values) {
    memory_zero(values, rows_of(solver) * (int64_t)sizeof *values, solver->job->threads);
}

/* No switch rule watches the caller's iteration, so a solve of Lamina's own shows which candidate works. Its system
 * has a solution, even if the matrix is singular. */
static Status solve_a_trial(Solver *solver) {
    double *const b = solver->applied.vectors, *const x = b + rows_of(solver);
    const lamina_checkpointing checkpointing = solver->checkpointing;
    lamina_result result;
    host_randomize(solver->job, &solver->system.host->matrix->rows, 1, x);
    host_multiply(solver->system.checked, x, b);
    clear_vector(solver, x);
    solver->checkpointing = (lamina_checkpointing){0};
    const Status status = solver_solve(solver, &(RhsPair){.b = b, .x = x}, 1, &result);
    solver->checkpointing = checkpointing;
    return status == LAMINA_NOT_CONVERGED ? LAMINA_OK : status;
}

static Status make_vectors(Solver *solver) {
    return solver->applied.vectors != NULL
               ? LAMINA_OK
               : ALLOCATE(&solver->job->error, solver->applied.vectors, 3 * (int64_t)rows_of(solver));
}

static Status choose(Solver *solver) {
    const OpSpec *named = &solver->config.tree;
    const bool is_own_solver = (schema_method_properties(named) & PROPERTY_TAKES_NO_PC) != 0;
    if (((is_own_solver ? schema_method_properties(named) : schema_pc_properties(named)) & PROPERTY_NONLINEAR) != 0)
        return FAIL(&solver->job->error, LAMINA_BAD_INPUT,
                    "the preconditioner has an inner iteration, so it is not linear; leave out that method");
    if (!chooses_method(&solver->config) && !is_own_solver && krylov_method_for(named)->requirement == REQUIRE_NORMAL)
        return FAIL(&solver->job->error, LAMINA_BAD_INPUT, "method %s preconditions A'A, not A; leave out --method",
                    spec_get(named, "method").text);
    TRY(job_agree(solver->job, make_vectors(solver)));
    if (chooses_pc(&solver->config) && !spec_has(&solver->last.winner, "method") &&
        !candidates_start_direct(PROBLEM_OF(solver)))
        TRY(solve_a_trial(solver));
    OpSpec spec;
    LinOp *root = NULL;
    TRY(candidates_choose_preconditioner(PROBLEM_OF(solver), &spec));
    if (solver->reuse.inheritance == INHERITS_PRECONDITIONER && !tree_holds(&solver->tree, &spec, 1)) {
        TRY(reuse_end_keeping(solver));
        TRY(candidates_choose_preconditioner(PROBLEM_OF(solver), &spec));
    }
    TRY(tree_prepare(solver, &spec, 1, &root));
    describe_tree(solver, root, &solver->last.tree);
    solver->applied.spec = spec;
    return LAMINA_OK;
}

/* A method needs its preconditioner only up to a factor, and so leaves out a division by a constant diagonal. */
static double omitted_factor(const Solver *solver, const Krylov *krylov) {
    const Traits *traits = &solver->system.traits;
    const bool is_identity = !krylov_applies(krylov) && krylov->pc->type->divisors(krylov->pc).handle == NULL;
    if (!is_identity || rows_of(solver) == 0 || spec_is_unpreconditioned(&solver->applied.spec) ||
        !traits_have_constant_diagonal(traits))
        return 1;
    return linop_output_sign(krylov->pc) / ldexp(traits->lowest_diagonal, solver->system.exponent);
}

static Status apply_on_devices(Solver *solver, Krylov *krylov, double *vector) {
    const Buffer r = krylov_vector(krylov, VECTOR_B), z = krylov_vector(krylov, VECTOR_BEST);
    frame_reset_scalars(&krylov->frame, 0, (StopRule){.restart = krylov->restart});
    frame_upload(&krylov->frame, r, vector);
    krylov_precondition(krylov, z, r);
    frame_download(&krylov->frame, vector, z);
    const double factor = omitted_factor(solver, krylov);
    if (factor != 1)
        host_scale(solver->job, vector, factor, rows_of(solver));
    return job_agree(solver->job, device_status(&solver->device));
}

/* For the matrix that is left without the constraints, in its units before equilibration. */
static Status apply_to_free_rows(Solver *solver, double *vector) {
    const Job *job = solver->job;
    const Equilibration *scaled = &solver->system.equilibration;
    const int32_t rows = rows_of(solver);
    LinOp *root = NULL;
    TRY(tree_prepare(solver, &solver->applied.spec, 1, &root));
    if (scaled->row_divisors != NULL)
        host_divide(job, vector, vector, scaled->row_divisors, rows);
    const double unit = power_of_two_near(host_norms(job, vector, rows).largest);
    host_scale(job, vector, 1 / unit, rows);
    TRY(krylov_of(root) != NULL ? apply_on_devices(solver, krylov_of(root), vector)
                                : root->type->solver->substitute(root, vector));
    if (scaled->column_divisors != NULL)
        host_divide(job, vector, vector, scaled->column_divisors, rows);
    host_scale(job, vector, ldexp(unit, solver->system.exponent), rows);
    return LAMINA_OK;
}

/* The eliminated unknowns are found before the others and again after them, which keeps M symmetric. */
static Status apply_with_constraints(Solver *solver, const double *r, double *z, double *scratch) {
    Constraints *constraints = &solver->system.constraints;
    clear_vector(solver, scratch);
    clear_vector(solver, z);
    constraints_impose(constraints, r, scratch);
    constraints_multiply(constraints, scratch, z);
    host_add_multiple(solver->job, z, r, -1, z, rows_of(solver));
    constraints_clear(constraints, z);
    TRY(apply_to_free_rows(solver, z));
    constraints_impose(constraints, r, z);
    return LAMINA_OK;
}

Status solver_precondition(Solver *solver, const double *r, double *z) {
    Job *job = solver->job;
    const int64_t rows = rows_of(solver);
    if (isinf(host_norms(job, r, solver->system.given->matrix->rows.count).largest))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "r has a value that is not finite");
    if (!spec_has(&solver->applied.spec, "method"))
        TRY(choose(solver));
    double *const own_r = solver->applied.vectors, *const own_z = own_r + rows;
    solver_order_vector(solver, r, solver_has_constraints(solver) ? own_r : own_z);
    TRY(solver_has_constraints(solver) ? apply_with_constraints(solver, own_r, own_z, own_z + rows)
                                       : apply_to_free_rows(solver, own_z));
    solver_restore_vector(solver, own_z, z);
    return LAMINA_OK;
}
