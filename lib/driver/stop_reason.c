#include "driver/stop_reason.h"

#include "driver/checkpoint/checkpoint.h"
#include "krylov/type.h"

#include <float.h>

/* What rounding leaves of the constant part of a consistent b does not count. */
bool rhs_has_no_solution(const Rhs *rhs) {
    return rhs->unreachable > fmax(rhs->criterion.target.plain, 1e-12 * rhs->criterion.scale.plain);
}

bool rhs_seems_inconsistent(const Rhs *rhs) {
    return !rhs->check.solved && rhs->least_found > 0 && rhs->check.residual.plain > 0.1 * rhs->least_found;
}

bool rhs_is_orthogonal(const Refinement *refinement, const Rhs *rhs) {
    const Solver *solver = refinement->solver;
    return !solver_is_square(solver) &&
           rhs->criterion.scale.plain < 1e-12 * ldexp(solver->system.traits.norm, solver->system.exponent);
}

bool rhs_is_out_of_range(const Refinement *refinement, const Rhs *rhs) {
    const double largest = rhs->criterion.b_norms.largest;
    const double size = ldexp(largest, traits_exponent(&refinement->solver->system.given_traits));
    return largest > 0 && (size < 1e16 * DBL_MIN || size > 1e-16 * DBL_MAX);
}

/* The floor of an x that has not settled may be that of a bloated one, and so is not the last word. */
bool rhs_is_open(const Rhs *rhs) {
    return !rhs->check.solved && !rhs->sits_out && !rhs->exceeds_operator && !rhs->moves_body &&
           !(rhs->stop == STOP_INCONSISTENT && rhs_has_no_solution(rhs) && rhs->least_found == 0) &&
           !(rhs->stop == STOP_ROUNDING_FLOOR && rhs->check.settled);
}

/* A fresh start cures drift, and gives BiCGStab a new shadow residual. In single precision rounding may be behind any
 * stop. */
static bool is_curable(const Solver *solver, const Krylov *krylov, Stop stop) {
    if (stop == STOP_CONVERGED || krylov == NULL)
        return stop == STOP_CONVERGED;
    return solver->tree.single || (stop == STOP_BREAKDOWN && krylov->method->drifts);
}

/* The floor is that of a typical x. Where multigrid ends just above the target, another candidate may find one that
 * rounds better. */
static bool is_near_miss(const Refinement *refinement, const Krylov *krylov, const Rhs *rhs) {
    return krylov != NULL && linop_has(krylov->pc, PROPERTY_LOWERS_ERROR) && chooses_pc(&refinement->solver->config) &&
           rhs->check.residual.plain <= 4 * rhs->criterion.target.plain;
}

/* Of a system without a solution. Where b's `outside` was taken off, the method's own word is enough. */
static bool has_least_residual(const Rhs *rhs) {
    return rhs_has_no_solution(rhs) &&
           (rhs->check.residual.plain <= 1.0001 * rhs->unreachable ||
            (rhs->outside != NULL && (rhs->stop == STOP_CONVERGED || rhs->stop == STOP_INCONSISTENT)));
}

void stop_reason_revise(Refinement *refinement, Rhs *rhs, const Check *before) {
    const Krylov *krylov = krylov_of(refinement->root);
    const Check *check = &rhs->check;
    if (check->solved) {
        rhs->stop = rhs_solved_stop(rhs);
    } else if (has_least_residual(rhs)) {
        rhs->stop = STOP_INCONSISTENT;
    } else if (!refinement_has_iterations(refinement)) {
        rhs->stop = STOP_ITERATION_LIMIT;
    } else if (rhs->stop == STOP_TOO_SLOW || rhs->stop == STOP_TIME_LIMIT || rhs->stop == STOP_INTERRUPTED) {
        return;
    } else if ((is_curable(refinement->solver, krylov, rhs->stop) && check->remaining <= 0.9 * before->remaining) ||
               (check->at_floor && !before->at_floor)) { /* one more correction shows whether x has settled */
        rhs->stop = STOP_NONE;
    } else if (rhs->stop == STOP_CONVERGED && refinement->solver->matrix_free.is_in_use && rhs_residual(rhs) < 1e-2) {
        rhs->stop = STOP_ROUNDING_FLOOR; /* the recurrence gains, but the product of the sum does not */
        rhs->exceeds_operator = true;
    } else if (rhs->stop == STOP_INCONSISTENT && !check->at_floor && !refinement->solver->tree.single) {
        rhs->least_found = check->residual.plain;
    } else if (check->at_floor && !is_near_miss(refinement, krylov, rhs)) {
        rhs->stop = STOP_ROUNDING_FLOOR;
    } else if (rhs->stop == STOP_CONVERGED || rhs->stop == STOP_ITERATION_LIMIT || rhs->stop == STOP_INCONSISTENT) {
        rhs->stop = STOP_STAGNATION;
    }
}

/* Factors of a singular matrix can seem to fail in any way, so what an earlier method proved still stands. */
void stop_reason_conclude(Refinement *refinement) {
    for (Rhs *rhs = refinement->rhs; rhs < refinement->rhs + refinement->count; rhs++) {
        if (rhs_seems_inconsistent(rhs) || (!rhs->check.solved && rhs->moves_body) ||
            (!rhs->check.solved && rhs->outside != NULL && refinement->checkpoint->stop == STOP_NONE))
            rhs->stop = STOP_INCONSISTENT;
        else if (rhs_is_open(rhs) && !refinement_has_iterations(refinement))
            rhs->stop = STOP_ITERATION_LIMIT;
        else if (rhs_is_open(rhs) && refinement->checkpoint->stop != STOP_NONE)
            rhs->stop = refinement->checkpoint->stop;
        else if (rhs->stop == STOP_NONE)
            rhs->stop = STOP_STAGNATION;
    }
}
