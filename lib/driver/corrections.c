#include "driver/corrections.h"

#include "base/clock.h"
#include "base/integer.h"
#include "base/text.h"
#include "driver/checkpoint/checkpoint.h"
#include "driver/least_squares.h"
#include "driver/patience.h"
#include "driver/stop_reason.h"
#include "krylov/type.h"

#include <math.h>
#include <string.h>

static void count_iteration(Refinement *refinement, double residual, bool latest) {
    const Solver *solver = refinement->solver;
    refinement->iterations++;
    refinement_record(refinement, residual);
    if (latest && solver->progress != NULL)
        solver->progress(solver->progress_user, &(lamina_progress){refinement->iterations, residual,
                                                                   rhs_tolerance(refinement_worst(refinement)),
                                                                   clock_seconds() - refinement->start});
}

static void observe(void *user, const double *residuals, bool latest) {
    Refinement *refinement = user;
    double worst = 0;
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        const double residual = rhs->stop == STOP_NONE ? residuals[rhs - refinement->rhs] * rhs->shown_unit : 0;
        worst = residual <= worst ? worst : residual;
    }
    count_iteration(refinement, worst, latest);
}

static void estimate_if_due(Refinement *refinement) {
    const History *history = &refinement->solver->last.history;
    const int64_t iterations = refinement->iterations;
    if (isinf(refinement->rule.estimate_work) || iterations < refinement->next_estimate)
        return;
    refinement->next_estimate = iterations + 1 + (iterations - refinement->rule.first_iteration) / 4;
    if (job_max(refinement->solver->job, refinement->history_lost) == 0 &&
        switch_rule_wants_estimate(&refinement->rule, iterations, history->values + refinement->first_record,
                                   history->length - refinement->first_record, refinement_worst(refinement)->aim))
        refinement->estimate(refinement->estimate_user);
}

static bool is_too_slow(void *user) {
    Refinement *refinement = user;
    estimate_if_due(refinement);
    if (switch_rule_is_overdue(&refinement->rule, refinement->iterations))
        return true;
    const History *history = &refinement->solver->last.history;
    return switch_rule_looks(&refinement->rule, refinement->iterations) &&
           job_max(refinement->solver->job, refinement->history_lost) == 0 &&
           switch_rule_fires(&refinement->rule, history->values + refinement->first_record,
                             history->length - refinement->first_record, refinement_worst(refinement)->aim);
}

static Stop take_pause(void *user, const Goal *goals) {
    Refinement *refinement = user;
    return checkpoint_amid_correction(refinement, krylov_of(refinement->root), goals);
}

/* Of a correction whose right-hand side has this norm, once it has been divided by `unit`. The two residuals do not
 * fall in step, nor does a recurrence stay exact, so it aims a little lower unless it is the first of a matrix with
 * level rows.
 */
Goal corrections_goal(const Refinement *refinement, Rhs *rhs, double initial, double unit, bool first) {
    const Solver *solver = refinement->solver;
    const Check *check = &rhs->check;
    const bool is_exact =
        first && solver_row_scales(solver)->largest == NULL && solver_is_square(solver) && !check->at_floor;
    const double reduction = (is_exact ? 1 : 0.5) * check->reduction;
    /* In floats, rounding soon gives a singular system's residual a part that no x removes. */
    const double most_gain = !solver->tree.single ? 1e-15 : solver_has_constant_null_vector(solver) ? 1e-3 : 1e-5;
    rhs->shown_unit = check->remaining > 0 ? rhs_residual(rhs) / (check->remaining / unit) : 0;
    rhs->aim = reduction * rhs_residual(rhs);
    return (Goal){.initial = initial / unit, .target = fmax(reduction * check->remaining, most_gain * initial) / unit};
}

/* Leaves the correction's right-hand side in the checker's `row_scratch`. */
static Goal begin_correction(Refinement *refinement, Rhs *rhs, bool first) {
    const Solver *solver = refinement->solver;
    const Layout *rows = &solver->system.host->matrix->rows;
    Check check = rhs->check;
    if (solver_has_constant_null_vector(solver)) {
        const double mean = host_mean(solver->job, rhs->r, rows);
#pragma omp parallel for num_threads(solver->job->threads)
        for (int32_t row = 0; row < rows->count; row++)
            rhs->r[row] -= mean;
        check.remaining = INFINITY; /* no row may be left out */
    } else if (rhs->outside != NULL) {
        host_add_multiple(solver->job, rhs->r, rhs->r, -1, rhs->outside, rows->count);
        check.remaining = INFINITY;
    }
    double *vector = check_correction_rhs(&rhs->criterion, &check, rhs->x, rhs->r);
    constraints_clear(&solver->system.constraints, vector);
    const double norm = host_norms(solver->job, vector, rows->count).euclidean;
    rhs->unit = power_of_two_near(norm);
    host_scale(solver->job, vector, 1 / rhs->unit, rows->count);
    if (!solver_is_square(solver)) {
        Goal goal = corrections_goal(refinement, rhs, check.remaining, rhs->unit / rhs->criterion.b_unit, first);
        goal.misfit_target = 0.5 * check.misfit_reduction * norm / rhs->unit;
        return goal;
    }
    Goal goal = corrections_goal(refinement, rhs, norm, rhs->unit, first);
    if (rhs->unreachable < rhs->criterion.target.plain)
        goal.target *= sqrt(1 - pow(rhs->unreachable / rhs->criterion.target.plain, 2));
    return goal;
}

