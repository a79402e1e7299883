#include "sparse/gradient.h"

#include "base/integer.h"
#include "sparse/exchange.h"
#include "sparse/localize.h"

#define UNCLAIMED INT64_MAX

/* The given numbers of the vertices are dealt evenly to the ranks, which meet there to agree on new ones. */
typedef struct Numbering {
    Engine *engine;
    const Edges *edges;
    Layout given;
    ParCsr frame;    /* its columns, without rows */
    int32_t *ends;   /* two of those for each edge */
    int64_t *claim;  /* for each of them: the first end that has it, over all ranks */
    int64_t *number; /* and its new number */
    int64_t first_end;
} Numbering;

static int64_t vertex_at(const Edges *edges, int64_t end) {
    return (int64_t)edges_column(edges, end % 2 == 0 ? EDGE_TAIL : EDGE_HEAD)[end / 2] - 1;
}

static void localize_ends(Numbering *n, ColumnMap *map) {
    Engine *engine = n->engine;
    Job *job = engine->job;
    const int64_t ends = 2 * (int64_t)n->edges->count;
    NEW_HOST_ARRAY(engine, n->ends, ends);
    if (!engine_note(engine, column_map_create(&job->error, &n->given, map)))
        return;
    if (job->ranks > 1) {
#pragma omp parallel for num_threads(job->threads)
        for (int64_t end = 0; end < ends; end++)
            if (vertex_at(n->edges, end) != NO_VERTEX)
                column_map_add(map, vertex_at(n->edges, end));
    }
    if (!engine_note(engine, column_map_list(&job->error, map, &n->frame.ghost, &n->frame.ghosts)))
        return;
#pragma omp parallel for num_threads(job->threads)
    for (int64_t end = 0; end < ends; end++) {
        const int64_t vertex = vertex_at(n->edges, end);
        n->ends[end] = vertex != NO_VERTEX ? column_map_local(map, vertex) : NO_VERTEX;
    }
}

