/* One solve: the right-hand sides in as few batches as fit the devices, and what to tell of them. */
#include "driver/solve.h"

#include "auto/batching.h"
#include "auto/candidates.h"
#include "auto/stand_ins.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "driver/checkpoint/checkpoint.h"
#include "driver/explain.h"
#include "driver/extrapolation.h"
#include "driver/range.h"
#include "driver/sequence.h"
#include "driver/setup.h"
#include "driver/stop_reason.h"
#include "driver/tree.h"
#include "krylov/type.h"

#include <math.h>
#include <string.h>

typedef struct Batch {
    Refinement refinement;
    int32_t width;
    int32_t in_turn; /* the solve's right-hand sides, where it has chosen to take one at a time; else 0 */
    bool is_alone;   /* it is the solve's one right-hand side */
    int64_t resumed_iterations;
    StepLog log;
} Batch;

static int32_t unknowns_of(const Batch *batch) {
    return batch->refinement.solver->system.host->matrix->columns.count;
}

/* All of them help to repay a set-up. */
static Status choose_in_turn(const Problem *problem, int32_t nrhs, Candidates *candidates) {
    const Status status = candidates_create(problem, nrhs, candidates);
    candidates->nrhs = 1;
    return status;
}

static Status run_candidates(Batch *batch) {
    return batch->in_turn > 0 ? sequence_run(&batch->refinement, choose_in_turn, batch->in_turn, &batch->log)
                              : sequence_run(&batch->refinement, candidates_create, batch->width, &batch->log);
}

static Status choose_for_consistency(const Problem *problem, int32_t nrhs, Candidates *candidates) {
    candidates_for_consistency(problem, nrhs, candidates);
    return LAMINA_OK;
}

static Status test_consistency(Batch *batch) {
    return sequence_run(&batch->refinement, choose_for_consistency, batch->width, &batch->log);
}

/* An x that proves the system inconsistent is preferred to one of a like residual, which is then mostly rounding. */
static bool is_better(const Rhs *fresh, const Rhs *old) {
    return fresh->check.solved || rhs_residual(fresh) < (fresh->stop == STOP_INCONSISTENT ? 10 : 1) * rhs_residual(old);
}

/* An x can hold a large null vector, which no correction removes and whose rounding hides all else. The other
 * right-hand sides sit out. If the attempt cannot be set up, the first outcome stands. */
static Status retry_from_zero(Batch *batch, const bool *wanted, Status (*attempt)(Batch *), const char *why) {
    const Batch first = *batch;
    Refinement *refinement = &batch->refinement;
    Job *job = refinement->solver->job;
    Checkpoint *checkpoint = refinement->checkpoint;
    const int64_t unknowns = unknowns_of(batch);
    double *kept = NULL;
    if (memchr(wanted, true, (size_t)refinement->count) == NULL || !checkpoint_lets_go_on(refinement))
        return LAMINA_OK;
    if (job_agree(job, ALLOCATE(&job->error, kept, refinement->count * unknowns)) != LAMINA_OK) {
        free(kept);
        return LAMINA_OK;
    }
    job_log(job, LAMINA_LOG_INFO, "starting from x = 0: %s", why);
    for (int32_t c = 0; c < refinement->count; c++) {
        Rhs *rhs = &refinement->rhs[c];
        memcpy(kept + c * unknowns, rhs->x, (size_t)unknowns * sizeof *kept);
        rhs->sits_out = !wanted[c];
        if (wanted[c])
            rhs_start_from_zero(refinement, rhs);
    }
    checkpoint->is_detour = true;
    const bool ran = attempt(batch) == LAMINA_OK;
    checkpoint->is_detour = false;
    if (batch->log.count > first.log.count)
        batch->log.steps[first.log.count].from_zero = true;
    bool any_better = false;
    for (int32_t c = 0; c < refinement->count; c++) {
        Rhs *rhs = &refinement->rhs[c];
        rhs->sits_out = false;
        if (wanted[c] && ran && is_better(rhs, &first.refinement.rhs[c])) {
            any_better = true;
            continue;
        }
        memcpy(rhs->x, kept + c * unknowns, (size_t)unknowns * sizeof *kept);
        rhs_check(rhs);
        *rhs = first.refinement.rhs[c];
        rhs->stop = wanted[c] && checkpoint->stop != STOP_NONE ? checkpoint->stop : rhs->stop;
    }
    free(kept);
    batch->log.last = any_better ? batch->log.last : first.log.last;
    return job_agree(job, device_status(&refinement->solver->device));
}

/* In both residuals, since large rows magnify what a fair guess misses by. */
static bool is_worse_than_zero(const Rhs *rhs, double factor) {
    const NormPair residual = rhs->check.residual, scale = rhs->criterion.scale;
    return residual.plain > factor * scale.plain && residual.by_rows >= factor * scale.by_rows;
}

