/* The auxiliary-space method of Hiptmair and Xu, for edge elements. Between two smoothings it adds up the corrections
 * from the gradients and from each component of the vector fields, which solvers on the vertices give. */
#include "precond/ams/spaces.h"
#include "precond/complex_parts.h"

#include "base/text.h"
#include "op/iterate.h"
#include "op/parts.h"
#include "sparse/spectrum.h"

#include <math.h>

static const Setting sweeps_setting = {
    .key = "pc.sweeps", INTEGER_OR_AUTO(1, 16), .help = "ams: sweeps of the smoother before and after the corrections"};

static const char *const space_names[SPACES] = {"gradient", "vector"};

typedef struct Ams {
    ComplexParts parts; /* for a complex matrix, which needs none of the rest */
    Matrix rounded;
    Matrix *a; /* that, or the operator's own */
    LinOp *smoother;
    int32_t sweeps;
    double damping; /* for a smoother that has no `smooth`, as is the next */
    Vec change;
    Vec spare;
    Space spaces[SPACES];
} Ams;

static Status create(LinOp *op) {
    op->is_pending = !op->request.matrix->host->matrix->is_complex;
    return op->is_pending ? LAMINA_OK : complex_parts_create(op, op->request, &((Ams *)op->state)->parts);
}

static void destroy(LinOp *op) {
    Ams *pc = op->state;
    for (Space *space = pc->spaces; space < pc->spaces + SPACES; space++)
        space_clear(space);
    complex_parts_destroy(op, &pc->parts);
    matrix_destroy(&pc->rounded);
    pc->smoother = NULL;
}

static Status measure(LevelSetup *level) {
    enum { LANCZOS = 10 };
    Engine *engine = level->engine;
    const int32_t rows = level->a->rows.count;
    Diagonal with = {level->a->rows, NEW_ARRAY(engine, level->magnitude, rows), true, !level->is_definite, NULL};
    level->inverse_diagonal = NEW_ARRAY(engine, with.inverse, rows);
    const int64_t bound = job_max(engine->job, (int64_t)engine_tally(engine, SETUP(invert_diagonal, rows, with)).most);
    level->lambda_max = fmax((double)bound / 1024, 1);
    return level->is_definite ? spectrum_estimate(engine, level->a, with.inverse, LANCZOS, &level->lambda_max)
                              : engine_agree(engine);
}

static Status add_smoother(LinOp *op, LevelSetup level) {
    Ams *pc = op->state;
    LinOpRequest request = linop_child_request(op, "smoother", op->request.matrix);
    const LinOpType *type = linop_type_for(&request.spec);
    const double named = setting_in(&op->request.spec, &sweeps_setting).real;
    pc->sweeps = level.sweeps = named != NUMBER_AUTO ? (int32_t)named : type->sweeps > 0 ? type->sweeps : 2;
    pc->damping = fmin(0.8, 1.33 / level.lambda_max);
    level.index = 1;
    if (type->smooth != NULL) {
        request.level = &level;
        request.matrix = pc->a;
    }
    request.requirement = requirement_of_part(request.requirement);
    return linop_add_child(op, &request, &pc->smoother);
}

/* Unless the user has set it, or the child has no such setting. */
static void suggest(OpSpec *child, const char *key, const char *value) {
    const OpSchema *schema = schema_of_pc(child);
    if (schema != NULL && schema_has_setting(schema, key) && !spec_has(child, key))
        (void)spec_set(child, key, value);
}

/* The gradients' solver runs once and decides the iterations, and the vector fields' runs for each axis and hardly
 * does. A GPU spends as long on a small level as on a large one. */
static OpSpec with_suggestions(const LinOp *op, const Space *space, bool is_of_gradients, OpSpec child) {
    enum { MANY_NONZEROS = 1 << 21 };
    suggest(&child, "pc.adaptive", "never");
    if (is_of_gradients)
        suggest(&child, "pc.coarsening", "smoothed-aggregation");
    else
        suggest(&child, "pc.degree", "1");
    if (job_max(linop_job(op), device_is_host(linop_device(op))) == 0 && space->matrix.copy.nonzeros > MANY_NONZEROS)
        suggest(&child, "pc.coarse_rows", "1000");
    return child;
}

