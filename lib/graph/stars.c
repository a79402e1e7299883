#include "graph/stars.h"

#include "sparse/gradient.h"

/* The labels are on the engine, `width` for each column. */
typedef struct Labelling {
    Engine *engine;
    ParCsr *matrix;
    int32_t width;
    StarSearch with;
} Labelling;

static Labelling labelling_begin(Engine *engine, ParCsr *matrix, int32_t width) {
    Labelling own = {engine, matrix, width, {.a = matrix->rows, .first_row = matrix->columns->first}};
    NEW_ARRAY(engine, own.with.next, (int64_t)width * par_csr_columns(matrix));
    return own;
}

/* Runs a kernel that writes the next labels, and makes those the current ones. */
static Status relabel(Labelling *own, SetupKernelId kernel, int64_t *changes) {
    Engine *engine = own->engine;
    StarSearch *with = &own->with;
    const SetupLaunch launch = {.kernel = kernel, .items = with->a.count, .arguments.spread_ends = *with};
    *changes = job_sum(engine->job, (int64_t)engine_tally(engine, launch).sum);
    int64_t *written = with->next;
    with->next = (int64_t *)with->labels;
    with->labels = written;
    if (with->next == NULL)
        NEW_ARRAY(engine, with->next, (int64_t)own->width * par_csr_columns(own->matrix));
    return par_csr_share(engine, own->matrix, written, (size_t)own->width * sizeof *written);
}

static Status find_mates(Labelling *own, ProbeFilter filter) {
    Engine *engine = own->engine;
    ParCsr *a = own->matrix;
    StarSearch *with = &own->with;
    Probe *probes = NULL;
    int64_t changes = 0;
    filter.steps = 62;
    filter.damping = 0.002;
    TRY(probes_create(engine, a, filter, &probes));
    with->probes = probes;
    with->ghost = engine_upload(engine, a->ghost, a->ghosts, sizeof *a->ghost);
    NEW_ARRAY(engine, with->sides, a->rows.count);
    NEW_ARRAY(engine, with->lists, par_csr_columns(a));
    engine_run(engine, SETUP(find_sides, a->rows.count, *with));
    TRY(par_csr_share(engine, a, with->lists, sizeof *with->lists));
    TRY(relabel(own, SETUP_confirm_sides, &changes));
    ENGINE_FREE_ALL(engine, probes, with->ghost, with->lists);
    return LAMINA_OK;
}

/* A label crosses a star in a few steps. It would take long over a boundary, which may as well stay in pieces. The
 * edges that are left out then join, the most certain first. */
static Status label_ends(Labelling *own, ProbeFilter filter) {
    enum { MOST_STEPS = 10 };
    static const double tolerances[] = {0.05, 0.05, 0.2, 0.45, 0.45, 0.1};
    TRY(find_mates(own, filter));
    int64_t changes = 1;
    for (int32_t step = 0; step < MOST_STEPS && changes > 0; step++)
        TRY(relabel(own, SETUP_spread_ends, &changes));
    for (size_t step = 0; step < COUNT_OF(tolerances); step++) {
        own->with.tolerance = tolerances[step];
        TRY(relabel(own, SETUP_complete_stars, &changes));
    }
    return LAMINA_OK;
}

static Status make_gradient(const Labelling *own, Layout *vertices, ParCsr *gradient) {
    Engine *engine = own->engine;
    const int64_t count = own->matrix->rows.count;
    Edges edges = {.count = (int32_t)count, .columns = EDGE_VECTOR, .vertices = 2 * own->matrix->columns->total};
    const int64_t *labels = engine_download(engine, own->with.labels, 2 * count, sizeof *labels);
    NEW_HOST_ARRAY(engine, edges.values, edges.columns * count);
    TRY(engine_agree(engine));
#pragma omp parallel for num_threads(engine->job->threads)
    for (int64_t edge = 0; edge < count; edge++) {
        for (int32_t end = 0; end < 2; end++) {
            const int64_t vertex = labels[2 * edge + end] != NO_LABEL ? labels[2 * edge + end] / 2 + 1 : 0;
            edges_column(&edges, end == 0 ? EDGE_TAIL : EDGE_HEAD)[edge] = (double)vertex;
        }
        edges_column(&edges, EDGE_WEIGHT)[edge] = 1;
    }
    TRY(gradient_create(engine, &edges, vertices, gradient));
    engine_run(engine, SETUP(sign_ends, count, {.a = gradient->rows, .labels = own->with.labels}));
    ENGINE_FREE_ALL(engine, labels, edges.values);
    return LAMINA_OK;
}

Status stars_find(Engine *engine, ParCsr *a, ProbeFilter filter, Layout *vertices, ParCsr *gradient) {
    Labelling own = labelling_begin(engine, a, 2);
    TRY(label_ends(&own, filter));
    TRY(make_gradient(&own, vertices, gradient));
    ENGINE_FREE_ALL(engine, own.with.sides, own.with.labels, own.with.next);
    return engine_agree(engine);
}

Status stars_orient(Engine *engine, ParCsr *laplacian, ParCsr *gradient) {
    Labelling own = labelling_begin(engine, laplacian, 1);
    for (int64_t changes = 1; changes > 0;)
        TRY(relabel(&own, SETUP_spread_signs, &changes));
    void *labels = NULL;
    TRY(par_csr_spread(engine, gradient, own.with.labels, sizeof *own.with.labels, &labels));
    engine_run(engine, SETUP(turn_stars, gradient->rows.count, {.a = gradient->rows, .labels = labels}));
    ENGINE_FREE_ALL(engine, labels, own.with.labels, own.with.next);
    return engine_agree(engine);
}
