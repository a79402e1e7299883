#include "auto/cost.h"

#include "amg/amg.h"
#include "auto/batching.h"
#include "auto/direct_cost.h"
#include "graph/locality.h"
#include "graph/partition.h"
#include "krylov/type.h"
#include "precond/ilu/ilu.h"

#include <math.h>

typedef struct Rates {
    double bytes_per_second;
    double entry_bytes; /* the least that a nonzero counts for, however small it is packed */
    double further_rhs; /* the share of an SpMV that each adds */
    double set_up;      /* of multigrid, for a nonzero; a node takes ten times that */
    double launch;
    double level;   /* of a triangular solve */
    double message; /* a halo exchange or a reduction, with the device's wait for it */
} Rates;

static Rates rates_of(const Problem *problem) {
    const Device *device = problem->device;
    Rates rates = device_is_host(device)        ? (Rates){2e10, 5, 0.75, 4e-8, 2e-7, 0, 2e-6}
                  : device->properties.software ? (Rates){2e9, 10, 0.25, 4e-8, 5e-5, 5e-6, 1e-4}
                                                : (Rates){1.5e12, 2, 0.25, 9e-10, 2e-6, 1.5e-6, 3e-5};
    if (problem->selection->sharers > 1 && !device_is_host(device)) /* they take turns on the device at every wait */
        rates.message += 4e-4;
    if (device->backend != NULL && device->backend->launch_setup == NULL) /* several of the host's cores do it */
        rates.set_up = fmax(rates.set_up, 5e-9);
    if (problem->job->ranks == 1)
        rates.message = 0;
    return rates;
}

/* What a pass over a vector counts for. A CPU makes it three times as fast while they all stay in its cache. */
static double share_of_pass(const Problem *problem, int32_t restart, int32_t nrhs) {
    enum { CACHE_BYTES = 4 << 20, VECTORS = 8 };
    const double bytes = (double)sizeof(double) * (VECTORS + restart) * nrhs * problem->matrix->local.rows;
    return device_is_host(problem->device) ? 1 - 2.0 / 3 * CACHE_BYTES / fmax(bytes, CACHE_BYTES) : 1;
}

static double iteration_cost(const Problem *problem, const KrylovMethod *method, int32_t restart, int32_t nrhs, Work pc,
                             double pass_share) {
    enum { BASIS_PASSES = 3, LAUNCHES = 3 };
    const Rates rates = rates_of(problem);
    const Csr *csr = &problem->matrix->local;
    const KrylovWork work = method->work;
    const double spmvs = work.spmvs * (1.0 + pc.spmvs);
    const double passes = pass_share * (work.passes + BASIS_PASSES * restart / 2.0) + 8.0 * pc.spmvs;
    const bool is_shared = nrhs > 1 && batching_shares_spmv(problem, nrhs) && device_is_host(problem->device);
    const double matrix_bytes = fmax((double)problem->packed_bytes, rates.entry_bytes * (double)csr_nonzeros(csr)) *
                                (1 + (nrhs - 1) * (is_shared ? 0.15 : rates.further_rhs));
    const double column_bytes = passes * sizeof(double) * csr->rows + work.spmvs * pc.bytes;
    const double waits = spmvs + work.reductions;
    return job_max_real(problem->job, (spmvs * matrix_bytes + nrhs * column_bytes) / rates.bytes_per_second +
                                          nrhs * ((LAUNCHES * waits + restart / 4.0) * rates.launch +
                                                  work.spmvs * pc.steps * rates.level) +
                                          waits * rates.message);
}

/* A triangular solve reaches about a third of the memory's rate. */
static double substitution_bytes(double terms) {
    return 3 * terms * (sizeof(double) + sizeof(int32_t));
}

static bool is_factorisation(const LinOp *pc) {
    return spec_is(&pc->request.spec, "pc", "direct") && !spec_has(&pc->request.spec, "method");
}

static Problem with_factors(const Problem *problem, const LinOp *factors) {
    Problem factorised = *problem;
    factorised.direct = factors;
    return factorised;
}

double cost_of_iteration(const Problem *problem, LinOp *root) {
    const Krylov *krylov = krylov_of(root);
    if (krylov == NULL)
        return 0;
    const int32_t nrhs = krylov->frame.nrhs;
    const double pass_share = share_of_pass(problem, krylov->restart, nrhs);
    if (!is_factorisation(krylov->pc))
        return iteration_cost(problem, krylov->method, krylov->restart, nrhs, linop_work(krylov->pc), pass_share);
    const Problem factorised = with_factors(problem, krylov->pc);
    return nrhs * krylov->method->work.spmvs * direct_cost_of_substitution(&factorised) +
           iteration_cost(problem, krylov->method, krylov->restart, nrhs, (Work){0}, pass_share);
}

/* The cache is left out, since the numbers of iterations that this multiplies are on the low side. */
static double expected_iteration_cost(const Problem *problem, const OpSpec *spec, int32_t nrhs, Work pc) {
    return iteration_cost(problem, krylov_method_for(spec), krylov_restart_for(spec, problem->matrix->rows.total), nrhs,
                          pc, 1);
}

