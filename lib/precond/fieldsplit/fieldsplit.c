/* A solver for each field's diagonal block: block Jacobi where they are added, and block Gauss-Seidel where each sees
 * the results of those before it. A method that needs symmetry gets a second, backward sweep. It then also gets
 * positive definite solvers, whatever each block's sign, and they stand for the matrix times its own sign.
 *
 * In a saddle point the last block gives way to its Schur complement. A single sweep then begins there. */
#include "base/text.h"
#include "device/reals.h"
#include "op/parts.h"
#include "precond/fieldsplit/schur.h"

static const Setting composition_setting = {.key = "pc.composition",
                                            ONE_OF("additive|multiplicative|symmetric"),
                                            .initial = "multiplicative",
                                            .help = "fieldsplit: whether a field sees the results of those before it"};

typedef struct FieldSplit {
    Fields fields;
    Schur schur;
    Vec joined;
} FieldSplit;

static bool is_symmetric(const LinOp *op) {
    return op->request.requirement != REQUIRE_NOTHING;
}

static bool is_additive(const LinOp *op) {
    return spec_is(&op->request.spec, composition_setting.key, "additive");
}

static bool sweeps_twice(const LinOp *op) {
    return !is_additive(op) && (is_symmetric(op) || spec_is(&op->request.spec, composition_setting.key, "symmetric"));
}

static bool has_schur(const FieldSplit *pc) {
    return pc->schur.kind > SCHUR_NONE;
}

static bool needs_coupling(const LinOp *op, int32_t row, int32_t column) {
    const FieldSplit *pc = op->state;
    return sweeps_twice(op) || (!is_additive(op) && has_schur(pc) == (column > row));
}

static Status create_coupling(LinOp *op, Engine *engine, ParCsr *a, int32_t row, int32_t column) {
    Field *fields = ((FieldSplit *)op->state)->fields.items;
    Matrix *block = &fields[row].blocks[column];
    ParCsr part = {0};
    Status status = par_csr_submatrix(engine, a, &fields[row].rows, &fields[column].rows, &part);
    if (status == LAMINA_OK && job_sum(engine->job, part.nonzeros) > 0) {
        part.ghosts = part.rows.count > 0 ? part.ghosts : 0;
        matrix_init(block, op->request.context, part.rows.count, 0);
        block->space = &fields[column].blocks[column].own_space;
        status = matrix_pack(block, engine, &part, (Packaging){.scale = is_symmetric(op) ? op->request.sign : 1});
    }
    par_csr_destroy(engine, &part);
    return status;
}

static Status adopt_block(LinOp *op, Engine *engine, int32_t number, const ParCsr *rows, bool is_submatrix) {
    Fields *fields = &((FieldSplit *)op->state)->fields;
    const Matrix *whole = op->request.matrix;
    const DistMatrix *matrix = whole->host->matrix;
    const IndexSet *set = &fields->items[number].rows;
    Matrix *block = &fields->items[number].blocks[number];
    const Derivation derivation = {&matrix->local, .source = set->local, .place = fields->place, .field = fields->field,
                                   .chosen = number};
    matrix_init(block, op->request.context, set->layout.count, is_submatrix ? whole->exponent : 0);
    block->copy.is_complex = matrix->is_complex;
    TRY(matrix_adopt_rows(block, engine, rows, is_submatrix ? &derivation : NULL));
    return is_submatrix ? dist_matrix_restrict_near_nullspace(engine->job, matrix, set, &block->copy) : LAMINA_OK;
}

/* Unless the settings say, a block is replaced if most of it has no diagonal. The other rows may be fixed. */
static Status create_last_block(LinOp *op, Engine *engine, ParCsr *a, ParCsr *own) {
    FieldSplit *pc = op->state;
    const int32_t number = pc->fields.count - 1;
    if (pc->schur.kind == SCHUR_AUTO) {
        const Tally diagonals = engine_tally(engine, SETUP(count_diagonals, own->rows.count, {.schur = own->rows}));
        const bool is_zero = job_sum(engine->job, 2 * (int64_t)diagonals.sum - own->rows.count) < 0;
        pc->schur.kind = is_zero && !op->request.matrix->host->matrix->is_complex ? SCHUR_DIAGONAL : SCHUR_NONE;
    }
    if (number == 0 || own->columns->total == 0 || own->columns->total == a->columns->total)
        pc->schur.kind = SCHUR_NONE;
    if (!has_schur(pc))
        return adopt_block(op, engine, number, own, true);
    ParCsr replacement = {0};
    Status status = schur_create(op, engine, &pc->fields, a, own, &pc->schur, &replacement);
    status = status == LAMINA_OK ? adopt_block(op, engine, number, &replacement, false) : status;
    par_csr_destroy(engine, &replacement);
    return status;
}

