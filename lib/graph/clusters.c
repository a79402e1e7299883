#include "graph/clusters.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "sparse/assembly/assemble.h"
#include "sparse/assembly/balance.h"
#include "sparse/cell_growth.h"
#include "sparse/labels.h"
#include "sparse/localize.h"

/* With the result on the host. */
static Rows sample_contacts(Engine *engine, Contacts with) {
    with.found = rows_begin(engine, (int32_t)divide_up(with.a.count, with.stride), 0, 0);
    engine_run(engine, SETUP(list_contacts, with.found.count, with));
    const int64_t items = rows_make_room(engine, &with.found);
    engine_run(engine, SETUP(list_contacts, with.found.count, with));
    const Rows on_host = rows_download(engine, with.found, items);
    rows_free_duplicate(engine, &with.found);
    return on_host;
}

/* One thread's share of the samples. */
static Status enter_contacts(Error *error, const EntrySet *set, int list, Rows found, int32_t stride) {
    enum { BATCH = 1024 };
    Entry batch[BATCH];
    int64_t count = 0;
    const int64_t end = share_begin(found.count, list + 1, set->lists);
    for (int64_t sample = share_begin(found.count, list, set->lists); sample < end; sample++) {
        const int32_t *items = found.column + found.begin[sample];
        for (int64_t k = 1; k < found.begin[sample + 1] - found.begin[sample]; k++) {
            batch[count++] = (Entry){items[1], items[k], k == 1 ? (double)stride * items[0] : 1};
            if (count == BATCH)
                TRY(entry_set_append(error, set, list, batch, count));
            count %= BATCH;
        }
    }
    return entry_set_append(error, set, list, batch, count);
}

static void list_edges(Engine *engine, Contacts with, const EntrySet *set) {
    Rows found = sample_contacts(engine, with);
    if (!engine_works(engine))
        return;
#pragma omp parallel for num_threads(engine->job->threads)
    for (int list = 0; list < set->lists; list++) {
        Error error;
        const Status status = enter_contacts(&error, set, list, found, with.stride);
        if (status != LAMINA_OK) {
#pragma omp critical
            {
                engine->job->error = error;
                engine_note(engine, status);
            }
        }
    }
    rows_free(engine, &found);
}

static Status make_graph(const ClusterRequest *request, const CellSearch *cells, int32_t count, DistMatrix *graph) {
    enum { SAMPLES = 24 /* of a cluster */ };
    Engine *engine = request->engine;
    Job *job = engine->job;
    const Contacts with = {
        .a = request->a->rows,
        .stride = request->nodes > 1 ? (int32_t)larger(request->nodes * request->node_rows / SAMPLES, 1) : 1,
        .cell = cells->cell};
    Layout rows = {0};
    EntrySet set = {0};
    Status status = balance_evenly(job, count, &rows);
    if (engine_note(engine, status) && engine_note(engine, entry_set_create(job, rows.total, rows.total, 1, &set)))
        list_edges(engine, with, &set);
    status = engine_agree(engine);
    if (status == LAMINA_OK)
        status = dist_matrix_assemble_onto(job, &set, &rows, &rows, graph);
    entry_set_destroy(&set);
    layout_destroy(&rows);
    return status;
}

Status clusters_create(const ClusterRequest *request, Clusters *clusters) {
    enum { HUB_OVER_MEAN = 16, LEAST_HUB = 256 };
    Engine *engine = request->engine;
    ParCsr *a = request->a;
    *clusters = (Clusters){0};
    if (a->columns->total / smaller(request->nodes, STRAY_CELL_NODES) > INT32_MAX / 2)
        return FAIL(&engine->job->error, LAMINA_UNAVAILABLE,
                    "partition graph: there may be over %s clusters; use --partition rows",
                    text_count(INT32_MAX / 2).text);
    CellSearch cells = {.graph = a->rows,
                        .block_size = 1,
                        .spacing = request->nodes,
                        .longest_row = (int32_t)clamp(HUB_OVER_MEAN * par_csr_mean_row(a), LEAST_HUB, INT32_MAX),
                        .leader = request->leader};
    const int32_t count = cells_grow(engine, a, &cells);
    clusters->of_rows = cells.cell;
    TRY(engine_agree(engine));
    return make_graph(request, &cells, count, &clusters->graph);
}

void clusters_destroy(Engine *engine, Clusters *clusters) {
    engine_free(engine, clusters->of_rows);
    dist_matrix_destroy(&clusters->graph);
    *clusters = (Clusters){0};
}

/* The rows' clusters are the columns of a matrix, whose ghosts are those that other ranks hold. */
static Status fetch_labels(Engine *engine, const Clusters *clusters, const int32_t *of_clusters, int32_t rows,
                           int32_t *labels) {
    Job *job = engine->job;
    ParCsr members = {.columns = &clusters->graph.rows};
    ColumnMap map = {0};
    engine_read(engine, labels, clusters->of_rows, rows * (int64_t)sizeof *labels);
    const bool has_map =
        engine_works(engine) && engine_note(engine, column_map_create(&job->error, members.columns, &map));
    if (has_map) {
#pragma omp parallel for num_threads(job->threads)
        for (int32_t row = 0; row < rows; row++)
            column_map_add(&map, labels[row]);
        engine_note(engine, column_map_list(&job->error, &map, &members.ghost, &members.ghosts));
    }
    const int32_t *own = engine_upload(engine, of_clusters, members.columns->count, sizeof *own);
    void *all = NULL;
    engine_note(engine, par_csr_spread(engine, &members, own, sizeof *own, &all));
    const int32_t *known = engine_download(engine, all, par_csr_columns(&members), sizeof *known);
    if (has_map && engine_works(engine)) {
#pragma omp parallel for num_threads(job->threads)
        for (int32_t row = 0; row < rows; row++)
            labels[row] = known[column_map_local(&map, labels[row])];
    }
    ENGINE_FREE_ALL(engine, all, known, own);
    column_map_destroy(&map);
    par_csr_destroy(engine, &members);
    return engine_agree(engine);
}

