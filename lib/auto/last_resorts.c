#include "auto/last_resorts.h"

#include "auto/cost.h"
#include "base/text.h"
#include "precond/ilu/ilu.h"

#include <math.h>

/* A rank factorises so many nonzeros in seconds on a surface, and in a minute or two in a solid. */
enum { GATHERED_NONZEROS = 4000000 };

static void set_number(OpSpec *spec, const char *key, double number) {
    char text[VALUE_SIZE];
    text_format(text, sizeof text, "%.15g", number);
    (void)spec_set(spec, key, text);
}

static int32_t subdomains_of(const Problem *problem, Strength strength) {
    const int64_t fewest = clamp(divide_up(problem->matrix->nonzeros, GATHERED_NONZEROS), 1, problem->job->ranks);
    return strength == STRENGTH_GATHERED_LU ? (int32_t)fewest : problem->job->ranks;
}

/* A limit that the user has set stands. */
static double fill_of(const Problem *problem, Strength strength) {
    const OpSpec *named = &problem->config->tree;
    return ilu_fill_limit(named) * (spec_has(named, "ilu_fill") ? 1 : strength == STRENGTH_GATHERED_LU ? 4 : 2);
}

/* Where the diagonal has zeros, a subdomain's own rows and columns may well be singular. Those of a saddle point, in
 * which at most half are constraints, are seldom so, and are better left as they are. */
static bool wants_matching(const Problem *problem, Strength strength) {
    const int64_t zeros = problem->traits->shown.zero_diagonals;
    return 2 * zeros > problem->matrix->rows.total ||
           (zeros > 0 && !problem->traits->nearly_symmetric && strength == STRENGTH_GATHERED_LU);
}

static OpSpec spec_of(const Problem *problem, OpSpec spec, Strength strength) {
    const int32_t subdomains = subdomains_of(problem, strength);
    const bool is_split = problem->job->ranks > 1;
    if (is_split) {
        (void)spec_set(&spec, "pc", "schwarz");
        schema_prune(&spec);
    }
    set_number(&spec, is_split ? "pc.local.ilu_fill" : "ilu_fill", fill_of(problem, strength));
    if (subdomains < problem->job->ranks)
        set_number(&spec, "pc.subdomains", subdomains);
    if (subdomains > 1)
        set_number(&spec, "pc.overlap", strength == STRENGTH_GATHERED_LU ? 4 : 3);
    if (subdomains > 1 && wants_matching(problem, strength))
        (void)spec_set(&spec, "pc.matching", "always");
    return spec;
}

/* A system that one rank can take goes there at once. */
OpSpec last_resorts_add_factors(Candidates *candidates, const Problem *problem, OpSpec usual) {
    const bool is_small = subdomains_of(problem, STRENGTH_GATHERED_LU) == 1;
    OpSpec strongest = usual;
    if (problem->job->ranks == 1 && spec_has(&usual, "ilu_fill"))
        return usual;
    for (Strength strength = is_small ? STRENGTH_GATHERED_LU : STRENGTH_WIDE_LU; strength <= STRENGTH_GATHERED_LU;
         strength++) {
        strongest = spec_of(problem, usual, strength);
        candidates->items[candidates->count++] = (Candidate){.spec = strongest, .strength = strength};
    }
    return strongest;
}

double last_resorts_cost(const Problem *problem, const Candidate *candidate, int32_t nrhs) {
    if (candidate->strength != STRENGTH_WIDE_LU && candidate->strength != STRENGTH_GATHERED_LU)
        return cost_of_candidate(problem, candidate, nrhs);
    const Candidate usual = {.spec = candidate->spec, .strength = STRENGTH_LU};
    const double fill = fill_of(problem, candidate->strength) / ilu_fill_limit(&problem->config->tree);
    return cost_of_candidate(problem, &usual, nrhs) * fmax(fill, 1.5) * problem->job->ranks /
           subdomains_of(problem, candidate->strength);
}