/* Leaves A'r, as the right-hand side, in the checker's `column_scratch`. */
static Goal begin_normal_correction(Refinement *refinement, Rhs *rhs) {
    Solver *solver = refinement->solver;
    const double norm = least_squares_gradient(&rhs->criterion, rhs->r).euclidean, unit = power_of_two_near(norm);
    host_scale(solver->job, refinement->checker.column_scratch, 1 / unit, solver->system.host->matrix->columns.count);
    rhs->unit = unit * rhs->criterion.b_unit;
    Goal goal = corrections_goal(refinement, rhs, norm, unit, false);
    goal.target = fmax(goal.target, 1e-4 * goal.initial);
    return goal;
}

static Status load_residuals(Refinement *refinement, bool first, Goal *goals, int32_t nrhs) {
    LinOp *root = refinement->root;
    const Checker *checker = &refinement->checker;
    const bool is_normal = krylov_of(root) != NULL && krylov_of(root)->method->is_normal;
    Status status = LAMINA_OK;
    for (int32_t c = 0; c < nrhs; c++) {
        Rhs *rhs = &refinement->rhs[c];
        goals[c] = (Goal){.stop = STOP_CONVERGED};
        if (c >= refinement->count || rhs->stop != STOP_NONE)
            continue;
        goals[c] = is_normal ? begin_normal_correction(refinement, rhs) : begin_correction(refinement, rhs, first);
        if (status == LAMINA_OK)
            status = root->type->solver->load(root, c, is_normal ? checker->column_scratch : checker->row_scratch);
    }
    return job_agree(refinement->solver->job, status);
}

static Status fetch_corrections(Refinement *refinement, const Goal *goals) {
    Solver *solver = refinement->solver;
    LinOp *root = refinement->root;
    for (int32_t c = 0; c < refinement->count;) {
        Rhs *columns[HOST_RHS];
        int32_t count = 0;
        for (; c < refinement->count && count < HOST_RHS; c++) {
            if (refinement->rhs[c].stop != STOP_NONE)
                continue;
            refinement->rhs[c].stop = goals[c].stop;
            root->type->solver->fetch(root, c, refinement->trials[count]);
            columns[count++] = &refinement->rhs[c];
        }
        TRY(job_agree(solver->job, device_status(&solver->device)));
        if (count > 0)
            refinement_take_corrections(refinement, columns, count);
    }
    return LAMINA_OK;
}

static int32_t columns_of_root(const Refinement *refinement) {
    const Krylov *krylov = krylov_of(refinement->root);
    return krylov != NULL ? krylov->frame.nrhs : refinement->count;
}

Status corrections_run_task(Refinement *refinement, SolveTask task) {
    Solver *solver = refinement->solver;
    LinOp *root = refinement->root;
    Krylov *krylov = krylov_of(root);
    task.nrhs = columns_of_root(refinement);
    task.limit = smaller(task.limit, krylov != NULL && solver->tree.single ? 1 << 24 : INT64_MAX);
    task.patience = krylov != NULL ? patience_for(refinement, krylov) : INT64_MAX;
    if (solver->matrix_free.is_in_use)
        krylov->stand_in = &solver->matrix_free.op;
    const Status status = root->type->solver->run(root, &task);
    if (solver->matrix_free.is_in_use)
        krylov->stand_in = NULL;
    TRY(status);
    return solver->matrix_free.status;
}

Status corrections_iterate(Refinement *refinement, Goal *goals) {
    Solver *solver = refinement->solver;
    const double start = clock_seconds();
    TRY(corrections_run_task(refinement, (SolveTask){.goals = goals,
                                                     .limit = solver->config.max_iterations - refinement->iterations,
                                                     .observe = observe,
                                                     .is_too_slow = is_too_slow,
                                                     .pause = take_pause,
                                                     .aim = checkpoint_aim,
                                                     .user = refinement}));
    solver->last.iterate_seconds += krylov_of(refinement->root) != NULL ? clock_seconds() - start : 0;
    return refinement->checkpoint->failure;
}

static Status correct(Refinement *refinement, bool first) {
    Goal goals[MAX_RHS];
    TRY(load_residuals(refinement, first, goals, columns_of_root(refinement)));
    TRY(corrections_iterate(refinement, goals));
    return fetch_corrections(refinement, goals);
}

