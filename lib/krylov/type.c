#include "krylov/type.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/reals.h"
#include "krylov/iteration.h"

#include <math.h>

const Setting restart_setting = {
    .key = "restart", INTEGER(1, MAX_RESTART), .initial = "50", .help = "iterations in a GMRES cycle"};
static const Setting inner_rtol = {.key = "rtol",
                                   .only_nested = true,
                                   REAL(0, 1),
                                   .initial = "0.01",
                                   .help = "the relative residual at which an inner iteration ends"};
static const Setting inner_limit = {.key = "max_iterations",
                                    .only_nested = true,
                                    INTEGER(1, 1 << 24),
                                    .initial = "100",
                                    .help = "the most inner iterations"};

const Setting *const krylov_settings[] = {&inner_rtol, &inner_limit, NULL};
const Setting *const krylov_settings_with_restart[] = {&restart_setting, &inner_rtol, &inner_limit, NULL};

static const KrylovMethod *form_for(const OpSpec *node) {
    const KrylovForms *forms = linop_type_of(schema_of_method(node))->variant;
    return (schema_pc_properties(node) & PROPERTY_DIAGONAL) != 0 ? forms->fused : forms->general;
}

const KrylovMethod *krylov_method_for(const OpSpec *node) {
    const LinOpType *type = linop_type_of(schema_of_method(node));
    return type != NULL && type->create == krylov_create ? form_for(node) : NULL;
}

int32_t krylov_restart_for(const OpSpec *node, int64_t rows) {
    const KrylovMethod *method = krylov_method_for(node);
    return method != NULL && method->bases > 0 ? (int32_t)clamp(rows, 1, setting_in(node, &restart_setting).integer)
                                               : 0;
}

Status krylov_init(Krylov *krylov, const OpSpec *node, Matrix *a) {
    const DistMatrix *matrix = a->host->matrix;
    *krylov = (Krylov){.method = form_for(node),
                       .a = a,
                       .restart = krylov_restart_for(node, matrix->rows.total),
                       .least_squares = matrix->rows.total != matrix->columns.total};
    krylov->frame.shape = (FrameShape){.job = linop_job(&a->op),
                                       .rows = matrix->rows.count,
                                       .unknowns = matrix->columns.count,
                                       .restart = krylov->restart,
                                       .has_grams = krylov->method->is_block,
                                       .summing = &a->stored.packed};
    return ALLOCATE_ZEROED(&linop_job(&a->op)->error, krylov->vectors, krylov_vector_count(krylov));
}

/* The matrix that the preconditioner is made from. */
static Status prepare_matrix(Krylov *krylov, Matrix **matrix) {
    const bool is_normal = krylov->method->requirement == REQUIRE_NORMAL;
    if (is_normal)
        TRY(matrix_make_transposed(krylov->a));
    *matrix = is_normal ? krylov->a->transposed : krylov->a;
    return LAMINA_OK;
}

Status krylov_create(LinOp *op) {
    Krylov *krylov = op->state;
    Matrix *matrix = NULL;
    TRY(job_agree(linop_job(op), krylov_init(krylov, &op->request.spec, op->request.matrix)));
    krylov->is_inner = !op->request.is_root;
    TRY(prepare_matrix(krylov, &matrix));
    return linop_add_preconditioner(op, matrix, krylov->method->requirement, &krylov->pc);
}

Status krylov_update(LinOp *op) {
    Krylov *krylov = op->state;
    krylov->pc->request.sign = op->request.sign;
    return prepare_matrix(krylov, &krylov->pc->request.matrix);
}

void krylov_multiply_by(LinOp *op, Matrix *a) {
    Krylov *krylov = op->state;
    krylov->a = a;
    krylov->frame.shape.summing = &a->stored.packed;
}

void krylov_destroy(LinOp *op) {
    free(((Krylov *)op->state)->vectors);
}

void krylov_declare_own(Krylov *krylov, MemoryPlan *plan) {
    declare_matrix(plan, krylov->a);
    if (krylov->method->requirement == REQUIRE_NORMAL)
        declare_matrix(plan, krylov->a->transposed);
    memory_plan_declare(plan, (Resource){RESOURCE_FRAME, .frame = &krylov->frame});
    for (int32_t index = 0; index < krylov_vector_count(krylov); index++)
        declare_vector(plan, &krylov->vectors[index], krylov->a->space);
}

void krylov_declare(LinOp *op, MemoryPlan *plan) {
    krylov_declare_own(op->state, plan);
}

