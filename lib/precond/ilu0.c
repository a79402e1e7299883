/* ILU(0) and DILU, which changes only the pivots: factors of each rank's own nodes, without fill, in a multicolour
 * order. Each colour's part of a triangular solve is one SpMV. */
#include "base/text.h"
#include "device/reals.h"
#include "graph/colouring.h"
#include "graph/nodes.h"
#include "op/allocation.h"
#include "op/iterate.h"
#include "op/level.h"
#include "op/set_up.h"
#include "sparse/convert.h"

static const Setting colours_setting = {
    .key = "pc.colours", INTEGER_OR_AUTO(1, MAX_COLOURS), .help = "ilu0, dilu: the most colours"};

typedef struct Factors {
    Matrix pivots;                          /* E^-1, with its rows in the order of the colours */
    Matrix parts[PART_PIVOTS][MAX_COLOURS]; /* zeroed where no rank has a nonzero */
    int32_t first[MAX_COLOURS];
    int32_t colours;
    int32_t block_size;
    int32_t sweeps; /* these two as a smoother */
    double damping;
    Kept place; /* of each row */
    VecSpace space;
    Vec ordered;
} Factors;

#define FOR_EACH_PART(part, pc)                                                                                        \
    for (int32_t number_ = 0; number_ < PART_PIVOTS * MAX_COLOURS; number_++)                                          \
        for (Matrix * (part) = &(pc)->parts[number_ / MAX_COLOURS][number_ % MAX_COLOURS];                             \
             (part) != NULL && (part)->op.type != NULL; (part) = NULL)

static void destroy(LinOp *op) {
    Factors *pc = op->state;
    matrix_destroy(&pc->pivots);
    FOR_EACH_PART(part, pc)
    matrix_destroy(part);
    kept_destroy(linop_device(op), &pc->place);
}

/* Destroys `from`. */
static Status pack_part(LinOp *op, Engine *engine, ParCsr *from, Matrix *part) {
    Factors *pc = op->state;
    const bool is_pivots = part == &pc->pivots;
    Status status = engine_agree(engine);
    if (status == LAMINA_OK && (is_pivots || job_sum(engine->job, from->nonzeros) > 0)) {
        const bool narrow = !is_pivots && op->request.context->config->kernel_optimizations.value_compression;
        matrix_init(part, op->request.context, from->rows.count * pc->block_size, 0);
        part->space = is_pivots ? op->request.matrix->space : &pc->space;
        status = matrix_pack(part, engine, from, (Packaging){is_pivots ? linop_output_sign(op) : 1, narrow});
    }
    par_csr_destroy(engine, from);
    return status;
}

static Status factor_current_colour(LinOp *op, Engine *engine, Factoring with, int32_t rows, const Layout *places) {
    Factors *pc = op->state;
    ParCsr from[PART_PIVOTS];
    for (int32_t part = 0; part < PART_PIVOTS; part++)
        with.to[part] = rows_begin(engine, rows, pc->block_size, pc->block_size);
    engine_run(engine, SETUP(factor_colour, rows, with));
    for (int32_t part = 0; part < PART_PIVOTS; part++) {
        from[part] = (ParCsr){.nonzeros = rows_make_room(engine, &with.to[part]), .columns = places};
        from[part].rows = with.to[part];
    }
    engine_run(engine, SETUP(extract_factors, rows, with));
    Status status = pack_part(op, engine, &from[PART_LOWER], &pc->parts[PART_LOWER][with.current]);
    if (status == LAMINA_OK)
        status = pack_part(op, engine, &from[PART_UPPER], &pc->parts[PART_UPPER][with.current]);
    par_csr_destroy(engine, &from[PART_UPPER]);
    return status;
}

static Status pack_pivots(LinOp *op, Engine *engine, Factoring with, int32_t places, const Layout *nodes) {
    Factors *pc = op->state;
    Rows *to = &with.to[PART_PIVOTS];
    *to = rows_begin(engine, places, pc->block_size, pc->block_size);
    engine_run(engine, SETUP(extract_pivots, places, with));
    ParCsr from = {.nonzeros = rows_make_room(engine, to), .columns = nodes};
    engine_run(engine, SETUP(extract_pivots, places, with));
    from.rows = *to;
    return pack_part(op, engine, &from, &pc->pivots);
}