static Status add_solvers(LinOp *op) {
    Ams *pc = op->state;
    for (Space *space = pc->spaces; space < pc->spaces + SPACES; space++) {
        LinOpRequest request = linop_child_request(op, space_names[space - pc->spaces], &space->matrix);
        request.requirement = requirement_of_part(request.requirement);
        request.spec = with_suggestions(op, space, space == &pc->spaces[SPACE_OF_GRADIENTS], request.spec);
        if (space->components > 0)
            TRY(linop_add_child(op, &request, &space->solver));
    }
    return LAMINA_OK;
}

static Status add_spaces(LinOp *op, const LevelSetup *level, bool narrow) {
    Ams *pc = op->state;
    const DistMatrix *matrix = op->request.matrix->host->matrix;
    Geometry geometry = {0};
    Status status = geometry_create(matrix, level, &geometry);
    if (status == LAMINA_OK && geometry.vertices.total > 0)
        status = spaces_build(op, level, &geometry, narrow, pc->spaces);
    else if (status == LAMINA_OK && matrix->edges.columns == 0)
        job_log(linop_job(op), LAMINA_LOG_WARNING,
                "%spc ams finds no gradient in the matrix, and only smooths; give --gradient FILE", op->request.key);
    geometry_destroy(level->engine, &geometry);
    return status;
}

/* Rounding to floats gives a gradient less energy than its space counts as noise. */
static Status build_from(LinOp *op, LevelSetup *level) {
    Ams *pc = op->state;
    Matrix *a = op->request.matrix;
    const bool narrow = matrix_may_be_rounded(a);
    if (narrow)
        matrix_init_rounded(&pc->rounded, a);
    pc->a = narrow ? &pc->rounded : a;
    TRY(measure(level));
    TRY(add_smoother(op, *level));
    TRY(add_spaces(op, level, narrow));
    return add_solvers(op);
}

static Status build(LinOp *op, Engine *engine) {
    Ams *pc = op->state;
    const Matrix *matrix = op->request.matrix;
    const Traits *traits = &matrix->traits;
    linop_destroy_children(op);
    destroy(op);
    ParCsr a = matrix_on_engine(matrix, engine);
    LevelSetup level = {.engine = engine,
                        .a = &a,
                        .nodes = &matrix->host->matrix->rows,
                        .is_definite =
                            traits_have_one_sign(traits) && (traits->nearly_symmetric || traits->mostly_symmetric)};
    const Status status = build_from(op, &level);
    par_csr_destroy(engine, &a);
    ENGINE_FREE_ALL(engine, level.magnitude, level.inverse_diagonal);
    return status == LAMINA_OK && pc->a == &pc->rounded ? matrix_pack_rounded(pc->a, engine) : status;
}

static Status finish(LinOp *op) {
    return linop_set_up_parts(op, build);
}

static void declare(LinOp *op, MemoryPlan *plan) {
    Ams *pc = op->state;
    Matrix *a = op->request.matrix;
    declare_matrix(plan, a);
    if (pc->parts.solver != NULL)
        complex_parts_declare(&pc->parts, plan);
    if (pc->smoother == NULL)
        return;
    declare_matrix(plan, pc->a);
    declare_vector(plan, &pc->spare, a->space);
    declare_vector(plan, &pc->change, a->space);
    for (Space *space = pc->spaces; space < pc->spaces + SPACES; space++) {
        for (Transfer *transfer = space->transfers; transfer < space->transfers + space->components; transfer++) {
            declare_matrix(plan, &transfer->restriction);
            declare_matrix(plan, &transfer->correction);
        }
        if (space->components > 0) {
            declare_vector(plan, &space->b, space->matrix.space);
            declare_vector(plan, &space->x, space->matrix.space);
        }
    }
}

static void smooth(const Ams *pc, Frame *frame, Iterate *iterate) {
    if (pc->smoother->type->smooth != NULL) {
        pc->smoother->type->smooth(pc->smoother, frame, iterate);
        return;
    }
    for (int32_t sweep = 0; sweep < pc->sweeps; sweep++)
        iterate_sweep(iterate, pc->a, frame, pc->smoother, vec_buffer(&pc->change), pc->damping);
}

