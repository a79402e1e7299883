#include "driver/permutation.h"

#include "auto/candidates.h"
#include "auto/cost.h"
#include "base/clock.h"
#include "driver/conditioning.h"
#include "driver/node_gathering.h"
#include "driver/permuted_copy.h"
#include "graph/partition.h"

#include <math.h>

static int64_t halo_of(const Solver *solver, const HostOperator *host) {
    return job_sum(solver->job, host->plan.ghosts) * (int64_t)sizeof(double);
}

static Status check_request(const Solver *solver) {
    const Config *config = &solver->config;
    Job *job = solver->job;
    const int64_t weights = config->rank_weights.count;
    if (weights > 0 && job->ranks % weights != 0)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "rank_weights has %d numbers for %d rank%s; give one for each rank, or a run of them that repeats",
                    (int)weights, job->ranks, job->ranks > 1 ? "s" : "");
    if (!solver_is_square(solver) &&
        (config->partition == PARTITION_GRAPH || config->reorder == REORDER_ALWAYS || weights > 0))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "%s needs a square matrix; leave it out",
                    weights > 0                            ? "rank_weights"
                    : config->partition == PARTITION_GRAPH ? "partition graph"
                                                           : "reorder always");
    return LAMINA_OK;
}

/* What the user did not ask for is given up where it fails, or gains nothing. */
static Status try_permuting(Solver *solver) {
    const Config *config = &solver->config;
    const bool must_cut = config->partition == PARTITION_GRAPH && solver->job->ranks > 1;
    const bool must_reorder =
        config->reorder == REORDER_ALWAYS || (config->reorder == REORDER_AUTO && config->partition == PARTITION_GRAPH);
    TRY(select_devices(solver->job, config, solver->system.given->matrix->rows.total, &solver->selection));
    const bool iterates =
        (schema_method_properties(&config->tree) & PROPERTY_STRONG) == 0 &&
        !(chooses_method(config) && !solver_may_eliminate(solver) && candidates_start_direct(PROBLEM_OF(solver)));
    const bool cuts = must_cut || (config->partition == PARTITION_AUTO && iterates && solver->job->ranks > 1 &&
                                   cost_repays_partition(PROBLEM_OF(solver)) && partition_has_graphs(solver->job));
    const bool reorders = must_reorder || (config->reorder == REORDER_AUTO && iterates &&
                                           (cuts || cost_repays_reordering(PROBLEM_OF(solver))));
    if (node_gathering_try(solver, cuts, reorders))
        return LAMINA_OK;
    if (cuts != must_cut || reorders != must_reorder) {
        Losses before = cost_of_numbering(PROBLEM_OF(solver));
        before.nonzeros = config->rank_weights.count > 1 ? INFINITY : before.nonzeros; /* the user has set the shares */
        const Status status = copy_permute(solver, cuts, reorders);
        if (status == LAMINA_OK && cost_has_fallen(before, cost_of_numbering(PROBLEM_OF(solver))))
            return LAMINA_OK;
        job_log(solver->job, LAMINA_LOG_DETAIL, "the file's order is kept: %s",
                status == LAMINA_OK ? "another proved no better" : solver->job->error.message);
        copy_drop(solver);
    }
    return copy_permute(solver, must_cut, must_reorder);
}

Status permutation_choose(Solver *solver) {
    const double start = clock_seconds();
    lamina_arrangement *made = &solver->system.permutation;
    TRY(check_request(solver));
    if (solver_is_square(solver)) {
        solver->system.features = features_examine(solver->job, solver->system.given->matrix, &solver->system.traits);
        TRY(try_permuting(solver));
    }
    made->given_halo_bytes = halo_of(solver, solver->system.given);
    made->halo_bytes = halo_of(solver, solver->system.host);
    if (made->by_graph && made->halo_bytes > made->given_halo_bytes && solver->config.rank_weights.count == 0)
        job_log(solver->job, LAMINA_LOG_WARNING,
                "the file's order has less halo than the graph's parts; leave out --partition");
    if (solver->system.host != solver->system.given) {
        solver->system.traits.shown.bandwidth = traits_sample_bandwidth(solver->job, solver->system.host->matrix);
        solver->system.features = features_examine(solver->job, solver->system.host->matrix, &solver->system.traits);
        made->seconds = job_max_real(solver->job, clock_seconds() - start);
    }
    if (solver->device.context != NULL && solver->system.renumbering != NULL &&
        !renumbering_is_in_place(solver->system.renumbering)) {
        upload_close(&solver->tree.upload);
        upload_open(&solver->tree.upload, &solver->device, &solver->system.host->matrix->local,
                    usage_left(&solver->device.memory));
    }
    return conditioning_apply(solver);
}

Status permutation_refresh(Solver *solver, bool conditions) {
    conditioning_undo(solver);
    if (solver->system.renumbering != NULL)
        TRY(renumbering_refresh(solver->system.renumbering, solver->system.given));
    if (solver->tree.has_devices)
        upload_open(&solver->tree.upload, &solver->device, &solver->system.checked->matrix->local,
                    usage_left(&solver->device.memory));
    if (!conditions)
        return conditioning_measure_rows(solver);
    if (solver_is_square(solver))
        solver->system.features = features_examine(solver->job, solver->system.host->matrix, &solver->system.traits);
    return conditioning_apply(solver);
}
