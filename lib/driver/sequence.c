#include "driver/sequence.h"

#include "auto/candidates.h"
#include "base/text.h"
#include "driver/checkpoint/checkpoint.h"
#include "driver/corrections.h"
#include "driver/describe.h"
#include "driver/error_estimate.h"
#include "driver/explain.h"
#include "driver/range.h"
#include "driver/reuse.h"
#include "driver/stop_reason.h"
#include "driver/tree.h"
#include "krylov/type.h"

#include <math.h>

typedef struct Sequence {
    Refinement *refinement;
    Solver *solver;
    ChooseCandidates *choose;
    Candidates candidates;
    const Candidate *running;
    StepLog *log;
    int64_t first_iteration; /* of the candidate at hand */
    bool has_run;
    bool has_factorised;
    bool was_futile;  /* the last candidate ran after factors with null pivots, and gained less than a digit */
    bool is_on_trial; /* the candidate has inherited from earlier values, and may give way to itself made afresh */
    char why[LAMINA_MESSAGE_SIZE];
} Sequence;

const char *sequence_preconditioner_name(const Solver *solver, const OpSpec *spec) {
    const LinOp *direct = solver->tree.direct;
    return spec_has(spec, "pc") ? schema_of_pc(spec)->name
           : direct != NULL     ? direct->type->solver->preconditioner(direct)
                                : "auto";
}

static void announce(const Job *job, const lamina_step *step, const LastStep *last, const char *why) {
    char cycle[sizeof(ShortText)] = "";
    if (step->restart > 0)
        text_format(cycle, sizeof cycle, "(%d)", step->restart);
    job_log(job, LAMINA_LOG_INFO, "%s%s with %s: %s", step->method, cycle,
            spec_is_unpreconditioned(&last->spec) ? "no preconditioner" : step->preconditioner, why);
    for (const lamina_operator *shown = last->tree.operators; shown < last->tree.operators + last->tree.count; shown++)
        job_log(job, LAMINA_LOG_DETAIL, "%*s%s %s%s%s", 2 * shown->depth, "", shown->key, shown->type,
                shown->detail[0] != '\0' ? ": " : "", shown->detail);
}

void step_log_add(StepLog *log, Solver *solver, LinOp *root, const char *why, int64_t first_iteration) {
    lamina_step step = {.method = root->type->schema.name,
                        .preconditioner = sequence_preconditioner_name(solver, &root->request.spec),
                        .restart = krylov_of(root) != NULL ? krylov_of(root)->restart : 0,
                        .first_iteration = first_iteration};
    text_format(step.why, sizeof step.why, "%s", why);
    log->last.spec = root->request.spec;
    describe_tree(solver, root, &log->last.tree);
    announce(solver->job, &step, &log->last, why);
    if (log->count < LAMINA_MOST_STEPS)
        log->steps[log->count++] = step;
}

/* The first one that a method could still improve, or NULL. */
static const Rhs *open_rhs(const Refinement *refinement) {
    for (const Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++)
        if (rhs_is_open(rhs))
            return rhs;
    return NULL;
}

static bool has_work(const Refinement *refinement) {
    return open_rhs(refinement) != NULL && checkpoint_lets_go_on(refinement);
}

static void note_outcome(Sequence *sequence, Candidate *candidate) {
    const Refinement *refinement = sequence->refinement;
    const Rhs *open = open_rhs(refinement);
    candidate->state = CANDIDATE_SPENT;
    if (open == NULL)
        return;
    explain_stop(refinement, open, &candidate->spec, sequence->why);
    if (open->stop == STOP_TOO_SLOW)
        switch_set_aside(&sequence->candidates, candidate,
                         refinement->rule.iterations_left * refinement->rule.iteration_work);
    if ((open->stop == STOP_STAGNATION && !open->check.at_floor) || open->stop == STOP_NOT_FINITE)
        candidates_note_stagnation(&sequence->candidates, candidate);
    if (open->stop == STOP_BREAKDOWN)
        candidates_note_breakdown(&sequence->candidates, candidate);
}

/* Amid an iteration, which goes on. */
static void estimate_direct_solve(void *user) {
    Sequence *sequence = user;
    Solver *solver = sequence->solver;
    Refinement *refinement = sequence->refinement;
    LinOp *direct = NULL;
    FOR_EACH_CANDIDATE (candidate, &sequence->candidates)
        if (candidate->strength == STRENGTH_DIRECT)
            (void)tree_prepare(solver, &candidate->spec, 1, &direct);
    refinement->rule = switch_rule_for(PROBLEM_OF(solver), &sequence->candidates, sequence->running, refinement->root,
                                       sequence->first_iteration);
    refinement->rule.estimate_work = INFINITY;
}

