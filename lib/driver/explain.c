#include "driver/explain.h"

#include "base/text.h"
#include "driver/checkpoint/checkpoint.h"
#include "driver/stop_reason.h"
#include "krylov/type.h"

#include <math.h>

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
    else if (stop == STOP_BREAKDOWN)
        text_format(text, size, "%s broke down after iteration %s: %s", name, iterations.text, type->solver->breakdown);
    else if (stop == STOP_INCONSISTENT)
        text_format(text, size,
                    "the system is singular and inconsistent%s: up to %.1e of b lies outside the matrix's range",
                    rhs_has_no_solution(rhs) ? "" : ", or else its condition number is over 1e7", fmin(floor, 1));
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

const char *explain_mismatch(const Solver *solver) {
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

const char *explain_advice(const Refinement *refinement, const Rhs *rhs) {
    const Solver *solver = refinement->solver;
    const Stop stop = rhs->stop;
    if (stop == STOP_TIME_LIMIT && solver->checkpointing.path == NULL)
        return "raise --time-limit, or add --checkpoint FILE to resume in another run";
    if (stop == STOP_TIME_LIMIT && !refinement->checkpoint->has_iterated)
        return "none was left to iterate in this run, so raise --time-limit and run the command again";
    if (stop == STOP_TIME_LIMIT || stop == STOP_INTERRUPTED)
        return solver->checkpointing.path != NULL ? "run the same command again to resume" : "resume from this x";
    if (explain_mismatch(solver) != NULL && stop != STOP_ROUNDING_FLOOR && !rhs_has_no_solution(rhs))
        return explain_mismatch(solver);
    if (stop == STOP_ITERATION_LIMIT && solver->checkpointing.path != NULL)
        return "raise --max-iterations to resume from the checkpoint";
    if (rhs->exceeds_operator)
        return "raise --rtol";
    if (solver->matrix_free.is_in_use && stop != STOP_ITERATION_LIMIT)
        return "check that the operator is linear and the system has a solution, and precondition with a matrix near "
               "it";
    if (solver->system.traits.shown.empty_rows > 0 && solver_is_square(solver))
        return "the matrix has empty rows, so it is singular: check the file";
    if (stop == STOP_INCONSISTENT && rhs_has_no_solution(rhs))
        return refinement->constraints_cancel
                   ? "the constraints sum to zero, so their right-hand sides must too: in enclosed flow, balance the "
                     "inflow and the outflow"
                   : "the rows sum to zero, so the entries of b must too";
    if (stop == STOP_INCONSISTENT)
        return chooses_method(&solver->config) ? "check b and the boundary conditions of every connected part"
                                               : "leave out --method to find out which";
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
        return schema_has_setting(schema_of_method(&solver->config.tree), restart_setting.key)
                   ? "raise --restart, or leave out --method and --pc"
                   : "leave out --method and --pc";
    if (!solver_is_square(solver))
        return solver->tree.direct != NULL ? "the matrix may be too ill-conditioned for double precision: raise --rtol"
                                           : "install MUMPS for --method direct, or raise --rtol";
    return solver->tree.direct != NULL
               ? "check that the system has a solution"
               : "check that the system has a solution; raise --ilu-fill or --restart, or install "
                 "MUMPS for --method direct";
}
