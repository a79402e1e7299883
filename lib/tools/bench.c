/* Timing the SpMV, a CG iteration and the device's memory, with the code that solves run. */
#include "tools/bench.h"

#include "auto/stand_ins.h"
#include "base/clock.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/real.h"
#include "base/text.h"
#include "device/dispatch.h"
#include "device/reals.h"
#include "driver/tree.h"
#include "krylov/iteration.h"
#include "krylov/type.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { SAMPLES = 7, MOST_REPEATS = 1000, CG_ITERATIONS = 32 };
static const double sample_seconds = 0.02;

typedef struct Bench {
    Solver *solver;
    Krylov *cg;
    double *input;
    double *output;
    double *reference;
    Launch read;
    Pin source;
    Allocation target;
} Bench;

static double median(double samples[SAMPLES]) {
    qsort(samples, SAMPLES, sizeof *samples, compare_reals);
    return samples[SAMPLES / 2];
}

static double start_together(Bench *bench) {
    device_finish_all(&bench->solver->device);
    MPI_Barrier(bench->solver->job->comm);
    return clock_seconds();
}

static double slowest_since(Bench *bench, double start) {
    device_finish_all(&bench->solver->device);
    return job_max_real(bench->solver->job, clock_seconds() - start);
}

static double time_repeats(Bench *bench, void (*work)(Bench *), int64_t repeats) {
    const double start = start_together(bench);
    for (int64_t i = 0; i < repeats; i++)
        work(bench);
    return slowest_since(bench, start) / (double)repeats;
}

static double time_work(Bench *bench, void (*work)(Bench *)) {
    time_repeats(bench, work, 1);
    const int64_t repeats = clamp((int64_t)(sample_seconds / (time_repeats(bench, work, 1) + 1e-9)), 3, MOST_REPEATS);
    double samples[SAMPLES];
    for (int32_t i = 0; i < SAMPLES; i++)
        samples[i] = time_repeats(bench, work, repeats);
    return median(samples);
}

static void multiply(Bench *bench) {
    krylov_multiply(bench->cg,
                    (Product){.x = krylov_vector(bench->cg, VECTOR_B), .y = krylov_vector(bench->cg, VECTOR_BEST)});
}

static void bench_spmv(Bench *bench, lamina_bench_result *result) {
    Solver *solver = bench->solver;
    const Job *job = solver->job;
    const Csr *csr = &solver->system.host->matrix->local;
    frame_reset_scalars(&bench->cg->frame, 0, (StopRule){0});
    frame_upload(&bench->cg->frame, krylov_vector(bench->cg, VECTOR_B), bench->input);
    LAUNCH(&bench->cg->frame, KERNEL_FILL, (KernelParameters){.value = NAN}, krylov_vector(bench->cg, VECTOR_BEST));
    result->multiply_seconds = time_work(bench, multiply);
    result->packed_bytes = job_sum(job, device_matrix_bytes(&solver->tree.matrix.stored.local));
    result->pack_seconds = job_max_real(job, solver->tree.matrix.stored.pack_seconds);
    result->multiply_bytes =
        result->packed_bytes + job_sum(job, reals_bytes(&solver->device, (int64_t)csr->rows + csr->columns));

    frame_download(&bench->cg->frame, bench->output, krylov_vector(bench->cg, VECTOR_BEST));
    host_multiply(solver->system.host, bench->input, bench->reference);
    host_add_multiple(job, bench->output, bench->reference, -ldexp(1, -solver->system.exponent), bench->output,
                      csr->rows);
    const double error = host_norms(job, bench->output, csr->rows).euclidean;
    host_multiply_magnitudes(solver->system.host, bench->input, bench->reference);
    result->multiply_tolerance = solver->tree.single ? 4e-6 : 1e-13;
    result->multiply_error = error > 0 ? error / host_norms(job, bench->reference, csr->rows).euclidean : 0;
}

/* Without the halo, so that no rank waits for another. All go on for as long, since they may share a device or memory.
 */
static double own_nonzeros_per_second(Bench *bench, double seconds) {
    Solver *solver = bench->solver;
    const Product product = {.x = krylov_vector(bench->cg, VECTOR_B),
                             .y = krylov_vector(bench->cg, VECTOR_BEST),
                             .scalars = bench->cg->frame.scalars.buffer,
                             .partials = bench->cg->frame.partials.buffer,
                             .piece_sums = solver->tree.matrix.stored.piece_sums.buffer,
                             .nrhs = 1};
    const double start = start_together(bench);
    double entries = 0;
    do {
        product_issue_interior(&solver->tree.matrix.stored.local, &product, NULL, NULL);
        product_issue_boundary(&solver->tree.matrix.stored.local, &product);
        device_finish_all(&solver->device);
        entries += (double)csr_nonzeros(&solver->system.host->matrix->local);
    } while (clock_seconds() - start < seconds);
    return entries / (clock_seconds() - start);
}