static SwitchRule rule_for(const Sequence *sequence, LinOp *root) {
    const Solver *solver = sequence->solver;
    const int64_t first = sequence->first_iteration;
    return sequence->is_on_trial
               ? reuse_rule_of(solver, root, refinement_worst(sequence->refinement)->check.reduction, first)
               : switch_rule_for(PROBLEM_OF(solver), &sequence->candidates, sequence->running, root, first);
}

/* With the refinement's root. A right-hand side whose error may be large is open again. */
static Status estimate_errors(Refinement *refinement, int64_t iterations, double initial) {
    if (!error_estimate_is_due(refinement))
        return LAMINA_OK;
    TRY(error_estimate_apply(refinement, iterations, initial));
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++)
        if (!rhs->check.solved && rhs->stop == STOP_CONVERGED)
            rhs_check(rhs);
    return LAMINA_OK;
}

static int32_t count_solved(const Refinement *refinement) {
    int32_t solved = 0;
    for (int32_t c = 0; c < refinement->count; c++)
        solved += refinement->rhs[c].check.solved;
    return solved;
}

static Status refine_with(Sequence *sequence, LinOp *root, double initial) {
    Refinement *refinement = sequence->refinement;
    int32_t solved = 0;
    do {
        TRY(corrections_run(refinement, root, rule_for(sequence, root)));
        solved = count_solved(refinement);
        TRY(estimate_errors(refinement, refinement->iterations - sequence->first_iteration, initial));
    } while (count_solved(refinement) < solved && checkpoint_lets_go_on(refinement));
    return LAMINA_OK;
}

static Status prepare_candidate(Sequence *sequence, const Candidate *candidate, LinOp **root) {
    Solver *solver = sequence->solver;
    const OpSpec spec = solver->matrix_free.is_in_use ? spec_for_other_operator(&candidate->spec) : candidate->spec;
    return tree_prepare(solver, &spec, sequence->candidates.nrhs, root);
}

/* One that meets the tolerance may be what an interrupted solve has left. */
static Status examine_guesses(Sequence *sequence) {
    Refinement *refinement = sequence->refinement;
    if (has_work(refinement) || !error_estimate_is_due(refinement))
        return LAMINA_OK;
    FOR_EACH_CANDIDATE (candidate, &sequence->candidates)
        if (prepare_candidate(sequence, candidate, &refinement->root) == LAMINA_OK)
            return estimate_errors(refinement, 0, 1);
    return job_agree(sequence->solver->job, device_status(&sequence->solver->device));
}

/* `*ready` tells a failure to set up, which another candidate may get round, from one of the devices. */
static Status run_candidate(Sequence *sequence, Candidate *candidate, bool *ready) {
    /* A solve runs the candidates at most twice, may resume each once, and then tests the consistency. */
    _Static_assert(LAMINA_MOST_STEPS > 2 * (2 * MAX_CANDIDATES + 1), "room for every step");
    Solver *solver = sequence->solver;
    StepLog *log = sequence->log;
    LinOp *root = NULL;
    TRY(prepare_candidate(sequence, candidate, &root));
    *ready = krylov_of(root) != NULL;
    if (*ready) /* its set-up may have used the time up */
        TRY(checkpoint_between_corrections(sequence->refinement));
    if (sequence->refinement->checkpoint->stop != STOP_NONE)
        return LAMINA_OK;
    candidate->state = candidate->state == CANDIDATE_SET_ASIDE ? CANDIDATE_RESUMED : candidate->state;
    const LastStep earlier = log->last;
    step_log_add(log, solver, root, sequence->why, sequence->first_iteration);
    checkpoint_note_candidate(sequence->refinement->checkpoint, &sequence->candidates, candidate,
                              sequence->first_iteration);
    sequence->running = candidate;
    sequence->refinement->estimate = estimate_direct_solve;
    sequence->refinement->estimate_user = sequence;
    const double initial = rhs_residual(refinement_worst(sequence->refinement));
    const Status status = refine_with(sequence, root, initial);
    if (status != LAMINA_OK) { /* as when a direct solver cannot make its factors */
        log->last = earlier;
        log->count--;
        return status;
    }
    const Rhs *worst = refinement_worst(sequence->refinement);
    if (worst->check.solved)
        reuse_note_run(solver, root, sequence->refinement->iterations - sequence->first_iteration,
                       rhs_digits_since(worst, initial));
    sequence->was_futile = sequence->refinement->has_null_pivots && rhs_digits_since(worst, initial) < 1;
    if (root->type->solver->has_null_pivots != NULL && solver_is_square(solver))
        sequence->refinement->has_null_pivots = root->type->solver->has_null_pivots(root);
    error_estimate_withdraw(sequence->refinement);
    sequence->has_run = true;
    sequence->has_factorised = sequence->has_factorised || candidate->strength == STRENGTH_DIRECT;
    note_outcome(sequence, candidate);
    return LAMINA_OK;
}

