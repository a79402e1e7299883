#include "sparse/assembly/build.h"

#include "base/integer.h"
#include "base/memory.h"
#include "sparse/assembly/balance.h"
#include "sparse/localize.h"

#include <omp.h>

enum { ROWS_PER_TURN = 2048, APART_BYTES = 128 };

typedef struct Builder {
    Job *job;
    const RowSource *source;
    int64_t entry_stride; /* between the threads' parts of `entries` and `memos` */
    int64_t memo_stride;
    RowEntry *entries;
    char *memos;
    Layout even;
    int64_t *even_totals;
    ColumnMap map;
} Builder;

static Status builder_allocate(Builder *builder) {
    Job *job = builder->job;
    builder->entry_stride = 2 * builder->source->longest_row + APART_BYTES / (int64_t)sizeof(RowEntry);
    builder->memo_stride = round_up(builder->source->memo_bytes, APART_BYTES);
    TRY(ALLOCATE(&job->error, builder->entries, job->threads * builder->entry_stride));
    return ALLOCATE_ZEROED(&job->error, builder->memos, job->threads * builder->memo_stride);
}

static void builder_destroy(Builder *builder) {
    free(builder->entries);
    free(builder->memos);
    layout_destroy(&builder->even);
    free(builder->even_totals);
    column_map_destroy(&builder->map);
}

static RowRequest thread_request(const Builder *builder, bool needs_values) {
    return (RowRequest){.needs_values = needs_values,
                        .entries = builder->entries + omp_get_thread_num() * builder->entry_stride,
                        .memo = builder->memos + omp_get_thread_num() * builder->memo_stride};
}

/* Fills `totals` like a CSR's row_begin, and adds the ghosts to `map` unless it is NULL. */
static void measure_rows(const Builder *builder, const Layout *rows, int64_t *totals, ColumnMap *map) {
    const RowSource *source = builder->source;
#pragma omp parallel num_threads(builder->job->threads)
    {
        RowRequest request = thread_request(builder, false);
        const RowEntry *entries = request.entries;
#pragma omp for schedule(dynamic, ROWS_PER_TURN)
        for (int64_t row = 0; row < rows->count; row++) {
            request.row = rows->first + row;
            const int64_t length = source->write_row(source->context, &request);
            totals[row + 1] = length;
            if (map == NULL)
                continue;
            for (int64_t k = 0; k < length && entries[k].column < map->first; k++)
                column_map_add_ghost(map, entries[k].column);
            for (int64_t k = length - 1; k >= 0 && entries[k].column >= map->first + map->count; k--)
                column_map_add_ghost(map, entries[k].column);
        }
    }
    running_totals(builder->job, totals, rows->count);
}

/* Ghosts are numbered after the owned columns, so those to the left of the owned ones move behind them. */
static void store_row(const ColumnMap *map, const RowEntry *entries, int64_t length, int32_t *column, double *value) {
    int64_t left = 0;
    while (left < length && entries[left].column < map->first)
        left++;
    int64_t owned = 0;
    for (; left + owned < length && column_map_owns(map, entries[left + owned].column); owned++) {
        column[owned] = (int32_t)(entries[left + owned].column - map->first);
        value[owned] = entries[left + owned].value;
    }
    for (int64_t k = owned; k < length; k++) {
        const RowEntry entry = entries[k < left + owned ? k - owned : k];
        column[k] = column_map_local(map, entry.column);
        value[k] = entry.value;
    }
}

