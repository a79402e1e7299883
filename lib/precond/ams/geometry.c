#include "precond/ams/geometry.h"

#include "graph/stars.h"
#include "sparse/gradient.h"
#include "sparse/product.h"
#include "sparse/transpose.h"

#include <math.h>

static void make_room_for_vectors(const LevelSetup *level, int32_t axes, Geometry *geometry) {
    geometry->axes = axes;
    NEW_ARRAY(level->engine, geometry->vectors, (int64_t)par_csr_columns(level->a) * axes);
}

static void load_vectors(const Edges *edges, const LevelSetup *level, Geometry *geometry) {
    Engine *engine = level->engine;
    const int32_t axes = edges_axes(edges);
    const double *given =
        engine_borrow(engine, edges_column(edges, EDGE_VECTOR), (int64_t)edges->count * axes, sizeof *given);
    make_room_for_vectors(level, axes, geometry);
    engine_run(engine, SETUP(interleave_axes, edges->count,
                             {.from.count = edges->count, .vectors = given, .axes = axes, .to = geometry->vectors}));
    engine_free(engine, given);
    geometry->trace = axes - 1;
}

/* Any smooth functions on the vertices' graph can stand for coordinates, where their gradients span the space. One more
 * than its dimensions leaves few places where they do not. */
static Status invent_vectors(const LevelSetup *level, ParCsr *laplacian, Geometry *geometry) {
    Engine *engine = level->engine;
    const int32_t count = geometry->vertices.count;
    Diagonal diagonal = {laplacian->rows, .sets_magnitude = true};
    NEW_ARRAY(engine, diagonal.magnitude, count);
    NEW_ARRAY(engine, diagonal.inverse, count);
    engine_run(engine, SETUP(invert_diagonal, count, diagonal));
    const ProbeFilter filter = {diagonal.inverse, 2, (int32_t)(2 * cbrt((double)geometry->vertices.total)) + 1, 1e-6};
    Probe *probes = NULL;
    void *of_ends = NULL;
    TRY(probes_create(engine, laplacian, filter, &probes));
    TRY(par_csr_spread(engine, &geometry->gradient, probes, sizeof *probes, &of_ends));
    make_room_for_vectors(level, MAX_EDGE_AXES, geometry);
    engine_run(engine, SETUP(difference_probes, level->a->rows.count,
                             {geometry->gradient.rows, of_ends, geometry->axes, geometry->vectors}));
    ENGINE_FREE_ALL(engine, diagonal.magnitude, diagonal.inverse, probes, of_ends);
    geometry->trace = 1;
    return LAMINA_OK;
}

static Status complete_from_graph(const LevelSetup *level, bool needs_signs, Geometry *geometry) {
    Engine *engine = level->engine;
    ParCsr transposed = {0}, laplacian = {0};
    Status status = par_csr_transpose(engine, &geometry->gradient, level->nodes, &transposed);
    if (status == LAMINA_OK)
        status =
            par_csr_multiply(engine, &transposed, &geometry->gradient, (ProductLimits){true, INT64_MAX}, &laplacian);
    par_csr_destroy(engine, &transposed);
    status = status == LAMINA_OK ? invent_vectors(level, &laplacian, geometry) : status;
    if (status == LAMINA_OK && needs_signs)
        status = stars_orient(engine, &laplacian, &geometry->gradient);
    par_csr_destroy(engine, &laplacian);
    return status;
}

/* A matrix that has been scaled on both sides has its unknowns in other units than the hints. */
static void change_units(Engine *engine, const Csr *csr, const Geometry *geometry) {
    if (!csr_is_derived(csr) || csr->derivation->column_divisors == NULL)
        return;
    const double *units = engine_borrow(engine, csr->derivation->column_divisors, csr->rows, sizeof *units);
    engine_run(engine, SETUP(change_edge_units, csr->rows,
                             {geometry->gradient.rows, units, geometry->axes, .to = geometry->vectors}));
    engine_free(engine, units);
}

Status geometry_create(const DistMatrix *matrix, const LevelSetup *level, Geometry *geometry) {
    Engine *engine = level->engine;
    const Edges *edges = &matrix->edges;
    const bool is_given = edges->columns > 0;
    const ProbeFilter filter = {.inverse_diagonal = level->inverse_diagonal, .lambda_max = 1.05 * level->lambda_max};
    if (is_given)
        TRY(gradient_create(engine, edges, &geometry->vertices, &geometry->gradient));
    else if (level->is_definite)
        TRY(stars_find(engine, level->a, filter, &geometry->vertices, &geometry->gradient));
    if (geometry->vertices.total == 0)
        return LAMINA_OK;
    if (edges_axes(edges) > 0)
        load_vectors(edges, level, geometry);
    else
        TRY(complete_from_graph(level, !is_given, geometry));
    if (is_given)
        change_units(engine, &matrix->local, geometry);
    return LAMINA_OK;
}

void geometry_destroy(Engine *engine, Geometry *geometry) {
    par_csr_destroy(engine, &geometry->gradient);
    engine_free(engine, geometry->vectors);
    layout_destroy(&geometry->vertices);
}