/* Fails only if a device has. */
static Status pass_over(Sequence *sequence, Candidate *candidate) {
    Solver *solver = sequence->solver;
    const OpSpec *spec = &candidate->spec;
    const bool names_pc = spec_has(spec, "pc") && !spec_is_unpreconditioned(spec);
    TRY(job_agree(solver->job, device_status(&solver->device)));
    job_log(solver->job, LAMINA_LOG_WARNING, "%s%s%s cannot run: %s", spec_get(spec, "method").text,
            names_pc ? " with " : "", names_pc ? spec_get(spec, "pc").text : "", solver->job->error.message);
    text_format(sequence->why, sizeof sequence->why, "it is the best that can run here");
    candidate->state = CANDIDATE_SPENT;
    return LAMINA_OK;
}

static Candidate *choose_first(Sequence *sequence) {
    sequence->first_iteration = sequence->refinement->iterations;
    Candidate *candidate =
        checkpoint_restore_candidates(sequence->refinement, &sequence->candidates, &sequence->first_iteration);
    text_format(sequence->why, sizeof sequence->why, "%s",
                candidate != NULL ? "the checkpoint was taken while it ran" : sequence->candidates.why);
    return candidate != NULL ? candidate : sequence->candidates.items;
}

/* The analysis tells what the direct solver really costs, so the choice is made again after it. */
static Candidate *choose_next(Sequence *sequence) {
    Solver *solver = sequence->solver;
    LinOp *root = NULL;
    Candidate *next = switch_next(PROBLEM_OF(solver), &sequence->candidates);
    if (next != NULL && next->strength == STRENGTH_DIRECT && solver->tree.direct == NULL &&
        tree_prepare(solver, &next->spec, 1, &root) == LAMINA_OK)
        next = switch_next(PROBLEM_OF(solver), &sequence->candidates);
    return next;
}

/* A target that is tighter than the tolerance is worth every candidate but the last resorts. An inexact operator has
 * a floor of its own, which no candidate lowers. */
static void settle_for_less(Refinement *refinement) {
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        const Stop stop = rhs->stop;
        const double fallback = rhs->exceeds_operator ? rhs->criterion.promise.by_rows : rhs->criterion.fallback;
        if (rhs->check.solved || rhs->criterion.target.by_rows >= fallback || refinement->checkpoint->stop != STOP_NONE)
            continue;
        rhs->criterion.target.by_rows = fallback;
        rhs_check(rhs);
        rhs->stop = rhs->check.solved ? rhs->stop : stop;
        if (rhs->check.solved)
            job_log(refinement->solver->job, LAMINA_LOG_WARNING, "x meets the tolerance, but %s",
                    explain_hidden_error(rhs).text);
    }
}

/* What the candidates made of a b outside the range says nothing of them, so they start again on the rest of it. */
static Candidate *begin_again(Sequence *sequence, const Candidates *untried) {
    Refinement *refinement = sequence->refinement;
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        rhs->least_found = 0;
        rhs->stop = rhs->outside != NULL ? STOP_NONE : rhs->stop;
        if (rhs->outside != NULL && !rhs->has_guess)
            rhs_start_from_zero(refinement, rhs);
    }
    sequence->candidates = *untried;
    text_format(sequence->why, sizeof sequence->why, "the system has no solution, so x is to leave the least residual");
    return sequence->candidates.items;
}

/* Where complete factors have failed, and a method has found a residual that no x lowers, no last resort will help. */
static bool is_hopeless(const Sequence *sequence) {
    const Refinement *refinement = sequence->refinement;
    for (const Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++)
        if (rhs_is_open(rhs) && !rhs_seems_inconsistent(rhs))
            return false;
    return sequence->has_factorised;
}

/* Factors that drop small pivots can fail on a system that has a solution, so without other evidence against one the
 * iterations go on while they gain. */
static bool is_singular_and_stuck(const Sequence *sequence) {
    const Refinement *refinement = sequence->refinement;
    for (const Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++)
        if (rhs_is_open(rhs) && !rhs_has_no_solution(rhs) && !rhs_seems_inconsistent(rhs) && !sequence->was_futile)
            return false;
    return refinement->has_null_pivots;
}

