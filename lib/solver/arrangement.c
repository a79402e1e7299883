#include "solver/arrangement.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "graph/locality.h"
#include "graph/nodes.h"
#include "graph/partition.h"
#include "solver/cost.h"
#include "solver/explain.h"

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

static void drop_copy(Solver *solver) {
    renumbering_free(solver->renumbering);
    solver->renumbering = NULL;
    solver->host = solver->given;
}

/* `by_rows` has a rank for each row, or else its new place. */
static Status make_copy(Solver *solver, Status (*create)(HostOperator *, const int32_t *, Renumbering *),
                        const int32_t *by_rows) {
    TRY(job_agree(solver->job, ALLOCATE_ZEROED(&solver->job->error, solver->renumbering, 1)));
    TRY(create(solver->given, by_rows, solver->renumbering));
    solver->host = &solver->renumbering->host;
    return LAMINA_OK;
}

static Status partition(Solver *solver, int32_t node_rows, bool by_graph) {
    Job *job = solver->job;
    const WeightList *list = &solver->config.rank_weights;
    const PartitionRequest request = {solver->given, solver->traits.shown.symmetric, node_rows,
                                      list->count > 0 ? list->weight : &(double){1}, larger(list->count, 1)};
    int32_t *owner = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, owner, request.a->matrix->rows.count));
    if (status == LAMINA_OK && by_graph)
        status = partition_by_graph(job, &request, owner);
    else if (status == LAMINA_OK)
        partition_by_rows(job, &request, owner);
    if (status == LAMINA_OK)
        status = make_copy(solver, renumbering_create, owner);
    free(owner);
    return status;
}

static Status reorder(Solver *solver, int32_t node_rows) {
    Job *job = solver->job;
    const Csr *csr = &solver->host->matrix->local;
    int32_t *place = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, place, csr->rows));
    if (status == LAMINA_OK)
        status = job_agree(job, locality_order(&job->error, csr, node_rows, place));
    if (status == LAMINA_OK)
        status = solver->renumbering != NULL ? renumbering_reorder(solver->renumbering, place)
                                             : make_copy(solver, renumbering_create_in_place, place);
    free(place);
    return status;
}

static Status arrange(Solver *solver, bool by_graph, bool reorders) {
    const int32_t node_rows = blocks_node_side(solver->job, solver->given->matrix);
    if (by_graph || (solver->config.rank_weights.count > 1))
        TRY(partition(solver, node_rows, by_graph));
    if (reorders)
        TRY(reorder(solver, node_rows));
    solver->arrangement.by_graph = by_graph;
    solver->arrangement.reordered = reorders;
    return LAMINA_OK;
}

/* What the user did not ask for is given up where it fails, or gains nothing. */
static Status try_arranging(Solver *solver) {
    const Config *config = &solver->config;
    const bool must_cut = config->partition == PARTITION_GRAPH && solver->job->ranks > 1;
    const bool must_reorder =
        config->reorder == REORDER_ALWAYS || (config->reorder == REORDER_AUTO && config->partition == PARTITION_GRAPH);
    TRY(select_devices(solver->job, config, solver->given->matrix->rows.total, &solver->selection));
    const bool iterates = config->method != METHOD_DIRECT;
    const bool cuts = must_cut || (config->partition == PARTITION_AUTO && iterates && solver->job->ranks > 1 &&
                                   cost_repays_partition(solver) && partition_has_graphs(solver->job));
    const bool reorders =
        must_reorder || (config->reorder == REORDER_AUTO && iterates && (cuts || cost_repays_reordering(solver)));
    if (cuts != must_cut || reorders != must_reorder) {
        const double before = cost_of_numbering(solver);
        const Status status = arrange(solver, cuts, reorders);
        if (status == LAMINA_OK && cost_of_numbering(solver) < 0.9 * before)
            return LAMINA_OK;
        job_log(solver->job, LAMINA_LOG_DETAIL, "the file's order is kept: %s",
                status == LAMINA_OK ? "another proved no better" : solver->job->error.message);
        drop_copy(solver);
    }
    return must_cut || must_reorder || config->rank_weights.count > 1 ? arrange(solver, must_cut, must_reorder)
                                                                      : LAMINA_OK;
}

