/* The factors of a square matrix: the cheapest that prove good enough. Every function that takes changeable factors is
 * collective. */
#ifndef LAMINA_DIRECT_FACTORS_H
#define LAMINA_DIRECT_FACTORS_H

#include "direct/factorisation.h"
#include "direct/minimal_residual.h"
#include "sparse/traits.h"

typedef enum FactorPrecision { FACTORS_AS_THEY_PAY, FACTORS_SINGLE, FACTORS_DOUBLE } FactorPrecision;

typedef struct FactorWishes {
    bool allows[LIBRARY_MODULES];
    FactorPrecision precision;
    bool is_refined;  /* only direct_factors_solve() will use them */
    bool is_delicate; /* small pivots must be delayed, which only MUMPS can */
} FactorWishes;

/* The caller zeroes it, and never moves it. */
typedef struct DirectFactors {
    Factorisation current;
    FactorWishes wishes;
    FactorForm symmetry;       /* of the matrix, definite or not */
    bool is_exactly_symmetric; /* or else but for rounding */
    bool has[LIBRARY_MODULES];
    Recipe recipe;
    bool is_factorised;
    bool was_released; /* and must be prepared again */
    bool is_singular;
    bool is_band; /* and is to be factorised as one */
} DirectFactors;

/* Estimates the fill, and chooses a recipe. After new values it keeps what it can. `a` and `device` are borrowed until
 * the next call. The caller destroys `factors`, also after a failure. */
Status direct_factors_take_matrix(DirectFactors *factors, HostOperator *a, const Traits *traits, Device *device,
                                  const FactorWishes *wishes);

/* Unless it has been done. */
Status direct_factors_make(DirectFactors *factors);

/* For factors that were to be refined: makes them in doubles, unless floats were asked for, and tests them as any that
 * are only applied. */
Status direct_factors_forgo_refinement(DirectFactors *factors);

/* factorisation_solve_ahead(). Factors that are still to be made get the precision that suits so many. */
Status direct_factors_solve_ahead(DirectFactors *factors, const double *const *r, int32_t count);

/* d from A d = r, by one substitution. If that is not finite, d is zero. */
Status direct_factors_apply(DirectFactors *factors, const double *r, double *d, bool *finite);

/* The same, but factors that are not exact iterate, and any give way to better ones if they stall. */
Status direct_factors_solve(DirectFactors *factors, const double *r, double *d, Convergence *convergence);

/* Local, on all ranks alike: frees any factors that lie on a GPU until their next use, and returns whether it did. */
bool direct_factors_leave_gpu(DirectFactors *factors);

void direct_factors_destroy(DirectFactors *factors);

/* "lu" or "ldlt", of which Cholesky's is a case. */
static inline const char *direct_factors_name(const DirectFactors *factors) {
    return factors->recipe.form == FORM_GENERAL ? "lu" : "ldlt";
}

/* Those of L and U. */
static inline double direct_factors_nonzeros(const DirectFactors *factors) {
    return factors->current.estimate.nonzeros * (factors->recipe.form == FORM_GENERAL ? 2 : 1);
}

#endif
