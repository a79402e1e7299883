#include "solver/rounds.h"

#include "base/clock.h"
#include "base/integer.h"
#include "base/text.h"
#include "device/reals.h"
#include "solver/checkpoint/checkpoint.h"
#include "solver/cost.h"
#include "solver/diagnosis.h"
#include "solver/least_squares.h"

#include <math.h>
#include <string.h>

static void count_iteration(Refinement *refinement, double residual, bool latest) {
    const Solver *solver = refinement->solver;
    refinement->iterations++;
    refinement_record(refinement, residual);
    if (latest && solver->progress != NULL)
        solver->progress(solver->progress_user, &(lamina_progress){refinement->iterations, residual,
                                                                   column_tolerance(refinement_worst(refinement)),
                                                                   clock_seconds() - refinement->start});
}

static void observe(void *user, const double *residuals, bool latest) {
    Refinement *refinement = user;
    double worst = 0;
    for (Column *column = refinement->columns; column < refinement->columns + refinement->count; column++) {
        const double residual =
            column->stop == STOP_NONE ? residuals[column - refinement->columns] * column->shown_unit : 0;
        worst = residual <= worst ? worst : residual;
    }
    count_iteration(refinement, worst, latest);
}

static bool is_too_slow(void *user) {
    enum { LEAST_ITERATIONS = 30 };
    Refinement *refinement = user;
    const History *history = &refinement->solver->history;
    Race *race = &refinement->race;
    const int64_t done = refinement->iterations - race->first_iteration;
    if (done < larger(race->next_look, LEAST_ITERATIONS) || (double)done * race->iteration_work < 0.5 * race->rival)
        return false;
    race->next_look = done + done / 8;
    if (job_max(refinement->solver->job, refinement->history_lost) != 0)
        return false;
    race->iterations_left = cost_iterations_left(
        history->values + race->first_record, history->length - race->first_record, refinement_worst(refinement)->aim);
    return race->iterations_left * race->iteration_work > race->rival;
}

static Stop pause_round(void *user, Krylov *krylov, const KrylovGoal *goals) {
    return checkpoint_amid_round(user, krylov, goals);
}

/* On a symmetric matrix CG's error falls even while its residual does not, and the method itself notices if not.
 * Factors or levels that bring no progress soon will bring none. */
static int64_t patience_of(const Refinement *refinement, const Krylov *krylov) {
    enum { LEAST = 2000, SHORT = 500 };
    const Solver *solver = refinement->solver;
    const bool factors = krylov->pc->request.kind >= PC_ILU;
    if (refinement_worst(refinement)->check.at_floor) /* all that is left to find is whether x has settled */
        return LEAST;
    if (krylov->least_squares) /* ||r|| falls all the while that A'r, which is watched, does not */
        return solver->single ? larger(LEAST, 4 * solver->host->matrix->columns.total) : INT64_MAX;
    if (krylov->method->use == USE_DEFINITE && solver->traits.nearly_symmetric && !factors)
        return solver->single ? larger(LEAST, 4 * solver->host->matrix->rows.total) : INT64_MAX;
    return larger(factors || refinement->race.is_last_resort ? SHORT : LEAST,
                  (refinement->race.is_last_resort ? 2 : 5) * (int64_t)krylov->restart);
}

/* Of a round whose right-hand side has this norm, once it has been divided by `unit`. The two residuals do not fall in
 * step, nor does a recurrence stay exact, so it aims a little lower unless it is the first of a matrix with level rows.
 */
static KrylovGoal goal_of(const Refinement *refinement, Column *column, double initial, double unit, bool first) {
    const Solver *solver = refinement->solver;
    const Check *check = &column->check;
    const bool is_exact = first && solver->scales.largest == NULL && solver_is_square(solver) && !check->at_floor;
    const double reduction = (is_exact ? 1 : 0.5) * check->reduction, most_gain = solver->single ? 1e-5 : 1e-15;
    column->shown_unit = check->remaining > 0 ? column_residual(column) / (check->remaining / unit) : 0;
    column->aim = reduction * column_residual(column);
    return (KrylovGoal){.initial = initial / unit,
                        .target = fmax(reduction * check->remaining, most_gain * initial) / unit};
}

/* Leaves the round's right-hand side in the checker's `row_scratch`. */
static KrylovGoal begin_round(Refinement *refinement, Column *column, bool first) {
    const Solver *solver = refinement->solver;
    const Layout *rows = &solver->host->matrix->rows;
    Check check = column->check;
    if (solver_has_constant_null_vector(solver)) {
        const double mean = host_mean(solver->job, column->r, rows);
        for (int32_t row = 0; row < rows->count; row++)
            column->r[row] -= mean;
        check.remaining = INFINITY; /* no row may be left out */
    }
    double *rhs = check_correction_rhs(&column->criterion, &check, column->x, column->r);
    const double norm = host_norms(solver->job, rhs, rows->count).euclidean;
    column->unit = power_of_two_near(norm);
    host_scale(solver->job, rhs, 1 / column->unit, rows->count);
    if (!solver_is_square(solver)) {
        KrylovGoal goal = goal_of(refinement, column, check.remaining, column->unit / column->criterion.b_unit, first);
        goal.misfit_target = 0.5 * check.misfit_reduction * norm / column->unit;
        return goal;
    }
    KrylovGoal goal = goal_of(refinement, column, norm, column->unit, first);
    if (column->unreachable < column->criterion.target.plain)
        goal.target *= sqrt(1 - pow(column->unreachable / column->criterion.target.plain, 2));
    return goal;
}

