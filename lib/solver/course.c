#include "solver/course.h"

#include "base/text.h"
#include "solver/checkpoint/checkpoint.h"
#include "solver/diagnosis.h"
#include "solver/explain.h"
#include "solver/rounds.h"
#include "solver/setup.h"

#include <math.h>

typedef struct Course {
    Refinement *refinement;
    Solver *solver;
    Plan plan;
    CourseLog *log;
    int64_t first_iteration; /* of the step at hand */
    bool has_run;
    char why[LAMINA_MESSAGE_SIZE];
} Course;

const char *course_preconditioner_name(const Solver *solver, PlanStep step) {
    const bool is_external = krylov_method(step.method, step.pc) == NULL && solver->external != NULL;
    return is_external ? external_name(solver->external) : preconditioner_name(step.pc);
}

static void announce(const Course *course, PlanStep step, int32_t restart) {
    char cycle[sizeof(ShortText)] = "";
    if (restart > 0)
        text_format(cycle, sizeof cycle, "(%d)", restart);
    job_log(course->solver->job, LAMINA_LOG_INFO, "%s%s with %s: %s", method_name(step.method), cycle,
            step.pc == PC_NONE ? "no preconditioner" : course_preconditioner_name(course->solver, step), course->why);
}

static void log_step(const Course *course, PlanStep step, int32_t restart) {
    CourseLog *log = course->log;
    log->last = step;
    /* A solve follows at most two plans, whose steps may each be resumed once, and then one step to diagnose. */
    _Static_assert(LAMINA_MOST_STEPS > 2 * 2 * MAX_PLAN_STEPS, "room for every step");
    if (log->count == LAMINA_MOST_STEPS)
        return;
    lamina_step *entry = &log->steps[log->count++];
    *entry = (lamina_step){.method = method_name(step.method),
                           .preconditioner = course_preconditioner_name(course->solver, step),
                           .restart = restart,
                           .first_iteration = course->first_iteration};
    text_format(entry->why, sizeof entry->why, "%s", course->why);
}

/* The first one that a method could still improve, or NULL. */
static const Column *open_column(const Refinement *refinement) {
    for (const Column *column = refinement->columns; column < refinement->columns + refinement->count; column++)
        if (column_is_open(column))
            return column;
    return NULL;
}

static void note_outcome(Course *course, PlanEntry *entry) {
    const Refinement *refinement = course->refinement;
    const Column *open = open_column(refinement);
    entry->state = STEP_SPENT;
    if (open == NULL)
        return;
    explain_stop(refinement, open, entry->step, course->why);
    if (open->stop == STOP_TOO_SLOW)
        plan_set_aside(&course->plan, entry, refinement->race.iterations_left * refinement->race.iteration_work);
    if (open->stop == STOP_BREAKDOWN && entry->step.method == METHOD_CG)
        plan_rule_out_cg(&course->plan);
}

/* `*ready` tells a failure to set up, which another step may get round, from one of the devices. */
static Status run_step(Course *course, PlanEntry *entry, bool *ready) {
    Solver *solver = course->solver;
    const PlanStep step = entry->step;
    const bool on_devices = krylov_method(step.method, step.pc) != NULL;
    Krylov krylov = {0};
    TRY(on_devices ? solver_prepare(solver, step, course->plan.columns, &krylov)
                   : solver_prepare_external(solver, step.method));

    *ready = on_devices;
    entry->state = entry->state == STEP_SET_ASIDE ? STEP_RESUMED : entry->state;
    announce(course, step, krylov.restart);
    checkpoint_note_step(course->refinement->checkpoint, &course->plan, entry, course->first_iteration);
    const Status status = rounds_run(course->refinement, on_devices ? &krylov : NULL,
                                     (Race){.rival = plan_rival(&course->plan, solver, entry),
                                            .is_last_resort = entry->strength == STRENGTH_LAST_RESORT,
                                            .first_iteration = course->first_iteration});
    krylov_destroy(&krylov);
    TRY(status);
    log_step(course, step, krylov.restart);
    course->has_run = true;
    note_outcome(course, entry);
    return LAMINA_OK;
}

