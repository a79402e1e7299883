/* The gradients have the matrix G'AG. With P the interpolation of one component of a vector field, the sum of P'AP over
 * the axes is a Laplacian with the coefficients of A, times one less than their number. That serves every component. */
#include "precond/ams/spaces.h"

#include "op/parts.h"
#include "sparse/product.h"
#include "sparse/transpose.h"

#include <math.h>
#include <string.h>

typedef struct Builder {
    const LinOp *op;
    Engine *engine;
    ParCsr *a;
    bool narrow;
    const Geometry *geometry;
    ParCsr *p; /* its gradient, and then other values on that pattern */
    ParCsr r;  /* the transpose */
    ParCsr product;
} Builder;

/* Where the mass term vanishes, a gradient's energy is only rounding, of either sign. A conductor then floats, and
 * without a shift the solver would enlarge that null vector until its rounding fills the residual. Leaves the space
 * without a matrix if no vertex has more. */
static Status form_matrix(Builder *builder, ParCsr *a, const double *magnitude, double least_noise, Matrix *matrix) {
    Engine *engine = builder->engine;
    const int32_t count = builder->geometry->vertices.count;
    TRY(par_csr_galerkin(engine, &(Galerkin){.r = &builder->r, .a = a, .p = builder->p}, &builder->product));
    double *coarse = NEW_ARRAY(engine, coarse, count);
    void *fine = NULL;
    TRY(par_csr_spread(engine, &builder->r, magnitude, sizeof *magnitude, &fine));
    engine_run(engine, SETUP(carry_magnitudes, count, {builder->r.rows, fine, coarse}));
    Regularising with = {builder->product.rows, coarse, builder->op->request.sign, .noise = least_noise};
    const Tally found = engine_tally(engine, SETUP(measure_noise, count, with));
    with.noise = fmax(least_noise, 10 * (double)job_max(engine->job, (int64_t)found.most) / NOISE_UNITS);
    with.shift = job_sum(engine->job, (int64_t)found.sum) > 0 ? 1e-5 : 0;
    const int64_t live =
        job_sum(engine->job, (int64_t)engine_tally(engine, SETUP(regularise_diagonal, count, with)).sum);
    ENGINE_FREE_ALL(engine, fine, coarse);
    matrix_init(matrix, builder->op->request.context, count, 0);
    if (live > 0)
        TRY(matrix_adopt_rows(matrix, engine, &builder->product, NULL));
    par_csr_destroy(engine, &builder->product);
    return engine_agree(engine);
}

static Status add_component(Builder *builder, double gain, Space *space) {
    const Context *context = builder->op->request.context;
    const Matrix *a = builder->op->request.matrix;
    Transfer *transfer = &space->transfers[space->components++];
    matrix_init(&transfer->restriction, context, builder->geometry->vertices.count, 0);
    matrix_init(&transfer->correction, context, a->rows, 0);
    transfer->restriction.space = a->space;
    transfer->correction.space = space->matrix.space;
    TRY(matrix_pack(&transfer->restriction, builder->engine, &builder->r, (Packaging){1, builder->narrow}));
    return matrix_pack(&transfer->correction, builder->engine, builder->p, (Packaging){-gain, builder->narrow});
}

/* `of_r` are the vectors of the columns of r. */
static void interpolate(const Builder *builder, const double *of_p, const double *of_r, int32_t axis) {
    const Rows p = builder->p->rows, r = builder->r.rows;
    engine_run(builder->engine,
               SETUP(interpolate_component, p.count, {p, of_p, builder->geometry->axes, axis, false, p.value, NULL}));
    engine_run(builder->engine,
               SETUP(interpolate_component, r.count, {r, of_r, builder->geometry->axes, axis, true, r.value, NULL}));
}

static Status form_vector_matrix(Builder *builder, double *magnitude, Matrix *matrix) {
    Engine *engine = builder->engine;
    const ParCsr *a = builder->a;
    ParCsr weighed = {.rows = a->rows, .nonzeros = a->nonzeros};
    par_csr_borrow_columns(&weighed, par_csr_numbering(a));
    EdgeWeighing with = {a->rows, builder->geometry->vectors, builder->geometry->axes, .magnitude = magnitude};
    with.to = NEW_ARRAY(engine, weighed.rows.value, a->nonzeros);
    engine_run(engine, in_teams(SETUP(weigh_by_edges, a->rows.count, with), par_csr_mean_row(a)));
    interpolate(builder, NULL, NULL, 0);
    const Status status = form_matrix(builder, &weighed, magnitude, 1e-9, matrix);
    weighed.rows = (Rows){.value = with.to};
    par_csr_destroy(engine, &weighed);
    return status;
}

static Status build_vectors(Builder *builder, double *magnitude, Space *space) {
    Engine *engine = builder->engine;
    const size_t bytes = (size_t)builder->geometry->axes * sizeof *builder->geometry->vectors;
    TRY(par_csr_share(engine, builder->a, builder->geometry->vectors, bytes));
    TRY(form_vector_matrix(builder, magnitude, &space->matrix));
    void *of_r = NULL;
    TRY(par_csr_spread(engine, &builder->r, builder->geometry->vectors, bytes, &of_r));
    for (int32_t axis = 0; axis < builder->geometry->axes && space->matrix.host != NULL; axis++) {
        interpolate(builder, builder->geometry->vectors, of_r, axis);
        TRY(add_component(builder, builder->geometry->trace, space));
    }
    engine_free(engine, of_r);
    return LAMINA_OK;
}

static Status build(Builder *builder, const LevelSetup *level, Space spaces[SPACES]) {
    Space *gradients = &spaces[SPACE_OF_GRADIENTS];
    TRY(par_csr_transpose(builder->engine, builder->p, level->nodes, &builder->r));
    TRY(form_matrix(builder, builder->a, level->magnitude, 1e-13, &gradients->matrix));
    if (gradients->matrix.host != NULL)
        TRY(add_component(builder, 1, gradients));
    return build_vectors(builder, level->magnitude, &spaces[SPACE_OF_VECTORS]);
}

Status spaces_build(const LinOp *op, const LevelSetup *level, Geometry *geometry, bool narrow, Space spaces[SPACES]) {
    Builder builder = {op, level->engine, level->a, narrow, geometry, .p = &geometry->gradient};
    const Status status = build(&builder, level, spaces);
    par_csr_destroy(level->engine, &builder.product);
    par_csr_destroy(level->engine, &builder.r);
    return status;
}

void space_clear(Space *space) {
    for (Transfer *transfer = space->transfers; transfer < space->transfers + space->components; transfer++) {
        matrix_destroy(&transfer->restriction);
        matrix_destroy(&transfer->correction);
    }
    matrix_destroy(&space->matrix);
    memset(space, 0, sizeof *space);
}
