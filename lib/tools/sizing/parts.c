#include "tools/sizing/parts.h"

#include "base/memory.h"
#include "sparse/assembly/assemble.h"
#include "sparse/assembly/balance.h"
#include "sparse/localize.h"
#include "sparse/row_order.h"

/* A part of fewer is quicker on one thread, and small enough for each thread to hold one. */
enum { THREADED_ENTRIES = 1 << 21 };

/* The nonzeros of the rows that go into other ranks' parts. */
static Status list_leaving(const Parts *parts, IndexRange kept, EntrySet *set) {
    const DistMatrix *matrix = parts->matrix;
    const Csr *csr = &matrix->local;
    TRY(entry_set_create(parts->job, matrix->rows.total, matrix->columns.total, 0, set));
    for (int32_t row = 0; row < csr->rows; row++) {
        if (range_holds(kept, matrix->rows.first + row))
            continue;
        FOR_EACH_ENTRY (k, csr, row) {
            const Entry entry = {matrix->rows.first + row, dist_matrix_global_column(matrix, csr_column(csr, row, k)),
                                 csr_value(csr, row, k)};
            TRY(entry_set_append(&parts->job->error, set, 0, &entry, 1));
        }
    }
    return LAMINA_OK;
}

Status parts_create(Job *job, const DistMatrix *matrix, Division division, Parts *parts) {
    const int64_t count = division.rows.ranks;
    *parts = (Parts){.job = job,
                     .matrix = matrix,
                     .division = division,
                     .first = (int)(count * job->rank / job->ranks),
                     .end = (int)(count * (job->rank + 1) / job->ranks)};
    const IndexRange kept = {division.rows.begin[parts->first], division.rows.begin[parts->end]};
    Layout rows = {0};
    EntrySet set = {0};
    Status status = layout_create(job, kept.end - kept.begin, &rows);
    if (status == LAMINA_OK)
        status = job_agree(job, list_leaving(parts, kept, &set));
    if (status == LAMINA_OK)
        status = dist_matrix_assemble_onto(job, &set, &rows, &matrix->columns, &parts->fetched);
    entry_set_destroy(&set);
    layout_destroy(&rows);
    return status;
}

void parts_destroy(Parts *parts) {
    dist_matrix_destroy(&parts->fetched);
}

typedef struct HeldRow {
    const DistMatrix *holder;
    int64_t index;
    int64_t begin;
    int64_t end;
} HeldRow;

static HeldRow find_row(const Parts *parts, int64_t row) {
    const Layout *own = &parts->matrix->rows;
    const DistMatrix *holder = row >= own->first && row < own->first + own->count ? parts->matrix : &parts->fetched;
    const int64_t index = row - holder->rows.first;
    return (HeldRow){holder, index, holder->local.row_begin[index], holder->local.row_begin[index + 1]};
}

static int64_t column_at(HeldRow row, int64_t entry) {
    return dist_matrix_global_column(row.holder, csr_column(&row.holder->local, row.index, entry));
}

static void copy_row(HeldRow row, const ColumnMap *map, int32_t *column, double *value) {
    const RowOrder order = row_order(row.holder, row.index);
    int64_t owned = 0;
    for (int64_t k = row.begin; k < row.end; k++)
        owned += column_map_owns(map, column_at(row, k));
    int64_t next[] = {owned, 0}; /* for a ghost, and for an owned column */
    for (int64_t place = 0; place < row.end - row.begin; place++) {
        const int64_t k = row_order_entry(order, place);
        const int64_t global = column_at(row, k), at = next[column_map_owns(map, global)]++;
        column[at] = column_map_local(map, global);
        value[at] = csr_value(&row.holder->local, row.index, k);
    }
}

static Status build(Job *job, const Parts *parts, bool filled, ColumnMap *map, DistMatrix *part) {
    Error *error = &job->error;
    Csr *csr = &part->local;
    TRY(ALLOCATE(error, csr->row_begin, (int64_t)csr->rows + 1));
    TRY(column_map_create(error, &part->columns, map));
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        const HeldRow held = find_row(parts, part->rows.first + row);
        csr->row_begin[row + 1] = held.end - held.begin;
        for (int64_t k = held.begin; k < held.end; k++)
            column_map_add(map, column_at(held, k));
    }
    running_totals(job, csr->row_begin, csr->rows);
    TRY(column_map_number(error, map, part));
    if (!filled)
        return LAMINA_OK;
    TRY(ALLOCATE(error, csr->column, csr_nonzeros(csr)));
    TRY(ALLOCATE(error, csr->value, csr_nonzeros(csr)));
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++)
        copy_row(find_row(parts, part->rows.first + row), map, csr->column + csr->row_begin[row],
                 csr->value + csr->row_begin[row]);
    return LAMINA_OK;
}

static Status take_range(Error *error, const Layout *whole, int index, Layout *own) {
    const int64_t count = whole->begin[index + 1] - whole->begin[index];
    *own = (Layout){.total = whole->total, .first = whole->begin[index], .count = (int32_t)count};
    if (count > MAX_LOCAL_SIZE)
        return FAIL(error, LAMINA_BAD_INPUT, "a rank would own over %d rows or columns; use more ranks",
                    MAX_LOCAL_SIZE);
    return LAMINA_OK;
}

Status parts_build(Job *job, const Parts *parts, int index, bool filled, DistMatrix *part) {
    *part = (DistMatrix){0};
    TRY(take_range(&job->error, &parts->division.rows, index, &part->rows));
    TRY(take_range(&job->error, &parts->division.columns, index, &part->columns));
    part->local.rows = part->rows.count;
    ColumnMap map = {0};
    const Status status = build(job, parts, filled, &map, part);
    column_map_destroy(&map);
    return status;
}

Status parts_visit(const Parts *parts, PartVisitor *visit, const void *context) {
    Job *job = parts->job;
    Status status = LAMINA_OK;
    if (parts->matrix->nonzeros / parts->division.rows.ranks >= THREADED_ENTRIES) {
        for (int index = parts->first; index < parts->end && status == LAMINA_OK; index++)
            status = visit(job, context, index);
        return job_agree(job, status);
    }
#pragma omp parallel for schedule(dynamic) num_threads(job->threads)
    for (int index = parts->first; index < parts->end; index++) {
        Job own = {.threads = 1};
        const Status visited = visit(&own, context, index);
        if (visited != LAMINA_OK) {
#pragma omp critical
            {
                job->error = own.error;
                status = visited;
            }
        }
    }
    return job_agree(job, status);
}