static Status fill_rows(Builder *builder, DistMatrix *matrix) {
    Error *error = &builder->job->error;
    const RowSource *source = builder->source;
    Csr *csr = &matrix->local;
    csr->rows = matrix->rows.count;
    TRY(ALLOCATE(error, csr->row_begin, (int64_t)csr->rows + 1));
    TRY(column_map_create(error, &matrix->columns, &builder->map));
    measure_rows(builder, &matrix->rows, csr->row_begin, &builder->map);
    TRY(column_map_number(error, &builder->map, matrix));
    TRY(ALLOCATE(error, csr->column, csr_nonzeros(csr)));
    TRY(ALLOCATE(error, csr->value, csr_nonzeros(csr)));
#pragma omp parallel num_threads(builder->job->threads)
    {
        RowRequest request = thread_request(builder, true);
        /* Turns of several huge pages, since threads that first touch the same page each clear one. */
#pragma omp for schedule(dynamic, csr->rows / (8 * builder->job->threads) + 1)
        for (int64_t row = 0; row < csr->rows; row++) {
            request.row = matrix->rows.first + row;
            const int64_t length = source->write_row(source->context, &request);
            const int64_t at = csr->row_begin[row];
            store_row(&builder->map, request.entries, length, csr->column + at, csr->value + at);
        }
    }
    return LAMINA_OK;
}

static Status fill_matrix(Builder *builder, DistMatrix *matrix) {
    TRY(job_agree(builder->job, fill_rows(builder, matrix)));
    matrix->nonzeros = job_sum(builder->job, csr_nonzeros(&matrix->local));
    return LAMINA_OK;
}

static Status balance_source(Builder *builder, int64_t rows, Layout *balanced) {
    Job *job = builder->job;
    if (job->ranks == 1)
        return layout_create(job, rows, balanced);
    TRY(balance_evenly(job, rows, &builder->even));
    TRY(job_agree(job, ALLOCATE(&job->error, builder->even_totals, (int64_t)builder->even.count + 1)));
    measure_rows(builder, &builder->even, builder->even_totals, NULL);
    TRY(balance_by_nonzeros(job, &builder->even, builder->even_totals, 1, balanced));
    free(builder->even_totals);
    builder->even_totals = NULL;
    return LAMINA_OK;
}

static Status build_balanced(Builder *builder, int64_t rows, DistMatrix *matrix) {
    TRY(job_agree(builder->job, builder_allocate(builder)));
    TRY(balance_source(builder, rows, &matrix->rows));
    TRY(balance_columns(builder->job, &matrix->rows, rows, &matrix->columns));
    return fill_matrix(builder, matrix);
}

Status dist_matrix_from_source(Job *job, const RowSource *source, int64_t rows, DistMatrix *matrix) {
    *matrix = (DistMatrix){0};
    Builder builder = {.job = job, .source = source};
    const Status status = build_balanced(&builder, rows, matrix);
    builder_destroy(&builder);
    return status;
}

Status dist_matrix_fill(Job *job, const RowSource *source, DistMatrix *matrix) {
    Builder builder = {.job = job, .source = source};
    Status status = job_agree(job, builder_allocate(&builder));
    if (status == LAMINA_OK)
        status = fill_matrix(&builder, matrix);
    builder_destroy(&builder);
    return status;
}

/* In store_row()'s order. */
static void store_values(const Layout *columns, const RowEntry *entries, int64_t length, double *value) {
    int64_t left = 0;
    while (left < length && entries[left].column < columns->first)
        left++;
    int64_t end = length;
    while (end > left && entries[end - 1].column >= columns->first + columns->count)
        end--;
    for (int64_t k = 0; k < length; k++)
        value[k < left ? k + end - left : k < end ? k - left : k] = entries[k].value;
}

Status dist_matrix_refill(Job *job, const RowSource *source, const DistMatrix *matrix, double *values) {
    const Csr *csr = &matrix->local;
    Builder builder = {.job = job, .source = source};
    const Status status = job_agree(job, builder_allocate(&builder));
    if (status == LAMINA_OK) {
#pragma omp parallel num_threads(job->threads)
        {
            RowRequest request = thread_request(&builder, true);
#pragma omp for schedule(dynamic, csr->rows / (8 * job->threads) + 1)
            for (int64_t row = 0; row < csr->rows; row++) {
                request.row = matrix->rows.first + row;
                const int64_t length = source->write_row(source->context, &request);
                store_values(&matrix->columns, request.entries, length, values + csr->row_begin[row]);
            }
        }
    }
    builder_destroy(&builder);
    return status;
}