static int32_t count_components(const Ams *pc) {
    return pc->spaces[SPACE_OF_GRADIENTS].components + pc->spaces[SPACE_OF_VECTORS].components;
}

/* The two smoothings trade the vectors equally often, and each correction once. */
static void apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    Ams *pc = op->state;
    if (pc->parts.solver != NULL) {
        complex_parts_apply(&pc->parts, frame, z, r);
        return;
    }
    const Buffer residual = vec_buffer(&pc->change);
    Iterate iterate = iterate_begin(op, z, r, vec_buffer(&pc->spare), count_components(pc));
    smooth(pc, frame, &iterate);
    iterate_form_residual(&(Iterate){.b = r, .x = iterate.x, .spare = residual}, pc->a, frame);
    for (Space *space = pc->spaces; space < pc->spaces + SPACES; space++) {
        const Buffer b = vec_buffer(&space->b), x = vec_buffer(&space->x);
        for (Transfer *transfer = space->transfers; transfer < space->transfers + space->components; transfer++) {
            linop_apply(&transfer->restriction.op, frame, b, residual);
            linop_apply(space->solver, frame, x, b);
            linop_multiply(&transfer->correction.op, frame,
                           (Product){.x = x, .y = iterate.spare, .w = iterate.x, .flags = FLAG_RESIDUAL});
            iterate_trade(&iterate);
        }
    }
    smooth(pc, frame, &iterate);
    iterate_end(op, frame, &iterate, z);
}

static Work work(LinOp *op) {
    enum { TRANSFER_PASSES = 8 };
    Ams *pc = op->state;
    const Matrix *a = op->request.matrix;
    if (pc->parts.solver != NULL)
        return complex_parts_work(op, &pc->parts);
    const LinOpType *type = pc->smoother->type;
    const Work own = type->smooth == NULL || type->sweeps > 0 ? linop_work(pc->smoother) : (Work){0};
    const double sweeps = 2.0 * pc->sweeps;
    Work sum = {sweeps * (1 + own.spmvs), sweeps * own.bytes, sweeps * own.steps};
    for (Space *space = pc->spaces; space < pc->spaces + SPACES; space++) {
        if (space->components == 0)
            continue;
        const Work each = linop_work(space->solver);
        sum.spmvs += space->components * each.spmvs * (double)space->matrix.copy.nonzeros /
                     (double)larger(a->host->matrix->nonzeros, 1);
        sum.bytes += space->components * (each.bytes + matrix_vector_bytes(a, TRANSFER_PASSES));
        sum.steps += space->components * (each.steps + 2);
    }
    return sum;
}

static void describe(LinOp *op, Description *description) {
    const Ams *pc = op->state;
    const Space *gradients = &pc->spaces[SPACE_OF_GRADIENTS], *vectors = &pc->spaces[SPACE_OF_VECTORS];
    if (pc->parts.solver != NULL)
        text_format(description->detail, sizeof description->detail, "on the sum of the real and imaginary parts");
    else
        text_format(description->detail, sizeof description->detail, "%s vertices, %d ax%ss, %d sweep%s",
                    text_count(larger(gradients->matrix.copy.rows.total, vectors->matrix.copy.rows.total)).text,
                    vectors->components, vectors->components == 1 ? "i" : "e", pc->sweeps, pc->sweeps == 1 ? "" : "s");
}

const LinOpType ams_type = {.schema = {.name = "ams",
                                       .roles = ROLE_PC,
                                       .properties = PROPERTY_STRONG | PROPERTY_LOWERS_ERROR | PROPERTY_KEEPS_UNITS |
                                                     PROPERTY_TAKES_GRADIENT | PROPERTY_UNCONJUGATED,
                                       .settings = (const Setting *const[]){&sweeps_setting, NULL},
                                       .children = (const ChildSlot[]){{.name = "smoother", .initial = "chebyshev"},
                                                                       {.name = "gradient", .initial = "amg"},
                                                                       {.name = "vector", .initial = "amg"},
                                                                       {0}}},
                            .state_size = sizeof(Ams),
                            .takes_deferred = true,
                            .create = create,
                            .finish = finish,
                            .declare = declare,
                            .apply = apply,
                            .work = work,
                            .describe = describe,
                            .destroy = destroy};