/* Uploads A'r as the right-hand side. */
static KrylovGoal begin_normal_round(Refinement *refinement, Column *column, Buffer b) {
    Solver *solver = refinement->solver;
    const int32_t unknowns = solver->space.shape.unknowns;
    double *gradient = refinement->checker.column_scratch;
    const double norm = least_squares_gradient(&column->criterion, column->r).euclidean, unit = power_of_two_near(norm);
    host_scale(solver->job, gradient, 1 / unit, unknowns);
    reals_write(&solver->device, b, gradient, unknowns);
    column->unit = unit * column->criterion.b_unit;
    KrylovGoal goal = goal_of(refinement, column, norm, unit, false);
    goal.target = fmax(goal.target, 1e-4 * goal.initial);
    return goal;
}

static Status fetch_corrections(Refinement *refinement, const Krylov *krylov, const KrylovGoal *goals) {
    Solver *solver = refinement->solver;
    for (int32_t c = 0; c < refinement->count;) {
        Column *columns[HOST_COLUMNS];
        int32_t count = 0;
        for (; c < refinement->count && count < HOST_COLUMNS; c++) {
            if (refinement->columns[c].stop != STOP_NONE)
                continue;
            refinement->columns[c].stop = goals[c].stop;
            workspace_download(&solver->space, refinement->trials[count],
                               buffer_column(krylov_vector(krylov, VECTOR_BEST), c));
            columns[count++] = &refinement->columns[c];
        }
        TRY(job_agree(solver->job, device_status(&solver->device)));
        if (count > 0)
            refinement_take_corrections(refinement, columns, count, solver->exponent);
    }
    return LAMINA_OK;
}

static Status run_on_devices(Refinement *refinement, Krylov *krylov, bool first) {
    Solver *solver = refinement->solver;
    Workspace *space = &solver->space;
    KrylovGoal goals[MAX_COLUMNS];
    krylov_clear(krylov, VECTOR_B, VECTOR_B + 1);
    for (int32_t c = 0; c < space->shape.columns; c++) {
        Column *column = &refinement->columns[c];
        goals[c] = (KrylovGoal){.stop = STOP_CONVERGED};
        if (c >= refinement->count || column->stop != STOP_NONE)
            continue;
        const Buffer b = buffer_column(krylov_vector(krylov, VECTOR_B), c);
        if (krylov->method->is_normal) {
            goals[c] = begin_normal_round(refinement, column, b);
            continue;
        }
        goals[c] = begin_round(refinement, column, first);
        workspace_upload(space, b, refinement->checker.row_scratch);
    }
    const int64_t countable = solver->single ? 1 << 24 : INT64_MAX;
    const int64_t limit = smaller(solver->config.max_iterations - refinement->iterations, countable);
    const double start = clock_seconds();
    krylov->aim = checkpoint_aim;
    krylov->aim_user = refinement;
    krylov_run(krylov, &(KrylovTask){goals, limit, patience_of(refinement, krylov), observe, is_too_slow, pause_round,
                                     refinement});
    solver->iterate_seconds += clock_seconds() - start;
    TRY(refinement->checkpoint->failure);
    return fetch_corrections(refinement, krylov, goals);
}

typedef struct ExternalRun {
    Refinement *refinement;
    const Column *column;
} ExternalRun;

static void observe_external(void *user, double residual, bool latest) {
    const ExternalRun *run = user;
    count_iteration(run->refinement, residual * run->column->shown_unit, latest);
}

static bool is_called_off(void *user) {
    const ExternalRun *run = user;
    return checkpoint_is_called_off(run->refinement);
}

static Status run_augmented(Refinement *refinement, Column *column) {
    const Solver *solver = refinement->solver;
    double *trial = refinement->trials[0];
    const size_t bytes = (size_t)solver->host->matrix->columns.count * sizeof *trial;
    if (column->has_guess)
        memcpy(trial, column->x, bytes);
    else /* what another method has left in the null space would stay */
        memset(trial, 0, bytes);
    TRY(augmented_solve(&solver->augmented, solver->external, &column->criterion, trial, column->r));
    column->stop = STOP_CONVERGED;
    refinement_take_least_squares(refinement, column);
    count_iteration(refinement, column_residual(column), true);
    return LAMINA_OK;
}

