#include "driver/explain.h"

#include "base/text.h"
#include "driver/checkpoint/checkpoint.h"
#include "driver/stop_reason.h"
#include "graph/components.h"
#include "krylov/type.h"
#include "sparse/empty_column.h"

#include <math.h>
#include <string.h>

const char *explain_stop_name(Stop stop) {
    static const char *const names[] = {[STOP_NONE] = "",
                                        [STOP_CONVERGED] = "converged",
                                        [STOP_ITERATION_LIMIT] = "iteration-limit",
                                        [STOP_BREAKDOWN] = "breakdown",
                                        [STOP_NOT_FINITE] = "not-finite",
                                        [STOP_INCONSISTENT] = "inconsistent",
                                        [STOP_STAGNATION] = "stagnation",
                                        [STOP_ROUNDING_FLOOR] = "rounding-floor",
                                        [STOP_TOO_SLOW] = "stagnation",
                                        [STOP_TIME_LIMIT] = "time-limit",
                                        [STOP_INTERRUPTED] = "interrupted"};
    return names[stop];
}

static bool factorises(const OpSpec *spec) {
    return (schema_method_properties(spec) & PROPERTY_STRONG) != 0;
}

/* Advice where the user has named a method that needs a symmetry which the matrix lacks; else NULL. */
static const char *mismatch(const Solver *solver) {
    const unsigned method = chooses_method(&solver->config) ? 0 : schema_method_properties(&solver->config.tree);
    const Traits *traits = &solver->system.traits;
    if ((method & PROPERTY_NEEDS_SYMMETRY) == 0 || !solver_is_square(solver))
        return NULL;
    if (!solver->system.host->matrix->is_complex)
        return traits->nearly_symmetric
                   ? NULL
                   : "the method needs a symmetric matrix, and this one is not: leave out --method";
    if ((method & PROPERTY_UNCONJUGATED) != 0)
        return traits->complex_symmetric ? NULL
               : traits->nearly_symmetric
                   ? "the method needs A = A^T, and this matrix is Hermitian: leave out --method"
                   : "the method needs A = A^T, and this matrix is not symmetric: leave out --method";
    return traits->nearly_symmetric ? NULL
           : traits->complex_symmetric
               ? "the method needs a Hermitian matrix, and this one is complex symmetric: leave out --method"
               : "the method needs a Hermitian matrix, and this one is not: leave out --method";
}

void explain_stop(const Refinement *refinement, const Rhs *rhs, const OpSpec *spec, char text[LAMINA_MESSAGE_SIZE]) {
    const size_t size = LAMINA_MESSAGE_SIZE;
    const Stop stop = rhs->stop;
    const LinOpType *type = linop_type_for(spec);
    const char *name = type->schema.name;
    const double left = refinement->rule.iterations_left;
    const ShortText iterations = text_count(refinement->iterations);
    const double floor = rhs_residual(rhs);
    if (stop == STOP_ITERATION_LIMIT)
        text_format(text, size, "%s reached the limit of %s iterations", name, iterations.text);
    else if (stop == STOP_TIME_LIMIT)
        text_format(text, size, "the time ran out after iteration %s", iterations.text);
    else if (stop == STOP_INTERRUPTED)
        text_format(text, size, "the solve was interrupted after iteration %s", iterations.text);
    else if (stop == STOP_BREAKDOWN && mismatch(refinement->solver) != NULL)
        text_format(text, size, "%s broke down after iteration %s", name, iterations.text);
    else if (stop == STOP_BREAKDOWN)
        text_format(text, size, "%s broke down after iteration %s: %s", name, iterations.text, type->solver->breakdown);
    else if (stop == STOP_INCONSISTENT)
        text_format(
            text, size, "the system is singular and inconsistent%s: up to %.1e of b lies outside the matrix's range",
            rhs_has_no_solution(rhs) || refinement->has_null_pivots ? "" : ", or else its condition number is over 1e7",
            fmin(floor, 1));
    else if (rhs_is_orthogonal(refinement, rhs))
        text_format(text, size, "b is orthogonal to the matrix's columns, so A^H b is itself only rounding");
    else if (stop == STOP_TOO_SLOW && left < 1e9)
        text_format(text, size, "after iteration %s, %s would need about %s more, which is more work", iterations.text,
                    name, text_count((int64_t)left).text);
    else if (stop == STOP_TOO_SLOW)
        text_format(text, size, "by iteration %s, %s had all but stopped gaining", iterations.text, name);
    else if (stop == STOP_NOT_FINITE)
        text_format(text, size, "%s met NaN or infinity after iteration %s", name, iterations.text);
    else if (rhs->exceeds_operator)
        text_format(text, size, "the operator's products are too inexact for a residual below %.0e", floor);
    else if (stop == STOP_ROUNDING_FLOOR && !rhs->check.settled)
        text_format(text, size, "%s found an x that rounding alone leaves with a residual of %.0e", name, floor);
    else if (stop == STOP_ROUNDING_FLOOR)
        text_format(text, size, "the tolerance is below the rounding floor of this system, about %.0e", floor);
    else if (factorises(spec))
        text_format(text, size, "the factors leave a residual of %.0e, which refinement does not lower", floor);
    else
        text_format(text, size, "%s stagnated: by iteration %s the residual had stopped falling", name,
                    iterations.text);
}

