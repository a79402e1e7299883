/* The dense inverse of the coarsest matrix, which stands for all smaller levels in one SpMV. One rank holds it. */
#include "amg/inverse.h"

#include "base/text.h"
#include "op/level.h"
#include "op/matrix.h"

static Rows invert(const LevelSetup *level, int32_t n) {
    Engine *engine = level->engine;
    const int64_t entries = (int64_t)n * n;
    Elimination with = {.from = level->a->rows, .magnitude = level->magnitude, .to = rows_begin(engine, n, 1, 1)};
    double *spare = NEW_ARRAY(engine, spare, entries);
    NEW_ARRAY(engine, with.to.column, entries);
    NEW_ARRAY(engine, with.to.value, entries);
    engine_clear(engine, with.to.begin, sizeof *with.to.begin);
    engine_run(engine, SETUP(spread_dense, n, with));
    for (with.pivot = 0; with.pivot < n; with.pivot++) {
        double *before = with.to.value;
        with.before = before;
        with.to.value = spare;
        spare = before;
        engine_run(engine, in_teams(SETUP(eliminate, n, with), n));
    }
    engine_free(engine, spare);
    return with.to;
}

static Status create(LinOp *op) {
    const LevelSetup *level = op->request.level;
    const int32_t n = op->request.matrix->rows;
    const int64_t all = level->nodes->total * level->a->rows.height;
    Matrix *inverse = op->state;
    if (all > MAX_INVERTED_ROWS)
        return FAIL(&linop_job(op)->error, LAMINA_BAD_INPUT,
                    "the coarsest level has %s rows, and %spc inverse takes at most %s; lower pc.coarse_rows, or name "
                    "another coarse solver",
                    text_count(all).text, op->request.key, text_count(MAX_INVERTED_ROWS).text);
    matrix_init(inverse, op->request.context, n, 0);
    inverse->space = op->request.matrix->space;
    Layout unknowns = {0};
    Status status = layout_create(linop_job(op), n, &unknowns);
    ParCsr dense = {.rows = invert(level, n), .nonzeros = (int64_t)n * n, .columns = &unknowns};
    if (status == LAMINA_OK)
        status = matrix_pack(inverse, level->engine, &dense, (Packaging){.scale = 1});
    par_csr_destroy(level->engine, &dense);
    layout_destroy(&unknowns);
    return status;
}

static void declare(LinOp *op, MemoryPlan *plan) {
    declare_matrix(plan, op->state);
}

static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    linop_apply(&((Matrix *)op->state)->op, frame, z, r);
}

static Work work(LinOp *op) {
    return linop_work(&((Matrix *)op->state)->op);
}

static void destroy(LinOp *op) {
    matrix_destroy(op->state);
}

const LinOpType inverse_type = {.schema = {.name = "inverse", .roles = ROLE_COARSE},
                                .state_size = sizeof(Matrix),
                                .create = create,
                                .declare = declare,
                                .apply = apply,
                                .work = work,
                                .destroy = destroy};

const Matrix *inverse_matrix(const LinOp *op) {
    return op->type == &inverse_type ? op->state : NULL;
}
