/* Each kind has a diagonal W in place of K, and the matrix L = C - B W^-1 G.
 *
 *     diagonal         C with the diagonal of L, which is much like the pressure's mass matrix over the viscosity
 *     simple           L, which is close where K is a mass matrix
 *     cahouet-chabard  the sum of two inverses: of that diagonal, and of an L whose W is what K does to smooth vectors
 *     pcd              the same with a commutator, L^-1 (I + N M^-1), in place of L^-1
 *
 * N is the convection of K and M is W, both summed onto the constraints.
 */
#include "precond/fieldsplit/schur.h"

#include "device/reals.h"
#include "op/allocation.h"
#include "sparse/product.h"
#include "sparse/transpose.h"

#include <math.h>
#include <string.h>

static const char *const names[] = {"auto", "none", "diagonal", "simple", "cahouet-chabard", "pcd"};

const Setting schur_setting = {.key = "pc.schur",
                               ONE_OF("auto|none|diagonal|simple|cahouet-chabard|pcd"),
                               .initial = "auto",
                               .help = "fieldsplit: what stands for the last field's Schur complement"};

SchurKind schur_kind_in(const OpSpec *node) {
    SchurKind kind = SCHUR_PCD;
    while (kind > SCHUR_AUTO && !spec_is(node, schur_setting.key, names[kind]))
        kind--;
    return kind;
}

const char *schur_name(SchurKind kind) {
    return names[kind];
}

/* Factors on W: where its L gives a diagonal, and where its L is inverted. They are the best on Taylor-Hood elements.
 * With one cycle for K, an inverse that is a little small does better than the closest one. */
typedef struct Damping {
    double diagonal;
    double inverse;
} Damping;

static const Damping dampings[] = {[SCHUR_DIAGONAL] = {0.5, 0.5},
                                   [SCHUR_SIMPLE] = {1, 1},
                                   [SCHUR_CAHOUET_CHABARD] = {0.25, 0.5},
                                   [SCHUR_PCD] = {0.5, 1}};

typedef struct Builder {
    LinOp *op;
    Engine *engine;
    const Fields *fields;
    const IndexSet *constraints;
    ParCsr *a;
    Schur *schur;
    SchurRows with;
} Builder;

/* The row sums show a time step's mass, and the walls. Between walls, the smoothest vector's energy goes with the
 * square of the share of the rows that touch one. The plain weights become the second. */
static Status weigh_smooth_vectors(Builder *builder) {
    Engine *engine = builder->engine;
    SchurRows *with = &builder->with;
    const double rows = (double)larger(builder->fields->items[0].rows.layout.total, 1);
    TRY(par_csr_share(engine, builder->a, with->reaction, sizeof *with->reaction));
    NEW_ARRAY(engine, with->second_weight, par_csr_columns(builder->a));
    const uint64_t sum = engine_tally(engine, SETUP(average_reaction, with->a.count, *with)).sum;
    const double mean = (double)job_sum(engine->job, (int64_t)sum) / REACTION_UNITS / rows;
    with->least_reaction = fmax(fmin(10 * mean, 1) * mean, 10 / rows);
    with->factor = dampings[builder->schur->kind].inverse / with->factor;
    engine_run(engine, SETUP(weigh_by_reaction, with->a.count, *with));
    double *plain = with->weight;
    with->weight = with->second_weight;
    with->second_weight = plain;
    TRY(par_csr_share(engine, builder->a, with->weight, sizeof *with->weight));
    return par_csr_share(engine, builder->a, with->second_weight, sizeof *with->second_weight);
}

static Status find_weights(Builder *builder) {
    Engine *engine = builder->engine;
    SchurRows *with = &builder->with;
    const SchurKind kind = builder->schur->kind;
    with->factor = dampings[kind].diagonal;
    NEW_ARRAY(engine, with->weight, par_csr_columns(builder->a));
    if (kind >= SCHUR_CAHOUET_CHABARD)
        NEW_ARRAY(engine, with->reaction, par_csr_columns(builder->a));
    engine_run(engine, SETUP(weigh_primal_row, with->a.count, *with));
    return kind >= SCHUR_CAHOUET_CHABARD ? weigh_smooth_vectors(builder) : LAMINA_OK;
}