/* Whether the failure is put down to null pivots, where no method has shown b to be outside the range. */
static bool blames_null_pivots(const Refinement *refinement, const Rhs *rhs) {
    return refinement->has_null_pivots &&
           (rhs->stop == STOP_STAGNATION || rhs->stop == STOP_TOO_SLOW || rhs->stop == STOP_BREAKDOWN ||
            rhs->stop == STOP_NOT_FINITE || (rhs->stop == STOP_ROUNDING_FLOOR && !rhs->check.settled));
}

static const char *advise_on_singularity(const Refinement *refinement, const Rhs *rhs) {
    if (rhs->moves_body)
        return "the load moves the solid as a rigid body: add supports against every translation and rotation, or "
               "balance the load";
    if (rhs_has_no_solution(rhs))
        return refinement->constraints_cancel
                   ? "the constraints sum to zero, so their right-hand sides must too: in enclosed flow, balance the "
                     "inflow and the outflow"
                   : "the rows sum to zero, so the values of b must too";
    if (refinement->is_solid)
        return "check that supports hold every part of the solid against translation and rotation";
    if (refinement->has_null_pivots)
        return "check b, the boundary conditions of every connected part, and that no equation repeats others";
    return chooses_method(&refinement->solver->config) ? "check b and the boundary conditions of every connected part"
                                                       : "leave out --method to find out which";
}

/* Names only what the user has given. */
static const char *advise_on_settings(const Config *config) {
    if (chooses_method(config))
        return "leave out --pc";
    if (schema_has_setting(schema_of_method(&config->tree), restart_setting.key))
        return chooses_pc(config) ? "raise --restart, or leave out --method"
                                  : "raise --restart, or leave out --method and --pc";
    return chooses_pc(config) ? "leave out --method" : "leave out --method and --pc";
}

static const char *advise(const Refinement *refinement, const Rhs *rhs) {
    const Solver *solver = refinement->solver;
    const Stop stop = rhs->stop;
    if (stop == STOP_TIME_LIMIT && solver->checkpointing.path == NULL)
        return "raise --time-limit, or add --checkpoint FILE to resume in another run";
    if (stop == STOP_TIME_LIMIT && !refinement->checkpoint->has_iterated)
        return "none was left to iterate in this run, so raise --time-limit and run the command again";
    if (stop == STOP_TIME_LIMIT || stop == STOP_INTERRUPTED)
        return solver->checkpointing.path != NULL ? "run the same command again to resume" : "resume from this x";
    if (mismatch(solver) != NULL && stop != STOP_ROUNDING_FLOOR && !rhs_has_no_solution(rhs))
        return mismatch(solver);
    if (stop == STOP_ITERATION_LIMIT && solver->checkpointing.path != NULL)
        return "raise --max-iterations to resume from the checkpoint";
    if (rhs->exceeds_operator)
        return "raise --rtol";
    if (solver->matrix_free.is_in_use && stop != STOP_ITERATION_LIMIT)
        return "check that the operator is linear and the system has a solution, and precondition with a matrix near "
               "it";
    if (solver->system.traits.shown.empty_rows > 0 && solver_is_square(solver))
        return "the matrix has empty rows, so it is singular: check the file";
    if (stop == STOP_INCONSISTENT || blames_null_pivots(refinement, rhs))
        return advise_on_singularity(refinement, rhs);
    if (rhs_is_orthogonal(refinement, rhs))
        return "x = 0 is the answer; --atol would accept it";
    if (factorises(&solver->config.tree) && stop == STOP_STAGNATION)
        return "leave out --method, to find out whether the system has a solution";
    if (stop == STOP_ITERATION_LIMIT)
        return "raise --max-iterations";
    if (rhs_is_out_of_range(refinement, rhs))
        return "x is too large or too small for double precision, so scale b";
    if (stop == STOP_ROUNDING_FLOOR)
        return rhs->check.settled ? "double precision holds no better x, so raise --rtol or leave it out"
                                  : "the matrix is singular, or too ill-conditioned for double precision: check "
                                    "that the system has a solution";
    if (solver->tree.single)
        return "the matrix may be too ill-conditioned for single precision: try --precision double";
    if (stop == STOP_NOT_FINITE)
        return chooses_pc(&solver->config) ? "scale the system so that its values are nearer 1"
                                           : "leave out --pc, or scale the system so that its values are nearer 1";
    if (!chooses_method(&solver->config) || !chooses_pc(&solver->config))
        return advise_on_settings(&solver->config);
    if (!solver_is_square(solver))
        return solver->tree.direct != NULL ? "the matrix may be too ill-conditioned for double precision: raise --rtol"
                                           : "install MUMPS for --method direct, or raise --rtol";
    return solver->tree.direct != NULL
               ? "check that the system has a solution"
               : "check that the system has a solution; raise --ilu-fill or --restart, or install "
                 "MUMPS for --method direct";
}

