/* Each rank of the job gets a dry run: its rows are packed, and its memory is planned, by the code that a solve runs,
 * for a device that is described and never opened. A first pass finds the halos, since the room that is left for a
 * rank's matrix depends on what the others need from it. */
#include "tools/sizing/sizing.h"

#include "auto/cost.h"
#include "auto/stand_ins.h"
#include "base/memory.h"
#include "device/stand_in.h"
#include "graph/locality.h"
#include "graph/partition.h"
#include "krylov/type.h"
#include "sparse/transpose.h"
#include "tools/sizing/machine.h"
#include "tools/sizing/parts.h"

#include <math.h>

enum { MAX_MATRICES = 2, REAL = sizeof(double), SHARE_MEMBERS = sizeof(lamina_share) / sizeof(int64_t) };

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
    Selection selection;
    Partition partition;
    int32_t exponent;
    OpSpec spec;
    KrylovWork work;
    bool has_divisors;
    Division division;
    DistMatrix transposed;
    int32_t matrices; /* A, and the transpose of a rectangular one */
    Parts parts[MAX_MATRICES];
    Traffic *traffic[MAX_MATRICES];
    Losses losses;     /* the worst of the parts that were counted last */
    Renumbering *copy; /* where a solve would partition the graph */
} Sizer;

/* One rank of the job. Of its matrices on the host there is only what a memory plan looks at. */
typedef struct DryRank {
    Device device;
    Context context;
    Matrix matrices[MAX_MATRICES];
    Krylov krylov;
    Kept divisors;
    MemoryPlan plan;
} DryRank;

static void add_over_ranks(const Job *job, void *counts, int64_t bytes) {
    MPI_Allreduce(MPI_IN_PLACE, counts, (int)(bytes / (int64_t)sizeof(int64_t)), MPI_INT64_T, MPI_SUM, job->comm);
}

typedef struct Census {
    const Parts *parts;
    Traffic *traffic;
    double lines_per_entry;
    bool on_gpu;
    Losses *worst;
} Census;

static void note_losses(const Census *census, const DistMatrix *part, int64_t neighbours) {
    const Losses own = cost_losses(part, neighbours, census->lines_per_entry, census->on_gpu);
    Losses *worst = census->worst;
#pragma omp critical
    *worst = (Losses){fmax(worst->halo, own.halo), fmax(worst->scatter, own.scatter),
                      fmax(worst->ghost_nonzeros, own.ghost_nonzeros), fmax(worst->nonzeros, own.nonzeros)};
}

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
    if (status == LAMINA_OK)
        note_losses(census, &part, census->traffic[index].sources);
    dist_matrix_destroy(&part);
    return status;
}

static Status prepare_matrix(Sizer *sizer, int32_t which, const DistMatrix *matrix, Division division) {
    Job *job = sizer->job;
    TRY(parts_create(job, matrix, division, &sizer->parts[which]));
    TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, sizer->traffic[which], sizer->machine->ranks)));
    Losses worst = {0};
    const Census census = {&sizer->parts[which], sizer->traffic[which], locality_lines_per_entry(&matrix->local),
                           !sizer->machine->cpu, &worst};
    TRY(parts_visit(&sizer->parts[which], count_traffic, &census));
    sizer->losses = cost_worst_losses(job, worst);
    add_over_ranks(job, sizer->traffic[which], sizer->machine->ranks * (int64_t)sizeof(Traffic));
    return LAMINA_OK;
}

static Device described_device(Job *job, const Sizer *sizer) {
    const int64_t memory = sizer->machine->device_memory;
    Device device;
    device_describe(job, &sizer->config, sizer->selection.choice, &device);
    device.memory.cap = tiers_usable_memory(sizer->config.memory_strategy, memory, memory);
    return device;
}

static int32_t spmvs_of(const Sizer *sizer) {
    return sizer->work.spmvs / sizer->matrices;
}

