#include "amg/near_nullspace.h"

#include "amg/search.h"
#include "graph/components.h"

#include <math.h>
#include <string.h>

enum { LEAST_SEARCHED_NODES = 1000 };

/* A hub has no part in the coarse levels. */
static void load_given(Engine *engine, const DistMatrix *matrix, Stage *stage) {
    const int32_t rows = matrix->rows.count, count = stage->near_nullspace_size = matrix->near_nullspace_size;
    const int32_t longest = hub_length(matrix);
    double *by_rows = NEW_HOST_ARRAY(engine, by_rows, (int64_t)rows * count);
    if (!engine_works(engine))
        return;
#pragma omp parallel for num_threads(engine->job->threads)
    for (int64_t row = 0; row < rows; row++)
        for (int64_t k = 0; k < count; k++)
            by_rows[row * count + k] =
                csr_row_length(&matrix->local, (int32_t)row) > longest ? 0 : matrix->near_nullspace[k * rows + row];
    stage->near_nullspace = engine_upload(engine, by_rows, (int64_t)rows * count, sizeof *by_rows);
    engine_free(engine, by_rows);
}

/* Leaves room for the ghosts. */
static void place_modes(Engine *engine, Rotations *with, int32_t dimensions, Stage *stage) {
    const int32_t block_size = stage->a.rows.height;
    with->dimensions = dimensions;
    with->count = stage->near_nullspace_size = dimensions > 0 ? dimensions * (dimensions + 1) / 2 : block_size;
    engine_free(engine, stage->near_nullspace);
    with->modes =
        NEW_ARRAY(engine, stage->near_nullspace, (int64_t)par_csr_columns(&stage->a) * block_size * with->count);
    engine_run(engine, SETUP(place_modes, stage->nodes.count, *with));
}

/* Some node must show the surface, or nothing has been tested. */
static Status test_axes(Engine *engine, Rotations with, int32_t dimensions, Stage *stage, bool *fit) {
    place_modes(engine, &with, dimensions, stage);
    TRY(par_csr_share(engine, &stage->a, with.modes, (size_t)(stage->a.rows.height * with.count) * sizeof *with.modes));
    const uint64_t resisting = engine_tally(engine, SETUP(test_rotations, stage->nodes.count, with)).sum;
    *fit =
        2 * job_sum(engine->job, (int64_t)(resisting & UINT32_MAX)) < job_sum(engine->job, (int64_t)(resisting >> 32));
    return LAMINA_OK;
}

/* A solid has a displacement along each axis, and a frame or a shell also an angle about each. Components that were
 * found in a scattered numbering are in no known order. */
static Status try_coordinates(Engine *engine, const DistMatrix *matrix, Rotations with, Stage *stage, bool *is_done) {
    static const int32_t orders[][3] = {{0, 1, 2}, {1, 0, 2}, {0, 2, 1}, {2, 1, 0}, {1, 2, 0}, {2, 0, 1}};
    const int32_t block_size = stage->a.rows.height, dimensions = matrix->dimensions;
    const bool has_angles = block_size == dimensions * (dimensions + 1) / 2 &&
                            !components_are_displacements(engine->job, matrix, (Strides){.size = block_size});
    if (block_size != dimensions && !has_angles)
        return LAMINA_OK;
    with.by_unknown = true;
    with.points = engine_borrow(engine, matrix->coordinates, (int64_t)dimensions * matrix->rows.count, sizeof(double));
    for (int32_t order = 0; !*is_done && order < (dimensions == 2 ? 2 : 6); order++) {
        memcpy(with.axes, orders[order], sizeof with.axes);
        TRY(test_axes(engine, with, dimensions, stage, is_done));
    }
    engine_free(engine, with.points);
    return LAMINA_OK;
}

/* x'Lx over the squared gradient is small only for a field that is much like the coordinates. Any load brings that
 * out, since nothing else moves so easily. */
static Status search_coordinates(Search *search, Rotations *with, double **points, double *quotient) {
    enum { MOST_STEPS = 60 };
    Engine *engine = search->engine;
    Stage *stage = search->finest;
    const int32_t block_size = stage->a.rows.height;
    double *load = search_vector(search);
    engine_run(engine, SETUP(weigh_rows, stage_unknowns(stage), {.inverse = stage->inverse_diagonal, .y = load}));
    with->points = *points = search_vector(search);
    const double energy = search_solve(search, load, *points, MOST_STEPS, 0.03);
    TRY(par_csr_share(engine, &stage->a, *points, (size_t)block_size * sizeof **points));
    Rotations measured = *with;
    measured.a = stage->a.rows;
    measured.modes = load;
    engine_run(engine, SETUP(measure_gradient, stage->nodes.count, measured));
    *quotient = energy / search_dot(engine, load, NULL, stage->nodes.count);
    engine_free(engine, load);
    return engine_agree(engine);
}

