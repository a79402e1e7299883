#include "auto/candidates.h"

#include "base/integer.h"
#include "base/text.h"
#include "precond/jacobi.h"
#include "auto/cost.h"

#include <math.h>

static bool is_cg(Method method) {
    return method == METHOD_CG || method == METHOD_PIPECG || method == METHOD_BLOCK_CG;
}

/* What the user has named replaces the step's own choice, and a step that is then nothing new is left out. */
static void add_step(Plan *plan, const Solver *solver, Method method, PreconditionerKind pc, Strength strength) {
    const Config *config = &solver->config;
    method = config->method != METHOD_AUTO ? config->method : method;
    if (pc == PC_ILU && (method == METHOD_LSQR || (config->pc != PC_AUTO && config->pc != PC_ILU)))
        return;
    pc = config->pc != PC_AUTO ? config->pc : pc;
    for (const PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++)
        if (entry->step.method == method && entry->step.pc == pc)
            return;
    const int32_t restart =
        method == METHOD_GMRES ? (int32_t)clamp(solver->host->matrix->rows.total, 1, config->restart) : 0;
    plan->entries[plan->count++] = (PlanEntry){.step = {method, pc, restart}, .strength = strength};
}

static Status plan_least_squares(Plan *plan, const Solver *solver) {
    const Config *config = &solver->config;
    const DistMatrix *matrix = solver->host->matrix;
    const bool tall = matrix->rows.total > matrix->columns.total;
    if (config->method != METHOD_AUTO && config->method != METHOD_LSQR && config->method != METHOD_DIRECT)
        return FAIL(&solver->job->error, LAMINA_BAD_INPUT,
                    "method %s needs a square matrix, and this one has %s rows than columns; leave out --method",
                    method_name(config->method), tall ? "more" : "fewer");
    if (config->pc > PC_JACOBI)
        return FAIL(&solver->job->error, LAMINA_BAD_INPUT,
                    "pc %s needs a square matrix, and this one has %s rows than columns; leave out --pc",
                    preconditioner_name(config->pc), tall ? "more" : "fewer");
    /* Scaling the columns changes which x is the shortest. */
    const bool scales = config->pc == PC_AUTO ? tall : config->pc == PC_JACOBI;
    plan->why = tall     ? "the matrix has more rows than columns, so x minimises the residual"
                : scales ? "the matrix has fewer rows than columns, so x is one of those that fit"
                         : "the matrix has fewer rows than columns, so x is the shortest of those that fit, or the "
                           "nearest to a guess";
    const bool is_direct = config->method == METHOD_DIRECT;
    if (!is_direct)
        add_step(plan, solver, METHOD_LSQR, scales ? PC_JACOBI : PC_NONE, STRENGTH_CHEAP);
    if (is_direct || (config->method == METHOD_AUTO && config->pc == PC_AUTO && external_is_installed(solver->job)))
        add_step(plan, solver, METHOD_DIRECT, PC_AUTO, STRENGTH_DIRECT);
    if (!is_direct && tall)
        add_step(plan, solver, METHOD_LSQR, scales ? PC_NONE : PC_JACOBI, STRENGTH_LAST_RESORT);
    return LAMINA_OK;
}

/* A block method saves iterations but makes twice the passes over the vectors, so the matrix must outweigh them. */
static Method cg_for(const Solver *solver, int32_t columns) {
    enum { LEAST_ROW = 20 };
    const DistMatrix *matrix = solver->host->matrix;
    return columns > 1 && matrix->entries >= LEAST_ROW * matrix->rows.total ? METHOD_BLOCK_CG : METHOD_CG;
}