static double incomplete_cost(const Problem *problem, const OpSpec *spec, int32_t nrhs) {
    const double seconds_per_entry = 1e-7, typical_fill = 5;
    const DistMatrix *matrix = problem->matrix;
    const KrylovMethod *method = krylov_method_for(spec);
    const double entries = fmin(ilu_fill_limit(spec), typical_fill) * (double)csr_nonzeros(&matrix->local);
    const double set_up =
        job_max_real(problem->job, (method->requirement == REQUIRE_NOTHING ? 1.5 : 1) * seconds_per_entry * entries);
    const double iterations = (10 + cbrt((double)matrix->rows.total)) * (problem->job->ranks > 1 ? 2 : 1);
    const Work work = {.bytes = substitution_bytes(entries), .steps = 8 * sqrt(matrix->rows.count)};
    return set_up + iterations * expected_iteration_cost(problem, spec, nrhs, work);
}

double cost_of_cheap_iteration(const Problem *problem, const OpSpec *spec, int32_t nrhs) {
    return expected_iteration_cost(problem, spec, nrhs, (Work){0});
}

static double digits_over_eight(const Problem *problem) {
    return fmin(fmax(-log10(config_rtol(problem->config)), 1), 16) / 8;
}

/* Regions that float take more digits, and each has a small eigenvalue of its own to be found. */
static double jacobi_cost(const Problem *problem, const OpSpec *spec, int32_t nrhs) {
    return digits_over_eight(problem) * problem->features->jacobi_iterations * (1 + log10(problem->contrast)) *
           expected_iteration_cost(problem, spec, nrhs, (Work){0});
}

static double multigrid_set_up_cost(const Problem *problem, bool is_heavy) {
    enum { LAUNCHES = 10000, MESSAGES = 1000 };
    const Rates rates = rates_of(problem);
    const DistMatrix *matrix = problem->matrix;
    const double unknowns = fmax(problem->features->node_unknowns, 1);
    const double work = (double)csr_nonzeros(&matrix->local) + 10 * matrix->rows.count / unknowns;
    const double hub = rates.level * (double)problem->traits->shown.longest_row; /* a GPU gives a row one team */
    return job_max_real(problem->job, (is_heavy || problem->features->is_solid ? 2 : 1) * work * rates.set_up + hub +
                                          LAUNCHES * rates.launch + MESSAGES * rates.message);
}

/* Conditioning and packing the matrix take about half of what multigrid's levels do, and factors about twice. */
double cost_of_set_up(const Problem *problem, const LinOp *root) {
    const LinOp *pc = krylov_of(root)->pc;
    const Problem factorised = with_factors(problem, pc);
    if (is_factorisation(pc))
        return 0.5 * multigrid_set_up_cost(problem, false) + direct_cost(&factorised, 1);
    const double share = linop_has(pc, PROPERTY_DIAGONAL) ? 0 : linop_has(pc, PROPERTY_LOWERS_ERROR) ? 1 : 2;
    return (0.5 + share) * multigrid_set_up_cost(problem, false);
}

double cost_of_host_check(const Problem *problem) {
    const double bytes_per_second = device_is_host(problem->device) ? 2e10 : 6e10;
    const Csr *csr = &problem->matrix->local;
    return job_max_real(problem->job, (12 * (double)csr_nonzeros(csr) + 100.0 * csr->rows) / bytes_per_second);
}

/* A heavy one is for a matrix on which the usual one has been slow, and is then not quick itself. */
static double multigrid_cost(const Problem *problem, const Candidate *candidate, int32_t nrhs) {
    const OpSpec *spec = &candidate->spec;
    const bool is_heavy = candidate->strength == STRENGTH_HEAVY_MULTIGRID;
    const DistMatrix *matrix = problem->matrix;
    const bool is_built =
        !is_heavy && problem->iterative != NULL && spec_is(&problem->iterative->request.spec, "pc", "amg");
    const double set_up = is_built ? 0 : multigrid_set_up_cost(problem, is_heavy);
    const bool is_symmetric = problem->traits->nearly_symmetric || problem->traits->mostly_symmetric;
    const double iterations = (is_symmetric ? 18 : 30) * problem->features->difficulty * (is_heavy ? 4 : 1) /
                              krylov_method_for(spec)->work.spmvs;
    return set_up +
           digits_over_eight(problem) * iterations *
               expected_iteration_cost(problem, spec, nrhs, amg_typical_work(is_symmetric, matrix->rows.count));
}

double cost_of_candidate(const Problem *problem, const Candidate *candidate, int32_t nrhs) {
    switch (candidate->strength) {
    case STRENGTH_DIRECT:
        return direct_cost(problem, nrhs);
    case STRENGTH_MULTIGRID:
    case STRENGTH_HEAVY_MULTIGRID:
        return multigrid_cost(problem, candidate, nrhs);
    case STRENGTH_CHOLESKY:
    case STRENGTH_LU:
        /* They often fail, and complete factors must then be made as well. */
        return (direct_is_available(problem) ? 3 : 1) * incomplete_cost(problem, &candidate->spec, nrhs);
    default:
        return jacobi_cost(problem, &candidate->spec, nrhs);
    }
}

