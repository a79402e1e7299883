#include "solver/setup.h"

#include "base/memory.h"
#include "comm/halo/transport.h"
#include "comm/host_vector.h"
#include "config/configure.h"
#include "precond/dispatch.h"
#include "solver/arrangement.h"
#include "solver/choices.h"
#include "solver/placement.h"
#include "solver/plan.h"
#include "sparse/transpose.h"

#include <math.h>

static void drop_transpose(Transpose *transpose) {
    packed_destroy(&transpose->packed);
    host_operator_destroy(&transpose->host);
    dist_matrix_destroy(&transpose->matrix);
    *transpose = (Transpose){0};
}

static Status make_transpose(Solver *solver) {
    Transpose *transpose = &solver->transpose;
    if (transpose->host.job != NULL)
        return LAMINA_OK;
    Status status = dist_matrix_transpose(solver->job, solver->host->matrix, &transpose->matrix);
    if (status == LAMINA_OK)
        status = host_operator_create(solver->job, &transpose->matrix, &transpose->host);
    if (status != LAMINA_OK)
        drop_transpose(transpose);
    return status;
}

static Status make_preconditioner(Solver *solver, PreconditionerKind kind, PreconditionerUse use) {
    placement_release_method(solver);
    preconditioner_destroy(&solver->pc);
    HostOperator *a = use == USE_NORMAL ? &solver->transpose.host : solver->host;
    const Status status = preconditioner_create(
        &(PreconditionerRequest){kind, use, a, &solver->traits, solver->exponent, &solver->config}, &solver->pc);
    if (status != LAMINA_OK)
        preconditioner_destroy(&solver->pc);
    return status;
}

static Status estimate_spectrum(Solver *solver, const Krylov *krylov) {
    Job *job = solver->job;
    Preconditioner *pc = &solver->pc;
    const Layout *rows = &solver->host->matrix->rows;
    double *random = NULL;
    const Status status = job_agree(job, ALLOCATE(&job->error, random, rows->count));
    if (status == LAMINA_OK) {
        const MirroredArray *divisors = &pc->arrays[ARRAY_DIVISORS];
        host_randomize(job, rows, 1, random);
        for (int32_t row = 0; row < rows->count; row++) /* so that every eigenvector has a like share */
            random[row] *= sqrt(fabs(divisors->reals[row]));
        pc->largest_eigenvalue =
            fmin(pc->largest_eigenvalue, krylov_bound_spectrum(krylov, divisors->on_device.buffer, random));
    }
    free(random);
    return status;
}

/* The matrix goes to the devices first, since the preconditioner is made from it there. */
static Status finish_preconditioner(Solver *solver, Needs needs) {
    needs.restart = (int32_t)smaller(needs.restart, SHORTEST_RESTART);
    Status status = placement_settle(solver, needs);
    if (status == LAMINA_OK)
        status = preconditioner_finish(&solver->pc, &solver->a.local);
    if (status != LAMINA_OK)
        preconditioner_destroy(&solver->pc);
    return status;
}

static int32_t restart_for(const Solver *solver, const Needs *needs) {
    if (needs->restart == 0 || solver->config.method != METHOD_AUTO)
        return needs->restart;
    const int32_t restart = footprint_longest_restart(solver, *needs);
    if (restart < needs->restart)
        job_log(solver->job, LAMINA_LOG_INFO, "gmres restarts every %d iterations, not %d: no more vectors fit",
                restart, needs->restart);
    return restart;
}

Status solver_prepare(Solver *solver, PlanStep step, int32_t columns, Krylov *krylov) {
    Needs needs = {krylov_method(step.method, step.pc), step.restart, columns};
    const PreconditionerUse use = needs.method->use;
    *krylov = (Krylov){.method = needs.method,
                       .space = &solver->space,
                       .a = &solver->a,
                       .transposed = &solver->transpose.on_device,
                       .block = &solver->block,
                       .pc = &solver->pc,
                       .least_squares = !solver_is_square(solver)};
    if (use == USE_NORMAL)
        TRY(make_transpose(solver));
    const bool is_new = solver->pc.request.kind != step.pc || solver->pc.request.use != use;
    if (is_new)
        TRY(make_preconditioner(solver, step.pc, use));
    if (solver->pc.is_pending)
        TRY(finish_preconditioner(solver, needs));
    krylov->restart = needs.restart = restart_for(solver, &needs);
    TRY(placement_settle(solver, needs));
    choices_note_preconditioner(solver, is_new);
    krylov->single = solver->single = job_max(solver->job, solver->device.single) != 0;
    krylov->diagonal = preconditioner_diagonal(&solver->pc);
    if (is_new && step.pc == PC_CHEBYSHEV && solver->traits.nearly_symmetric && traits_have_one_sign(&solver->traits))
        TRY(estimate_spectrum(solver, krylov));
    return LAMINA_OK;
}

