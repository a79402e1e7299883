/* Each rank of the job is rehearsed: its rows are packed, and its memory is planned, by the code that a solve runs, for
 * a device that is described and never opened. A first pass finds the halos, since the room that is left for a rank's
 * matrix depends on what the others need from it. */
#include "solver/sizing/sizing.h"

#include "base/memory.h"
#include "config/configure.h"
#include "precond/jacobi.h"
#include "solver/footprint.h"
#include "solver/sizing/machine.h"
#include "solver/sizing/parts.h"
#include "sparse/transpose.h"

#include <math.h>

enum { MAX_SIDES = 2, REAL = sizeof(double), SHARE_MEMBERS = sizeof(lamina_share) / sizeof(int64_t) };

/* Of one rank, for A or for its transpose. */
typedef struct Traffic {
    int64_t sources;
    int64_t targets;
    int64_t sends;
} Traffic;

typedef struct Sizer {
    Job *job;
    const lamina_machine *machine;
    lamina_sizing *sizing;
    Config config;
    int32_t exponent;
    Needs needs;
    bool has_divisors;
    Division division;
    DistMatrix transposed;
    int32_t sides;
    Parts parts[MAX_SIDES];
    Traffic *traffic[MAX_SIDES];
} Sizer;

/* One rank of the job. */
typedef struct Rehearsal {
    Solver solver;
    HostOperator host;
    DistMatrix matrix;
} Rehearsal;

static void add_over_ranks(const Job *job, void *counts, int64_t bytes) {
    MPI_Allreduce(MPI_IN_PLACE, counts, (int)(bytes / (int64_t)sizeof(int64_t)), MPI_INT64_T, MPI_SUM, job->comm);
}

typedef struct Census {
    const Parts *parts;
    Traffic *traffic;
} Census;

static Status count_traffic(Job *job, const void *context, int index) {
    const Census *census = context;
    const Layout *columns = &census->parts->division.columns;
    DistMatrix part;
    const Status status = parts_build(job, census->parts, index, false, &part);
    const int32_t ghosts = status == LAMINA_OK ? dist_matrix_ghosts(&part) : 0;
    for (int32_t first = 0, end = 0; first < ghosts; first = end) {
        const int owner = layout_owner(columns, part.ghost[first]);
        while (end < ghosts && part.ghost[end] < columns->begin[owner + 1])
            end++;
        census->traffic[index].sources++;
#pragma omp atomic
        census->traffic[owner].targets++;
#pragma omp atomic
        census->traffic[owner].sends += end - first;
    }
    dist_matrix_destroy(&part);
    return status;
}

static Status prepare_side(Sizer *sizer, int32_t side, const DistMatrix *matrix, Division division) {
    Job *job = sizer->job;
    TRY(parts_create(job, matrix, division, &sizer->parts[side]));
    TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, sizer->traffic[side], sizer->machine->ranks)));
    TRY(parts_visit(&sizer->parts[side], count_traffic, &(Census){&sizer->parts[side], sizer->traffic[side]}));
    add_over_ranks(job, sizer->traffic[side], sizer->machine->ranks * (int64_t)sizeof(Traffic));
    return LAMINA_OK;
}

/* A GPU's shape only sets how many partial sums there are. */
static Device described_device(Job *job, const Sizer *sizer) {
    const int64_t memory = sizer->machine->device_memory;
    const DeviceProperties gpu = {.memory_bytes = larger(memory, 1), .compute_units = 132, .group_size = 256};
    return (Device){.job = job,
                    .config = &sizer->config,
                    .properties = sizer->machine->cpu ? (DeviceProperties){.compute_units = 1, .group_size = 1} : gpu,
                    .memory.cap = tiers_usable_memory(sizer->config.memory_strategy, memory, memory)};
}

static int32_t rounds_of(const Sizer *sizer) {
    return sizer->needs.method->work.multiplications / sizer->sides;
}

