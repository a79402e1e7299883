/* Grouping a stage's nodes into aggregates, which may cross ranks, and choosing the ranks that own them. */
#include "amg/stage.h"

#include "sparse/localize.h"

#include <string.h>

static Status find_roots(Engine *engine, ParCsr *a, Coarsening *with) {
    const int32_t nodes = a->rows.count, columns = par_csr_columns(a);
    NEW_ARRAY(engine, with->heaviest, nodes);
    NEW_ARRAY(engine, with->least, columns);
    NEW_ARRAY(engine, with->key, columns);
    NEW_ARRAY(engine, with->near, columns);
    engine_run(engine, SETUP(find_heaviest, nodes, *with));
    TRY(par_csr_share(engine, a, with->least, sizeof *with->least));
    engine_run(engine, SETUP(find_links, nodes, *with));
    for (int64_t open = 1; open > 0;) {
        TRY(par_csr_share(engine, a, with->key, sizeof *with->key));
        engine_run(engine, SETUP(spread_keys, nodes, *with));
        TRY(par_csr_share(engine, a, with->near, sizeof *with->near));
        open = job_sum(engine->job, (int64_t)engine_tally(engine, SETUP(decide_roots, nodes, *with)).sum);
    }
    engine_free(engine, with->heaviest);
    engine_free(engine, with->least);
    engine_free(engine, with->near);
    return LAMINA_OK;
}

/* The roots' neighbours join first, then theirs, then the nodes that only depend on those. */
static Status join_roots(Engine *engine, ParCsr *a, Coarsening *with) {
    enum { PASSES = 3 };
    NEW_ARRAY(engine, with->aggregate, par_csr_columns(a));
    NEW_ARRAY(engine, with->joined, par_csr_columns(a));
    engine_run(engine, SETUP(number_roots, a->rows.count, *with));
    for (int64_t pass = 0, left_out = 1; pass < PASSES && left_out > 0; pass++) {
        TRY(par_csr_share(engine, a, with->aggregate, sizeof *with->aggregate));
        with->only_mutual = pass == 0;
        left_out =
            job_sum(engine->job, (int64_t)engine_tally(engine, SETUP(join_aggregates, a->rows.count, *with)).sum);
        int64_t *joined = with->joined;
        with->joined = with->aggregate;
        with->aggregate = joined;
    }
    engine_free(engine, with->joined);
    return par_csr_share(engine, a, with->aggregate, sizeof *with->aggregate);
}

/* The first of every so many ranks takes the aggregates of them all. Their numbers stay as they are. */
static void gather_ranks(const Job *job, AggregateRequest request, Layout *layout) {
    int64_t stride = 1;
    while (stride < job->ranks &&
           (layout->total <= request.gathered_nodes || layout->total * stride < request.rank_nodes * job->ranks))
        stride *= 2;
    for (int rank = 0; rank < job->ranks; rank++)
        layout->begin[rank] = layout->begin[smaller(round_up(rank, stride), job->ranks)];
    layout->first = layout->begin[job->rank];
    layout->count = (int32_t)(layout->begin[job->rank + 1] - layout->first);
}

/* A node's aggregate is that of one of the rank's roots or of one of its ghosts. */
static void find_ghosts(Engine *engine, const ParCsr *a, const Coarsening *with, int64_t roots, ColumnMap *map,
                        ParCsr *frame) {
    Error *error = &engine->job->error;
    if (!engine_works(engine))
        return;
    int64_t *of_ghosts = engine_download(engine, with->aggregate + a->rows.count, a->ghosts, sizeof *of_ghosts);
    if (!engine_note(engine, column_map_create(error, frame->columns, map)))
        return;
    for (int32_t ghost = 0; ghost < a->ghosts; ghost++)
        if (of_ghosts[ghost] != NO_AGGREGATE)
            column_map_add(map, of_ghosts[ghost]);
    for (int64_t root = 0; root < roots && !column_map_owns(map, with->first); root++)
        column_map_add(map, with->first + root);
    engine_note(engine, column_map_list(error, map, &frame->ghost, &frame->ghosts));
    engine_free(engine, of_ghosts);
}

static void localize(Engine *engine, const ParCsr *a, const int64_t *global, Aggregates *aggregates) {
    const ParCsr *frame = &aggregates->frame;
    const AggregateNumbers with = {global,
                                   NEW_ARRAY(engine, aggregates->aggregate, par_csr_columns(a)),
                                   frame->columns->first,
                                   frame->columns->count,
                                   frame->ghosts,
                                   engine_upload(engine, frame->ghost, frame->ghosts, sizeof *frame->ghost)};
    engine_run(engine, SETUP(localize_aggregates, par_csr_columns(a), with));
    engine_free(engine, with.ghost);
}

Status stage_aggregate(Engine *engine, Stage *fine, AggregateRequest request, Layout *coarse, Aggregates *aggregates) {
    ParCsr *a = &fine->a;
    Coarsening with = {.a = a->rows,
                       .threshold = request.threshold,
                       .follows_stretch = request.follows_stretch,
                       .first = fine->nodes.first};
    with.link = NEW_ARRAY(engine, aggregates->link, a->nonzeros);
    TRY(find_roots(engine, a, &with));
    NEW_ARRAY(engine, with.marks, (int64_t)a->rows.count + 1);
    engine_run(engine, SETUP(mark_roots, a->rows.count, with));
    const int64_t roots = engine_scan(engine, with.marks, a->rows.count);
    TRY(layout_create(engine->job, roots, coarse));
    with.first = coarse->first;
    TRY(join_roots(engine, a, &with));

    gather_ranks(engine->job, request, coarse);
    aggregates->frame.columns = coarse;
    ColumnMap map = {0};
    find_ghosts(engine, a, &with, roots, &map, &aggregates->frame);
    column_map_destroy(&map);
    localize(engine, a, with.aggregate, aggregates);
    engine_free(engine, with.key);
    engine_free(engine, with.marks);
    engine_free(engine, with.aggregate);
    return engine_agree(engine);
}

void aggregates_free_arrays(Engine *engine, Aggregates *aggregates) {
    engine_free(engine, aggregates->link);
    engine_free(engine, aggregates->aggregate);
    aggregates->link = NULL;
    aggregates->aggregate = NULL;
}

void aggregates_destroy(Engine *engine, Aggregates *aggregates) {
    aggregates_free_arrays(engine, aggregates);
    par_csr_destroy(engine, &aggregates->frame);
    *aggregates = (Aggregates){0};
}