/* Builds and packs A's part or its transpose's, and adds it to the rank's share. */
static Status add_matrix(const Sizer *sizer, int index, int32_t which, DryRank *rank) {
    Job *job = rank->context.job;
    Matrix *a = &rank->matrices[which];
    const DistMatrix *matrix = &a->copy;
    PackedMatrix *packed = &a->stored.packed;
    const Traffic traffic = sizer->traffic[which][index];
    if (traffic.sends > INT32_MAX)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "a rank would send over %d values of x", INT32_MAX);
    matrix_init(a, &rank->context, 0, sizer->exponent);
    TRY(parts_build(job, &sizer->parts[which], index, true, &a->copy));
    a->rows = a->own_space.length = matrix->rows.count;
    a->space = rank->matrices[0].space;
    a->copy_host = (HostOperator){.job = job, .matrix = matrix, .plan.sends = (int32_t)traffic.sends};
    matrix_borrow(a, &a->copy_host, &(Traits){0});
    TRY(device_matrix_pack(&rank->device, &matrix->local, sizer->exponent, packed));

    lamina_share *share = &sizer->sizing->shares[index];
    const Csr *csr = &matrix->local;
    const int64_t ghosts = dist_matrix_ghosts(matrix), read = packed->payload_bytes + packed_directory_bytes(packed);
    share->halo_bytes += REAL * ghosts;
    share->sent_bytes += REAL * traffic.sends;
    share->neighbours += larger(traffic.sources, traffic.targets);
    share->packed_bytes += packed->payload_bytes;
    share->boundary_bytes += packed->payload_bytes - packed_offset(packed, packed->interior_slices);
    share->iteration_bytes += spmvs_of(sizer) * (read + REAL * ghosts);
    /* A partition is a copy, beside the rows as they were read. */
    const int64_t reals = dist_matrix_rows_per_unknown(sizer->parts[0].matrix), index_bytes = sizeof *csr->column;
    const int64_t begin_bytes = csr->rows * (int64_t)sizeof *csr->row_begin;
    const int64_t csr_bytes = csr_nonzeros(csr) / (reals * reals) * (index_bytes + reals * REAL) + begin_bytes;
    const int64_t copy_bytes = sizer->sizing->partitioned ? csr_nonzeros(csr) * (index_bytes + REAL) + begin_bytes : 0;
    /* Each entry of a halo has an index, and a place in the buffers of the host's check and of the device. */
    share->host_bytes += csr_bytes + copy_bytes + read + ghosts * (int64_t)(sizeof *matrix->ghost + REAL + REAL) +
                         traffic.sends * (int64_t)(sizeof(int32_t) + REAL + REAL);
    return LAMINA_OK;
}

/* False if the device is too small. */
static bool place_layers(MemoryPlan *plan, lamina_share *share) {
    const int64_t whole = plan->device->memory.cap - share->device_bytes;
    Room room = tiers_room(plan->device, whole);
    if (whole < 0 || memory_plan_share(plan, &room) != LAMINA_OK)
        return false;
    share->device_bytes += whole - room.bytes;
    share->streamed_bytes = memory_plan_cold_bytes(plan);
    return true;
}

static Status declare_needs(const Sizer *sizer, DryRank *rank) {
    Matrix *a = &rank->matrices[0];
    TRY(krylov_init(&rank->krylov, &sizer->spec, a));
    a->transposed = &rank->matrices[1];
    krylov_declare_own(&rank->krylov, &rank->plan);
    a->transposed = NULL;
    rank->divisors.bytes = sizer->has_divisors ? REAL * (int64_t)a->copy.columns.count : 0;
    if (sizer->has_divisors)
        memory_plan_declare(&rank->plan, (Resource){RESOURCE_DOUBLES, .array = &rank->divisors});
    return rank->plan.status;
}

static Status fill_share(const Sizer *sizer, int index, DryRank *rank) {
    enum { HOST_VECTORS = 4 /* b, x, a trial x and its residual */, DIVISOR_PASSES = 2 };
    for (int32_t which = 0; which < sizer->matrices; which++)
        TRY(add_matrix(sizer, index, which, rank));
    TRY(declare_needs(sizer, rank));

    lamina_share *share = &sizer->sizing->shares[index];
    const DistMatrix *matrix = &rank->matrices[0].copy;
    const int64_t reals = dist_matrix_rows_per_unknown(sizer->parts[0].matrix);
    const int64_t vector = REAL * ((int64_t)matrix->rows.count + matrix->columns.count) / 2;
    const int64_t fixed = memory_plan_fixed_bytes(&rank->plan, 1);
    share->rows = matrix->rows.count / reals;
    share->entries = csr_nonzeros(&matrix->local) / (reals * reals);
    share->iteration_bytes +=
        vector * (sizer->work.passes - (sizer->has_divisors ? 0 : DIVISOR_PASSES * sizer->work.spmvs));
    share->host_bytes += HOST_VECTORS * vector + (sizer->has_divisors ? allocation_bytes(rank->divisors.bytes) : 0) +
                         (sizer->machine->cpu ? fixed : 0);
    if (!sizer->machine->cpu) {
        share->device_bytes = fixed;
        const bool fits = place_layers(&rank->plan, share);
#pragma omp atomic
        sizer->sizing->unfit_ranks += !fits;
    }
    return LAMINA_OK;
}

static Status size_rank(Job *job, const void *context, int index) {
    const Sizer *sizer = context;
    DryRank rank = {.device = described_device(job, sizer)};
    rank.context = (Context){job, &rank.device, &sizer->config, 1, NULL};
    rank.plan.device = &rank.device;
    const Status status = fill_share(sizer, index, &rank);
    memory_plan_clear(&rank.plan);
    free(rank.krylov.vectors);
    for (int32_t which = 0; which < MAX_MATRICES; which++) {
        packed_destroy(&rank.matrices[which].stored.packed);
        dist_matrix_destroy(&rank.matrices[which].copy);
    }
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
    return sizer->matrices == 1 && ghosts > rows / 4 && ghosts > 4 * 6 * pow(fmax(rows, 1), 2.0 / 3);
}