/* A smoother has to converge by itself, which takes larger pivots; most of all on the coarse levels of a flow. */
static Factoring factoring_for(const LinOp *op) {
    const LevelSetup *level = op->request.level;
    const bool is_definite = op->request.requirement != REQUIRE_NOTHING && !linop_keeps_phases(op);
    return (Factoring){.updates_all = op->type->variant != NULL,
                       .definite = is_definite ? op->request.sign : 0,
                       .share = level != NULL && level->is_definite ? 0.5 : 1,
                       .dominance = level != NULL && !level->is_definite ? (level->index == 0 ? 0.625 : 1) : 0,
                       .compensate = level != NULL ? 0.5 : 0};
}

static Status factor(LinOp *op, Engine *engine, const ParCsr *a, const Colours *colours, const Layout *places) {
    Factors *pc = op->state;
    const int64_t area = (int64_t)pc->block_size * pc->block_size;
    Factoring with = factoring_for(op);
    with.a = a->rows;
    with.colour = colours->colour;
    with.place = colours->place;
    with.node = colours->node;
    with.colours = colours->count;
    NEW_ARRAY(engine, with.inverse, area * a->rows.count);
    if (with.updates_all) {
        NEW_ARRAY(engine, with.a.value, area * a->nonzeros);
        engine_run(engine, SETUP(store_reals, area * a->nonzeros, {with.a.value, a->rows.value, 1, false}));
    }
    for (; with.current < colours->count; with.current++) {
        with.offset = colours->first[with.current];
        pc->first[with.current] = with.offset * pc->block_size;
        TRY(factor_current_colour(op, engine, with, colours->nodes[with.current], places));
    }
    const Status status = pack_pivots(op, engine, with, places->count, a->columns);
    engine_free(engine, with.inverse);
    engine_free(engine, with.updates_all ? with.a.value : NULL);
    return status;
}

/* Each colour costs two launches, which would be most of a smoother's time on a coarse level. */
static int32_t most_colours(const LinOp *op) {
    const double named = setting_in(&op->request.spec, &colours_setting).real;
    const LevelSetup *level = op->request.level;
    return named != NUMBER_AUTO ? (int32_t)named : level == NULL ? MAX_COLOURS : level->index == 0 ? 8 : 4;
}

static Status build(LinOp *op, Engine *engine, ParCsr *a, const Layout *nodes) {
    Factors *pc = op->state;
    Colours colours;
    Layout places = {0};
    Status status = colours_create(engine, a, nodes, most_colours(op), &colours);
    status = status == LAMINA_OK ? layout_create(engine->job, colours.first[colours.count], &places) : status;
    if (status == LAMINA_OK) {
        const int32_t rows = op->request.matrix->rows;
        pc->colours = colours.count;
        pc->block_size = a->rows.height;
        pc->space.length = places.count * pc->block_size;
        int32_t *place = engine_keep(engine, rows * (int64_t)sizeof *place, &pc->place);
        engine_run(engine, SETUP(place_unknown, rows, {.a = a->rows, .place = colours.place, .node = place}));
        status = factor(op, engine, a, &colours, &places);
    }
    colours_destroy(engine, &colours);
    layout_destroy(&places);
    return status;
}

static Status build_alone(LinOp *op, Engine *engine) {
    const Matrix *matrix = op->request.matrix;
    Layout nodes = {0};
    ParCsr a = {0};
    destroy(op);
    Status status = matrix_in_nodes(matrix, engine, block_size_find(engine->job, matrix->host->matrix), &nodes, &a);
    status = status == LAMINA_OK ? build(op, engine, &a, &nodes) : status;
    par_csr_destroy(engine, &a);
    layout_destroy(&nodes);
    return status;
}

static Status finish(LinOp *op) {
    return linop_set_up(op, build_alone);
}

