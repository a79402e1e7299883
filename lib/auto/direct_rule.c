#include "auto/direct_rule.h"

#include "auto/cost.h"
#include "auto/direct_cost.h"
#include "base/real.h"
#include "comm/sample.h"
#include "direct/band.h"
#include "direct/direct.h"

#include <math.h>
#include <stdlib.h>

/* About the least eigenvalue of the matrix divided by its diagonal, where the rows alone show that it is not small: by
 * a dominant diagonal, or by nonzeros of one sign, as in a mass matrix. */
static double row_margin(const Csr *csr, int32_t row) {
    double sum = 0;
    double size = 0;
    for (int32_t k = 0; k < csr_row_length(csr, row); k++) {
        const double value = csr_nonzero(csr, row, k).value;
        sum += value;
        size += fabs(value);
    }
    const double diagonal = csr_diagonal(csr, row);
    return diagonal != 0 ? fmax(2 * fabs(diagonal) / size - 1, sum / copysign(size, diagonal) > 0.5 ? 0.05 : 0) : 0;
}

static double usual_margin(const Problem *problem) {
    enum { SAMPLES = 64 };
    const Layout *rows = &problem->matrix->rows;
    double margins[SAMPLES] = {0};
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        const int32_t row = sample_own_row(rows, sample);
        if (row >= 0)
            margins[sample] = row_margin(&problem->matrix->local, row);
    }
    MPI_Allreduce(MPI_IN_PLACE, margins, SAMPLES, MPI_DOUBLE, MPI_SUM, problem->job->comm);
    qsort(margins, SAMPLES, sizeof *margins, compare_reals);
    return margins[SAMPLES / 3];
}

/* A diagonal preconditioner must cross the mesh: a few times in diffusion, and very many times with waves. In a thin
 * domain, bending or constraints take the more crossings the wider it is. */
static double cheap_iterations(const Problem *problem) {
    const Traits *traits = problem->traits;
    const Growth *growth = &problem->features->growth;
    if (problem->features->has_phases)
        return problem->features->jacobi_iterations;
    const double crossings = traits->dominant              ? 3
                             : traits->complex_symmetric   ? 8 * growth->diameter
                             : problem->features->is_plate ? growth->diameter
                             : growth->dimensions <= 2     ? fmax(12, growth->diameter / 8)
                                                           : 10;
    return fmin(fmin(crossings * growth->diameter, 2 * (double)problem->matrix->rows.total),
                10 / sqrt(usual_margin(problem)));
}

/* Multigrid finds too few of a plate's near-null vectors. A saddle point along a chain is no flow, whose Schur
 * complement a field split knows, and its factors have no fill. */
static bool doubts_multigrid(const Features *features) {
    return features->is_plate || (features->saddle.is_found && features->growth.dimensions == 1);
}

/* The least that is predicted for an iteration. Incomplete factors cost about as much as complete ones of their size.
 */
static double iterative_cost(const Problem *problem, const Candidates *candidates) {
    double least = INFINITY;
    bool skips_cheap = problem->features->is_incompressible;
    FOR_EACH_CANDIDATE (candidate, candidates) {
        if (candidate->strength == STRENGTH_MULTIGRID && !doubts_multigrid(problem->features))
            least = fmin(least, cost_of_candidate(problem, candidate, candidates->nrhs));
        if (candidate->strength == STRENGTH_CHEAP && !skips_cheap)
            least = fmin(least, cheap_iterations(problem) *
                                    cost_of_cheap_iteration(problem, &candidate->spec, candidates->nrhs));
        skips_cheap = skips_cheap || candidate->strength == STRENGTH_CHEAP;
    }
    return least;
}

static int32_t direct_place(const Candidates *candidates) {
    int32_t place = candidates->count - 1;
    while (place > 0 && candidates->items[place].strength != STRENGTH_DIRECT)
        place--;
    return place;
}

/* The guess from the graph's growth takes a slender body for a cube, and may then be four times too high. */
const Candidate *direct_to_estimate(const Problem *problem, const Candidates *candidates) {
    const int32_t place = direct_place(candidates);
    if (place == 0 || !(problem->features->is_incompressible || candidates->nrhs > 1) || problem->direct != NULL)
        return NULL;
    const double iterating = iterative_cost(problem, candidates);
    const bool pays = 10 * direct_cost_of_estimate(problem) < iterating && direct_cost(problem, 1) < 4 * iterating;
    return pays ? &candidates->items[place] : NULL;
}

int32_t direct_place_if_first(const Problem *problem, const Candidates *candidates) {
    const int32_t place = direct_place(candidates);
    if (place == 0 || problem->matrix->rows.total == 0)
        return 0;
    /* A guess is not worth following for less: trying Jacobi first adds only half of the direct solve. */
    const bool is_sure = band_suits(problem->matrix, problem->traits) ||
                         (candidates->items[0].strength == STRENGTH_MULTIGRID && doubts_multigrid(problem->features));
    const double least_saving = is_sure ? 0.02 : 0.3;
    return direct_cost(problem, candidates->nrhs) + least_saving < iterative_cost(problem, candidates) ? place : 0;
}

/* After a change of a few percent, GMRES takes some six solves with the old factors. */
bool direct_keeps_factors(const Problem *problem) {
    const ReuseKind reuse = problem->config->reuse;
    if (!problem->may_keep_factors || problem->direct == NULL || direct_has_band(problem))
        return false;
    return reuse == REUSE_PRECONDITIONER ||
           (reuse == REUSE_AUTO && direct_cost(problem, 1) > 12 * direct_cost_of_substitution(problem));
}

void direct_name_missing(const Problem *problem, const Candidates *candidates) {
    const double least_saving = 0.3;
    if (!problem_is_square(problem) || problem->matrix->rows.total == 0 || !chooses_method(problem->config) ||
        !chooses_pc(problem->config))
        return;
    const LibraryKind best = direct_suits_cudss(problem) ? LIBRARY_CUDSS : LIBRARY_MUMPS;
    if (library_is_built(problem->job, best))
        return;
    const double present = fmin(direct_cost(problem, 1), iterative_cost(problem, candidates));
    if (present > 1.5 * direct_cost_with(problem, best, 1) + least_saving)
        job_log(problem->job, LAMINA_LOG_INFO,
                "a direct solve by %s would be faster; install %s, and build in a new folder", library_name(best),
                library_package(best));
}

bool direct_has_band(const Problem *problem) {
    return chooses_method(problem->config) && problem->direct != NULL && direct_factors_of(problem->direct)->is_band;
}