static void suggest_weights(Bench *bench, lamina_bench_result *result) {
    const double least_gain = 1.15;
    Solver *solver = bench->solver;
    const Job *job = solver->job;
    char *text = solver->last.rank_weights;
    result->rank_weights = text;
    text[0] = '\0';
    if (job->ranks == 1 || job->ranks > MAX_WEIGHTS)
        return;
    const double own = own_nonzeros_per_second(bench, 0.1 + 3 * result->multiply_seconds);
    double rates[MAX_WEIGHTS];
    MPI_Allgather(&own, 1, MPI_DOUBLE, rates, 1, MPI_DOUBLE, job->comm);
    double all = 0;
    double least = INFINITY;
    for (int rank = 0; rank < job->ranks; rank++) {
        all += rates[rank];
        least = fmin(least, rates[rank]);
    }
    const double slowest =
        job_max_real(job, own > 0 ? (double)csr_nonzeros(&solver->system.host->matrix->local) / own : 0);
    for (int rank = 0;
         rank < job->ranks && least > 0 && slowest * all > least_gain * (double)solver->system.host->matrix->nonzeros;
         rank++)
        text_format(text + strlen(text), sizeof solver->last.rank_weights - strlen(text), "%s%.3g", rank > 0 ? "," : "",
                    fmin(rates[rank] / least, 999));
}

/* 0 if CG stopped, since its kernels then did nothing. */
static double time_cg_sample(Bench *bench, int64_t batches) {
    Krylov *cg = bench->cg;
    frame_upload(&cg->frame, krylov_vector(cg, VECTOR_B), bench->input);
    krylov_start(cg, &(Goal){0}, INT32_MAX);
    const double start = start_together(bench);
    for (int64_t i = 0; i < batches; i++) {
        krylov_advance(cg);
        if (frame_scalars(&cg->frame, 0)[S_STOP] != STOP_NONE)
            return 0;
    }
    return slowest_since(bench, start) / (double)(batches * krylov_batch(cg));
}

static Status bench_cg(Bench *bench, lamina_bench_result *result) {
    Solver *solver = bench->solver;
    Job *job = solver->job;
    Krylov *cg = bench->cg;
    const int64_t iterations = clamp((int64_t)(0.2 / result->multiply_seconds), 4, CG_ITERATIONS);
    const int64_t batches = divide_up(iterations, krylov_batch(cg));
    if (!solver->system.traits.nearly_symmetric || linop_has(cg->pc, PROPERTY_NONSYMMETRIC) ||
        linop_has(cg->pc, PROPERTY_NONLINEAR) || time_cg_sample(bench, batches) == 0)
        return LAMINA_OK;
    double samples[SAMPLES];
    for (int32_t i = 0; i < SAMPLES; i++)
        samples[i] = time_cg_sample(bench, batches);
    result->cg_seconds = median(samples);
    const Work pc = krylov_applies(cg) ? linop_work(cg->pc) : (Work){0};
    const int64_t passes = krylov_applies(cg) ? 14 : krylov_has_jacobi(cg) ? 7 : 5; /* over a vector, beside the SpMV */
    result->cg_bytes = (int64_t)((1 + job_max_real(job, pc.spmvs)) * (double)result->multiply_bytes) +
                       job_sum(job, passes * reals_bytes(&solver->device, cg->a->rows) + (int64_t)pc.bytes);

    const double recurrence = frame_scalars(&cg->frame, 0)[S_RESIDUAL];
    cg->method->keep(cg);
    frame_download(&cg->frame, bench->output, krylov_vector(cg, VECTOR_BEST));
    TRY(job_agree(job, device_status(&solver->device)));
    host_scale(job, bench->output, ldexp(1, solver->system.exponent), cg->frame.shape.rows);
    const int32_t rows = cg->frame.shape.rows;
    host_residual_accurate(solver->system.host, bench->input, bench->output, bench->reference);
    const double residual = host_norms(job, bench->reference, rows).euclidean;
    host_multiply_magnitudes(solver->system.host, bench->output, bench->reference);
    const double floor = 0.5 * DBL_EPSILON * host_norms(job, bench->reference, rows).euclidean;
    const double coarseness = solver->tree.single ? FLT_EPSILON / DBL_EPSILON : 1;
    if (!(fabs(residual - recurrence) <=
          1e-8 * sqrt(coarseness) * fmax(host_norms(job, bench->input, rows).euclidean, residual) +
              1e3 * coarseness * floor))
        return FAIL(&job->error, LAMINA_NOT_CONVERGED,
                    "the timed CG is wrong: its residual is %.6e and it reckoned %.6e; try another back end", residual,
                    recurrence);
    return LAMINA_OK;
}

static void read_memory(Bench *bench) {
    device_launch(&bench->solver->device, STREAM_MAIN, &bench->read);
}

