#include "driver/reuse.h"

#include "auto/cost.h"
#include "auto/direct_rule.h"
#include "base/memory.h"
#include "driver/conditioning.h"
#include "driver/permutation.h"
#include "driver/tree.h"
#include "krylov/type.h"
#include "sparse/derivation.h"

#include <math.h>

/* The rows that have arrays of their own: the caller's, unless some have changed ranks. */
static const Csr *origin_of(const Solver *solver) {
    const Csr *csr = &solver->system.checked->matrix->local;
    return csr_is_derived(csr) ? csr->derivation->from : csr;
}

bool reuse_open_resident(Solver *solver, bool needs_gpu) {
    enum { BYTES_PER_NONZERO = 64 }; /* with a Refill, while that is made */
    Upload *resident = &solver->reuse.resident;
    Device *device = &solver->device;
    if (resident->source != NULL)
        return !needs_gpu || job_max(solver->job, !upload_is_on_gpu(resident)) == 0;
    const Csr *csr = origin_of(solver);
    const int64_t room = device_is_host(device) ? memory_share(solver->job->node_ranks) : usage_left(&device->memory);
    const bool on_gpu = engine_runs_on_gpu(device) && upload_has_room(device, csr, room);
    if (BYTES_PER_NONZERO * csr_nonzeros(csr) <= room && (!needs_gpu || on_gpu)) {
        resident->source = csr;
        engine_open(&resident->engine, solver->job, device, on_gpu, csr_nonzeros(csr) / 4);
        resident->rows = rows_of_csr(&resident->engine, csr);
    }
    if (job_max(solver->job, resident->source == NULL || !engine_works(&resident->engine)) == 0)
        return true;
    upload_close(resident);
    return false;
}

/* A device that streams has no room. */
static bool can_keep(const Solver *solver) {
    const Tree *tree = &solver->tree;
    const Krylov *krylov = tree->iterative != NULL && !tree->is_stale ? krylov_of(tree->iterative) : NULL;
    return krylov != NULL && krylov->method->requirement != REQUIRE_NORMAL && solver_can_refill(solver) &&
           !solver->reuse.is_direct && memory_plan_cold_bytes(&tree->plan) == 0 &&
           csr_nonzeros(origin_of(solver)) <= MAX_TAGS;
}

bool reuse_may_keep(Solver *solver) {
    const bool wants = reuse_rule_keeps_preconditioner(&solver->reuse.rule, &solver->config);
    return job_max(solver->job, !wants || solver->reuse.has_failed || !can_keep(solver)) == 0 &&
           reuse_open_resident(solver, false);
}

/* Whether it has the same constraints and scale, and suits the same method. */
static bool are_of_one_kind(const Traits *one, const Traits *other) {
    return one->nearly_symmetric == other->nearly_symmetric && one->complex_symmetric == other->complex_symmetric &&
           one->shown.positive_diagonals == other->shown.positive_diagonals &&
           one->shown.negative_diagonals == other->shown.negative_diagonals && one->fixed_hash == other->fixed_hash &&
           (one->penalty_rows > 0) == (other->penalty_rows > 0) && one->rows_sum_to_zero == other->rows_sum_to_zero &&
           abs(traits_exponent(one) - traits_exponent(other)) <= 16;
}

/* The memory plan may pack the tree's matrices again, so their sources must still be whole. */
static bool start_refilling(Solver *solver) {
    Reuse *reuse = &solver->reuse;
    System *system = &solver->system;
    const RefillRequest request = {&reuse->resident, system->checked, &system->constraints, &system->equilibration,
                                   &solver->tree.matrix};
    reuse->lacks_room = refill_create(&request, &reuse->refill) != LAMINA_OK ||
                        tree_multiply_by(solver, &reuse->refill.matrix) != LAMINA_OK ||
                        job_max(solver->job, !refill_can_reach_tiles(&reuse->refill) ||
                                                 memory_plan_cold_bytes(&solver->tree.plan) > 0) != 0;
    return !reuse->lacks_room;
}

Status reuse_load_values(Solver *solver) {
    Upload *resident = &solver->reuse.resident;
    const Csr *csr = resident->source;
    if (csr != &solver->system.given->matrix->local) {
        if (solver->reuse.refill.from == NULL && !start_refilling(solver))
            return LAMINA_OK;
        TRY(renumbering_refresh(solver->system.renumbering, solver->system.given));
    }
    if (csr_is_complex(csr))
        rows_expand(&resident->engine, csr, (ComplexNumbers){.value = csr->numbers.value}, resident->rows);
    else if (engine_is_host(&resident->engine))
        resident->rows = csr_as_rows(csr);
    else
        engine_write(&resident->engine, resident->rows.value, csr->value,
                     csr_nonzeros(csr) * (int64_t)sizeof *csr->value);
    return engine_agree(&resident->engine);
}

