#include "op/matrix.h"

#include "base/memory.h"
#include "op/allocation.h"
#include "op/stored/setup.h"
#include "sparse/convert.h"
#include "sparse/transpose.h"

#include <math.h>

static Matrix *holder_of_tiles(const LinOp *op) {
    Matrix *matrix = op->state;
    return matrix->exact != NULL && matrix->stored.packed.slices == NULL ? matrix->exact : matrix;
}

static void declare(LinOp *op, MemoryPlan *plan) {
    Matrix *matrix = holder_of_tiles(op);
    memory_plan_declare(plan, (Resource){RESOURCE_MATRIX, .matrix = &matrix->stored, .x_space = matrix->space,
                                         .is_distributed = linop_job(op)->ranks > 1});
}

static void multiply(LinOp *op, Frame *frame, Product product) {
    const Matrix *matrix = op->state;
    const bool leaves_patches = matrix->has_patches && !stored_patches_suit(frame->device, frame->nrhs);
    product.rounds = matrix->exact != NULL;
    stored_multiply(&(leaves_patches ? matrix->exact : holder_of_tiles(op))->stored, frame, product);
}

static void apply(LinOp *op, Frame *frame, Buffer y, Buffer x) {
    multiply(op, frame, (Product){.x = x, .y = y});
}

static Work work(LinOp *op) {
    return (Work){.bytes = (double)holder_of_tiles(op)->stored.packed.payload_bytes};
}

static Status complete(LinOp *op) {
    HostOperator *host = ((const Matrix *)op->state)->host;
    return host != NULL ? host_operator_complete(host) : LAMINA_OK;
}

static const LinOpType matrix_type = {.schema.name = "matrix",
                                      .declare = declare,
                                      .apply = apply,
                                      .work = work,
                                      .multiply = multiply,
                                      .complete = complete};

void matrix_init(Matrix *matrix, const Context *context, int32_t rows, int32_t exponent) {
    *matrix = (Matrix){.op = {.type = &matrix_type, .request = {.context = context, .matrix = matrix}, .state = matrix},
                       .exponent = exponent,
                       .rows = rows,
                       .own_space = {rows},
                       .space = &matrix->own_space};
}

void matrix_borrow(Matrix *matrix, HostOperator *host, const Traits *traits) {
    matrix->host = host;
    matrix->traits = *traits;
    if (matrix->stored.packed.slices != NULL)
        return;
    matrix->stored.source = &host->matrix->local;
    matrix->stored.exponent = matrix->exponent;
    matrix->stored.exchange.plan = &host->plan;
}

Status matrix_adopt_copy_as(Matrix *matrix, const Traits *traits) {
    TRY(host_operator_create(linop_job(&matrix->op), &matrix->copy, &matrix->copy_host));
    matrix_borrow(matrix, &matrix->copy_host, traits);
    return LAMINA_OK;
}

Status matrix_adopt_copy(Matrix *matrix) {
    const Traits traits = traits_examine(linop_job(&matrix->op), &matrix->copy);
    return matrix_adopt_copy_as(matrix, &traits);
}

Status matrix_pack(Matrix *matrix, Engine *engine, ParCsr *from, Packaging packaging) {
    TRY(par_csr_plan(engine, from));
    engine_note(engine, halo_plan_widen(&engine->job->error, &from->plan, from->rows.width, &matrix->plan));
    matrix->stored.exchange.plan = &matrix->plan;
    stored_pack(&matrix->stored, engine, from, packaging.scale, packaging.narrow);
    return engine_agree(engine);
}

/* Rounding adds noise of a float's precision to x, whose energy counts beside that of the smooth errors once the
 * coefficients differ by about its square. */
bool matrix_may_be_rounded(const Matrix *matrix) {
    const Traits *traits = &matrix->traits;
    return matrix->op.request.context->config->kernel_optimizations.value_compression &&
           traits->norm < 1e13 * traits->least_row_norm && fabs(log2(traits->norm) + matrix->exponent) < 64;
}

void matrix_init_rounded(Matrix *matrix, Matrix *exact) {
    matrix_init(matrix, exact->op.request.context, exact->rows, exact->exponent);
    matrix->host = exact->host;
    matrix->traits = exact->traits;
    matrix->space = exact->space;
    matrix->exact = exact;
}

