/* Each phase moves so many bytes for a nonzero and for a row. Those were fitted to finite elements in three dimensions,
 * on an H100 and on 16 cores. */
#include "tools/sizing/whole_solve.h"

#include "auto/candidates.h"
#include "auto/direct_cost.h"
#include "auto/stand_ins.h"
#include "device/stand_in.h"
#include "tools/sizing/machine.h"

#include <math.h>

typedef struct Model {
    lamina_machine machine;
    const Traits *traits;
    Features features;
    double rows, nonzeros, packed_bytes; /* over all ranks */
    const lamina_share *sized;           /* the worst rank, or NULL where that is to be guessed */
    bool is_partitioned;                 /* with that */
    const char *first;                   /* the name of the direct solver, or else of the cheap preconditioner */
    const char *multigrid;               /* the preconditioner that `auto` would build around it, or NULL */
    const Problem *direct;               /* where `auto` would start with a direct solve, or else NULL */
} Model;

typedef struct RankHalo {
    double ghosts;
    double neighbours;
} RankHalo;

static double ranks_of(const Model *model) {
    return (double)model->machine.ranks;
}

/* Of a rank's share, at a rate in GB/s. */
static double moving(const Model *model, double per_nonzero, double per_row, double rate) {
    return (per_nonzero * model->nonzeros + per_row * model->rows) / ranks_of(model) / (1e9 * rate);
}

static double host_rate(const Model *model) {
    return model->machine.cpu ? model->machine.memory_rate : model->machine.bus_rate;
}

/* A part is taken for a cube. Longer rows reach further into its neighbours. */
static RankHalo halo_of_part(const Model *model) {
    const double ranks = ranks_of(model), depth = cbrt(model->nonzeros / model->rows / 7);
    return (RankHalo){7 * depth * pow(model->rows / ranks, 2.0 / 3) * (1 - 1 / cbrt(ranks)), fmin(ranks - 1, 14)};
}

static RankHalo halo_of_file(const Model *model) {
    const double ranks = ranks_of(model), reach = 2 * (double)model->traits->shown.bandwidth;
    return (RankHalo){fmin(fmin(reach, model->nonzeros / ranks), model->rows * (1 - 1 / ranks)),
                      fmin(fmin(ranks - 1, 2 + reach * ranks / model->rows), model->nonzeros / ranks)};
}

static RankHalo halo_of(const Model *model, bool partitions) {
    if (model->sized != NULL)
        return (RankHalo){(double)model->sized->halo_bytes / sizeof(double), (double)model->sized->neighbours};
    return partitions ? halo_of_part(model) : halo_of_file(model);
}

static double exchange_wait(const Model *model, RankHalo halo, double interior_bytes) {
    const int64_t bytes = (int64_t)(halo.ghosts * sizeof(double));
    return machine_halo_wait(&model->machine, &(lamina_share){.halo_bytes = bytes,
                                                              .sent_bytes = bytes,
                                                              .neighbours = (int64_t)ceil(halo.neighbours),
                                                              .packed_bytes = (int64_t)interior_bytes});
}

/* Each level has a tenth of the rows of the last, and a quarter of its halo. */
static double cycle_waits(const Model *model, RankHalo halo) {
    const double last_shared = model->machine.cpu ? 5e3 : 4e5;
    double seconds = 6 * exchange_wait(model, halo, model->packed_bytes / ranks_of(model));
    for (int32_t level = 1; model->rows / pow(10, level - 1) > (level > 1 ? last_shared : 0); level++)
        seconds +=
            (level > 1 ? 8 : 6) * exchange_wait(model, (RankHalo){halo.ghosts / pow(4, level), halo.neighbours}, 0);
    return seconds;
}

static lamina_solve_model model_plan(const Model *model, bool partitions, bool has_multigrid) {
    enum { SET_UP_LAUNCHES = 2500, SET_UP_EXCHANGES = 150, CYCLE_LAUNCHES = 10 };
    const lamina_machine *machine = &model->machine;
    const Features *features = &model->features;
    const RankHalo halo = halo_of(model, partitions);
    const double rate = machine->memory_rate, launch = machine->cpu ? 0 : 1e-6 * machine->device_latency;
    const double wait = exchange_wait(model, halo, 0), reduction = machine_reduction_wait(machine);
    const double packed = model->packed_bytes / model->nonzeros, solid = features->is_solid ? 2 : 1;
    const double spmvs = model->traits->nearly_symmetric || has_multigrid ? 1 : 2;
    lamina_solve_model plan = {.partitions = partitions, .solver = has_multigrid ? model->multigrid : model->first};
    plan.iterations = (int64_t)ceil(has_multigrid ? 20 * features->difficulty * solid
                                                  : fmax(features->jacobi_iterations, features->cube_iterations));
    plan.partition_seconds = partitions ? moving(model, 600, 0, host_rate(model)) + 0.02 + 200 * reduction : 0;
    plan.setup_seconds = machine->cpu ? moving(model, 200, 0, rate)
                                      : moving(model, 12, 0, machine->bus_rate) + moving(model, 700, 0, rate);
    double iteration = spmvs * (moving(model, packed, 72, rate) +
                                exchange_wait(model, halo, model->packed_bytes / ranks_of(model)) + reduction);
    if (has_multigrid) {
        plan.setup_seconds += solid * (moving(model, 500, 4500, rate) * (machine->cpu ? 1 : 1.5) +
                                       SET_UP_LAUNCHES * launch + SET_UP_EXCHANGES * (wait + 4 * reduction));
        iteration +=
            moving(model, 4.5 * packed, 200, rate) + CYCLE_LAUNCHES * launch + cycle_waits(model, halo) + 2 * reduction;
    }
    plan.solve_seconds = (double)plan.iterations * iteration + moving(model, 12, 200, host_rate(model));
    return plan;
}