Status arrangement_choose(Solver *solver) {
    const double start = clock_seconds();
    lamina_arrangement *made = &solver->arrangement;
    TRY(check_request(solver));
    if (solver_is_square(solver)) {
        solver->outlook = outlook_examine(solver->job, solver->given->matrix, &solver->traits);
        TRY(try_arranging(solver));
    }
    if (solver->renumbering == NULL)
        *made = (lamina_arrangement){0};
    made->given_halo_bytes = halo_of(solver, solver->given);
    made->halo_bytes = halo_of(solver, solver->host);
    if (made->by_graph && made->halo_bytes > made->given_halo_bytes && solver->config.rank_weights.count == 0)
        job_log(solver->job, LAMINA_LOG_WARNING,
                "the file's order has less halo than the graph's parts; leave out --partition");
    if (solver->renumbering != NULL) {
        solver->traits.shown.bandwidth = traits_examine(solver->job, solver->host->matrix).shown.bandwidth;
        solver->outlook = outlook_examine(solver->job, solver->host->matrix, &solver->traits);
        made->seconds = job_max_real(solver->job, clock_seconds() - start);
    }
    return LAMINA_OK;
}

Status arrangement_refresh(Solver *solver) {
    if (solver->renumbering != NULL)
        TRY(renumbering_refresh(solver->renumbering, solver->given));
    if (solver_is_square(solver))
        solver->outlook = outlook_examine(solver->job, solver->host->matrix, &solver->traits);
    return LAMINA_OK;
}

/* The two orders round a row's sum differently. */
static Status judge_as_given(Solver *solver, SolveColumn *columns, int32_t count, double *r, lamina_result *result) {
    const Court court = court_create(solver->given, &solver->traits);
    bool overturned = false;
    result->residual = 0;
    for (SolveColumn *column = columns; column < columns + count; column++) {
        const Judge judge = judge_create(&court, column->b, solver->config.rtol, solver->config.atol);
        const Verdict verdict = judge_solution(&judge, column->x, r);
        overturned = overturned || (column->solved && !verdict.solved);
        column->solved = column->solved && verdict.solved;
        column->residual = fmax(column->residual, judge.scale > 0 ? verdict.residual / judge.scale : verdict.residual);
        result->residual = fmax(result->residual, column->residual);
    }
    if (!overturned || solver->reason[0] != '\0')
        return LAMINA_OK;
    text_format(solver->reason, sizeof solver->reason,
                "the tolerance is so near the rounding floor that x misses it in the file's order; raise --rtol");
    result->stop = explain_stop_name(STOP_ROUNDING_FLOOR);
    return FAIL(&solver->job->error, LAMINA_NOT_CONVERGED, "%s", solver->reason);
}

static Status solve_copy(Solver *solver, SolveColumn *columns, int32_t count, SolveColumn *copies, double *values,
                         lamina_result *result) {
    const int64_t rows = solver->host->matrix->rows.count;
    for (int32_t c = 0; c < count; c++) {
        double *b = values + 2 * rows * c;
        copies[c] = (SolveColumn){.b = b, .x = b + rows};
        renumbering_apply(solver->renumbering, columns[c].b, b);
        renumbering_apply(solver->renumbering, columns[c].x, copies[c].x);
    }
    const Status status = solver_solve(solver, copies, count, result);
    for (int32_t c = 0; c < count; c++) {
        renumbering_undo(solver->renumbering, copies[c].x, columns[c].x);
        copies[c].b = columns[c].b;
        copies[c].x = columns[c].x;
        columns[c] = copies[c];
    }
    if (status == LAMINA_OK || status == LAMINA_NOT_CONVERGED)
        TRY(judge_as_given(solver, columns, count, solver->renumbering->given_buffer, result));
    return status;
}

Status arrangement_solve(Solver *solver, SolveColumn *columns, int32_t count, lamina_result *result) {
    Job *job = solver->job;
    if (solver->renumbering == NULL)
        return solver_solve(solver, columns, count, result);
    SolveColumn *copies = NULL;
    double *values = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, copies, count));
    if (status == LAMINA_OK)
        status = job_agree(job, ALLOCATE(&job->error, values, 2 * (int64_t)count * solver->host->matrix->rows.count));
    if (status == LAMINA_OK)
        status = solve_copy(solver, columns, count, copies, values, result);
    free(copies);
    free(values);
    return status;
}