Status solver_prepare_external(Solver *solver, Method method) {
    if (solver->external != NULL)
        return LAMINA_OK;
    if (!solver_is_square(solver)) {
        TRY(make_transpose(solver));
        augmented_destroy(&solver->augmented);
        TRY(augmented_create(solver->host, &solver->transpose.host, &solver->scales, &solver->augmented));
        return external_create(solver->job, &solver->augmented.matrix, true, NULL, &solver->external);
    }
    return external_create(solver->job, solver->host->matrix, solver->traits.shown.symmetric,
                           method == METHOD_PETSC ? solver->config.petsc_options : NULL, &solver->external);
}

/* The devices are set up for the first method that runs on them, or else for the multiplication alone.
 * Factors that the user did not ask for wait for the solve, which can do without them. */
static Status set_up(Solver *solver) {
    Plan plan;
    Krylov first;
    if (plan_weighs_multigrid(solver)) /* which takes the kind of device and the packed size */
        TRY(solver_prepare(solver, (PlanStep){METHOD_CG, PC_NONE, 0}, 1, &first));
    TRY(plan_create(solver, 1, &plan));
    PlanStep step = plan.entries[plan.entries[0].step.pc == PC_ILU && solver->config.pc == PC_AUTO].step;
    if (krylov_method(step.method, step.pc) == NULL) {
        TRY(solver_prepare_external(solver, step.method));
        step = (PlanStep){solver_is_square(solver) ? METHOD_CG : METHOD_LSQR, PC_NONE, 0};
    }
    const Status status = solver_prepare(solver, step, 1, &first);
    const bool can_do_without = step.pc == PC_AMG && solver->config.pc == PC_AUTO;
    return can_do_without ? job_agree(solver->job, device_status(&solver->device)) : status;
}

Status solver_begin(HostOperator *host, const Traits *traits, const Config *config, Solver *solver) {
    *solver = (Solver){.job = host->job,
                       .given = host,
                       .checked = host,
                       .given_traits = *traits,
                       .host = host,
                       .contrast = 1,
                       .traits = *traits,
                       .config = *config,
                       .exponent = traits_exponent(traits)};
    return config_agree(solver->job, config);
}

Status solver_create(HostOperator *host, const Traits *traits, const Config *config, Solver *solver) {
    TRY(solver_begin(host, traits, config, solver));
    TRY(arrangement_choose(solver));
    TRY(set_up(solver));
    choices_log(solver);
    return LAMINA_OK;
}

/* Whether the plan that suited one is likely to suit the other. If it does not, the next is tried. */
static bool are_alike(const Traits *one, const Traits *other) {
    return one->nearly_symmetric == other->nearly_symmetric && one->dominant == other->dominant &&
           traits_have_one_sign(one) == traits_have_one_sign(other) &&
           one->shown.zero_diagonals == other->shown.zero_diagonals;
}

/* The solve that follows sets up what its plan needs. */
Status solver_refresh(Solver *solver, const Traits *traits) {
    placement_release(solver);
    preconditioner_destroy(&solver->pc);
    external_destroy(solver->external);
    solver->external = NULL;
    drop_transpose(&solver->transpose);
    solver->multigrid = (lamina_multigrid_info){0};
    const Traits before = solver->traits;
    solver->traits = solver->given_traits = *traits;
    solver->traits.shown.bandwidth = before.shown.bandwidth; /* in the solver's order */
    solver->exponent = traits_exponent(traits);
    TRY(arrangement_refresh(solver));
    if (!are_alike(&before, &solver->traits))
        solver->winner = (PlanStep){0};
    return solver_is_square(solver) ? LAMINA_OK : make_transpose(solver);
}

void solver_destroy(Solver *solver) {
    placement_release(solver);
    preconditioner_destroy(&solver->pc);
    transport_close(&solver->device);
    device_close(&solver->device);
    external_destroy(solver->external);
    packed_destroy(&solver->packed);
    drop_transpose(&solver->transpose);
    augmented_destroy(&solver->augmented);
    equilibration_destroy(&solver->equilibration);
    row_scales_destroy(&solver->scales);
    free(solver->history.values);
    renumbering_free(solver->renumbering);
}
