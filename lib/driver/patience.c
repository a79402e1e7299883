#include "driver/patience.h"

#include "base/integer.h"

#include <math.h>

/* On a symmetric matrix CG's error falls even while its residual does not, and the method itself notices if not.
 * Factors or levels that bring no progress soon will bring none. But CG's residual may first rise for long: under
 * multigrid on a nearly incompressible solid, and for COCG until the waves have crossed the mesh many times. */
int64_t patience_for(const Refinement *refinement, const Krylov *krylov) {
    enum { LEAST = 2000, SHORT = 500 };
    const Solver *solver = refinement->solver;
    const bool factors = linop_has(krylov->pc, PROPERTY_STRONG);
    if (refinement_worst(refinement)->check.at_floor) /* all that is left to find is whether x has settled */
        return LEAST;
    if (krylov->least_squares) /* ||r|| falls all the while that A'r, which is watched, does not */
        return solver->tree.single ? larger(LEAST, 4 * solver->system.host->matrix->columns.total) : INT64_MAX;
    if (krylov->method->requirement == REQUIRE_DEFINITE && solver->system.traits.nearly_symmetric && !factors)
        return solver->tree.single ? larger(LEAST, 4 * solver->system.host->matrix->rows.total) : INT64_MAX;
    const double rows = (double)solver->system.host->matrix->rows.total;
    if (krylov->method->requirement == REQUIRE_DEFINITE && solver->system.traits.complex_symmetric && !factors)
        return larger(LEAST, (int64_t)(20 * sqrt(rows)));
    if (krylov->method->requirement == REQUIRE_DEFINITE && solver->system.features.is_solid &&
        linop_has(krylov->pc, PROPERTY_LOWERS_ERROR))
        return larger(SHORT, (int64_t)(20 * cbrt(rows)));
    return larger(factors || refinement->rule.is_last_resort ? SHORT : LEAST,
                  (refinement->rule.is_last_resort ? 2 : 5) * (int64_t)krylov->restart);
}
