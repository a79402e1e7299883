#include "io/petsc/share.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/petsc/format.h"
#include "sparse/assembly/balance.h"

static Place place_of(ShareBatch *batch) {
    return (Place){&batch->error, batch->share->store->input->path, 0};
}

/* Each thread takes one stretch, since threads that first touch the same huge page each clear one. */
static Status visit_batches(const Share *share, int64_t count, int64_t most, Status (*visit)(ShareBatch *, void *),
                            void *context) {
    Job *job = share->store->job;
    ShareBatch *batches = NULL;
    Status status = ALLOCATE(&job->error, batches, job->threads);
    const int threads = status == LAMINA_OK ? job->threads : 0;
#pragma omp parallel for num_threads(job->threads)
    for (int thread = 0; thread < threads; thread++) {
        ShareBatch *batch = &batches[thread];
        const int64_t end = share_begin(count, thread + 1, threads);
        batch->share = share;
        batch->thread = thread;
        batch->status = LAMINA_OK;
        for (batch->begin = share_begin(count, thread, threads); batch->begin < end && batch->status == LAMINA_OK;
             batch->begin += most) {
            batch->count = smaller(most, end - batch->begin);
            batch->status = visit(batch, context);
        }
    }
    for (int thread = 0; thread < threads && status == LAMINA_OK; thread++) {
        status = batches[thread].status;
        if (status != LAMINA_OK)
            job->error = batches[thread].error;
    }
    free(batches);
    return job_agree(job, status);
}

Status share_visit(const Share *share, int64_t most, Status (*visit)(ShareBatch *batch, void *context), void *context) {
    return visit_batches(share, share->count, most, visit, context);
}

static Status read_array(ShareBatch *batch, const Range *range, int width) {
    return range_read(&batch->error, range, batch->begin * width, batch->count * width, batch->raw);
}

Status batch_read_columns(ShareBatch *batch) {
    return read_array(batch, &batch->share->columns, batch->share->object->index_bytes);
}

Status batch_read_values(ShareBatch *batch) {
    return read_array(batch, &batch->share->values, batch->share->object->value_bytes);
}

typedef struct Lengths {
    Range range;
    double sum; /* which, unlike an integer, cannot overflow */
} Lengths;

static Status decode_lengths(ShareBatch *batch, void *context) {
    Lengths *lengths = context;
    const Share *share = batch->share;
    const int width = share->object->index_bytes;
    int64_t *out = share->row_begin + batch->begin + 1;
    TRY(read_array(batch, &lengths->range, width));
    double sum = 0;
    for (int64_t k = 0; k < batch->count; k++) {
        const int64_t length = petsc_get_integer(batch->raw, k, width);
        if (length < 0)
            return FAIL_AT(place_of(batch),
                           "row %s (from 0) has a negative length; the file is damaged, so write it again",
                           text_count(share->rows.first + batch->begin + k).text);
        out[k] = length;
        sum += (double)length;
    }
#pragma omp atomic
    lengths->sum += sum;
    return LAMINA_OK;
}

static Status read_lengths(Share *share) {
    Job *job = share->store->job;
    const PetscObject *object = share->object;
    const int64_t rows = share->rows.count;
    free(share->row_begin);
    TRY(job_agree(job, ALLOCATE(&job->error, share->row_begin, rows + 1)));
    Lengths lengths = {0};
    Status status = store_fetch(share->store, object->lengths + share->rows.first * object->index_bytes,
                                rows * object->index_bytes, &lengths.range);
    if (status == LAMINA_OK)
        status = visit_batches(share, rows, BATCH_ENTRIES, decode_lengths, &lengths);
    free(lengths.range.copy);
    TRY(status);
    MPI_Allreduce(MPI_IN_PLACE, &lengths.sum, 1, MPI_DOUBLE, MPI_SUM, job->comm);
    if (lengths.sum != (double)object->shape.entries)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "%s: the row lengths add up to %s than the %s nonzeros that the header declares; the file is "
                    "damaged, so write it again",
                    share->store->input->path, lengths.sum > (double)object->shape.entries ? "more" : "fewer",
                    text_count(object->shape.entries).text);
    running_totals(job, share->row_begin, rows);
    return LAMINA_OK;
}

static Status take_rows(Share *share) {
    Job *job = share->store->job;
    TRY(balance_evenly(job, share->object->shape.rows, &share->rows));
    TRY(read_lengths(share));
    if (job->ranks > 1) {
        Layout even = share->rows;
        share->rows = (Layout){0};
        const Status status =
            balance_by_nonzeros(job, &even, share->row_begin, 1 + share->object->shape.is_complex, &share->rows);
        layout_destroy(&even);
        TRY(status);
        TRY(read_lengths(share));
    }
    share->count = share->row_begin[share->rows.count];
    share->first = job_sum_before(job, share->count);
    return LAMINA_OK;
}

Status share_create(Store *store, const PetscObject *object, Share *share) {
    const Job *job = store->job;
    *share = (Share){.store = store, .object = object};
    if (object->shape.dense) {
        share->first = share_begin(object->shape.entries, job->rank, job->ranks);
        share->count = share_begin(object->shape.entries, job->rank + 1, job->ranks) - share->first;
    } else {
        TRY(take_rows(share));
        TRY(store_fetch(store, object->columns + share->first * object->index_bytes, share->count * object->index_bytes,
                        &share->columns));
    }
    return store_fetch(store, object->values + share->first * object->value_bytes, share->count * object->value_bytes,
                       &share->values);
}

void share_destroy(Share *share) {
    layout_destroy(&share->rows);
    free(share->row_begin);
    free(share->columns.copy);
    free(share->values.copy);
}

int64_t batch_row(const ShareBatch *batch, int64_t index) {
    const Share *share = batch->share;
    const int64_t entry = batch->begin + index;
    if (share->object->shape.dense)
        return (share->first + entry) / share->object->shape.columns;
    const int64_t near = nearest_total(share->row_begin, share->rows.count, entry);
    return share->rows.first + near - (share->row_begin[near] > entry);
}

Status batch_refuse_column(ShareBatch *batch, int64_t index, int64_t column) {
    return FAIL_AT(place_of(batch),
                   "row %s (from 0) has a nonzero in column %s, and the matrix has %s columns; the file is damaged, so "
                   "write it again",
                   text_count(batch_row(batch, index)).text, text_count(column).text,
                   text_count(batch->share->object->shape.columns).text);
}

Status batch_refuse_value(ShareBatch *batch, int64_t index) {
    return FAIL_AT(place_of(batch), "row %s (from 0) of %s holds NaN or infinity; check the program that wrote it",
                   text_count(batch_row(batch, index)).text, batch->share->object->role);
}