/* All ranks decide alike, since the copy has a halo exchange of its own. */
Status matrix_pack_rounded(Matrix *matrix, Engine *engine) {
    const Job *job = engine->job;
    const Device *device = engine->target;
    const StoredMatrix *wide = &matrix->exact->stored;
    const bool has_doubles = packed_has_doubles(&wide->packed, device->single);
    if (job_max(job, has_doubles) != 0 && job_max(job, !stored_has_room_for_floats(wide)) == 0)
        stored_narrow(&matrix->stored, engine, wide);
    matrix->has_patches = job_max(job, matrix->stored.packed.patch_reals > 0) != 0;
    return engine_agree(engine);
}

Status matrix_make_transposed(Matrix *matrix) {
    Job *job = linop_job(&matrix->op);
    Matrix *transposed = NULL;
    if (matrix->transposed != NULL)
        return LAMINA_OK;
    Status status = job_agree(job, ALLOCATE_ZEROED(&job->error, transposed, 1));
    if (status == LAMINA_OK) {
        matrix_init(transposed, matrix->op.request.context, matrix->host->matrix->columns.count, matrix->exponent);
        transposed->space = matrix->space;
        status = dist_matrix_transpose(job, matrix->host->matrix, &transposed->copy);
    }
    if (status == LAMINA_OK)
        status = matrix_adopt_copy(transposed);
    matrix->transposed = transposed;
    if (status != LAMINA_OK && transposed != NULL) {
        matrix_destroy(transposed);
        free(transposed);
        matrix->transposed = NULL;
    }
    return status;
}

ParCsr matrix_on_engine(const Matrix *matrix, Engine *engine) {
    if (!stored_can_unpack(&matrix->stored, engine))
        return matrix_source_on_engine(matrix, engine);
    ParCsr a = {0};
    par_csr_borrow_columns(&a, dist_matrix_numbering(matrix->host->matrix));
    a.nonzeros = stored_unpack(&matrix->stored, engine, &a.rows);
    return a;
}

ParCsr matrix_source_on_engine(const Matrix *matrix, Engine *engine) {
    const DistMatrix *host = matrix->host->matrix;
    ParCsr a = {0};
    const Upload *upload = matrix->stored.upload;
    if (upload != NULL && upload->source == &host->local && upload->engine.device == engine->device) {
        par_csr_borrow_columns(&a, dist_matrix_numbering(host));
        a.nonzeros = csr_nonzeros(&host->local);
        a.rows = rows_copy(engine, upload->rows, a.nonzeros, ldexp(1, matrix->exponent));
        return a;
    }
    a = par_csr_view(engine, host);
    if (matrix->exponent != 0) {
        double *unscaled = a.rows.value;
        NEW_ARRAY(engine, a.rows.value, a.nonzeros);
        engine_run(engine, SETUP(store_reals, a.nonzeros, {a.rows.value, unscaled, ldexp(1, matrix->exponent), false}));
        engine_free(engine, unscaled);
    }
    return a;
}

void matrix_drop_upload(Matrix *matrix) {
    StoredMatrix *stored = &matrix->stored;
    if (stored->own_upload == NULL)
        return;
    upload_close(stored->own_upload);
    free(stored->own_upload);
    stored->upload = stored->own_upload = NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): once, for the transpose */
void matrix_destroy(Matrix *matrix) {
    StoredMatrix *stored = &matrix->stored;
    if (matrix->op.type == NULL)
        return;
    if (matrix->transposed != NULL)
        matrix_destroy(matrix->transposed);
    free(matrix->transposed);
    matrix_drop_upload(matrix);
    stored_release(stored, false);
    kept_destroy(linop_device(&matrix->op), &stored->payload);
    stored->packed.payload = stored->source != NULL ? stored->packed.payload : NULL;
    packed_destroy(&stored->packed);
    halo_plan_destroy(&matrix->plan);
    host_operator_destroy(&matrix->copy_host);
    dist_matrix_destroy(&matrix->copy);
    *matrix = (Matrix){0};
}