/* Gives each vertex the least of the values that the ranks have for it. */
static Status agree_on_least(Numbering *n, int64_t *values) {
    Engine *engine = n->engine;
    const HaloPlan *plan = &n->frame.plan;
    const HaloPlan back = {.sources = plan->targets,
                           .source_count = plan->target_count,
                           .targets = plan->sources,
                           .target_count = plan->source_count};
    int64_t *met = NEW_HOST_ARRAY(engine, met, plan->sends);
    TRY(exchange_items(engine, &back, values + n->given.count, met, sizeof *met));
    for (int32_t i = 0; i < plan->sends; i++)
        values[plan->send_index[i]] = smaller(values[plan->send_index[i]], met[i]);
    for (int32_t i = 0; i < plan->sends; i++)
        met[i] = values[plan->send_index[i]];
    TRY(exchange_items(engine, plan, met, values + n->given.count, sizeof *met));
    engine_free(engine, met);
    return LAMINA_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes there */
static void lower_to(int64_t *claim, int64_t end) {
    int64_t seen = __atomic_load_n(claim, __ATOMIC_RELAXED);
    while (end < seen && !__atomic_compare_exchange_n(claim, &seen, end, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static void claim_vertices(const Numbering *n) {
    const int32_t columns = par_csr_columns(&n->frame);
#pragma omp parallel num_threads(n->engine->job->threads)
    {
#pragma omp for
        for (int32_t vertex = 0; vertex < columns; vertex++)
            n->claim[vertex] = n->number[vertex] = UNCLAIMED;
#pragma omp for
        for (int64_t end = 0; end < 2 * (int64_t)n->edges->count; end++)
            if (n->ends[end] != NO_VERTEX)
                lower_to(&n->claim[n->ends[end]], n->first_end + end);
    }
}

static bool is_first_end(const Numbering *n, int64_t end) {
    return n->ends[end] != NO_VERTEX && n->claim[n->ends[end]] == n->first_end + end;
}

static Status number_vertices(const Numbering *n, Layout *vertices) {
    enum { PARTS = 256 };
    Job *job = n->engine->job;
    const int64_t ends = 2 * (int64_t)n->edges->count;
    int64_t before[PARTS + 1] = {0};
#pragma omp parallel for num_threads(job->threads)
    for (int part = 0; part < PARTS; part++) {
        int64_t count = 0;
        for (int64_t end = share_begin(ends, part, PARTS), last = share_begin(ends, part + 1, PARTS); end < last; end++)
            count += is_first_end(n, end);
        before[part + 1] = count;
    }
    for (int part = 0; part < PARTS; part++)
        before[part + 1] += before[part];
    TRY(layout_create(job, before[PARTS], vertices));
#pragma omp parallel for num_threads(job->threads)
    for (int part = 0; part < PARTS; part++) {
        int64_t next = vertices->first + before[part];
        for (int64_t end = share_begin(ends, part, PARTS), last = share_begin(ends, part + 1, PARTS); end < last; end++)
            if (is_first_end(n, end))
                n->number[n->ends[end]] = next++;
    }
    return LAMINA_OK;
}

/* The gradient's column for each given vertex that this rank's edges have. */
static int32_t *place_vertices(const Numbering *n, ColumnMap *map, ParCsr *gradient) {
    Engine *engine = n->engine;
    Job *job = engine->job;
    const int32_t columns = par_csr_columns(&n->frame);
    int32_t *place = NEW_HOST_ARRAY(engine, place, columns);
    if (!engine_note(engine, column_map_create(&job->error, gradient->columns, map)))
        return NULL;
    for (int64_t end = 0; job->ranks > 1 && end < 2 * (int64_t)n->edges->count; end++)
        if (n->ends[end] != NO_VERTEX)
            column_map_add(map, n->number[n->ends[end]]);
    if (!engine_note(engine, column_map_list(&job->error, map, &gradient->ghost, &gradient->ghosts)))
        return NULL;
#pragma omp parallel for num_threads(job->threads)
    for (int32_t vertex = 0; vertex < columns; vertex++)
        place[vertex] = columns_local(par_csr_numbering(gradient), n->number[vertex]);
    return place;
}

static void fill(const Numbering *n, const int32_t *place, ParCsr *gradient) {
    Engine *engine = n->engine;
    const int32_t count = n->edges->count;
    Incidence with = {engine_borrow(engine, n->ends, 2 * (int64_t)count, sizeof *n->ends),
                      engine_borrow(engine, place, par_csr_columns(&n->frame), sizeof *place),
                      engine_borrow(engine, edges_column(n->edges, EDGE_WEIGHT), count, sizeof(double)),
                      rows_begin(engine, count, 1, 1)};
    engine_run(engine, SETUP(fill_gradient, count, with));
    gradient->nonzeros = rows_make_room(engine, &with.gradient);
    engine_run(engine, SETUP(fill_gradient, count, with));
    gradient->rows = with.gradient;
    if (!engine_is_host(engine))
        ENGINE_FREE_ALL(engine, with.ends, with.place, with.weight);
}

static Status build(Numbering *n, Layout *vertices, ParCsr *gradient) {
    Engine *engine = n->engine;
    Job *job = engine->job;
    const int64_t given = n->edges->vertices;
    ColumnMap map = {0};
    TRY(layout_create(job, share_begin(given, job->rank + 1, job->ranks) - share_begin(given, job->rank, job->ranks),
                      &n->given));
    localize_ends(n, &map);
    column_map_destroy(&map);
    NEW_HOST_ARRAY(engine, n->claim, par_csr_columns(&n->frame));
    NEW_HOST_ARRAY(engine, n->number, par_csr_columns(&n->frame));
    TRY(par_csr_plan(engine, &n->frame));
    claim_vertices(n);
    TRY(agree_on_least(n, n->claim));
    TRY(number_vertices(n, vertices));
    TRY(agree_on_least(n, n->number));
    gradient->columns = vertices;
    map = (ColumnMap){0};
    const int32_t *place = place_vertices(n, &map, gradient);
    column_map_destroy(&map);
    fill(n, place, gradient);
    engine_free(engine, place);
    return engine_agree(engine);
}

Status gradient_create(Engine *engine, const Edges *edges, Layout *vertices, ParCsr *gradient) {
    Numbering n = {.engine = engine, .edges = edges, .first_end = 2 * job_sum_before(engine->job, edges->count)};
    n.frame.columns = &n.given;
    const Status status = build(&n, vertices, gradient);
    ENGINE_FREE_ALL(engine, n.ends, n.claim, n.number);
    par_csr_destroy(engine, &n.frame);
    layout_destroy(&n.given);
    return status;
}