bool reuse_keep(Solver *solver, const Traits *traits) {
    Reuse *reuse = &solver->reuse;
    if (reuse->lacks_room || !are_of_one_kind(&solver->system.given_traits, traits) ||
        (reuse->refill.from == NULL && !start_refilling(solver)))
        return false;
    refill_tiles(&reuse->refill);
    solver->system.given_traits = *traits;
    reuse->inheritance = INHERITS_PRECONDITIONER;
    return engine_agree(&reuse->resident.engine) == LAMINA_OK;
}

Status reuse_catch_up_on_host(Solver *solver) {
    refill_constraints(&solver->reuse.refill, &solver->system.constraints);
    TRY(engine_agree(&solver->reuse.resident.engine));
    return conditioning_measure_rows(solver);
}

/* Whether the candidate that suited one is likely to suit the other. If it does not, the next is tried. */
static bool are_alike(const Traits *one, const Traits *other) {
    return one->nearly_symmetric == other->nearly_symmetric && one->dominant == other->dominant &&
           traits_have_one_sign(one) == traits_have_one_sign(other) &&
           one->shown.zero_diagonals == other->shown.zero_diagonals;
}

static Status refresh(Solver *solver, const Traits *traits) {
    System *system = &solver->system;
    const Traits before = system->traits;
    const bool stays_band = solver->config.reuse != REUSE_NOTHING && solver->reuse.is_direct &&
                            system->constraints.ties.count == 0 && direct_has_band(PROBLEM_OF(solver));
    solver->last.multigrid = (lamina_multigrid_info){0};
    solver_take_traits(solver, traits);
    system->traits.shown.bandwidth = before.shown.bandwidth; /* in the solver's order */
    TRY(permutation_refresh(solver, !stays_band));
    if (!stays_band && !are_alike(&before, &system->traits))
        solver->last.winner = (OpSpec){""};
    return tree_take_matrix(solver);
}

static void close_resident(Reuse *reuse) {
    refill_destroy(&reuse->refill);
    if (reuse->resident.source != NULL)
        par_csr_destroy(&reuse->resident.engine, &reuse->on_device.halo);
    reuse->on_device = (DeviceSystem){0};
    upload_close(&reuse->resident);
}

Status reuse_renew(Solver *solver, const Traits *traits, bool may_keep_structure) {
    Reuse *reuse = &solver->reuse;
    ReuseRule *rule = &reuse->rule;
    const Traits fresh = *traits;
    if (reuse->inheritance == INHERITS_PRECONDITIONER)
        reuse_rule_note_renewal(rule);
    if (!may_keep_structure || reuse->has_failed || !reuse_rule_keeps_structure(rule, &solver->config))
        memos_clear(&reuse->memos);
    memos_unclaim(&reuse->memos);
    reuse->inheritance = job_max(solver->job, reuse->memos.first != NULL) != 0 ? INHERITS_STRUCTURE : INHERITS_NOTHING;
    reuse->keeps_memos = solver->config.reuse != REUSE_NOTHING;
    rule->pace = rule->lost_work = 0;
    rule->kept_solves = 0;
    reuse->has_failed = false;
    tree_drop_matrix(solver);
    close_resident(reuse);
    const Status status = refresh(solver, &fresh);
    solver->revision = status == LAMINA_OK ? solver->revision : -1;
    return status;
}

Status reuse_end_keeping(Solver *solver) {
    return solver->reuse.inheritance == INHERITS_PRECONDITIONER
               ? reuse_renew(solver, &solver->system.given_traits, true)
               : LAMINA_OK;
}

const char *reuse_reason(const Solver *solver, const char *otherwise) {
    return solver->reuse.inheritance == INHERITS_PRECONDITIONER ? "the preconditioner of earlier values is kept"
           : solver->reuse.inheritance == INHERITS_STRUCTURE    ? "the prolongators of earlier values are kept"
                                                                : otherwise;
}

SwitchRule reuse_rule_of(const Solver *solver, LinOp *root, double reduction, int64_t first_iteration) {
    return reuse_rule_for_run(&solver->reuse.rule, &solver->config, -log10(fmax(reduction, 1e-16)),
                              cost_of_iteration(PROBLEM_OF(solver), root), first_iteration);
}

void reuse_note_run(Solver *solver, LinOp *root, int64_t iterations, double digits) {
    Reuse *reuse = &solver->reuse;
    reuse->is_direct = krylov_of(root) == NULL;
    if (!reuse->is_direct)
        reuse_rule_note_run(&reuse->rule, reuse->inheritance,
                            (SolvedRun){iterations, digits, cost_of_iteration(PROBLEM_OF(solver), root),
                                        cost_of_set_up(PROBLEM_OF(solver), root)});
}

void reuse_destroy(Solver *solver) {
    close_resident(&solver->reuse);
    memos_clear(&solver->reuse.memos);
    for (int32_t i = 0; i < TREND_STEPS; i++)
        free(solver->reuse.trend.changes[i]);
}