static Status create_block(LinOp *op, Engine *engine, ParCsr *a, int32_t number) {
    Fields *fields = &((FieldSplit *)op->state)->fields;
    const IndexSet *set = &fields->items[number].rows;
    ParCsr own = {0};
    Status status = par_csr_submatrix(engine, a, set, set, &own);
    if (status == LAMINA_OK)
        status = number == fields->count - 1 ? create_last_block(op, engine, a, &own)
                                             : adopt_block(op, engine, number, &own, true);
    par_csr_destroy(engine, &own);
    return status;
}

/* A field may have no rows at all, in a subdomain. */
static Status create_solver(LinOp *op, int32_t number) {
    Field *field = &((FieldSplit *)op->state)->fields.items[number];
    LinOpRequest request = linop_child_request(op, text_count(number).text, &field->blocks[number]);
    request.requirement = is_symmetric(op) ? REQUIRE_POSITIVE : REQUIRE_NOTHING;
    request.sign = traits_sign(&request.matrix->traits);
    return field->rows.layout.total > 0 ? linop_add_child(op, &request, &field->solver) : LAMINA_OK;
}

static Status create_parts(LinOp *op, Engine *engine, ParCsr *a) {
    FieldSplit *pc = op->state;
    pc->schur.kind = schur_kind_in(&op->request.spec);
    TRY(fields_create(op, engine, a, has_schur(pc), &pc->fields));
    for (int32_t row = 0; row < pc->fields.count; row++)
        TRY(create_block(op, engine, a, row));
    for (int32_t row = 0; row < pc->fields.count; row++) {
        for (int32_t column = 0; column < pc->fields.count; column++)
            if (column != row && needs_coupling(op, row, column))
                TRY(create_coupling(op, engine, a, row, column));
        TRY(create_solver(op, row));
    }
    return LAMINA_OK;
}

static void destroy(LinOp *op) {
    FieldSplit *pc = op->state;
    schur_destroy(linop_device(op), &pc->schur);
    fields_destroy(linop_device(op), &pc->fields);
}

static Status build(LinOp *op, Engine *engine) {
    linop_destroy_children(op);
    destroy(op);
    ParCsr a = matrix_source_on_engine(op->request.matrix, engine);
    const Status status = create_parts(op, engine, &a);
    par_csr_destroy(engine, &a);
    return status;
}

static Status create(LinOp *op) {
    op->is_pending = true;
    return LAMINA_OK;
}

static Status finish(LinOp *op) {
    return linop_set_up_parts(op, build);
}

static void declare(LinOp *op, MemoryPlan *plan) {
    FieldSplit *pc = op->state;
    Fields *fields = &pc->fields;
    for (int32_t row = 0; row < fields->count; row++) {
        Field *field = &fields->items[row];
        const VecSpace *space = field->blocks[row].space;
        for (int32_t column = 0; column < fields->count; column++)
            if (fields_coupling(fields, row, column) != NULL)
                declare_matrix(plan, fields_coupling(fields, row, column));
        declare_array(plan, RESOURCE_BYTES, &field->index);
        declare_vector(plan, &field->x, space);
        for (int32_t turn = 0; turn <= !is_additive(op); turn++)
            declare_vector(plan, &field->rhs[turn], space);
    }
    if (fields->count == 0)
        return;
    schur_declare(&pc->schur, &fields->items[fields->count - 1], plan);
    declare_array(plan, RESOURCE_BYTES, &fields->place_in_joined);
    declare_vector(plan, &pc->joined, &fields->joined);
}