/* Fails only if a device has. */
static Status pass_over(Course *course, PlanEntry *entry) {
    Solver *solver = course->solver;
    const PlanStep step = entry->step;
    TRY(job_agree(solver->job, device_status(&solver->device)));
    job_log(solver->job, LAMINA_LOG_WARNING, "%s%s%s cannot run: %s", method_name(step.method),
            step.pc > PC_NONE ? " with " : "", step.pc > PC_NONE ? preconditioner_name(step.pc) : "",
            solver->job->error.message);
    text_format(course->why, sizeof course->why, "it is the best that can run here");
    entry->state = STEP_SPENT;
    return LAMINA_OK;
}

static PlanEntry *choose_first(Course *course) {
    course->first_iteration = course->refinement->iterations;
    PlanEntry *entry = checkpoint_restore_plan(course->refinement, &course->plan, &course->first_iteration);
    text_format(course->why, sizeof course->why, "%s",
                entry != NULL ? "the checkpoint was taken in this step" : course->plan.why);
    return entry != NULL ? entry : course->plan.entries;
}

static bool has_work(const Refinement *refinement) {
    return open_column(refinement) != NULL && checkpoint_lets_go_on(refinement);
}

/* The analysis tells what the direct solver really costs, so the choice is made again after it. */
static PlanEntry *choose_next(Course *course) {
    Solver *solver = course->solver;
    PlanEntry *next = plan_next(&course->plan, solver);
    if (next != NULL && next->step.method == METHOD_DIRECT && solver->external == NULL &&
        solver_prepare_external(solver, METHOD_DIRECT) == LAMINA_OK)
        next = plan_next(&course->plan, solver);
    return next;
}

/* A target that is tighter than the tolerance is worth every step but the last resorts. */
static void accept_promise(Refinement *refinement) {
    for (Column *column = refinement->columns; column < refinement->columns + refinement->count; column++) {
        const Stop stop = column->stop;
        if (column->check.solved || column->criterion.target.by_rows == column->criterion.promise.by_rows ||
            refinement->checkpoint->stop != STOP_NONE)
            continue;
        column->criterion.target = column->criterion.promise;
        column_check(column);
        column->stop = column->check.solved ? column->stop : stop;
        if (column->check.solved)
            job_log(refinement->solver->job, LAMINA_LOG_WARNING,
                    "x meets the tolerance, but the coefficients jump by %.0e, and its error may be as many times "
                    "larger",
                    refinement->solver->contrast);
    }
}

Status course_follow(Refinement *refinement, const Plan *plan, CourseLog *log) {
    Solver *solver = refinement->solver;
    Course course = {.refinement = refinement, .solver = solver, .plan = *plan, .log = log};
    PlanEntry *entry = choose_first(&course);
    Status refusal = LAMINA_OK;
    log->last = entry->step;
    while (entry != NULL && has_work(refinement)) {
        checkpoint_note_step(refinement->checkpoint, &course.plan, entry, course.first_iteration);
        TRY(checkpoint_between_rounds(refinement));
        if (!has_work(refinement))
            break;
        bool ready = false;
        const Status status = run_step(&course, entry, &ready);
        if (status != LAMINA_OK && (ready || plan->count == 1))
            return status;
        if (status != LAMINA_OK) {
            TRY(pass_over(&course, entry));
            refusal = status;
        }
        course.first_iteration = refinement->iterations;
        entry = has_work(refinement) ? choose_next(&course) : NULL;
        if (entry == NULL || entry->strength == STRENGTH_LAST_RESORT)
            accept_promise(refinement);
    }
    if (!course.has_run && refinement->checkpoint->stop == STOP_NONE)
        TRY(refusal);
    diagnosis_conclude(refinement);
    if (course.has_run && plan->count > 1 && refinement_worst(refinement)->check.solved)
        solver->winner = log->last;
    return LAMINA_OK;
}