/* Collective. A symmetric matrix has the same empty rows, which the advice names. */
static bool describe_empty_column(const Solver *solver, char text[LAMINA_MESSAGE_SIZE]) {
    const Traits *traits = &solver->system.given_traits;
    const bool may_have_one = solver_is_square(solver) && !traits->nearly_symmetric &&
                              traits->shown.zero_diagonals > 0 && !solver->matrix_free.is_in_use;
    const int64_t column = may_have_one ? empty_column_find(solver->system.given) : -1;
    if (column >= 0)
        text_format(text, LAMINA_MESSAGE_SIZE,
                    "column %s (from 0) is empty, so no equation determines that unknown: check the assembly",
                    text_count(column).text);
    return column >= 0;
}

Clause explain_hidden_error(const Rhs *rhs) {
    const Criterion *criterion = &rhs->criterion;
    Clause clause;
    if (rhs->estimate.x_norm > 0)
        return (Clause){"the matrix may be nearly singular, and the error far larger"};
    text_format(clause.text, sizeof clause.text, "%s %.0e, and the error may be as many times larger",
                criterion->hidden > criterion->checker->contrast ? "the condition number may reach"
                                                                 : "the coefficients jump by",
                criterion->hidden);
    return clause;
}

static bool may_hide_error(const Rhs *rhs) {
    const NormPair residual = rhs->check.residual, promise = rhs->criterion.promise;
    return residual.plain <= promise.plain && residual.by_rows <= promise.by_rows &&
           rhs->criterion.target.by_rows < promise.by_rows;
}

void explain_failure(const Refinement *refinement, const Rhs *rhs, const OpSpec *spec, char text[LAMINA_MESSAGE_SIZE]) {
    char what[LAMINA_MESSAGE_SIZE], column[LAMINA_MESSAGE_SIZE];
    const bool was_cut_short =
        rhs->stop == STOP_ITERATION_LIMIT || rhs->stop == STOP_TIME_LIMIT || rhs->stop == STOP_INTERRUPTED;
    const bool names_column = !was_cut_short && refinement->solver->system.traits.shown.empty_rows == 0 &&
                              describe_empty_column(refinement->solver, column);
    if (blames_null_pivots(refinement, rhs))
        text_format(what, sizeof what,
                    "the matrix is singular to working precision, and no x was found with a residual below %.0e",
                    rhs_residual(rhs));
    else
        explain_stop(refinement, rhs, spec, what);
    if (may_hide_error(rhs))
        text_format(what + strlen(what), sizeof what - strlen(what), "; the residual is small, but %s",
                    explain_hidden_error(rhs).text);
    text_format(text, LAMINA_MESSAGE_SIZE, "%s; %s", what, names_column ? column : advise(refinement, rhs));
}

/* Collective. */
static void doubt_block_size(const Solver *solver) {
    const DistMatrix *matrix = solver->system.given->matrix;
    if (matrix->node_rows < 2 || matrix->has_found_nodes || !solver_is_square(solver))
        return;
    const Strides axes = components_find_strides(solver->job, matrix);
    if (!axes.by_component && matrix->node_rows % axes.size != 0)
        job_log(
            solver->job, LAMINA_LOG_WARNING,
            "the block size is %d, but the matrix looks like a solid with %d unknowns a node; leave out --block-size",
            matrix->node_rows, axes.size);
}

/* A saddle point's zero diagonal is no reason for a pass over the matrix. */
void explain_doubts(const Solver *solver) {
    char column[LAMINA_MESSAGE_SIZE];
    if (mismatch(solver) != NULL)
        job_log(solver->job, LAMINA_LOG_WARNING, "%s", mismatch(solver));
    if (!solver->system.features.saddle.is_found && describe_empty_column(solver, column))
        job_log(solver->job, LAMINA_LOG_WARNING, "%s", column);
    doubt_block_size(solver);
}