/* The labels and the parts of the rows, and the nonzeros of each part over all ranks. */
typedef struct Outcome {
    int32_t *label;
    int32_t *part;
    int64_t *load;
} Outcome;

/* A node's rows then have its leader's label. */
static Status read_outcome(const ClusterRequest *request, Outlining with, Outcome outcome) {
    Engine *engine = request->engine;
    const int32_t rows = with.a.count;
    const int64_t bytes = rows * (int64_t)sizeof *with.next;
    engine_gather(engine, with.next, with.label, request->leader, rows, sizeof *with.next);
    engine_read(engine, outcome.label, with.next, bytes);
    engine_run(engine, SETUP(replace_label_by_part, rows, with));
    engine_read(engine, outcome.part, with.next, bytes);
    TRY(engine_agree(engine));
    memset(outcome.load, 0, (size_t)with.parts * sizeof *outcome.load);
    for (int32_t row = 0; row < rows; row++)
        outcome.load[outcome.part[row]] += csr_row_length(request->csr, row);
    MPI_Allreduce(MPI_IN_PLACE, outcome.load, with.parts, MPI_INT64_T, MPI_SUM, engine->job->comm);
    return LAMINA_OK;
}

enum { STAGES = 3, STAGE_ROUNDS = 3 };

static void smooth_outlines(const ClusterRequest *request, Outlining with, int32_t stage) {
    enum { FIRST_SLACK = 50, LAST_ROUND = STAGES * STAGE_ROUNDS - 1 };
    Engine *engine = request->engine;
    engine_clear(engine, with.is_inner, with.a.count * (int64_t)sizeof *with.is_inner);
    for (int32_t round = stage * STAGE_ROUNDS; round < (stage + 1) * STAGE_ROUNDS; round++) {
        with.salt = (uint32_t)random_bits((uint64_t)round, (uint64_t)request->a->columns->first);
        with.slack = FIRST_SLACK * (LAST_ROUND - round) / LAST_ROUND;
        engine_run(engine, SETUP(smooth_outline, with.a.count, with));
        labels_update(engine, request->a, with.label, with.next, with.a.count);
    }
}

/* The clusters' own outlines are ragged. Smoothing ends before a part has grown by a twentieth, as one soon does in a
 * graph that is no mesh. */
static Status smooth_in_stages(const ClusterRequest *request, Outlining with, Outcome kept, Outcome trial) {
    Engine *engine = request->engine;
    const int64_t bytes = with.a.count * (int64_t)sizeof *kept.label;
    engine_write(engine, with.next, kept.label, bytes);
    labels_start(engine, request->a, with.label, with.next, with.a.count);
    TRY(read_outcome(request, with, kept));
    for (int32_t stage = 0; stage < STAGES && request->nodes > 1; stage++) {
        smooth_outlines(request, with, stage);
        TRY(read_outcome(request, with, trial));
        for (int32_t part = 0; part < with.parts; part++)
            if (trial.load[part] > kept.load[part] + kept.load[part] / 20)
                return LAMINA_OK;
        memory_copy(kept.label, trial.label, bytes, engine->job->threads);
        memory_copy(kept.part, trial.part, bytes, engine->job->threads);
    }
    return LAMINA_OK;
}

Status clusters_hand_down(const ClusterRequest *request, const Clusters *clusters, ClusterLabels labels,
                          int32_t *of_rows, int32_t *part) {
    Engine *engine = request->engine;
    const int32_t rows = request->a->rows.count;
    TRY(fetch_labels(engine, clusters, labels.of_clusters, rows, of_rows));
    Outlining with = {.a = request->a->rows,
                      .leader = request->leader,
                      .part_begin =
                          engine_upload(engine, labels.part_begin, (int64_t)labels.parts + 1, sizeof(int32_t)),
                      .parts = labels.parts};
    NEW_ARRAY(engine, with.label, par_csr_columns(request->a));
    NEW_ARRAY(engine, with.next, rows);
    NEW_ARRAY(engine, with.is_inner, rows);
    Outcome kept = {.label = of_rows};
    Outcome trial;
    kept.part = part;
    NEW_HOST_ARRAY(engine, kept.load, labels.parts);
    NEW_HOST_ARRAY(engine, trial.load, labels.parts);
    NEW_HOST_ARRAY(engine, trial.label, rows);
    NEW_HOST_ARRAY(engine, trial.part, rows);
    const Status status = smooth_in_stages(request, with, kept, trial);
    ENGINE_FREE_ALL(engine, with.part_begin, with.label, with.next, with.is_inner, kept.load, trial.load, trial.label,
                    trial.part);
    return status;
}