/* Builds and packs A's part or its transpose's, and adds it to the rank's share. */
static Status rehearse_side(const Sizer *sizer, int index, int32_t side, Rehearsal *rank) {
    Job *job = rank->solver.job;
    Transpose *transpose = &rank->solver.transpose;
    DistMatrix *matrix = side == 0 ? &rank->matrix : &transpose->matrix;
    PackedMatrix *packed = side == 0 ? &rank->solver.packed : &transpose->packed;
    const Traffic traffic = sizer->traffic[side][index];
    if (traffic.sends > INT32_MAX)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "a rank would send over %d entries of x", INT32_MAX);
    *(side == 0 ? &rank->host : &transpose->host) =
        (HostOperator){.job = job, .matrix = matrix, .plan.sends = (int32_t)traffic.sends};
    TRY(parts_build(job, &sizer->parts[side], index, true, matrix));
    TRY(device_matrix_pack(&rank->solver.device, &matrix->local, sizer->exponent, packed));

    lamina_share *share = &sizer->sizing->shares[index];
    const Csr *csr = &matrix->local;
    const int64_t ghosts = dist_matrix_ghosts(matrix), read = packed->payload_bytes + packed_directory_bytes(packed);
    share->halo_bytes += REAL * ghosts;
    share->sent_bytes += REAL * traffic.sends;
    share->neighbours += larger(traffic.sources, traffic.targets);
    share->packed_bytes += packed->payload_bytes;
    share->boundary_bytes += packed->payload_bytes - packed_offset(packed, packed->interior_slices);
    share->iteration_bytes += rounds_of(sizer) * (read + REAL * ghosts);
    /* Each entry of a halo has an index, and a place in the buffers of the host's check and of the device. */
    share->host_bytes += csr_entries(csr) * (int64_t)(sizeof *csr->column + REAL) +
                         csr->rows * (int64_t)sizeof *csr->row_begin + read +
                         ghosts * (int64_t)(sizeof *matrix->ghost + REAL + REAL) +
                         traffic.sends * (int64_t)(sizeof(int32_t) + REAL + REAL);
    return LAMINA_OK;
}

/* False if the device is too small. The sides divide the room equally, as they do in a solve. */
static bool place_layers(const Sizer *sizer, Solver *solver, lamina_share *share) {
    const int64_t fixed = share->device_bytes, room = (solver->device.memory.cap - fixed) / sizer->sides;
    for (int32_t side = 0; side < sizer->sides; side++) {
        PackedMatrix *packed = side == 0 ? &solver->packed : &solver->transpose.packed;
        Tiers tiers;
        if (fixed > solver->device.memory.cap ||
            tiers_plan(&solver->device, packed, tiers_room(&solver->device, room), &tiers) != LAMINA_OK) {
            share->device_bytes = fixed;
            share->streamed_bytes = 0;
            return false;
        }
        share->device_bytes += tiers_device_bytes(&tiers);
        share->streamed_bytes += tiers.cold_bytes;
    }
    return true;
}

static Status rehearse(const Sizer *sizer, int index, Rehearsal *rank) {
    enum { HOST_VECTORS = 4 /* b, x, a trial x and its residual */, DIVISOR_PASSES = 2 };
    rank->solver.host = &rank->host;
    rank->solver.device = described_device(rank->solver.job, sizer);
    for (int32_t side = 0; side < sizer->sides; side++)
        TRY(rehearse_side(sizer, index, side, rank));

    lamina_share *share = &sizer->sizing->shares[index];
    const KrylovWork work = sizer->needs.method->work;
    const int64_t side = dist_matrix_entry_side(sizer->parts[0].matrix);
    const int64_t vector = REAL * ((int64_t)rank->matrix.rows.count + rank->matrix.columns.count) / 2;
    const int64_t divisors = sizer->has_divisors ? allocation_bytes(REAL * (int64_t)rank->matrix.columns.count) : 0;
    const int64_t fixed = footprint_fixed_bytes(&rank->solver, sizer->needs) + divisors;
    share->rows = rank->matrix.rows.count / side;
    share->entries = csr_entries(&rank->matrix.local) / (side * side);
    share->iteration_bytes +=
        vector * (work.passes - (sizer->has_divisors ? 0 : DIVISOR_PASSES * work.multiplications));
    share->host_bytes += HOST_VECTORS * vector + divisors + (sizer->machine->cpu ? fixed : 0);
    if (!sizer->machine->cpu) {
        share->device_bytes = fixed;
        const bool fits = place_layers(sizer, &rank->solver, share);
#pragma omp atomic
        sizer->sizing->unfit_ranks += !fits;
    }
    return LAMINA_OK;
}