static Status multiply_out(Builder *builder, const ParCsr *own, ParCsr *product) {
    Engine *engine = builder->engine;
    SchurRows with = builder->with;
    ParCsr left = {0}, right = {0};
    par_csr_borrow_columns(&left, par_csr_numbering(builder->a));
    left.nonzeros = rows_select(engine, (RowChoice){.from = with.a, .list = (int32_t *)with.list},
                                builder->constraints->layout.count, &left.rows);
    par_csr_borrow_columns(&right, par_csr_numbering(own));
    with.to = rows_begin(engine, with.a.count, 1, 1);
    engine_run(engine, SETUP(extend_constraints, with.a.count, with));
    right.nonzeros = rows_make_room(engine, &with.to);
    engine_run(engine, SETUP(extend_constraints, with.a.count, with));
    right.rows = with.to;
    const Status status = par_csr_multiply(engine, &left, &right, (ProductLimits){true, INT64_MAX}, product);
    par_csr_destroy(engine, &left);
    par_csr_destroy(engine, &right);
    return status;
}

/* A constraint that reaches no unknown gets a diagonal like the largest, which keeps its x small. Returns whether
 * any diagonal is to change. */
static bool find_spare_diagonal(Builder *builder) {
    const Job *job = builder->engine->job;
    const Tally found = engine_tally(builder->engine, SETUP(survey_schur, builder->with.schur.count, builder->with));
    const int64_t positive = job_sum(job, (int64_t)(found.sum & UINT32_MAX));
    const int64_t negative = job_sum(job, (int64_t)(found.sum >> 32));
    double largest = 0;
    memcpy(&largest, &found.most, sizeof largest);
    largest = job_max_real(job, largest);
    builder->with.sign = (positive > negative) - (positive < negative);
    builder->with.spare = (positive > negative ? 1 : -1) * (largest > 0 ? largest : 1);
    return larger(positive, negative) < builder->constraints->layout.total;
}

static void place_diagonal(Builder *builder, const ParCsr *onto, ParCsr *matrix) {
    Engine *engine = builder->engine;
    SchurRows with = builder->with;
    with.own = onto->rows;
    with.to = rows_begin(engine, with.own.count, 1, 1);
    engine_run(engine, SETUP(place_schur_diagonal, with.own.count, with));
    matrix->nonzeros = rows_make_room(engine, &with.to);
    engine_run(engine, SETUP(place_schur_diagonal, with.own.count, with));
    matrix->rows = with.to;
}

static void keep_divisors(Builder *builder, const double *values, int32_t count, Kept *divisors) {
    Engine *engine = builder->engine;
    void *kept = engine_keep(engine, reals_bytes(engine->target, count), divisors);
    engine_run(engine, SETUP(store_reals, count, {kept, values, 1, engine->target->single}));
}

static void keep_mass(Builder *builder) {
    SchurRows with = builder->with;
    NEW_ARRAY(builder->engine, with.vector, with.schur.count);
    engine_run(builder->engine, SETUP(reweigh_schur_diagonal, with.schur.count, with));
    keep_divisors(builder, with.vector, with.schur.count, &builder->schur->mass);
    engine_free(builder->engine, with.vector);
}

static Status pack_convection(Builder *builder, ParCsr *rows, double scale, Matrix *matrix) {
    matrix_init(matrix, builder->op->request.context, rows->rows.count, 0);
    matrix->space = &builder->fields->items[1].blocks[1].own_space;
    return matrix_pack(matrix, builder->engine, rows, (Packaging){.scale = scale});
}

typedef struct Convection {
    ParCsr join;
    ParCsr members;
    ParCsr summed;
    ParCsr mirrored;
} Convection;

static Status form_convection(Builder *builder, Convection *parts) {
    Engine *engine = builder->engine;
    SchurRows with = builder->with;
    with.to = rows_begin(engine, with.a.count, 1, 1);
    engine_run(engine, SETUP(join_constraint, with.a.count, with));
    parts->join.nonzeros = rows_make_room(engine, &with.to);
    engine_run(engine, SETUP(join_constraint, with.a.count, with));
    parts->join.rows = with.to;
    TRY(par_csr_transpose(engine, &parts->join, builder->a->columns, &parts->members));
    TRY(par_csr_galerkin(engine, &(Galerkin){.r = &parts->members, .a = builder->a, .p = &parts->join},
                         &parts->summed));
    TRY(par_csr_transpose(engine, &parts->summed, &builder->constraints->layout, &parts->mirrored));
    TRY(par_csr_extend(engine, &parts->members, &builder->with.weight, 1));
    with.weight = builder->with.weight;
    with.schur = parts->members.rows;
    NEW_ARRAY(engine, with.vector, with.schur.count);
    engine_run(engine, SETUP(sum_weights, with.schur.count, with));
    keep_divisors(builder, with.vector, with.schur.count, &builder->schur->summed_weights);
    engine_free(engine, with.vector);
    TRY(pack_convection(builder, &parts->summed, -0.5, &builder->schur->convection[0]));
    return pack_convection(builder, &parts->mirrored, 0.5, &builder->schur->convection[1]);
}

