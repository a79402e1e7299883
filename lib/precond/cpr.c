/* Constrained pressure residual, for a reservoir's Newton step. One solver takes the pressure, whose equation in each
 * cell is a combination of the cell's own; a second takes what that leaves, on the whole matrix. */
#include "base/text.h"
#include "graph/nodes.h"
#include "graph/reservoir.h"
#include "op/parts.h"

static const Setting component_setting = {.key = "pc.component",
                                          INTEGER_OR_AUTO(0, MAX_BLOCK_ROWS - 1),
                                          .help = "cpr: which unknown of a cell is the pressure, from 0"};

typedef struct Cpr {
    int32_t block_size;
    int32_t component;
    Matrix restriction;
    Matrix pressure;
    Matrix columns;      /* the whole matrix's that belong to the pressures */
    Matrix prolongation; /* negated */
    LinOp *pressure_solver;
    LinOp *smoother;
    Vec pressure_rhs;
    Vec pressure_x;
    Vec left;
    Vec x;
} Cpr;

static void destroy(LinOp *op) {
    Cpr *pc = op->state;
    matrix_destroy(&pc->restriction);
    matrix_destroy(&pc->pressure);
    matrix_destroy(&pc->columns);
    matrix_destroy(&pc->prolongation);
}

static Status pack(LinOp *op, Engine *engine, ParCsr from, double scale, Matrix *matrix) {
    Cpr *pc = op->state;
    matrix_init(matrix, op->request.context, from.rows.count * from.rows.height, 0);
    matrix->space = matrix == &pc->restriction ? op->request.matrix->space : pc->pressure.space;
    const Status status = matrix_pack(matrix, engine, &from, (Packaging){.scale = scale});
    from.rows = (Rows){0};
    par_csr_destroy(engine, &from);
    return status;
}

static ParCsr with_pattern_of(const ParCsr *a, double *values, int32_t height) {
    ParCsr matrix = {.rows = {a->rows.begin, a->rows.column, .count = a->rows.count, height, 1},
                     .nonzeros = a->nonzeros};
    matrix.rows.value = values;
    par_csr_borrow_columns(&matrix, par_csr_numbering(a));
    return matrix;
}

static Status keep_matrices(LinOp *op, Engine *engine, const ParCsr *a, const Decoupling *with) {
    Cpr *pc = op->state;
    const int32_t cells = a->rows.count;
    const ParCsr pressure = with_pattern_of(a, with->combined, 1);
    matrix_init(&pc->pressure, op->request.context, cells, 0);
    TRY(matrix_adopt_rows(&pc->pressure, engine, &pressure, NULL));
    TRY(pack(op, engine, with_pattern_of(a, with->columns, pc->block_size), 1, &pc->columns));
    TRY(pack(op, engine, (ParCsr){with->restriction, cells, .columns = a->columns}, 1, &pc->restriction));
    return pack(op, engine, (ParCsr){with->prolongation, cells, .columns = a->columns}, -1, &pc->prolongation);
}

static Status decouple(LinOp *op, Engine *engine, const ParCsr *a) {
    const Cpr *pc = op->state;
    const int32_t cells = a->rows.count;
    Decoupling with = {a->rows, pc->component, .restriction = rows_begin(engine, cells, 1, pc->block_size)};
    engine_clear(engine, with.restriction.begin, sizeof *with.restriction.begin);
    NEW_ARRAY(engine, with.restriction.column, cells);
    NEW_ARRAY(engine, with.restriction.value, (int64_t)cells * pc->block_size);
    with.prolongation = (Rows){with.restriction.begin, with.restriction.column, NULL, cells, pc->block_size, 1};
    NEW_ARRAY(engine, with.prolongation.value, (int64_t)cells * pc->block_size);
    NEW_ARRAY(engine, with.columns, a->nonzeros * pc->block_size);
    NEW_ARRAY(engine, with.combined, a->nonzeros);
    engine_run(engine, SETUP(decouple_cell, cells, with));
    const Status status = keep_matrices(op, engine, a, &with);
    rows_free(engine, &with.restriction);
    ENGINE_FREE_ALL(engine, with.prolongation.value, with.columns, with.combined);
    return status;
}

static Status add_child(LinOp *op, const char *name, Matrix *matrix, LinOp **child) {
    LinOpRequest request = linop_child_request(op, name, matrix);
    request.sign = traits_sign(&matrix->traits);
    return linop_add_child(op, &request, child);
}