/* The operator L of setup/near_nullspace.h borrows all but its values from the stage. */
static Status try_search(const CoarseningRequest *request, Rotations with, Stage *stage, bool *is_done) {
    Engine *engine = request->engine;
    const int32_t block_size = stage->a.rows.height;
    Stage conformal = {.nodes = stage->nodes, .a = {.rows = stage->a.rows, .nonzeros = stage->a.nonzeros}};
    Search search = {.engine = engine, .finest = &conformal};
    double *points = NULL, quotient = INFINITY;
    TRY(par_csr_share(engine, &stage->a, with.free, sizeof *with.free));
    par_csr_borrow_columns(&conformal.a, par_csr_numbering(&stage->a));
    with.conformal = NEW_ARRAY(engine, conformal.a.rows.value, stage->a.nonzeros * block_size * block_size);
    engine_run(engine, SETUP(form_conformal, stage->nodes.count, with));
    place_modes(engine, &with, 0, &conformal);
    Status status = stage_measure(engine, true, &conformal);
    status = status == LAMINA_OK ? search_add_levels(&search, request) : status;
    status = status == LAMINA_OK ? search_coordinates(&search, &with, &points, &quotient) : status;
    search_destroy(&search);
    conformal.nodes = (Layout){0};
    conformal.a.rows = (Rows){.value = conformal.a.rows.value};
    stage_destroy(engine, &conformal);
    job_log(engine->job, LAMINA_LOG_DETAIL, "the search for a solid's coordinates leaves %.2g of their energy",
            quotient);
    *is_done = status == LAMINA_OK && fabs(quotient) < 0.65;
    if (*is_done)
        place_modes(engine, &with, block_size, stage);
    engine_free(engine, points);
    return status;
}

/* Such a body cannot bend, and so gains nothing from rotations. It has clamps enough for most sides of a cube. */
static bool is_held_all_round(int64_t clamped, const Stage *stage) {
    const double dimensions = stage->a.rows.height;
    return (double)clamped > 1.5 * dimensions * pow((double)stage->nodes.total, 1 - 1 / dimensions);
}

static Status find_for_nodes(const CoarseningRequest *request, const DistMatrix *matrix, bool adaptive, Stage *stage,
                             const char **origin) {
    Engine *engine = request->engine;
    const int32_t block_size = stage->a.rows.height;
    Rotations with = {.a = stage->a.rows};
    NEW_ARRAY(engine, with.free, par_csr_columns(&stage->a));
    const Tally found = engine_tally(engine, SETUP(find_free_components, stage->nodes.count, with));
    const bool is_solid =
        !matrix->is_complex && 2 * job_sum(engine->job, (int64_t)(found.sum & UINT32_MAX)) > stage->nodes.total;
    const bool is_held = is_held_all_round(job_sum(engine->job, (int64_t)(found.sum >> 32)), stage);
    with.blend = job_max(engine->job, (int64_t)found.most) > 0 ? 0.3 : 0;
    bool is_done = false;
    if (is_solid && matrix->dimensions > 0)
        TRY(try_coordinates(engine, matrix, with, stage, &is_done));
    *origin = is_done ? "from the coordinates" : *origin;
    if (is_solid && matrix->dimensions > 0 && !is_done)
        job_log(engine->job, LAMINA_LOG_WARNING,
                "the coordinates are unused, since they give no rotations that suit nodes of %d unknowns; check their "
                "columns, and the order of their rows",
                block_size);
    if (!is_done && is_solid && !is_held && adaptive && block_size <= 3 && stage->nodes.total >= LEAST_SEARCHED_NODES) {
        TRY(try_search(request, with, stage, &is_done));
        *origin = is_done ? "found by a search" : *origin;
    }
    if (!is_done)
        place_modes(engine, &with, 0, stage);
    engine_free(engine, with.free);
    return LAMINA_OK;
}

/* In a hierarchical basis, or once the matrix has been scaled, the constant function is not the vector of ones. CG
 * takes the energy out of that. What is left is kept if it is far smoother than any error that the smoother removes. */
static Status relax_ones(Engine *engine, Stage *stage, const char **origin) {
    enum { STEPS = 20 };
    TRY(stage_measure(engine, true, stage));
    Search search = {.engine = engine, .finest = stage};
    const int32_t rows = stage->nodes.count;
    double *vector = search_vector(&search), *product = search_vector(&search), *error = search_vector(&search);
    engine_run(engine, SETUP(weigh_rows, rows, {.y = vector}));
    search_multiply(&search, vector, product);
    search_solve(&search, product, error, STEPS, 0);
    engine_run(engine, SETUP(relax_rows, rows, {.b = error, .weight = -1, .w = vector, .kept = 1, .y = vector}));
    search_multiply(&search, vector, product);
    engine_run(engine, SETUP(weigh_rows, rows, {.w = vector, .inverse = stage->inverse_diagonal, .y = error}));
    const double quotient = search_dot(engine, vector, product, rows) / search_dot(engine, vector, error, rows);
    job_log(engine->job, LAMINA_LOG_DETAIL, "relaxation leaves the vector of ones an eigenvalue of %.2g", quotient);
    if (quotient < 0.002 * stage->lambda_max) {
        stage->near_nullspace = vector;
        *origin = "found by relaxation";
    } else {
        engine_free(engine, vector);
    }
    engine_free(engine, product);
    engine_free(engine, error);
    return engine_agree(engine);
}

Status stage_find_near_nullspace(const CoarseningRequest *request, const DistMatrix *matrix, bool adaptive,
                                 Stage *stage, const char **origin) {
    Engine *engine = request->engine;
    adaptive = adaptive && request->is_definite;
    *origin = matrix->near_nullspace_size > 0 ? "as given" : "constant";
    stage->near_nullspace_size = 1;
    if (matrix->dimensions > 0 && stage->a.rows.height == 1)
        job_log(engine->job, LAMINA_LOG_INFO,
                "the coordinates are unused, since the matrix shows no nodes of several unknowns; if it is a solid's, "
                "give --block-size");
    if (matrix->near_nullspace_size > 0)
        load_given(engine, matrix, stage);
    else if (stage->a.rows.height > 1)
        TRY(find_for_nodes(request, matrix, adaptive, stage, origin));
    else if (adaptive && stage->nodes.total >= LEAST_SEARCHED_NODES && !components_keep_ones(engine->job, matrix))
        TRY(relax_ones(engine, stage, origin));
    return engine_agree(engine);
}