static double seconds_of(lamina_solve_model plan) {
    return plan.partition_seconds + plan.setup_seconds + plan.solve_seconds;
}

static lamina_solve_model direct_plan(const Model *model) {
    Problem problem = *model->direct;
    problem.modelled_ranks = model->machine.ranks;
    return (lamina_solve_model){.solver = model->first, .setup_seconds = direct_cost(&problem, 1)};
}

static lamina_solve_model cheapest_plan(const Model *model) {
    if (model->direct != NULL)
        return direct_plan(model);
    const bool is_sized = model->sized != NULL, first = is_sized && model->is_partitioned;
    lamina_solve_model best = model_plan(model, first, false);
    for (int32_t partitions = first; partitions <= (is_sized ? first : model->machine.ranks > 1); partitions++) {
        for (int32_t has_multigrid = 0; has_multigrid <= (model->multigrid != NULL); has_multigrid++) {
            const lamina_solve_model plan = model_plan(model, partitions != 0, has_multigrid != 0);
            best = seconds_of(plan) < seconds_of(best) ? plan : best;
        }
    }
    return best;
}

/* Infinite where a GPU has no room for the set-up. */
static double seconds_on(Model model, int64_t ranks) {
    enum { BYTES_PER_NONZERO = 40 };
    model.machine.ranks = ranks;
    model.sized = NULL;
    const bool fits =
        model.machine.cpu || BYTES_PER_NONZERO * model.nonzeros / (double)ranks <= (double)model.machine.device_memory;
    return fits ? seconds_of(cheapest_plan(&model)) : INFINITY;
}

/* The fewest that take at most half as long again as the best number. Smaller shares are all overheads that the model
 * does not know. */
static void advise_ranks(const Model *model, lamina_solve_model *plan) {
    enum { LEAST_RANK_NONZEROS = 20000 };
    double least = INFINITY;
    const double most = fmin(fmax(model->nonzeros / LEAST_RANK_NONZEROS, 1), LAMINA_MOST_SIZED_RANKS);
    for (int64_t ranks = 1; (double)ranks <= most; ranks *= 2)
        least = fmin(least, seconds_on(*model, ranks));
    for (plan->advised_ranks = 1; seconds_on(*model, plan->advised_ranks) > 1.5 * least;)
        plan->advised_ranks *= 2;
    plan->advised_seconds = seconds_on(*model, plan->advised_ranks);
}

static Status follow_auto(const Problem *problem, Model *model) {
    Candidates candidates;
    TRY(candidates_create(problem, 1, &candidates));
    model->direct = candidates.items[0].strength == STRENGTH_DIRECT ? problem : NULL;
    const OpSpec cheap = spec_for_sizing(true, true);
    model->first = (model->direct != NULL ? schema_of_method(&candidates.items[0].spec) : schema_of_pc(&cheap))->name;
    FOR_EACH_CANDIDATE (candidate, &candidates)
        if (candidate->strength == STRENGTH_MULTIGRID && model->multigrid == NULL)
            model->multigrid = schema_of_pc(&candidate->spec)->name;
    return LAMINA_OK;
}

Status whole_solve_model(Job *job, const DistMatrix *matrix, const Traits *traits, const lamina_machine *machine,
                         const lamina_sizing *sizing, lamina_solve_model *plan) {
    Model model = {.machine = *machine,
                   .traits = traits,
                   .features = features_examine(job, matrix, traits),
                   .rows = fmax((double)matrix->rows.total, 1),
                   .nonzeros = fmax((double)matrix->nonzeros, 1),
                   .packed_bytes = (double)sizing->total.packed_bytes,
                   .sized = &sizing->worst,
                   .is_partitioned = sizing->partitioned};
    const Config config = config_defaults();
    Backend stand_in;
    const Selection selection = stand_in_for_model(machine->cpu, &stand_in);
    Device device;
    device_describe(job, &config, selection.choice, &device);
    device.memory.cap = machine->device_memory;
    const Problem problem = {job,
                             &config,
                             matrix,
                             traits,
                             &model.features,
                             .contrast = 1,
                             .selection = &selection,
                             .device = &device,
                             .winner = &config.tree};
    TRY(follow_auto(&problem, &model));
    *plan = cheapest_plan(&model);
    advise_ranks(&model, plan);
    return LAMINA_OK;
}