static Status build(LinOp *op, Engine *engine) {
    Cpr *pc = op->state;
    Layout cells = {0};
    ParCsr a = {0};
    linop_destroy_children(op);
    destroy(op);
    Status status = matrix_in_nodes(op->request.matrix, engine, pc->block_size, &cells, &a);
    status = status == LAMINA_OK ? decouple(op, engine, &a) : status;
    par_csr_destroy(engine, &a);
    layout_destroy(&cells);
    TRY(status);
    TRY(add_child(op, "pressure", &pc->pressure, &pc->pressure_solver));
    return add_child(op, "smoother", op->request.matrix, &pc->smoother);
}

static Status create(LinOp *op) {
    Cpr *pc = op->state;
    Job *job = linop_job(op);
    const DistMatrix *matrix = op->request.matrix->host->matrix;
    const double named = setting_in(&op->request.spec, &component_setting).real;
    pc->block_size = block_size_find(job, matrix);
    pc->component = named != NUMBER_AUTO ? (int32_t)named
                                         : reservoir_examine(job, matrix, (Strides){.size = pc->block_size}).pressure;
    if (pc->component >= pc->block_size)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%s%s is %d, but the cells' unknowns are numbered from 0 to %d; --block-size N gives their number",
                    op->request.key, component_setting.key, pc->component, pc->block_size - 1);
    op->is_pending = true;
    return LAMINA_OK;
}

static Status finish(LinOp *op) {
    return linop_set_up_parts(op, build);
}

static void declare(LinOp *op, MemoryPlan *plan) {
    Cpr *pc = op->state;
    if (op->child_count == 0)
        return;
    declare_matrix(plan, &pc->restriction);
    declare_matrix(plan, &pc->columns);
    declare_matrix(plan, &pc->prolongation);
    declare_vector(plan, &pc->pressure_rhs, pc->pressure.space);
    declare_vector(plan, &pc->pressure_x, pc->pressure.space);
    declare_vector(plan, &pc->left, op->request.matrix->space);
    declare_vector(plan, &pc->x, op->request.matrix->space);
}

static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    Cpr *pc = op->state;
    const Buffer p = vec_buffer(&pc->pressure_x), left = vec_buffer(&pc->left), x = vec_buffer(&pc->x);
    linop_apply(&pc->restriction.op, frame, vec_buffer(&pc->pressure_rhs), r);
    linop_apply(pc->pressure_solver, frame, p, vec_buffer(&pc->pressure_rhs));
    linop_multiply(&pc->columns.op, frame, (Product){.x = p, .y = left, .w = r, .flags = FLAG_RESIDUAL});
    linop_apply(pc->smoother, frame, x, left);
    linop_multiply(&pc->prolongation.op, frame, (Product){.x = p, .y = z, .w = x, .flags = FLAG_RESIDUAL});
}

static Work work(LinOp *op) {
    const Cpr *pc = op->state;
    const Work first = linop_work(pc->pressure_solver), second = linop_work(pc->smoother);
    return (Work){(first.spmvs / pc->block_size + 1) / pc->block_size + second.spmvs,
                  first.bytes + second.bytes + matrix_vector_bytes(op->request.matrix, 10),
                  first.steps + second.steps + 3};
}

static void describe(LinOp *op, Description *description) {
    const Cpr *pc = op->state;
    text_format(description->detail, sizeof description->detail,
                "cells of %d unknown%s, of which number %d is the pressure", pc->block_size,
                pc->block_size > 1 ? "s" : "", pc->component);
}

const LinOpType cpr_type = {.schema = {.name = "cpr",
                                       .roles = ROLE_PC,
                                       .properties = PROPERTY_NONSYMMETRIC,
                                       .settings = (const Setting *const[]){&component_setting, NULL},
                                       .children = (const ChildSlot[]){{.name = "pressure", .initial = "amg"},
                                                                       {.name = "smoother", .initial = "dilu"},
                                                                       {0}}},
                            .state_size = sizeof(Cpr),
                            .takes_deferred = true,
                            .create = create,
                            .finish = finish,
                            .declare = declare,
                            .apply = apply,
                            .work = work,
                            .describe = describe,
                            .destroy = destroy};