static Status create(LinOp *op) {
    Factors *pc = op->state;
    const LevelSetup *level = op->request.level;
    op->is_pending = level == NULL;
    if (level == NULL)
        return LAMINA_OK;
    pc->sweeps = level->sweeps > 0 ? level->sweeps : op->type->sweeps;
    pc->damping = level->damping > 0 ? level->damping : 1;
    return build(op, level->engine, level->a, level->nodes);
}

static void declare(LinOp *op, MemoryPlan *plan) {
    Factors *pc = op->state;
    declare_matrix(plan, op->request.matrix);
    if (op->is_pending)
        return;
    declare_matrix(plan, &pc->pivots);
    FOR_EACH_PART(part, pc)
    declare_matrix(plan, part);
    declare_array(plan, RESOURCE_BYTES, &pc->place);
    declare_vector(plan, &pc->ordered, &pc->space);
}

/* A colour's rows read only those of other colours, so it is updated in place. */
static void subtract_part(Factors *pc, Frame *frame, FactorPart part, int32_t colour) {
    const Buffer all = vec_buffer(&pc->ordered), own = reals_at(frame->device, all, pc->first[colour]);
    if (pc->parts[part][colour].op.type != NULL)
        linop_multiply(&pc->parts[part][colour].op, frame,
                       (Product){.x = all, .y = own, .w = own, .flags = FLAG_RESIDUAL});
}

static void solve(LinOp *op, Frame *frame, Buffer z, Buffer r, KernelParameters gathering) {
    Factors *pc = op->state;
    linop_apply(&pc->pivots.op, frame, vec_buffer(&pc->ordered), r);
    for (int32_t colour = 0; colour < pc->colours; colour++)
        subtract_part(pc, frame, PART_LOWER, colour);
    for (int32_t colour = pc->colours - 1; colour >= 0; colour--)
        subtract_part(pc, frame, PART_UPPER, colour);
    if (op->request.matrix->rows > 0)
        LAUNCH_OVER(frame, op->request.matrix->rows, KERNEL_GATHER, gathering, z, vec_buffer(&pc->ordered),
                    pc->place.on_device.buffer);
}

static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    solve(op, frame, z, r, until_stop());
}

static void smooth(LinOp *op, Frame *frame, Iterate *iterate) {
    const Factors *pc = op->state;
    for (int32_t sweep = 0; sweep < pc->sweeps; sweep++) {
        if (!iterate->is_zero)
            iterate_form_residual(iterate, op->request.matrix, frame);
        solve(op, frame, iterate->x, iterate->is_zero ? iterate->b : iterate->spare,
              with_flags(scaled_until_stop(pc->damping), iterate->is_zero ? 0 : FLAG_ADD));
        iterate->is_zero = false;
    }
}

static Work work(LinOp *op) {
    Factors *pc = op->state;
    Work sum = {.bytes = linop_work(&pc->pivots.op).bytes + matrix_vector_bytes(op->request.matrix, 12), .steps = 2};
    FOR_EACH_PART(part, pc) {
        sum.bytes += linop_work(&part->op).bytes;
        sum.steps++;
    }
    return sum;
}

static void describe(LinOp *op, Description *description) {
    const Factors *pc = op->state;
    text_format(description->detail, sizeof description->detail, "%d colour%s, blocks of %d row%s", pc->colours,
                pc->colours > 1 ? "s" : "", pc->block_size, pc->block_size > 1 ? "s" : "");
}

#define FACTORS_TYPE(type_name, updates_all)                                                                           \
    {                                                                                                                  \
        .schema = {.name = (type_name),                                                                                \
                   .roles = ROLE_PC,                                                                                   \
                   .properties = PROPERTY_INCOMPLETE_FACTORS,                                                          \
                   .settings = settings},                                                                              \
        .state_size = sizeof(Factors), .variant = (updates_all), .takes_deferred = true, .create = create,             \
        .finish = finish, .declare = declare, .apply = apply, .work = work, .describe = describe, .destroy = destroy,  \
        .smooth = smooth, .sweeps = 1                                                                                  \
    }

static const Setting *const settings[] = {&colours_setting, NULL};

const LinOpType ilu0_type = FACTORS_TYPE("ilu0", &ilu0_type);
const LinOpType dilu_type = FACTORS_TYPE("dilu", NULL);