/* The fields from `first` to before `end` have an x. */
static void solve_field(FieldSplit *pc, Frame *frame, Buffer r, int32_t row, int32_t first, int32_t end) {
    const Fields *fields = &pc->fields;
    const Field *field = &fields->items[row];
    int32_t turn = 0;
    LAUNCH_OVER(frame, field->rows.layout.count, KERNEL_GATHER, until_stop(), vec_buffer(&field->rhs[0]), r,
                field->index.on_device.buffer);
    for (int32_t column = first; column < end; column++) {
        if (fields_coupling(fields, row, column) == NULL)
            continue;
        linop_multiply(&fields_coupling(fields, row, column)->op, frame,
                       (Product){.x = vec_buffer(&fields->items[column].x),
                                 .y = vec_buffer(&field->rhs[1 - turn]),
                                 .w = vec_buffer(&field->rhs[turn]),
                                 .flags = FLAG_RESIDUAL});
        turn = 1 - turn;
    }
    if (has_schur(pc) && row == fields->count - 1)
        schur_solve(&pc->schur, field, frame, vec_buffer(&field->rhs[turn]));
    else if (field->solver != NULL)
        linop_apply(field->solver, frame, vec_buffer(&field->x), vec_buffer(&field->rhs[turn]));
}

static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    FieldSplit *pc = op->state;
    const Fields *fields = &pc->fields;
    const Buffer joined = vec_buffer(&pc->joined);
    const bool sees = !is_additive(op), twice = sweeps_twice(op), goes_up = twice || !has_schur(pc);
    for (int32_t row = 0; goes_up && row < fields->count; row++)
        solve_field(pc, frame, r, row, 0, sees ? row : 0);
    for (int32_t row = fields->count - 1 - goes_up; row >= 0 && (twice || !goes_up); row--)
        solve_field(pc, frame, r, row, twice ? 0 : row, sees ? fields->count : 0);
    for (const Field *field = fields->items; field < fields->items + fields->count; field++)
        if (field->rows.layout.count > 0)
            LAUNCH_OVER(frame, field->rows.layout.count, KERNEL_COPY, scaled_until_stop(linop_sign_of_positive(op)),
                        reals_at(frame->device, joined, field->offset), vec_buffer(&field->x));
    LAUNCH_OVER(frame, op->request.matrix->rows, KERNEL_GATHER, until_stop(), z, joined,
                fields->place_in_joined.on_device.buffer);
}

static Work work(LinOp *op) {
    const Matrix *whole = op->request.matrix;
    const double sweeps = sweeps_twice(op) ? 2 : 1;
    Work sum = {.spmvs = is_additive(op) ? 0 : sweeps / 2, .bytes = matrix_vector_bytes(whole, 7)};
    for (int32_t i = 0; i < op->child_count; i++) {
        const Work own = linop_work(op->children[i]);
        const double visits = i < op->child_count - 1 ? sweeps : 1;
        const double share =
            (double)op->children[i]->request.matrix->copy.nonzeros / (double)larger(whole->host->matrix->nonzeros, 1);
        sum = (Work){sum.spmvs + visits * share * own.spmvs, sum.bytes + visits * own.bytes,
                     sum.steps + visits * (own.steps + 2)};
    }
    return sum;
}

static void describe(LinOp *op, Description *description) {
    const FieldSplit *pc = op->state;
    text_format(description->detail, sizeof description->detail, "%d field%s, %s%s%s%s", pc->fields.count,
                pc->fields.count == 1 ? "" : "s", sweeps_twice(op) ? "symmetric " : "",
                is_additive(op) ? "additive" : "multiplicative", has_schur(pc) ? ", Schur complement: " : "",
                has_schur(pc) ? schur_name(pc->schur.kind) : "");
}

static unsigned properties_of(const OpSpec *node) {
    return schur_kind_in(node) == SCHUR_PCD ? PROPERTY_NONSYMMETRIC : 0;
}

const LinOpType fieldsplit_type = {
    .schema = {.name = "fieldsplit",
               .roles = ROLE_PC,
               .properties = PROPERTY_TAKES_FIELDS,
               .settings = (const Setting *const[]){&composition_setting, &schur_setting, NULL},
               .children = (const ChildSlot[]){{.name = "0", .initial = "ilu"}, {0}},
               .properties_of = properties_of},
    .state_size = sizeof(FieldSplit),
    .takes_deferred = true,
    .create = create,
    .finish = finish,
    .declare = declare,
    .apply = apply,
    .work = work,
    .describe = describe,
    .destroy = destroy};
