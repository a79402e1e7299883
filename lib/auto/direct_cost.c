#include "auto/direct_cost.h"

#include "base/memory.h"
#include "device/vendor.h"
#include "direct/band.h"
#include "direct/direct.h"

#include <math.h>

/* Seconds, but for the operations. */
typedef struct LibraryRates {
    double loading;
    double row, nonzero; /* to order and analyse */
    double operations_per_second;
    double factor_real;  /* to make it, beside its operations */
    double substitution; /* for each real of the factors */
    double further_rhs;  /* the share of that which each adds */
} LibraryRates;

static const LibraryRates library_rates[LIBRARY_MODULES] = {
    [LIBRARY_MUMPS] = {0.01, 1.5e-6, 5e-8, 6e10, 6e-9, 2e-9, 0.15},
    [LIBRARY_CUDSS] = {0.2, 1e-7, 1.5e-8, 3e13, 4e-10, 3e-11, 1}};

/* In real numbers and real operations. Nested dissection of a mesh costs some ten times its first separator's cube. */
static Fill fill_of(const Problem *problem) {
    if (problem->direct != NULL) {
        const DirectFactors *factors = direct_factors_of(problem->direct);
        return (Fill){direct_factors_nonzeros(factors) * dist_matrix_rows_per_unknown(problem->matrix),
                      factorisation_operations(&factors->current, factors->recipe.form)};
    }
    const Traits *traits = problem->traits;
    const double parts = dist_matrix_rows_per_unknown(problem->matrix),
                 rows = (double)problem->matrix->rows.total / parts;
    const Growth growth = problem_is_square(problem) ? problem->features->growth : (Growth){3, pow(rows, 2.0 / 3), 0};
    const double cut = growth.separator / parts, sides = traits->nearly_symmetric || traits->complex_symmetric ? 1 : 2;
    const Fill fill = growth.dimensions == 1   ? (Fill){2 * rows * cut, 4 * rows * cut * cut}
                      : growth.dimensions == 2 ? (Fill){2 * cut * cut * log2(cut + 1), 10 * pow(cut, 3)}
                      : growth.dimensions == 3 ? (Fill){8 * cut * cut, 4 * pow(cut, 3)}
                                               : (Fill){2 * cut * cut, 2 * pow(cut, 3)};
    return (Fill){sides * parts *
                      fmin(fill.nonzeros + (double)problem->matrix->nonzeros / parts / parts / 2, rows * rows),
                  sides * parts * parts * fmin(fill.operations, pow(rows, 3) / 3)};
}

bool direct_suits_cudss(const Problem *problem) {
    return job_max(problem->job, problem->job->rank == 0 && vendor_runs_cudss(problem->selection->choice.kind)) != 0;
}

static bool has_library(const Problem *problem, LibraryKind kind) {
    return (kind == LIBRARY_MUMPS || direct_suits_cudss(problem)) && library_is_built(problem->job, kind);
}

bool direct_is_available(const Problem *problem) {
    return problem->direct != NULL || has_library(problem, LIBRARY_MUMPS) || has_library(problem, LIBRARY_CUDSS);
}

static double analysis_cost(const Problem *problem, LibraryKind kind) {
    const DistMatrix *matrix = problem->matrix;
    const double parts = dist_matrix_rows_per_unknown(matrix);
    return library_rates[kind].row * (double)matrix->rows.total / parts +
           library_rates[kind].nonzero * (double)matrix->nonzeros / parts / parts;
}

/* cuDSS is loaded meanwhile. */
double direct_cost_of_estimate(const Problem *problem) {
    if (has_library(problem, LIBRARY_CUDSS))
        return fmax(0.3 * analysis_cost(problem, LIBRARY_CUDSS), library_rates[LIBRARY_CUDSS].loading);
    return 0.4 * analysis_cost(problem, LIBRARY_MUMPS);
}

/* Factors that exceed the card, even as floats, cross the bus for each use. */
double direct_cost_with(const Problem *problem, LibraryKind kind, int32_t nrhs) {
    const double bus_bytes_per_second = 1e10;
    Job *job = problem->job;
    const LibraryRates *rates = &library_rates[kind];
    const Fill fill = fill_of(problem);
    const double bytes = sizeof(float) * fill.nonzeros;
    const double given = problem->modelled_ranks > 0 ? (double)problem->modelled_ranks : job->ranks;
    const double ranks = kind == LIBRARY_MUMPS ? given : 1;
    const double busy = fmin(ranks, fmax(8, fill.operations / 1e10)); /* more would only wait for messages */
    const double card =
        job_max_real(job, job->rank == 0 && kind == LIBRARY_CUDSS ? (double)problem->device->memory.cap : 0);
    const double host = -job_max_real(job, -(double)memory_share(kind == LIBRARY_MUMPS ? job->node_ranks : 1));
    if (bytes > card && bytes > host * ranks)
        return INFINITY;
    const bool is_analysed = problem->direct != NULL && direct_factors_of(problem->direct)->current.is_analysed;
    const double small_fronts = kind == LIBRARY_MUMPS ? 3e-8 * fmin(fill.nonzeros, 1e7) : 0;
    const double tries = problem->traits->rows_sum_to_zero ? 3 : 1; /* to settle the null pivot */
    const double arithmetic =
        small_fronts + fill.operations / rates->operations_per_second +
        fill.nonzeros * (rates->factor_real + (2 + (nrhs - 1) * rates->further_rhs) * rates->substitution);
    return (is_analysed ? 0 : rates->loading + analysis_cost(problem, kind)) + tries * arithmetic / sqrt(busy) +
           (card > 0 && bytes > card ? (10 + 8 * nrhs) * bytes / bus_bytes_per_second : 0);
}

static double band_cost(const Problem *problem, int32_t nrhs) {
    const double width = (double)problem->traits->shown.bandwidth + 1;
    return (double)problem->matrix->rows.total * width * (1e-8 + 1e-9 * width + 4e-9 * nrhs);
}

/* MUMPS spends long on each small front, and cuDSS's vectors cross the bus four times. */
double direct_cost_of_substitution(const Problem *problem) {
    const DirectFactors *factors = direct_factors_of(problem->direct);
    if (factors->is_band)
        return band_cost(problem, 1) - band_cost(problem, 0);
    const bool is_mumps = factors->recipe.library == LIBRARY_MUMPS;
    return (fill_of(problem).nonzeros * library_rates[factors->recipe.library].substitution +
            (is_mumps ? 4e-7 : 4e-9) * (double)problem->matrix->rows.total) /
           sqrt(is_mumps ? problem->job->ranks : 1);
}

double direct_cost(const Problem *problem, int32_t nrhs) {
    const DirectFactors *factors = problem->direct != NULL ? direct_factors_of(problem->direct) : NULL;
    if (factors != NULL ? factors->is_band
                        : band_suits(problem->matrix, problem->traits) && direct_is_available(problem))
        return band_cost(problem, nrhs);
    if (factors != NULL)
        return direct_cost_with(problem, factors->recipe.library, nrhs);
    double least = INFINITY;
    for (LibraryKind kind = 0; kind < LIBRARY_MODULES; kind++)
        if (has_library(problem, kind))
            least = fmin(least, direct_cost_with(problem, kind, nrhs));
    return least;
}