static Status run_square(Refinement *refinement, Column *column, bool first) {
    const Solver *solver = refinement->solver;
    const KrylovGoal goal = begin_round(refinement, column, first);
    const ExternalTask task = {goal.initial > 0 ? fmin(goal.target / goal.initial, 0.5) : 0.5,
                               solver->config.max_iterations - refinement->iterations, observe_external,
                               &(ExternalRun){refinement, column}, is_called_off};
    TRY(external_solve(solver->external, refinement->checker.row_scratch, refinement->trials[0], &task, &column->stop));
    refinement_take_corrections(refinement, &column, 1, 0);
    return LAMINA_OK;
}

/* The columns take turns, and the one that took longest is counted. */
static Status run_external(Refinement *refinement, bool first) {
    Solver *solver = refinement->solver;
    const int64_t iterations = refinement->iterations, records = solver->history.length;
    int64_t most = 0;
    for (Column *column = refinement->columns; column < refinement->columns + refinement->count; column++) {
        if (column->stop == STOP_NONE)
            column->stop = refinement->checkpoint->stop;
        if (column->stop != STOP_NONE)
            continue;
        refinement->iterations = iterations;
        solver->history.length = records;
        TRY(solver_is_square(solver) ? run_square(refinement, column, first) : run_augmented(refinement, column));
        if (refinement->checkpoint->stop != STOP_NONE)
            column->stop = refinement->checkpoint->stop;
        most = larger(most, refinement->iterations - iterations);
    }
    while (refinement->iterations < iterations + most)
        count_iteration(refinement, solver->history.length > 0 ? solver->history.values[solver->history.length - 1] : 0,
                        false);
    return LAMINA_OK;
}

/* What a checkpoint has left of a round may be too short to show a gain. */
static Check check_to_beat(const Refinement *refinement, const Column *column) {
    return refinement->is_resuming ? (Check){.remaining = INFINITY} : column->check;
}

/* Multigrid for a definite matrix, and complete factors, lower the error about as they do the residual, also in a
 * region that floats. Multigrid does not once the matrix has been scaled, which takes constants out of its
 * near-nullspace. */
static void trust_method(Column *column) {
    Criterion *criterion = &column->criterion;
    const double enough = fmin(1e-6 * column->check.residual.by_rows, criterion->promise.by_rows);
    if (enough > criterion->target.by_rows) {
        criterion->target.by_rows = enough;
        column_check(column);
    }
}

/* A round that starts far above where the last one ended tells nothing of that one's pace. */
static void restart_race_if_set_back(Refinement *refinement) {
    const History *history = &refinement->solver->history;
    const bool is_set_back = history->length > 0 &&
                             column_residual(refinement_worst(refinement)) > 100 * history->values[history->length - 1];
    refinement->race.first_record = is_set_back ? history->length : refinement->race.first_record;
}

Status rounds_run(Refinement *refinement, Krylov *krylov, Race race) {
    const Solver *solver = refinement->solver;
    race.iteration_work = krylov != NULL ? cost_of_iteration(solver, krylov) : 0;
    race.first_record = larger(solver->history.length - (refinement->iterations - race.first_iteration), 0);
    refinement->race = race;
    for (Column *column = refinement->columns; column < refinement->columns + refinement->count; column++) {
        column->stop = column_is_open(column) ? STOP_NONE : column->stop;
        if (column->stop == STOP_NONE &&
            (krylov != NULL ? krylov->pc->request.kind == PC_AMG && krylov->method->use == USE_DEFINITE &&
                                  solver->traits.nearly_symmetric && !traits_have_unit_diagonal(&solver->traits)
                            : solver->config.method != METHOD_PETSC))
            trust_method(column);
    }
    for (bool first = true, again = true; again; first = false) {
        Check before[MAX_COLUMNS];
        bool takes_part[MAX_COLUMNS] = {false};
        for (int32_t c = 0; c < refinement->count; c++) {
            before[c] = check_to_beat(refinement, &refinement->columns[c]);
            takes_part[c] = refinement->columns[c].stop == STOP_NONE;
        }
        if (!first) {
            job_log(solver->job, LAMINA_LOG_DETAIL, "iteration %s: going on from the true residual, %.2e",
                    text_count(refinement->iterations).text, column_residual(refinement_worst(refinement)));
            restart_race_if_set_back(refinement);
        }
        if (!first && krylov != NULL && krylov->least_squares && krylov->single && krylov->method->refiner != NULL) {
            krylov_destroy(krylov);
            krylov->method = krylov->method->refiner;
        }
        checkpoint_note_round(refinement, krylov == NULL);
        TRY(krylov != NULL ? run_on_devices(refinement, krylov, first) : run_external(refinement, first));
        again = refinement->is_resuming = false;
        for (int32_t c = 0; c < refinement->count; c++) {
            if (takes_part[c])
                diagnosis_after_round(refinement, krylov, &refinement->columns[c], &before[c]);
            again = again || refinement->columns[c].stop == STOP_NONE;
        }
        if (again)
            TRY(checkpoint_between_rounds(refinement));
        again = again && refinement->checkpoint->stop == STOP_NONE;
    }
    return LAMINA_OK;
}