bool krylov_shrink(LinOp *op) {
    Krylov *krylov = op->state;
    if (krylov->restart <= SHORTEST_RESTART)
        return false;
    krylov->frame.shape.restart = --krylov->restart;
    return true;
}

void krylov_reset(LinOp *op) {
    Krylov *krylov = op->state;
    krylov->method = krylov_method_for(&op->request.spec);
    frame_drop_graph(&krylov->frame);
}

Status krylov_load(LinOp *op, int32_t column, const double *r) {
    Krylov *krylov = op->state;
    const FrameShape *shape = &krylov->frame.shape;
    reals_write(linop_device(op), buffer_column(krylov_vector(krylov, VECTOR_B), column), r,
                krylov->method->is_normal ? shape->unknowns : shape->rows);
    return LAMINA_OK;
}

Status krylov_solve(LinOp *op, const SolveTask *task) {
    krylov_run(op->state, task);
    return LAMINA_OK;
}

void krylov_fetch(LinOp *op, int32_t column, double *d) {
    Krylov *krylov = op->state;
    frame_download(&krylov->frame, d, buffer_column(krylov_vector(krylov, VECTOR_BEST), column));
}

/* Leaves each right-hand side's b.b in S_RHO. */
static void measure_rhs(Krylov *krylov) {
    Frame *frame = &krylov->frame;
    const Buffer b = krylov_vector(krylov, VECTOR_B);
    for (int32_t column = 0; column < frame->nrhs; column++)
        frame_reset_scalars(frame, column, (StopRule){.restart = krylov->restart});
    LAUNCH(frame, KERNEL_DOT, always(), b, b);
    frame_reduce(frame, 1, STEP_PCG_START, S_STOP);
    frame_read_scalars(frame);
}

/* A few iterations of CG may leave a larger residual than they found, and still a smaller error. So the goal does not
 * let x = 0 count as an answer. */
void krylov_apply(LinOp *op, Frame *outer, Buffer z, Buffer r) {
    Krylov *krylov = op->state;
    Frame *frame = &krylov->frame;
    const double rtol = setting_in(&op->request.spec, &inner_rtol).real;
    const int64_t limit = setting_in(&op->request.spec, &inner_limit).integer;
    Goal goals[MAX_RHS];
    LAUNCH(frame, KERNEL_COPY, always(), krylov_vector(krylov, VECTOR_B), r);
    measure_rhs(krylov);
    for (int32_t column = 0; column < frame->nrhs; column++) {
        const double norm = sqrt(frame_scalars(frame, column)[S_RHO]);
        const bool runs = !frame_has_stopped(outer, column) && !frame_has_stopped(frame, column) && isnormal(norm);
        goals[column] =
            (Goal){.initial = INFINITY, .target = runs ? rtol * norm : 0, .stop = runs ? STOP_NONE : STOP_CONVERGED};
    }
    krylov_run(krylov, &(SolveTask){.goals = goals, .nrhs = frame->nrhs, .limit = limit, .patience = limit});
    LAUNCH_OVER(outer, frame->shape.rows, KERNEL_COPY, scaled_until_stop(linop_output_sign(op)), z,
                krylov_vector(krylov, VECTOR_BEST));
}

Work krylov_work(LinOp *op) {
    enum { TYPICAL_ITERATIONS = 10 };
    const Krylov *krylov = op->state;
    const KrylovWork own = krylov->method->work;
    const Work pc = linop_work(krylov->pc);
    const double iterations = (double)smaller(setting_in(&op->request.spec, &inner_limit).integer, TYPICAL_ITERATIONS);
    return (Work){.spmvs = iterations * own.spmvs * (1 + pc.spmvs),
                  .bytes = iterations * (own.spmvs * pc.bytes + matrix_vector_bytes(krylov->a, own.passes)),
                  .steps = iterations * (own.spmvs * pc.steps + own.reductions)};
}

void krylov_describe(LinOp *op, Description *description) {
    const Krylov *krylov = op->state;
    const OpSpec *spec = &op->request.spec;
    char cycle[sizeof(ShortText)] = "";
    if (krylov->restart > 0)
        text_format(cycle, sizeof cycle, "%srestart %d%s", krylov->method->bases > 1 ? "flexible, " : "",
                    krylov->restart, krylov->is_inner ? ", " : "");
    if (krylov->is_inner)
        text_format(description->detail, sizeof description->detail, "%srtol %g, at most %s iterations", cycle,
                    setting_in(spec, &inner_rtol).real, text_count(setting_in(spec, &inner_limit).integer).text);
    else
        text_format(description->detail, sizeof description->detail, "%s", cycle);
}
