#include "solver/cost.h"

#include "graph/locality.h"
#include "graph/partition.h"
#include "precond/dispatch.h"

#include <math.h>

typedef struct Rates {
    double bytes_per_second;
    double entry_bytes; /* the least that an entry counts for, however small it is packed */
    double set_up;      /* of multigrid, for an entry; a node takes ten times that */
    double launch;
    double level;   /* of a triangular solve */
    double message; /* a halo exchange or a reduction, with the device's wait for it */
} Rates;

static Rates rates_of(const Solver *solver) {
    const Device *device = &solver->device;
    Rates rates = device_is_host(device)        ? (Rates){2e10, 5, 4e-8, 2e-7, 0, 2e-6}
                  : device->properties.software ? (Rates){2e9, 10, 4e-8, 5e-5, 5e-6, 1e-4}
                                                : (Rates){1.5e12, 2, 9e-10, 2e-6, 1.5e-6, 3e-5};
    if (solver->selection.sharers > 1 && !device_is_host(device)) /* they take turns on the device at every wait */
        rates.message += 4e-4;
    if (device->backend != NULL && device->backend->launch_setup == NULL) /* several of the host's cores do it */
        rates.set_up = fmax(rates.set_up, 5e-9);
    if (solver->job->ranks == 1)
        rates.message = 0;
    return rates;
}

/* Of one application. */
typedef struct PreconditionerWork {
    double bytes;
    double levels;
    int32_t multiplications;
} PreconditionerWork;

static double iteration_cost(const Solver *solver, const KrylovMethod *method, int32_t restart, int32_t columns,
                             PreconditionerWork pc) {
    enum { BASIS_PASSES = 3, LAUNCHES = 3 };
    const Rates rates = rates_of(solver);
    const Csr *csr = &solver->host->matrix->local;
    const KrylovWork work = method->work;
    const double multiplications = work.multiplications * (1.0 + pc.multiplications);
    const double passes = work.passes + BASIS_PASSES * restart / 2.0 + 8.0 * pc.multiplications;
    const double matrix_bytes =
        fmax((double)solver->packed.payload_bytes, rates.entry_bytes * (double)csr_entries(csr)) *
        (1 + (columns - 1) / 4.0);
    const double column_bytes = passes * sizeof(double) * csr->rows + work.multiplications * pc.bytes;
    const double waits = multiplications + work.reductions;
    return job_max_real(solver->job,
                        (multiplications * matrix_bytes + columns * column_bytes) / rates.bytes_per_second +
                            columns * ((LAUNCHES * waits + restart / 4.0) * rates.launch +
                                       work.multiplications * pc.levels * rates.level) +
                            waits * rates.message);
}

/* A triangular solve reaches about a third of the memory's rate. */
static double substitution_bytes(double terms) {
    return 3 * terms * (sizeof(double) + sizeof(int32_t));
}

/* Four multiplications on the finest level. The transfers and the coarse levels go with its rows. */
static PreconditionerWork cycle_work(const Solver *solver) {
    enum { BYTES_PER_ROW = 100, LAUNCHES = 30 };
    const double visits = solver->traits.nearly_symmetric ? 1 : 2;
    return (PreconditionerWork){visits * BYTES_PER_ROW * solver->host->matrix->rows.count, visits * visits * LAUNCHES,
                                4};
}

double cost_of_iteration(const Solver *solver, const Krylov *krylov) {
    const Preconditioner *pc = krylov->pc;
    const double bytes = (double)preconditioner_bytes(pc, &solver->device, 1);
    const PreconditionerWork work = {pc->request.kind == PC_ILU ? 3 * bytes : bytes, (double)pc->dependent_steps,
                                     pc->multiplications};
    return iteration_cost(solver, krylov->method, krylov->restart, krylov->space->shape.columns,
                          pc->request.kind == PC_AMG ? cycle_work(solver) : work);
}

static double incomplete_cost(const Solver *solver, PlanStep step, int32_t columns) {
    const double seconds_per_entry = 1e-7, typical_fill = 5;
    const DistMatrix *matrix = solver->host->matrix;
    const KrylovMethod *method = krylov_method(step.method, step.pc);
    const double entries = fmin(solver->config.ilu_fill, typical_fill) * (double)csr_entries(&matrix->local);
    const double set_up =
        job_max_real(solver->job, (method->use == USE_GENERAL ? 1.5 : 1) * seconds_per_entry * entries);
    const double iterations = (10 + cbrt((double)matrix->rows.total)) * (solver->job->ranks > 1 ? 2 : 1);
    const PreconditionerWork work = {substitution_bytes(entries), 8 * sqrt(matrix->rows.count), 0};
    return set_up + iterations * iteration_cost(solver, method, step.restart, columns, work);
}

/* Before the analysis, the factorisation is taken to be that of a mesh whose separator is the bandwidth, or what a
 * cube's would be. */
static double direct_cost(const Solver *solver, int32_t columns) {
    const double loading = 0.06, analysis_per_entry = 2e-7, operations_per_second = 1e10,
                 seconds_per_factor_entry = 4e-9;
    const DistMatrix *matrix = solver->host->matrix;
    const double separator = fmin((double)solver->traits.shown.bandwidth, pow((double)matrix->rows.total, 2.0 / 3));
    const bool analysed = solver->external != NULL;
    const ExternalCost cost =
        analysed ? external_cost(solver->external)
                 : (ExternalCost){.operations = 10 * pow(separator, 3),
                                  .factor_entries = 10 * (separator * separator + (double)matrix->entries)};
    return (analysed ? 0 : loading + analysis_per_entry * (double)matrix->entries) +
           job_max_real(solver->job, cost.operations / operations_per_second +
                                         (2 + columns) * seconds_per_factor_entry * cost.factor_entries) /
               sqrt(solver->job->ranks);
}