static Status find_solutions(Batch *batch) {
    Refinement *refinement = &batch->refinement;
    Job *job = refinement->solver->job;
    const bool is_own_work = refinement->checkpoint->resumed && !refinement->checkpoint->had_guess;
    for (int32_t c = 0; c < refinement->count; c++) {
        Rhs *rhs = &refinement->rhs[c];
        if (!rhs->check.solved && is_worse_than_zero(rhs, 1e8)) {
            job_log(job, LAMINA_LOG_INFO, "starting from x = 0: its residual is far smaller than the guess's");
            rhs_start_from_zero(refinement, rhs);
        }
        if (rhs_has_no_solution(rhs)) /* it may be the load on a free body */
            (void)range_examine(refinement);
        rhs->has_guess =
            !is_own_work && !rhs->check.x_is_zero && host_norms(job, rhs->x, unknowns_of(batch)).largest > 0;
    }
    if (job_max(job, refinement->solver->last.history.length) == 0)
        refinement_record(refinement, rhs_residual(refinement_worst(refinement)));
    if (batch->is_alone)
        extrapolation_apply(refinement);
    TRY(run_candidates(batch));
    bool wanted[MAX_RHS] = {false};
    for (int32_t c = 0; c < refinement->count; c++) {
        const Rhs *rhs = &refinement->rhs[c];
        const bool is_final = rhs->check.solved && !solver_has_constant_null_vector(refinement->solver);
        wanted[c] = rhs->has_guess && !is_final && !rhs->check.meets_target &&
                    (rhs->stop == STOP_ROUNDING_FLOOR || is_worse_than_zero(rhs, 1));
    }
    TRY(retry_from_zero(batch, wanted, run_candidates, "the guess may be what stands in the way"));
    const Config *config = &refinement->solver->config;
    const bool may_test = candidates_may_test_consistency(config) && solver_is_square(refinement->solver) &&
                          !refinement->solver->tree.single && !refinement->solver->matrix_free.is_in_use;
    for (int32_t c = 0; c < refinement->count; c++)
        wanted[c] = may_test && rhs_is_open(&refinement->rhs[c]);
    TRY(retry_from_zero(batch, wanted, test_consistency, "no candidate has solved the system"));
    return job_agree(job, refinement->history_lost ? FAIL(&job->error, LAMINA_UNAVAILABLE,
                                                          "out of host memory for the history; lower --max-iterations")
                                                   : LAMINA_OK);
}

static Status solve_batch(Batch *batch, Checkpoint *checkpoint, int32_t first) {
    checkpoint_begin_batch(checkpoint, &batch->refinement, first);
    batch->resumed_iterations = batch->refinement.iterations;
    batch->log.count = 0;
    TRY(find_solutions(batch));
    if (batch->is_alone)
        extrapolation_note(&batch->refinement);
    return checkpoint_end_batch(&batch->refinement);
}

/* Where `auto` chose, the flags that would go straight to this tree. */
static void write_flags(Solver *solver, const OpSpec *spec) {
    if (chooses_method(&solver->config) || (spec_has(spec, "pc") && chooses_pc(&solver->config)))
        spec_write_flags(spec, solver->last.flags, sizeof solver->last.flags);
}

static void describe(const Batch *batch, lamina_result *result) {
    const Refinement *refinement = &batch->refinement;
    const Rhs *worst = refinement_worst(refinement);
    Solver *solver = refinement->solver;
    solver->last.reason[0] = solver->last.flags[0] = '\0';
    if (!worst->check.solved) {
        explain_failure(refinement, worst, &batch->log.last.spec, solver->last.reason);
    } else if (refinement->iterations > 0) {
        write_flags(solver, &batch->log.last.spec);
    }
    result->method = schema_of_method(&batch->log.last.spec)->name;
    result->preconditioner = sequence_preconditioner_name(solver, &batch->log.last.spec);
    solver->last.tree = batch->log.last.tree;
    result->stop = explain_stop_name(worst->stop);
    result->reason = solver->last.reason;
    result->flags = solver->last.flags;
    result->iterations = refinement->iterations;
    result->resumed_iterations = batch->resumed_iterations;
    result->target = rhs_tolerance(worst);
    result->steps = memcpy(solver->last.steps, batch->log.steps, (size_t)batch->log.count * sizeof *solver->last.steps);
    result->step_count = batch->log.count;
}

/* The result follows the batch that failed, or else took longest, whose history waits in `kept`. */
static void take_outcome(const Batch *batch, RhsPair *columns, History *kept, lamina_result *result) {
    const Refinement *refinement = &batch->refinement;
    Solver *solver = refinement->solver;
    for (int32_t c = 0; c < refinement->count; c++) {
        const Rhs *rhs = &refinement->rhs[c];
        const Criterion *criterion = &rhs->criterion;
        columns[c].check = rhs->check;
        columns[c].residual = check_relative_pair(criterion, rhs->check.residual);
        columns[c].scale = criterion->scale;
        if (!solver_is_square(solver))
            columns[c].scale.plain = ldexp(criterion->scale.plain, ilogb(criterion->b_unit) - solver->system.exponent);
        result->misfit =
            fmax(result->misfit, rhs->check.r_norm > 0 ? rhs->check.r_norm / criterion->b_norms.euclidean : 0);
        result->backward_error = fmax(result->backward_error, rhs->check.backward_error);
    }
    const bool solved = refinement_worst(refinement)->check.solved;
    if (result->method != NULL &&
        (solver->last.reason[0] != '\0' || (solved && refinement->iterations <= result->iterations)))
        return;
    describe(batch, result);
    const History spare = *kept;
    *kept = solver->last.history;
    solver->last.history = spare;
}