static void drop_parts(Sizer *sizer) {
    for (int32_t which = 0; which < MAX_MATRICES; which++) {
        parts_destroy(&sizer->parts[which]);
        free(sizer->traffic[which]);
        sizer->parts[which] = (Parts){0};
        sizer->traffic[which] = NULL;
    }
    division_destroy(&sizer->division);
    sizer->division = (Division){0};
    renumbering_free(sizer->copy);
    sizer->copy = NULL;
}

static Status divide_by_rows(Sizer *sizer, const DistMatrix *matrix) {
    drop_parts(sizer);
    TRY(division_create(sizer->job, matrix, (int)sizer->machine->ranks, &sizer->division));
    return prepare_matrix(sizer, 0, matrix, sizer->division);
}

static Status divide_by_graph(Sizer *sizer, HostOperator *a) {
    drop_parts(sizer);
    TRY(job_agree(sizer->job, ALLOCATE_ZEROED(&sizer->job->error, sizer->copy, 1)));
    TRY(division_create_by_graph(a, (int)sizer->machine->ranks, &sizer->division, sizer->copy));
    return prepare_matrix(sizer, 0, &sizer->copy->matrix, sizer->division);
}

/* By the rules of a solve, in which `auto` keeps the file's order where the parts prove no better. */
static Status divide(Sizer *sizer, HostOperator *a, const Traits *traits) {
    Job *job = sizer->job;
    const int ranks = (int)sizer->machine->ranks;
    const bool may_cut = sizer->matrices == 1 && ranks > 1;
    sizer->sizing->partitioned = may_cut && sizer->partition == PARTITION_GRAPH;
    if (sizer->sizing->partitioned)
        return divide_by_graph(sizer, a);
    TRY(divide_by_rows(sizer, a->matrix));
    if (!may_cut || sizer->partition == PARTITION_ROWS)
        return LAMINA_OK;
    const Features features = features_examine(job, a->matrix, traits);
    const Problem problem = {.config = &sizer->config, .matrix = a->matrix, .features = &features};
    const Losses before = sizer->losses;
    if (!cost_partition_pays(&problem, ranks, before) || !partition_has_graphs(job))
        return LAMINA_OK;
    sizer->sizing->partitioned = divide_by_graph(sizer, a) == LAMINA_OK && cost_has_fallen(before, sizer->losses);
    return sizer->sizing->partitioned ? LAMINA_OK : divide_by_rows(sizer, a->matrix);
}

static Status size_job(Sizer *sizer, HostOperator *a, const Traits *traits) {
    const DistMatrix *matrix = a->matrix;
    Job *job = sizer->job;
    lamina_sizing *sizing = sizer->sizing;
    const int64_t ranks = sizer->machine->ranks;
    TRY(job_agree(job, machine_check(sizer->machine, &job->error)));
    if (job_max(job, ranks) != -job_max(job, -ranks))
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "the ranks size jobs of different sizes; give each the same machine");
    TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, sizing->shares, ranks)));
    TRY(divide(sizer, a, traits));
    if (sizer->matrices > 1) {
        TRY(dist_matrix_transpose(job, matrix, &sizer->transposed));
        TRY(prepare_matrix(sizer, 1, &sizer->transposed, (Division){sizer->division.columns, sizer->division.rows}));
    }
    TRY(parts_visit(&sizer->parts[0], size_rank, sizer));
    add_over_ranks(job, sizing->shares, ranks * (int64_t)sizeof *sizing->shares);
    sizing->unfit_ranks = job_sum(job, sizing->unfit_ranks);
    summarize(ranks, sizing);
    sizing->scattered = (sizing->partitioned && sizer->partition == PARTITION_AUTO) || is_scattered(sizer);
    machine_time(sizer->machine, spmvs_of(sizer), sizer->work.reductions, sizing);
    return LAMINA_OK;
}

Status sizing_create(HostOperator *a, const Traits *traits, const lamina_machine *machine, Partition partition,
                     lamina_sizing *sizing) {
    Job *job = a->job;
    const DistMatrix *matrix = a->matrix;
    const bool square = matrix->rows.total == matrix->columns.total;
    const OpSpec spec = spec_for_sizing(square, traits->nearly_symmetric);
    *sizing = (lamina_sizing){.method = schema_of_method(&spec)->name, .preconditioner = schema_of_pc(&spec)->name};
    Backend stand_in;
    Sizer sizer = {.job = job,
                   .machine = machine,
                   .sizing = sizing,
                   .config = config_defaults(),
                   .selection = stand_in_for_model(machine->cpu, &stand_in),
                   .partition = partition,
                   .exponent = traits_exponent(traits),
                   .spec = spec,
                   .work = krylov_method_for(&spec)->work,
                   .has_divisors = !square || !traits_have_constant_diagonal(traits),
                   .matrices = square ? 1 : MAX_MATRICES};
    const Status status = size_job(&sizer, a, traits);
    drop_parts(&sizer);
    dist_matrix_destroy(&sizer.transposed);
    return status;
}