/* A mesh in a good order reads a fresh line of x for every fifth nonzero at most, and finds it in a cache. So does any
 * matrix whose x is small. */
Losses cost_losses(const DistMatrix *part, int64_t neighbours, double lines_per_entry, bool on_gpu) {
    enum { CUBE_NEIGHBOURS = 26, CACHED_COLUMNS = 1 << 17 };
    const double seconds_per_ghost = 5e-9, seconds_per_message = 1e-6, seconds_per_line = on_gpu ? 5e-12 : 1.5e-9;
    const Csr *csr = &part->local;
    const double ghosts = fmax(dist_matrix_ghosts(part) - 6 * pow(csr->rows, 2.0 / 3), 0);
    const double nonzeros = (double)csr_nonzeros(csr);
    return (Losses){
        .halo = seconds_per_ghost * ghosts + seconds_per_message * (double)larger(neighbours - CUBE_NEIGHBOURS, 0),
        .scatter = csr->columns > CACHED_COLUMNS ? seconds_per_line * fmax(lines_per_entry - 0.2, 0) * nonzeros : 0,
        .ghost_nonzeros = ghosts * nonzeros / fmax(csr->rows, 1),
        .nonzeros = nonzeros};
}

Losses cost_worst_losses(const Job *job, Losses own) {
    return (Losses){job_max_real(job, own.halo), job_max_real(job, own.scatter), job_max_real(job, own.ghost_nonzeros),
                    job_max_real(job, own.nonzeros)};
}

Losses cost_of_numbering(const Problem *problem) {
    const DistMatrix *matrix = problem->matrix;
    int64_t neighbours = 0;
    for (int64_t k = 0, end = 0; k < dist_matrix_ghosts(matrix); k++) {
        neighbours += matrix->ghost[k] >= end;
        end =
            matrix->ghost[k] >= end ? matrix->columns.begin[layout_owner(&matrix->columns, matrix->ghost[k]) + 1] : end;
    }
    return cost_worst_losses(problem->job, cost_losses(matrix, neighbours, locality_lines_per_entry(&matrix->local),
                                                       backend_is_gpu(problem->selection->choice.kind)));
}

/* Nonzeros that crowd onto one rank cost more than any halo. */
bool cost_has_fallen(Losses before, Losses after) {
    const double seconds_per_entry = 1e-9, tolerance = 1.1;
    return after.halo + after.scatter + seconds_per_entry * fmax(after.nonzeros - tolerance * before.nonzeros, 0) <
           0.9 * (before.halo + before.scatter);
}

/* Past some hundreds, `auto` takes a stronger candidate, whose work counts for about as many. */
static double expected_spmvs(const Problem *problem) {
    const double most = chooses_pc(problem->config)                                      ? 400
                        : schema_tree_has(&problem->config->tree, PROPERTY_LOWERS_ERROR) ? 200
                                                                                         : INFINITY;
    return fmin(fmin(digits_over_eight(problem) * problem->features->cube_iterations, most),
                (double)problem->config->max_iterations);
}

static double fullest_rank(const Problem *problem) {
    return (double)job_max(problem->job, csr_nonzeros(&problem->matrix->local));
}

/* Multigrid's set-up also fetches and multiplies a row for each ghost. */
bool cost_partition_pays(const Problem *problem, int ranks, Losses worst) {
    enum { CLUSTER_NEIGHBOURS = 15 };
    const double loading = 0.02, seconds_to_move = 2.5e-8, seconds_to_cut = 4.5e-7 * (1 + log2(ranks));
    const bool has_levels =
        problem->features->suits_multigrid &&
        (chooses_pc(problem->config) || schema_tree_has(&problem->config->tree, PROPERTY_TAKES_NEAR_NULLSPACE));
    const int64_t nodes = problem->matrix->rows.total / larger(problem->features->node_unknowns, 1);
    const int32_t size = partition_cluster_nodes(nodes, ranks, ranks);
    const double edges = size > 1 ? CLUSTER_NEIGHBOURS * (double)nodes / size / ranks : worst.nonzeros;
    return ranks > 1 &&
           expected_spmvs(problem) * (worst.halo + worst.scatter) + (has_levels ? 4e-8 * worst.ghost_nonzeros : 0) >
               loading + seconds_to_cut * edges + seconds_to_move * worst.nonzeros;
}

bool cost_repays_partition(const Problem *problem) {
    return cost_partition_pays(problem, problem->job->ranks, cost_of_numbering(problem));
}

/* It does nothing for the nonzeros in ghost columns. */
bool cost_repays_reordering(const Problem *problem) {
    const double seconds_per_entry = 6e-8;
    const Csr *csr = &problem->matrix->local;
    const double owned = -job_max_real(problem->job, -(csr->owned_columns + 1.0) / (csr->columns + 1.0));
    return expected_spmvs(problem) * owned * cost_of_numbering(problem).scatter >
           seconds_per_entry * fullest_rank(problem);
}