static void plan_cheap_steps(Plan *plan, const Solver *solver, PreconditionerKind pc) {
    const Traits *traits = &solver->traits;
    if (!traits->nearly_symmetric) {
        plan->why = traits->dominant ? "the matrix is not symmetric, and its diagonal dominates"
                                     : "the matrix is not symmetric";
        if (solver->config.pc == PC_AMG) /* a cycle is worth more than the passes over a basis */
            add_step(plan, solver, METHOD_GMRES, pc, STRENGTH_CHEAP);
        add_step(plan, solver, METHOD_BICGSTAB, pc, STRENGTH_CHEAP);
        add_step(plan, solver, METHOD_GMRES, pc, STRENGTH_CHEAP);
        return;
    }
    plan->why = "the matrix is symmetric, but its diagonal is not of one sign";
    if (traits_have_one_sign(traits)) {
        plan->why = !traits->shown.symmetric ? "the matrix is symmetric but for rounding, and its diagonal has one sign"
                    : traits->dominant       ? "the matrix is symmetric, and its diagonal has one sign and dominates"
                                             : "the matrix is symmetric and its diagonal has one sign";
        add_step(plan, solver, cg_for(solver, plan->columns), pc, STRENGTH_CHEAP);
        add_step(plan, solver, cg_for(solver, plan->columns), PC_ILU, STRENGTH_CHOLESKY);
    }
    /* Made for an indefinite matrix, incomplete Cholesky factors are mostly their shift, and a cycle is indefinite. */
    const bool needs_gmres = solver->config.pc == PC_ILU || solver->config.pc == PC_AMG;
    add_step(plan, solver, needs_gmres ? METHOD_GMRES : METHOD_MINRES, pc, STRENGTH_CHEAP);
}

static void start_with(Plan *plan, int32_t index, const char *why) {
    const PlanEntry entry = plan->entries[index];
    for (int32_t k = index; k > 0; k--)
        plan->entries[k] = plan->entries[k - 1];
    plan->entries[0] = (PlanEntry){.step = entry.step, .strength = entry.strength};
    plan->why = why;
}

bool plan_weighs_multigrid(const Solver *solver) {
    return solver->outlook.suits_multigrid && solver->config.pc == PC_AUTO &&
           (solver->config.method == METHOD_AUTO || krylov_method(solver->config.method, PC_AMG) != NULL);
}

/* It goes first if the cheap step is expected to take longer. Else it waits for that one to prove slow. GMRES can
 * use the same levels where CG finds the matrix indefinite. */
static void plan_multigrid(Plan *plan, const Solver *solver) {
    const int32_t index = plan->count;
    if (solver->traits.nearly_symmetric)
        add_step(plan, solver, METHOD_CG, PC_AMG, STRENGTH_MULTIGRID);
    add_step(plan, solver, METHOD_GMRES, PC_AMG, STRENGTH_MULTIGRID);
    const double cheap = cost_of_step(solver, plan->entries[0].step, plan->columns);
    if (cheap <= cost_of_step(solver, plan->entries[index].step, plan->columns))
        return;
    for (PlanEntry *entry = plan->entries; entry < plan->entries + index; entry++) {
        if (entry->strength == STRENGTH_CHEAP) {
            entry->state = STEP_SET_ASIDE;
            entry->forecast = cheap;
        }
    }
    start_with(plan, index,
               solver->outlook.is_solid ? "the matrix looks like a solid, and is large enough to repay the set-up"
                                        : "the matrix looks like diffusion, and is large enough to repay the set-up");
}

static void plan_square(Plan *plan, const Solver *solver) {
    const Config *config = &solver->config;
    const Traits *traits = &solver->traits;
    const bool all_auto = config->method == METHOD_AUTO && config->pc == PC_AUTO;
    const bool in_blocks = config->pc == PC_AUTO && config->method != METHOD_LSQR && solver->outlook.in_blocks;
    const PreconditionerKind pc = in_blocks ? PC_BLOCK_JACOBI : PC_JACOBI;
    const bool needs_matching =
        !traits->nearly_symmetric && !in_blocks && 10 * traits->shown.zero_diagonals > solver->host->matrix->rows.total;
    if (all_auto && needs_matching)
        add_step(plan, solver, METHOD_GMRES, PC_ILU, STRENGTH_LU);
    plan_cheap_steps(plan, solver, pc);
    if (plan_weighs_multigrid(solver))
        plan_multigrid(plan, solver);
    if (all_auto && needs_matching) {
        plan->why = "the matrix is not symmetric, and much of its diagonal is zero";
        plan_set_aside(plan, &plan->entries[1], INFINITY);
    }
    add_step(plan, solver, METHOD_GMRES, PC_ILU, STRENGTH_LU);
    if (all_auto && external_is_installed(solver->job))
        add_step(plan, solver, METHOD_DIRECT, PC_AUTO, STRENGTH_DIRECT);
    const int64_t longer = smaller(smaller(6 * config->restart, MAX_RESTART), solver->host->matrix->rows.total);
    if (all_auto && longer > config->restart)
        plan->entries[plan->count++] =
            (PlanEntry){.step = {METHOD_GMRES, PC_ILU, (int32_t)longer}, .strength = STRENGTH_LAST_RESORT};
    add_step(plan, solver, METHOD_BICGSTAB, PC_JACOBI, STRENGTH_LAST_RESORT);
    add_step(plan, solver, METHOD_GMRES, PC_JACOBI, STRENGTH_LAST_RESORT);
    /* Dividing by a diagonal that is small beside its row can ruin a well-conditioned matrix. */
    if (jacobi_has_effect(traits))
        add_step(plan, solver, METHOD_GMRES, PC_NONE, STRENGTH_LAST_RESORT);
}

