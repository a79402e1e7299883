#include "op/parts.h"

#include "base/memory.h"

#include <math.h>

static void download(Engine *engine, void *to, const void *from, int64_t bytes) {
    if (engine_works(engine) && !engine_is_host(engine))
        memory_touch(to, bytes, engine->job->threads);
    engine_read(engine, to, from, bytes);
}

static void copy_nonzeros(Engine *engine, const ParCsr *from, int32_t exponent, Csr *csr) {
    Error *error = &engine->job->error;
    double *values = from->rows.value;
    if (exponent != 0) {
        NEW_ARRAY(engine, values, from->nonzeros);
        engine_run(engine, SETUP(store_reals, from->nonzeros, {values, from->rows.value, ldexp(1, -exponent), false}));
    }
    engine_note(engine, ALLOCATE(error, csr->column, from->nonzeros));
    engine_note(engine, ALLOCATE(error, csr->value, from->nonzeros));
    download(engine, csr->column, from->rows.column, from->nonzeros * (int64_t)sizeof *csr->column);
    download(engine, csr->value, values, from->nonzeros * (int64_t)sizeof *csr->value);
    engine_free(engine, exponent != 0 ? values : NULL);
}

static Status copy_shape(Engine *engine, const ParCsr *from, DistMatrix *copy) {
    Job *job = engine->job;
    const int32_t rows = from->rows.count, ghosts = rows > 0 ? from->ghosts : 0;
    TRY(layout_create(job, rows, &copy->rows));
    TRY(layout_create(job, rows, &copy->columns));
    copy->nonzeros = job_sum(job, from->nonzeros);
    copy->local = (Csr){.rows = rows, .columns = rows + ghosts, .owned_columns = rows};
    if (engine_note(engine, ALLOCATE(&job->error, copy->ghost, ghosts)))
        for (int32_t ghost = 0; ghost < ghosts; ghost++)
            copy->ghost[ghost] = from->ghost[ghost];
    engine_note(engine, ALLOCATE(&job->error, copy->local.row_begin, (int64_t)rows + 1));
    download(engine, copy->local.row_begin, from->rows.begin, ((int64_t)rows + 1) * (int64_t)sizeof *from->rows.begin);
    return engine_agree(engine);
}

Status matrix_adopt_rows(Matrix *matrix, Engine *engine, const ParCsr *from, const Derivation *derivation) {
    Job *job = engine->job;
    StoredMatrix *stored = &matrix->stored;
    Csr *csr = &matrix->copy.local;
    TRY(copy_shape(engine, from, &matrix->copy));
    if (engine_note(engine, ALLOCATE_ZEROED(&job->error, stored->own_upload, 1)))
        upload_open_from(stored->own_upload, engine, csr, from->rows, ldexp(1, -matrix->exponent));
    if (engine_works(engine) && derivation != NULL && upload_is_on_gpu(stored->own_upload)) {
        matrix->derivation = *derivation;
        matrix->derivation.own = csr;
        csr->derivation = &matrix->derivation;
    } else {
        copy_nonzeros(engine, from, matrix->exponent, csr);
    }
    TRY(engine_agree(engine));
    Traits traits;
    TRY(traits_examine_held(job, &matrix->copy, stored->own_upload, NULL, &traits));
    stored->upload = stored->own_upload;
    if (!upload_is_on_gpu(stored->own_upload))
        matrix_drop_upload(matrix);
    return matrix_adopt_copy_as(matrix, &traits);
}

static Status finish_children(LinOp *op) {
    TRY(linop_finish(op));
    for (int32_t i = 0; i < op->child_count; i++)
        matrix_drop_upload(op->children[i]->request.matrix);
    return LAMINA_OK;
}

Status linop_set_up_parts(LinOp *op, BuildFunction *build) {
    if (op->child_count > 0)
        return finish_children(op);
    TRY(linop_set_up(op, build));
    op->is_pending = op->child_count > 0;
    return LAMINA_OK;
}
