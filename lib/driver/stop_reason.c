#include "driver/stop_reason.h"

#include "driver/checkpoint/checkpoint.h"
#include "krylov/type.h"

#include <float.h>

/* What rounding leaves of the constant part of a consistent b does not count. */
bool column_has_no_solution(const Column *column) {
    return column->unreachable > fmax(column->criterion.target.plain, 1e-12 * column->criterion.scale.plain);
}

bool column_is_orthogonal(const Refinement *refinement, const Column *column) {
    const Solver *solver = refinement->solver;
    return !solver_is_square(solver) &&
           column->criterion.scale.plain < 1e-12 * ldexp(solver->system.traits.norm, solver->system.exponent);
}

bool column_is_out_of_range(const Refinement *refinement, const Column *column) {
    const double largest = column->criterion.b_norms.largest;
    const double size = ldexp(largest, traits_exponent(&refinement->solver->system.given_traits));
    return largest > 0 && (size < 1e16 * DBL_MIN || size > 1e-16 * DBL_MAX);
}

/* The floor of an x that has not settled may be that of a bloated one, and so is not the last word. */
bool column_is_open(const Column *column) {
    return !column->check.solved && !column->sits_out &&
           !(column->stop == STOP_INCONSISTENT && column_has_no_solution(column) && column->least_found == 0) &&
           !(column->stop == STOP_ROUNDING_FLOOR && column->check.settled);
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
static bool is_near_miss(const Refinement *refinement, const Krylov *krylov, const Column *column) {
    return krylov != NULL && linop_has(krylov->pc, PROPERTY_LOWERS_ERROR) && chooses_pc(&refinement->solver->config) &&
           column->check.residual.plain <= 4 * column->criterion.target.plain;
}

void stop_reason_revise(Refinement *refinement, Column *column, const Check *before) {
    const Krylov *krylov = krylov_of(refinement->root);
    const Check *check = &column->check;
    if (check->solved) {
        column->stop = column_solved_stop(column);
    } else if (column_has_no_solution(column) && check->residual.plain <= 1.0001 * column->unreachable) {
        column->stop = STOP_INCONSISTENT;
    } else if (!refinement_has_iterations(refinement)) {
        column->stop = STOP_ITERATION_LIMIT;
    } else if (column->stop == STOP_TOO_SLOW || column->stop == STOP_TIME_LIMIT || column->stop == STOP_INTERRUPTED) {
        return;
    } else if ((is_curable(refinement->solver, krylov, column->stop) && check->remaining <= 0.9 * before->remaining) ||
               (check->at_floor && !before->at_floor)) { /* one more correction shows whether x has settled */
        column->stop = STOP_NONE;
    } else if (column->stop == STOP_INCONSISTENT && !check->at_floor && !refinement->solver->tree.single) {
        column->least_found = check->residual.plain;
    } else if (check->at_floor && !is_near_miss(refinement, krylov, column)) {
        column->stop = STOP_ROUNDING_FLOOR;
    } else if (column->stop == STOP_CONVERGED || column->stop == STOP_ITERATION_LIMIT ||
               column->stop == STOP_INCONSISTENT) {
        column->stop = STOP_STAGNATION;
    }
}

/* Factors of a singular matrix can seem to fail in any way, so what an earlier method proved still stands. */
void stop_reason_conclude(Refinement *refinement) {
    for (Column *column = refinement->columns; column < refinement->columns + refinement->count; column++) {
        if (!column->check.solved && column->least_found > 0 &&
            column->check.residual.plain > 0.1 * column->least_found)
            column->stop = STOP_INCONSISTENT;
        else if (column_is_open(column) && !refinement_has_iterations(refinement))
            column->stop = STOP_ITERATION_LIMIT;
        else if (column_is_open(column) && refinement->checkpoint->stop != STOP_NONE)
            column->stop = refinement->checkpoint->stop;
        else if (column->stop == STOP_NONE)
            column->stop = STOP_STAGNATION;
    }
}
