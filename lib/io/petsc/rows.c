/* A ghost column has no local number until all have been seen. Meanwhile its global one waits in its value's place. */
#include "io/petsc/rows.h"

#include "base/memory.h"
#include "io/petsc/format.h"
#include "sparse/assembly/balance.h"
#include "sparse/assembly/tidy.h"
#include "sparse/localize.h"

#include <math.h>

enum { WAITING = -1 };

typedef struct Filling {
    Csr *csr;
    ColumnMap map;
} Filling;

static Status decode_columns(Batch *batch, void *context) {
    Filling *filling = context;
    const PetscObject *object = batch->share->object;
    const int width = object->index_bytes;
    const uint64_t first = (uint64_t)filling->map.first;
    const uint64_t owned = (uint64_t)filling->map.count;
    int32_t *local = filling->csr->column + batch->begin;
    TRY(batch_read_columns(batch));
    for (int64_t k = 0, count = batch->count; k < count; k++) {
        const int64_t column = petsc_get_integer(batch->raw, k, width);
        if ((uint64_t)column - first < owned) {
            local[k] = (int32_t)((uint64_t)column - first);
            continue;
        }
        if (column < 0 || column >= object->shape.columns)
            return batch_refuse_column(batch, k, column);
        column_map_add_ghost(&filling->map, column);
        local[k] = WAITING;
        memcpy(filling->csr->value + batch->begin + k, &column, sizeof column);
    }
    return LAMINA_OK;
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

static Status decode_values(Batch *batch, void *context) {
    const Filling *filling = context;
    const int width = batch->share->object->value_bytes;
    double *value = filling->csr->value + batch->begin;
    if (filling->csr->columns > filling->csr->owned_columns)
        number_ghosts(filling, batch->begin, batch->begin + batch->count);
    TRY(batch_read_values(batch));
    for (int64_t k = 0, count = batch->count; k < count; k++) {
        value[k] = petsc_get_real(batch->raw, k, width);
        if (!isfinite(value[k]))
            return batch_refuse_value(batch, k);
    }
    return LAMINA_OK;
}

static Status allocate(Error *error, const Share *share, const DistMatrix *matrix, Filling *filling) {
    TRY(column_map_create(error, &matrix->columns, &filling->map));
    TRY(ALLOCATE(error, filling->csr->column, share->count));
    return ALLOCATE(error, filling->csr->value, share->count);
}

static Status fill(const Share *share, DistMatrix *matrix, Filling *filling) {
    Job *job = share->store->job;
    TRY(balance_columns(job, &share->rows, share->object->shape.columns, &matrix->columns));
    TRY(job_agree(job, allocate(&job->error, share, matrix, filling)));
    TRY(share_visit(share, BATCH_ENTRIES, decode_columns, filling));
    TRY(job_agree(job, column_map_number(&job->error, &filling->map, matrix)));
    return share_visit(share, BATCH_ENTRIES, decode_values, filling);
}

Status petsc_read_rows(Share *share, DistMatrix *matrix, int64_t *duplicates) {
    Job *job = share->store->job;
    Filling filling = {.csr = &matrix->local};
    Status status = fill(share, matrix, &filling);
    column_map_destroy(&filling.map);
    TRY(status);
    matrix->rows = share->rows;
    matrix->local.rows = share->rows.count;
    matrix->local.row_begin = share->row_begin;
    share->rows = (Layout){0};
    share->row_begin = NULL;

    Repeats repeats = {0};
    status = job_agree(job, tidy_rows(job, matrix, &repeats));
    if (status != LAMINA_OK)
        return FAIL(&job->error, status, "%s: %s", share->store->input->path, job->error.message);
    *duplicates = job_sum(job, repeats.all);
    matrix->nonzeros = share->object->shape.entries - *duplicates;
    return LAMINA_OK;
}