static void start_with_winner(Plan *plan, PlanStep winner) {
    for (int32_t i = 1; i < plan->count; i++) {
        const PlanStep step = plan->entries[i].step;
        if (step.method == winner.method && step.pc == winner.pc && step.restart == winner.restart)
            start_with(plan, i, "it solved the last right-hand side");
    }
}

Status plan_create(const Solver *solver, int32_t columns, Plan *plan) {
    const Method method = solver->config.method;
    *plan = (Plan){.columns = columns};
    if (!solver_is_square(solver))
        return plan_least_squares(plan, solver);
    if (method_is_external(method))
        add_step(plan, solver, method, PC_AUTO, STRENGTH_DIRECT);
    else
        plan_square(plan, solver);
    if (method != METHOD_AUTO)
        plan->why = "as asked";
    start_with_winner(plan, solver->winner);
    return LAMINA_OK;
}

void plan_diagnosis(const Solver *solver, int32_t columns, Plan *plan) {
    *plan = (Plan){.entries = {{.step = {solver->traits.nearly_symmetric ? METHOD_MINRES : METHOD_LSQR, PC_NONE, 0}}},
                   .count = 1,
                   .columns = columns,
                   .why = "its least residual tells whether there is a solution"};
}

static double work_of(const Plan *plan, const Solver *solver, const PlanEntry *entry) {
    if (entry->state == STEP_SET_ASIDE)
        return entry->forecast;
    return entry->strength == STRENGTH_CHEAP ? 0 : cost_of_step(solver, entry->step, plan->columns);
}

PlanEntry *plan_next(Plan *plan, const Solver *solver) {
    PlanEntry *best = NULL;
    double least = INFINITY;
    for (PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++) {
        if (entry->state == STEP_SPENT || (entry->strength == STRENGTH_LAST_RESORT && best != NULL))
            continue;
        const double work = entry->strength == STRENGTH_LAST_RESORT ? INFINITY : work_of(plan, solver, entry);
        if (best == NULL || work < least) {
            best = entry;
            least = work;
        }
    }
    return best;
}

/* A step goes back to a weaker one only on its first run, so that two cannot take turns for ever. */
double plan_rival(const Plan *plan, const Solver *solver, const PlanEntry *entry) {
    double least = INFINITY;
    for (const PlanEntry *other = plan->entries; other < plan->entries + plan->count; other++) {
        const bool is_stronger = other->state == STEP_UNTRIED && other->strength > entry->strength &&
                                 other->strength != STRENGTH_LAST_RESORT;
        if (is_stronger || (other->state == STEP_SET_ASIDE && entry->state == STEP_UNTRIED))
            least = fmin(least, work_of(plan, solver, other));
    }
    return least;
}

void plan_set_aside(Plan *plan, PlanEntry *entry, double forecast) {
    for (PlanEntry *other = plan->entries; other < plan->entries + plan->count; other++) {
        if (other == entry || (other->state == STEP_UNTRIED && other->strength == entry->strength)) {
            other->state = STEP_SET_ASIDE;
            other->forecast = other == entry ? forecast : INFINITY;
        } else if (other->state == STEP_SET_ASIDE && other->strength == entry->strength) {
            other->forecast = fmax(other->forecast, forecast);
        }
    }
}

void plan_rule_out_cg(Plan *plan) {
    for (PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++)
        entry->state = is_cg(entry->step.method) ? STEP_SPENT : entry->state;
}