static Status size_rank(Job *job, const void *sizer, int index) {
    Rehearsal rank = {.solver.job = job};
    const Status status = rehearse(sizer, index, &rank);
    packed_destroy(&rank.solver.packed);
    packed_destroy(&rank.solver.transpose.packed);
    dist_matrix_destroy(&rank.solver.transpose.matrix);
    dist_matrix_destroy(&rank.matrix);
    return status;
}

typedef union Members {
    lamina_share share;
    int64_t value[SHARE_MEMBERS];
} Members;

static void summarize(int64_t ranks, lamina_sizing *sizing) {
    Members total = {0}, worst = {0};
    for (int64_t rank = 0; rank < ranks; rank++) {
        const Members own = {sizing->shares[rank]};
        for (int k = 0; k < SHARE_MEMBERS; k++) {
            total.value[k] += own.value[k];
            worst.value[k] = larger(worst.value[k], own.value[k]);
        }
        sizing->streaming_ranks += own.share.streamed_bytes > 0;
    }
    sizing->total = total.share;
    sizing->worst = worst.share;
}

/* Whether the mean halo is a good part of a rank's rows, and several times the faces of a cube of as many. */
static bool is_scattered(const Sizer *sizer) {
    const double ranks = (double)sizer->machine->ranks;
    const double rows = (double)sizer->division.rows.total / ranks;
    const double ghosts = (double)sizer->sizing->total.halo_bytes / REAL / ranks;
    return sizer->sides == 1 && ghosts > rows / 4 && ghosts > 4 * 6 * pow(fmax(rows, 1), 2.0 / 3);
}

static Status size_job(Sizer *sizer, const DistMatrix *matrix) {
    Job *job = sizer->job;
    lamina_sizing *sizing = sizer->sizing;
    const int64_t ranks = sizer->machine->ranks;
    TRY(job_agree(job, machine_check(sizer->machine, &job->error)));
    if (job_max(job, ranks) != -job_max(job, -ranks))
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "the ranks size jobs of different sizes; give each the same machine");
    TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, sizing->shares, ranks)));
    TRY(division_create(job, matrix, (int)ranks, &sizer->division));
    TRY(prepare_side(sizer, 0, matrix, sizer->division));
    if (sizer->sides > 1) {
        TRY(dist_matrix_transpose(job, matrix, &sizer->transposed));
        TRY(prepare_side(sizer, 1, &sizer->transposed, (Division){sizer->division.columns, sizer->division.rows}));
    }
    TRY(parts_visit(&sizer->parts[0], size_rank, sizer));
    add_over_ranks(job, sizing->shares, ranks * (int64_t)sizeof *sizing->shares);
    sizing->unfit_ranks = job_sum(job, sizing->unfit_ranks);
    summarize(ranks, sizing);
    sizing->scattered = is_scattered(sizer);
    machine_time(sizer->machine, rounds_of(sizer), sizer->needs.method->work.reductions, sizing);
    return LAMINA_OK;
}

Status sizing_create(Job *job, const DistMatrix *matrix, const Traits *traits, const lamina_machine *machine,
                     lamina_sizing *sizing) {
    const bool square = matrix->rows.total == matrix->columns.total;
    const Method method = !square ? METHOD_LSQR : traits->nearly_symmetric ? METHOD_CG : METHOD_BICGSTAB;
    *sizing = (lamina_sizing){.method = method_name(method), .preconditioner = preconditioner_name(PC_JACOBI)};
    Sizer sizer = {.job = job,
                   .machine = machine,
                   .sizing = sizing,
                   .config = config_defaults(),
                   .exponent = traits_exponent(traits),
                   .needs = {.method = krylov_method(method, PC_JACOBI), .columns = 1},
                   .has_divisors = !square || jacobi_has_effect(traits),
                   .sides = square ? 1 : MAX_SIDES};
    const Status status = size_job(&sizer, matrix);
    for (int32_t side = 0; side < MAX_SIDES; side++) {
        parts_destroy(&sizer.parts[side]);
        free(sizer.traffic[side]);
    }
    dist_matrix_destroy(&sizer.transposed);
    division_destroy(&sizer.division);
    return status;
}