/* Batches of equal width. Under `auto`, GMRES can do with a short cycle. */
static Status choose_width(Solver *solver, int32_t count, Batch *batch) {
    Candidates candidates;
    int32_t *width = &batch->width;
    *width = (int32_t)smaller(count, MAX_RHS);
    if (count == 1)
        return LAMINA_OK;
    TRY(solver_list_candidates(solver, *width, &candidates));
    const OpSpec *first = &candidates.items[0].spec, least = spec_for_least_room();
    if (!batching_pays(PROBLEM_OF(solver), first, *width)) {
        job_log(solver->job, LAMINA_LOG_DETAIL, "%d real right-hand sides are solved in turn, which is faster here",
                count);
        batch->in_turn = *width;
        *width = 1;
        return LAMINA_OK;
    }
    TRY(tree_fit_nrhs(solver, chooses_method(&solver->config) || krylov_method_for(first) == NULL ? &least : first,
                      width));
    const int64_t batches = divide_up(count, *width);
    *width = (int32_t)divide_up(count, batches);
    if (batches > 1)
        job_log(solver->job, LAMINA_LOG_INFO, "%d real right-hand sides are solved %d at a time%s", count, *width,
                batches > divide_up(count, MAX_RHS) ? ": no more fit" : "");
    return LAMINA_OK;
}

void solver_summarize(Solver *solver, const RhsPair *columns, int32_t count, lamina_result *result) {
    bool all_meet = true;
    bool all_near = true;
    result->residual = solver->last.accuracy.scaled_residual = 0;
    for (const RhsPair *rhs = columns; rhs < columns + count; rhs++) {
        result->residual = rhs->residual.plain <= result->residual ? result->residual : rhs->residual.plain;
        solver->last.accuracy.scaled_residual = fmax(solver->last.accuracy.scaled_residual, rhs->residual.by_rows);
        all_meet = all_meet && rhs->check.meets_target;
        all_near = all_near && (rhs->check.meets_target || rhs->check.settled);
    }
    solver->last.accuracy.working_precision = all_near && !all_meet;
}

static void add_totals(Solver *solver, double start, lamina_result *result) {
    result->history = solver->last.history.values;
    result->history_length = solver->last.history.length;
    result->seconds = job_max_real(solver->job, clock_seconds() - start);
    result->iterate_seconds = job_max_real(solver->job, solver->last.iterate_seconds);
    result->multigrid = solver->last.multigrid.level_count > 0 ? &solver->last.multigrid : NULL;
}

void solver_report_solved(const Refinement *refinement, const StepLog *log, lamina_result *result) {
    Solver *solver = refinement->solver;
    RhsPair column = {0};
    History kept = {0};
    *result = (lamina_result){.columns = 1, .residuals = solver->last.residuals};
    take_outcome(&(Batch){.refinement = *refinement, .log = *log}, &column, &kept, result);
    solver->last.history = kept;
    solver->last.residuals[0] = column.residual.plain;
    solver_summarize(solver, &column, 1, result);
    add_totals(solver, refinement->start, result);
}

Status solver_solve(Solver *solver, RhsPair *columns, int32_t count, lamina_result *result) {
    const double start = clock_seconds();
    Batch batch = {.is_alone = count == 1};
    History kept = {0};
    *result = (lamina_result){0};
    solver->last.iterate_seconds = 0;
    Checkpoint checkpoint = {0};
    Status status = choose_width(solver, count, &batch);
    if (status == LAMINA_OK)
        status = checkpoint_create(solver, columns, count, batch.width, &checkpoint);
    for (int32_t first = 0; status == LAMINA_OK && first < count; first += batch.width) {
        status =
            refinement_create(solver, columns + first, (int32_t)smaller(count - first, batch.width), &batch.refinement);
        if (status == LAMINA_OK)
            status = solve_batch(&batch, &checkpoint, first);
        if (status == LAMINA_OK)
            take_outcome(&batch, columns + first, &kept, result);
        refinement_destroy(&batch.refinement);
    }
    result->resumed = checkpoint.resumed;
    result->checkpointed = checkpoint.stop != STOP_NONE && checkpoint.is_current && solver->last.reason[0] != '\0';
    checkpoint_destroy(&checkpoint);
    free(solver->last.history.values);
    solver->last.history = kept;
    TRY(status);
    solver_summarize(solver, columns, count, result);
    add_totals(solver, start, result);
    return solver->last.reason[0] == '\0' ? LAMINA_OK
                                          : FAIL(&solver->job->error, LAMINA_NOT_CONVERGED, "%s", solver->last.reason);
}
