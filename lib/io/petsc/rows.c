/* A ghost column has no local number until all have been seen. Meanwhile its global one waits in its value's place. */
#include "io/petsc/rows.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/early_upload.h"
#include "io/petsc/format.h"
#include "sparse/assembly/balance.h"
#include "sparse/assembly/complex.h"
#include "sparse/assembly/tidy.h"
#include "sparse/localize.h"
#include "sparse/upload.h"

#include <math.h>

enum { WAITING = -1 };

typedef struct Filling {
    Csr *csr;
    int64_t parts;
    ColumnMap map;
    EarlyUpload *early;
} Filling;

/* A complex number has two `parts`, and becomes a pair. */
static inline Status decode_parts(ShareBatch *batch, Filling *filling, int64_t parts) {
    const PetscObject *object = batch->share->object;
    const int width = object->index_bytes;
    const uint64_t first = (uint64_t)(filling->map.first / parts);
    const uint64_t owned = (uint64_t)(filling->map.count / parts);
    int32_t *local = filling->csr->column + parts * batch->begin;
    TRY(batch_read_columns(batch));
    for (int64_t k = 0, count = parts * batch->count; k < count; k++) {
        const int64_t column = petsc_get_integer(batch->raw, k / parts, width);
        if ((uint64_t)column - first < owned) {
            local[k] = (int32_t)(parts * (int64_t)((uint64_t)column - first) + k % parts);
            continue;
        }
        if (column < 0 || column >= object->shape.columns)
            return batch_refuse_column(batch, k / parts, column);
        const int64_t ghost = parts * column + k % parts;
        column_map_add_ghost(&filling->map, ghost);
        local[k] = WAITING;
        memcpy(filling->csr->value + parts * batch->begin + k, &ghost, sizeof ghost);
    }
    return LAMINA_OK;
}

static Status decode_columns(ShareBatch *batch, void *context) {
    Filling *filling = context;
    return filling->parts == 1 ? decode_parts(batch, filling, 1) : decode_parts(batch, filling, 2);
}

static void number_ghosts(const Filling *filling, int64_t begin, int64_t end) {
    const Csr *csr = filling->csr;
    for (int64_t k = begin; k < end; k++) {
        if (csr->column[k] == WAITING) {
            int64_t column;
            memcpy(&column, csr->value + k, sizeof column);
            csr->column[k] = column_map_local(&filling->map, column);
        }
    }
}

static Status decode_values(ShareBatch *batch, void *context) {
    const Filling *filling = context;
    const int width = batch->share->object->value_bytes / (int)filling->parts;
    const int64_t begin = filling->parts * batch->begin, count = filling->parts * batch->count;
    double *value = filling->csr->value + begin;
    if (filling->csr->columns > filling->csr->owned_columns)
        number_ghosts(filling, begin, begin + count);
    TRY(batch_read_values(batch));
    for (int64_t k = 0; k < count; k++) {
        value[k] = petsc_get_real(batch->raw, k, width);
        if (!isfinite(value[k]))
            return batch_refuse_value(batch, k / filling->parts);
    }
    early_upload_offer(filling->early, begin, count);
    return LAMINA_OK;
}

static Status allocate(Error *error, const Share *share, const DistMatrix *matrix, Filling *filling) {
    TRY(column_map_create(error, &matrix->columns, &filling->map));
    TRY(ALLOCATE(error, filling->csr->column, filling->parts * share->count));
    return ALLOCATE(error, filling->csr->value, filling->parts * share->count);
}

static Status fill(const Share *share, Waking *waking, DistMatrix *matrix, Filling *filling) {
    Job *job = share->store->job;
    TRY(job_agree(job, allocate(&job->error, share, matrix, filling)));
    TRY(share_visit(share, BATCH_ENTRIES, decode_columns, filling));
    TRY(job_agree(job, column_map_number(&job->error, &filling->map, matrix)));
    const Csr *csr = filling->csr;
    if (upload_pays(job, share->count))
        filling->early = waking_begin_upload(waking, job->node_ranks, csr->column, csr->value, share->count);
    const Status status = share_visit(share, BATCH_ENTRIES, decode_values, filling);
    early_upload_stop(filling->early);
    return status;
}

/* Into a matrix of real rows or of pairs, which has its columns. */
static Status read_rows(Share *share, Waking *waking, DistMatrix *matrix, int64_t *duplicates) {
    Job *job = share->store->job;
    Filling filling = {.csr = &matrix->local, .parts = 1 + share->object->shape.is_complex};
    Status status = fill(share, waking, matrix, &filling);
    column_map_destroy(&filling.map);
    TRY(status);
    matrix->rows = share->rows;
    matrix->local.rows = share->rows.count;
    matrix->local.row_begin = share->row_begin;
    share->rows = (Layout){0};
    share->row_begin = NULL;
    for (int32_t row = 0; filling.parts > 1 && row < matrix->local.rows; row++)
        matrix->local.row_begin[row + 1] *= filling.parts;

    Repeats repeats = {0};
    status = job_agree(job, tidy_rows(job, matrix, &repeats));
    if (waking != NULL && repeats.sorted_rows > 0)
        early_upload_destroy(&waking->early);
    if (waking != NULL && early_upload_progress(waking->early) > 0)
        job_log(job, LAMINA_LOG_DETAIL, "%s nonzeros went to the GPU while the file was read",
                text_count(early_upload_progress(waking->early)).text);
    if (status != LAMINA_OK)
        return FAIL(&job->error, status, "%s: %s", share->store->input->path, job->error.message);
    *duplicates = job_sum(job, repeats.all) / filling.parts;
    matrix->nonzeros = filling.parts * (share->object->shape.entries - *duplicates);
    return LAMINA_OK;
}

Status petsc_read_rows(Share *share, Waking *waking, DistMatrix *matrix, int64_t *duplicates) {
    Job *job = share->store->job;
    const Shape *shape = &share->object->shape;
    if (!shape->is_complex) {
        TRY(balance_columns(job, &share->rows, shape->columns, &matrix->columns));
        return read_rows(share, waking, matrix, duplicates);
    }
    DistMatrix pairs = {0};
    TRY(complex_lay_out(job, &share->rows, shape->columns, matrix));
    Status status = layout_create(job, matrix->columns.count, &pairs.columns);
    status = status == LAMINA_OK ? read_rows(share, NULL, &pairs, duplicates) : status;
    status = status == LAMINA_OK ? complex_take_pairs(job, &pairs, matrix) : status;
    dist_matrix_destroy(&pairs);
    return status;
}