static double digits_over_eight(const Solver *solver) {
    return fmin(fmax(-log10(config_rtol(&solver->config)), 1), 16) / 8;
}

/* Regions that float take more digits, and each has a small eigenvalue of its own to be found. */
static double jacobi_cost(const Solver *solver, PlanStep step, int32_t columns) {
    return digits_over_eight(solver) * solver->outlook.jacobi_iterations * (1 + log10(solver->contrast)) *
           iteration_cost(solver, krylov_method(step.method, step.pc), step.restart, columns, (PreconditionerWork){0});
}

static double multigrid_cost(const Solver *solver, PlanStep step, int32_t columns) {
    enum { SET_UP_LAUNCHES = 10000, SET_UP_MESSAGES = 1000 };
    const Rates rates = rates_of(solver);
    const DistMatrix *matrix = solver->host->matrix;
    const double unknowns = solver->outlook.node_unknowns;
    const double work = (double)csr_entries(&matrix->local) + 10 * matrix->rows.count / unknowns;
    const double hub = 10 * rates.level * (double)solver->traits.shown.longest_row; /* a GPU gives a row one thread */
    const bool is_built = solver->pc.hierarchy != NULL && !solver->pc.is_pending;
    const double set_up = is_built
                              ? 0
                              : job_max_real(solver->job, work * rates.set_up + hub + SET_UP_LAUNCHES * rates.launch +
                                                              SET_UP_MESSAGES * rates.message);
    const double iterations =
        (solver->traits.nearly_symmetric ? 18 : 30) * (unknowns > 2 && matrix->mode_count == 0 ? 3 : 1);
    return set_up +
           digits_over_eight(solver) * iterations *
               iteration_cost(solver, krylov_method(step.method, step.pc), step.restart, columns, cycle_work(solver));
}

double cost_of_step(const Solver *solver, PlanStep step, int32_t columns) {
    return step.method == METHOD_DIRECT ? direct_cost(solver, columns)
           : step.pc == PC_AMG          ? multigrid_cost(solver, step, columns)
           : step.pc == PC_ILU          ? incomplete_cost(solver, step, columns)
                                        : jacobi_cost(solver, step, columns);
}

typedef struct Losses {
    double halo; /* beyond that of a cube of the rank's rows */
    double scatter;
} Losses;

/* A mesh in a good order reads a fresh line of x for every fifth entry at most, and finds it in a cache. So does any
 * matrix whose x is small. */
static Losses losses_of(const Solver *solver) {
    const double seconds_per_ghost = 5e-9, cached_columns = 1 << 17;
    const double seconds_per_line = backend_is_gpu(solver->selection.choice.kind) ? 5e-12 : 1.5e-9;
    const Csr *csr = &solver->host->matrix->local;
    const double ghosts = csr->columns - csr->owned_columns - 6 * pow(csr->rows, 2.0 / 3);
    const double lines = (locality_lines_per_entry(csr) - 0.2) * (double)csr_entries(csr);
    return (Losses){job_max_real(solver->job, seconds_per_ghost * fmax(ghosts, 0)),
                    job_max_real(solver->job, csr->columns > cached_columns ? seconds_per_line * fmax(lines, 0) : 0)};
}

double cost_of_numbering(const Solver *solver) {
    const Losses losses = losses_of(solver);
    return losses.halo + losses.scatter;
}

/* Past some hundreds, `auto` takes a stronger step, whose work counts for about as many. */
static double expected_multiplications(const Solver *solver) {
    const double most = solver->config.pc == PC_AUTO ? 400 : solver->config.pc == PC_AMG ? 200 : INFINITY;
    return fmin(fmin(digits_over_eight(solver) * solver->outlook.cube_iterations, most),
                (double)solver->config.max_iterations);
}

static double fullest_rank(const Solver *solver) {
    return (double)job_max(solver->job, csr_entries(&solver->host->matrix->local));
}

bool cost_repays_partition(const Solver *solver) {
    const bool in_clusters =
        partition_clusters_first(solver->job, solver->host->matrix, (int32_t)larger(solver->outlook.node_unknowns, 1));
    const double loading = 0.02, seconds_per_entry = (in_clusters ? 6e-8 : 4.5e-7) * (1 + log2(solver->job->ranks));
    return expected_multiplications(solver) * cost_of_numbering(solver) >
           loading + seconds_per_entry * fullest_rank(solver);
}

/* It does nothing for the entries in ghost columns. */
bool cost_repays_reordering(const Solver *solver) {
    const double seconds_per_entry = 6e-8;
    const Csr *csr = &solver->host->matrix->local;
    const double owned = -job_max_real(solver->job, -(csr->owned_columns + 1.0) / (csr->columns + 1.0));
    return expected_multiplications(solver) * owned * losses_of(solver).scatter >
           seconds_per_entry * fullest_rank(solver);
}

double cost_iterations_left(const double *history, int64_t length, double target) {
    const int64_t half = length / 2;
    double earlier = INFINITY;
    double best = INFINITY;
    for (int64_t i = 0; i < length; i++) {
        best = fmin(best, history[i]);
        earlier = i <= half ? best : earlier;
    }
    if (best <= target)
        return 0;
    return best < earlier ? (double)(length - 1 - half) * log(best / fmax(target, 1e-16)) / log(earlier / best)
                          : INFINITY;
}