/* All right-hand sides together count as one iteration. */
static Status correct_least_squares(Refinement *refinement) {
    LinOp *root = refinement->root;
    double *trial = refinement->trials[0];
    const size_t bytes = (size_t)refinement->solver->system.host->matrix->columns.count * sizeof *trial;
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        if (rhs->stop != STOP_NONE)
            continue;
        if (rhs->has_guess)
            memcpy(trial, rhs->x, bytes);
        else /* what another method has left in the null space would stay */
            memset(trial, 0, bytes);
        TRY(root->type->solver->least_squares(root, rhs->criterion.b, trial, rhs->r));
        rhs->stop = STOP_CONVERGED;
        refinement_take_least_squares(refinement, rhs);
    }
    count_iteration(refinement, rhs_residual(refinement_worst(refinement)), true);
    return LAMINA_OK;
}

/* What a checkpoint has left of a correction may be too short to show a gain. */
static Check check_to_beat(const Refinement *refinement, const Rhs *rhs) {
    return refinement->is_resuming ? (Check){.remaining = INFINITY} : rhs->check;
}

/* Multigrid for a definite matrix, and complete factors, lower the error about as they do the residual, also in a
 * region that floats. Multigrid does not once the matrix has been scaled, which takes constants out of its
 * near-nullspace; nor in stiff groups, where its first cycle removes nearly all of b and little of the error. */
static void trust_method(Rhs *rhs) {
    Criterion *criterion = &rhs->criterion;
    const double enough = fmin(1e-6 * rhs->check.residual.by_rows, criterion->promise.by_rows);
    if (enough > criterion->target.by_rows) {
        criterion->target.by_rows = enough;
        check_take_target(criterion, &rhs->check);
    }
}

/* A correction that starts far above where the last one ended tells nothing of that one's pace. */
static void restart_forecast_if_set_back(Refinement *refinement) {
    const History *history = &refinement->solver->last.history;
    const bool is_set_back =
        history->length > 0 && rhs_residual(refinement_worst(refinement)) > 100 * history->values[history->length - 1];
    refinement->first_record = is_set_back ? history->length : refinement->first_record;
}

static bool lowers_error(const Refinement *refinement) {
    const Krylov *krylov = krylov_of(refinement->root);
    const Traits *traits = &refinement->solver->system.traits;
    if (krylov == NULL)
        return linop_has(refinement->root, PROPERTY_LOWERS_ERROR);
    return linop_has(krylov->pc, PROPERTY_LOWERS_ERROR) && krylov->method->requirement == REQUIRE_DEFINITE &&
           traits->nearly_symmetric && !traits_have_unit_diagonal(traits) &&
           !refinement->solver->system.has_stiff_groups;
}

void corrections_begin(Refinement *refinement, LinOp *root, SwitchRule rule) {
    refinement->root = root;
    refinement->rule = rule;
    refinement->first_record =
        larger(refinement->solver->last.history.length - (refinement->iterations - rule.first_iteration), 0);
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        rhs->stop = rhs_is_open(rhs) ? STOP_NONE : rhs->stop;
        if (rhs->stop == STOP_NONE && solver_has_constraints(refinement->solver) && !rhs->meets_constraints)
            refinement_impose_constraints(refinement, rhs);
        if (rhs->stop == STOP_NONE && !rhs->estimate.is_made && lowers_error(refinement))
            trust_method(rhs);
    }
}

static void restart(Refinement *refinement) {
    const Solver *solver = refinement->solver;
    Krylov *krylov = krylov_of(refinement->root);
    job_log(solver->job, LAMINA_LOG_DETAIL, "iteration %s: restarting from the true residual, %.2e",
            text_count(refinement->iterations).text, rhs_residual(refinement_worst(refinement)));
    restart_forecast_if_set_back(refinement);
    if (krylov != NULL && krylov->least_squares && solver->tree.single && krylov->method->refiner != NULL) {
        frame_drop_graph(&krylov->frame);
        krylov->method = krylov->method->refiner;
    }
}

Status corrections_run(Refinement *refinement, LinOp *root, SwitchRule rule) {
    const bool is_augmented = !solver_is_square(refinement->solver) && root->type->solver->least_squares != NULL;
    corrections_begin(refinement, root, rule);
    for (bool first = true, again = true; again; first = false) {
        Check before[MAX_RHS];
        bool takes_part[MAX_RHS] = {false};
        for (int32_t c = 0; c < refinement->count; c++) {
            before[c] = check_to_beat(refinement, &refinement->rhs[c]);
            takes_part[c] = refinement->rhs[c].stop == STOP_NONE;
        }
        if (!first)
            restart(refinement);
        checkpoint_note_correction(refinement, krylov_of(root) == NULL);
        TRY(is_augmented ? correct_least_squares(refinement) : correct(refinement, first));
        again = refinement->is_resuming = false;
        for (int32_t c = 0; c < refinement->count; c++) {
            if (takes_part[c])
                stop_reason_revise(refinement, &refinement->rhs[c], &before[c]);
            if (refinement->rhs[c].stop == STOP_NONE &&
                switch_rule_is_overdue(&refinement->rule, refinement->iterations))
                refinement->rhs[c].stop = STOP_TOO_SLOW;
            again = again || refinement->rhs[c].stop == STOP_NONE;
        }
        if (again)
            TRY(checkpoint_between_corrections(refinement));
        again = again && refinement->checkpoint->stop == STOP_NONE;
    }
    return LAMINA_OK;
}