/* NULL if the solve is over. */
static Candidate *choose_after_run(Sequence *sequence, const Candidates *untried) {
    Refinement *refinement = sequence->refinement;
    if (has_work(refinement) && range_examine(refinement))
        return begin_again(sequence, untried);
    Candidate *next = has_work(refinement) && !is_singular_and_stuck(sequence) ? choose_next(sequence) : NULL;
    if (next != NULL && next->strength != STRENGTH_LAST_RESORT)
        return next;
    settle_for_less(refinement);
    return is_hopeless(sequence) && solver_is_square(sequence->solver) ? NULL : next;
}

/* The constraints and the equilibration may then be others. */
static Status renew(Sequence *sequence, bool may_keep_structure) {
    Solver *solver = sequence->solver;
    Refinement *refinement = sequence->refinement;
    TRY(reuse_renew(solver, &solver->system.given_traits, may_keep_structure));
    refinement->checker.row_divisors = solver->system.equilibration.row_divisors;
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        rhs->meets_constraints = false;
        if (rhs_is_open(rhs))
            rhs_check(rhs);
    }
    return sequence->choose(PROBLEM_OF(solver), sequence->candidates.nrhs, &sequence->candidates);
}

/* What has been inherited gets one try. A failure to set it up is left for the fresh one to meet. */
static Status try_inheritance(Sequence *sequence) {
    Solver *solver = sequence->solver;
    const Reuse *reuse = &solver->reuse;
    Candidates *candidates = &sequence->candidates;
    if (reuse->inheritance == INHERITS_NOTHING || !has_work(sequence->refinement))
        return LAMINA_OK;
    if (reuse->has_failed)
        return renew(sequence, false);
    if (reuse->inheritance == INHERITS_PRECONDITIONER &&
        (!tree_holds(&solver->tree, &candidates->items[0].spec, candidates->nrhs) ||
         reuse_rule_is_spent(&reuse->rule, &solver->config) || solver->checkpointing.path != NULL))
        TRY(renew(sequence, true));
    if (reuse->inheritance == INHERITS_NOTHING || krylov_method_for(&candidates->items[0].spec) == NULL ||
        solver->checkpointing.path != NULL)
        return LAMINA_OK;
    bool ready = false;
    sequence->is_on_trial = true;
    text_format(sequence->why, sizeof sequence->why, "%s", reuse_reason(solver, ""));
    const Status status = run_candidate(sequence, candidates->items, &ready);
    sequence->is_on_trial = false;
    TRY(ready ? status : job_agree(solver->job, device_status(&solver->device)));
    return has_work(sequence->refinement) ? renew(sequence, false) : LAMINA_OK;
}

Status sequence_run(Refinement *refinement, ChooseCandidates *choose, int32_t nrhs, StepLog *log) {
    Sequence sequence = {.refinement = refinement,
                         .solver = refinement->solver,
                         .choose = choose,
                         .log = log,
                         .first_iteration = refinement->iterations};
    TRY(choose(PROBLEM_OF(sequence.solver), nrhs, &sequence.candidates));
    log->last.spec = sequence.candidates.items[0].spec;
    log->last.tree.count = 0;
    TRY(examine_guesses(&sequence));
    TRY(try_inheritance(&sequence));
    const Candidates untried = sequence.candidates, *candidates = &untried;
    Candidate *candidate = choose_first(&sequence);
    Status refusal = LAMINA_OK;
    log->last.spec = sequence.has_run ? log->last.spec : candidate->spec;
    while (candidate != NULL && has_work(refinement)) {
        checkpoint_note_candidate(refinement->checkpoint, &sequence.candidates, candidate, sequence.first_iteration);
        TRY(checkpoint_between_corrections(refinement));
        if (!has_work(refinement))
            break;
        bool ready = false;
        const Status status = run_candidate(&sequence, candidate, &ready);
        if (status != LAMINA_OK && (ready || candidates->count == 1))
            return status;
        if (status != LAMINA_OK) {
            TRY(pass_over(&sequence, candidate));
            refusal = status;
        }
        sequence.first_iteration = refinement->iterations;
        candidate = choose_after_run(&sequence, candidates);
    }
    if (!sequence.has_run && refinement->checkpoint->stop == STOP_NONE)
        TRY(refusal);
    stop_reason_conclude(refinement);
    if (sequence.has_run && candidates->count > 1 && refinement_worst(refinement)->check.solved)
        sequence.solver->last.winner = sequence.solver->matrix_free.is_in_use ? sequence.running->spec : log->last.spec;
    return LAMINA_OK;
}