/* A dot product of two arrays far larger than any cache. The rate stays 0 if they do not fit. */
static void bench_memory(Bench *bench, lamina_bench_result *result) {
    enum { HOST_BYTES = 1 << 30, LEAST_BYTES = 64 << 20 };
    Solver *solver = bench->solver;
    Job *job = solver->job;
    Device *device = &solver->device;
    const int64_t spare = usage_left(&device->memory) / 2;
    const int64_t wanted =
        device_is_host(device) ? larger(HOST_BYTES / job->node_ranks, LEAST_BYTES) : INT64_C(4) << 30;
    const int64_t most = smaller(smaller(wanted, spare), device_largest_buffer(device) / 8 * 7);
    const int32_t count = (int32_t)(most / reals_bytes(device, 2)) & -SLICE_ROWS;
    const int64_t half = reals_bytes(device, count);
    const Dispatch dispatch = dispatch_choose(device, KERNEL_DOT, count);
    Allocation data = {0};
    if (job_agree(job, device_allocate(device, 2 * half + reals_bytes(device, dispatch.work_groups), &data)) ==
        LAMINA_OK) {
        const Launch fill = {.kernel = KERNEL_FILL,
                             .dispatch = dispatch_choose(device, KERNEL_FILL, 2 * (int64_t)count),
                             .buffers = {[BUFFER_OPERANDS] = data.buffer},
                             .parameters = {.value = 1.0F / 3, .count = 2 * count}};
        device_launch(device, STREAM_MAIN, &fill);
        bench->read = (Launch){.kernel = KERNEL_DOT,
                               .dispatch = dispatch,
                               .buffers = {[BUFFER_PARTIALS] = buffer_at(data.buffer, 2 * half),
                                           data.buffer,
                                           buffer_at(data.buffer, half)},
                               .parameters = {.count = count},
                               .bytes = 2 * half};
        result->memory_bytes_per_second = (double)job_sum(job, 2 * half) / time_work(bench, read_memory);
    }
    device_release(device, &data);
}

static void upload_pinned(Bench *bench) {
    device_upload(&bench->solver->device, STREAM_MAIN, bench->target.buffer, bench->source.memory, bench->source.bytes);
}

/* One large copy from pinned memory. The rate stays 0 where the caps leave no room for it. */
static void bench_bus(Bench *bench, lamina_bench_result *result) {
    enum { LEAST = 1 << 20, MOST = 128 << 20 };
    Solver *solver = bench->solver;
    Device *device = &solver->device;
    const int64_t streamed = device_matrix_streamed_bytes(&solver->tree.matrix.stored.local);
    const Csr *csr = &solver->system.host->matrix->local;
    const int64_t csr_bytes =
        csr_nonzeros(csr) * (int64_t)(sizeof *csr->value + sizeof *csr->column) + csr->rows * (int64_t)sizeof(int32_t);
    result->streamed_bytes = job_sum(solver->job, streamed);
    result->streamed_csr_bytes =
        job_sum(solver->job, (int64_t)((double)csr_bytes * (double)streamed /
                                       (double)larger(solver->tree.matrix.stored.packed.payload_bytes, 1)));

    const int64_t bytes = smaller(smaller(usage_left(&device->memory), usage_left(&device->pinned)),
                                  smaller(device_largest_buffer(device), MOST)) &
                          -LEAST;
    const bool ready =
        !device_is_host(device) && bytes > 0 && device_allocate(device, bytes, &bench->target) == LAMINA_OK &&
        device_allocate_host(device, bytes, &bench->source) == LAMINA_OK && bench->source.mapped.handle != NULL;
    if (job_sum(solver->job, !ready) == 0)
        result->upload_bytes_per_second = (double)job_sum(solver->job, bytes) / time_work(bench, upload_pinned);
    device_release_host(device, &bench->source);
    device_release(device, &bench->target);
}

static Status allocate_vectors(Bench *bench) {
    Error *error = &bench->solver->job->error;
    const int32_t rows = bench->solver->system.host->matrix->rows.count;
    TRY(ALLOCATE(error, bench->input, rows));
    TRY(ALLOCATE(error, bench->output, rows));
    return ALLOCATE(error, bench->reference, rows);
}

static Status run_bench(Bench *bench, lamina_bench_result *result) {
    Solver *solver = bench->solver;
    if (!solver_is_square(solver))
        return FAIL(&solver->job->error, LAMINA_BAD_INPUT,
                    "only a square matrix can be timed; solve this one with --enable-profiling true");
    const OpSpec spec = spec_for_bench(&solver->config);
    LinOp *root = NULL;
    result->preconditioner = schema_of_pc(&spec)->name;
    TRY(job_agree(solver->job, allocate_vectors(bench)));
    TRY(tree_prepare(solver, &spec, 1, &root));
    TRY(host_operator_complete(solver->system.host));
    bench->cg = krylov_of(root);
    host_randomize(solver->job, &solver->system.host->matrix->rows, 1, bench->input);
    bench_spmv(bench, result);
    suggest_weights(bench, result);
    TRY(bench_cg(bench, result));
    /* What the rates take to measure is no part of a solve's memory. */
    const Usage memory = solver->device.memory;
    const Usage pinned = solver->device.pinned;
    bench_memory(bench, result);
    bench_bus(bench, result);
    solver->device.memory = memory;
    solver->device.pinned = pinned;
    return job_agree(solver->job, device_status(&solver->device));
}

Status solver_bench(Solver *solver, lamina_bench_result *result) {
    *result = (lamina_bench_result){0};
    Bench bench = {.solver = solver};
    const Status status = run_bench(&bench, result);
    free(bench.input);
    free(bench.output);
    free(bench.reference);
    return status;
}