static Status keep_convection(Builder *builder, const ParCsr *own) {
    Convection parts = {0};
    par_csr_borrow_columns(&parts.join, par_csr_numbering(own));
    const Status status = form_convection(builder, &parts);
    par_csr_destroy(builder->engine, &parts.mirrored);
    par_csr_destroy(builder->engine, &parts.summed);
    par_csr_destroy(builder->engine, &parts.members);
    par_csr_destroy(builder->engine, &parts.join);
    return status;
}

static Status build(Builder *builder, ParCsr *own, ParCsr *matrix) {
    Engine *engine = builder->engine;
    const SchurKind kind = builder->schur->kind;
    TRY(find_weights(builder));
    TRY(multiply_out(builder, own, matrix));
    builder->with.schur = matrix->rows;
    const bool has_odd_diagonals = find_spare_diagonal(builder);
    if (kind >= SCHUR_CAHOUET_CHABARD)
        keep_mass(builder);
    if (kind == SCHUR_DIAGONAL) {
        ParCsr product = *matrix;
        *matrix = (ParCsr){0};
        par_csr_borrow_columns(matrix, par_csr_numbering(own));
        place_diagonal(builder, own, matrix);
        par_csr_destroy(engine, &product);
    } else if (has_odd_diagonals) {
        place_diagonal(builder, matrix, matrix);
        rows_free(engine, &builder->with.schur);
    }
    if (kind == SCHUR_PCD)
        return keep_convection(builder, own);
    return engine_agree(engine);
}

Status schur_create(LinOp *op, Engine *engine, const Fields *fields, ParCsr *a, ParCsr *own, Schur *schur,
                    ParCsr *matrix) {
    const IndexSet *constraints = &fields->items[fields->count - 1].rows;
    const SchurRows with = {.a = a->rows,
                            .field = engine_borrow(engine, fields->field, par_csr_columns(a), sizeof *fields->field),
                            .place = engine_borrow(engine, fields->place, par_csr_columns(a), sizeof *fields->place),
                            .constraint = fields->count - 1,
                            .list = engine_borrow(engine, constraints->local, own->rows.count, sizeof(int32_t)),
                            .own = own->rows};
    Builder builder = {op, engine, fields, constraints, a, schur, with};
    const Status status = build(&builder, own, matrix);
    ENGINE_FREE_ALL(engine, with.field, with.place, with.list, builder.with.weight, builder.with.second_weight,
                    builder.with.reaction);
    return status;
}

void schur_destroy(Device *device, Schur *schur) {
    kept_destroy(device, &schur->mass);
    kept_destroy(device, &schur->summed_weights);
    matrix_destroy(&schur->convection[0]);
    matrix_destroy(&schur->convection[1]);
}

static int32_t convection_terms(const Schur *schur) {
    return schur->kind == SCHUR_PCD ? 2 : 0;
}

void schur_declare(Schur *schur, const Field *field, MemoryPlan *plan) {
    declare_array(plan, RESOURCE_BYTES, &schur->mass);
    declare_array(plan, RESOURCE_BYTES, &schur->summed_weights);
    for (int32_t term = 0; term < convection_terms(schur); term++)
        declare_matrix(plan, &schur->convection[term]);
    for (int32_t i = 0; i < larger(convection_terms(schur), schur->kind == SCHUR_CAHOUET_CHABARD); i++)
        declare_vector(plan, &schur->work[i], field->x.space);
}

void schur_solve(Schur *schur, const Field *field, Frame *frame, Buffer r) {
    const Buffer x = vec_buffer(&field->x), spare = vec_buffer(&schur->work[0]);
    const int32_t rows = field->rows.layout.count;
    Product product = {.x = x, .y = r, .flags = FLAG_RESIDUAL};
    if (convection_terms(schur) > 0)
        LAUNCH_OVER(frame, rows, KERNEL_JACOBI, until_stop(), x, r, schur->summed_weights.on_device.buffer);
    for (int32_t term = 0; term < convection_terms(schur); term++) {
        product.w = product.y;
        product.y = vec_buffer(&schur->work[term]);
        linop_multiply(&schur->convection[term].op, frame, product);
    }
    linop_apply(field->solver, frame, x, product.y);
    if (schur->kind < SCHUR_CAHOUET_CHABARD)
        return;
    LAUNCH_OVER(frame, rows, KERNEL_JACOBI, until_stop(), spare, r, schur->mass.on_device.buffer);
    LAUNCH_OVER(frame, rows, KERNEL_COPY, with_flags(scaled_until_stop(linop_output_sign(field->solver)), FLAG_ADD), x,
                spare);
}
