/* A complex matrix is cut as it was when read: by its complex rows, each with two numbers a nonzero. */
#include "tools/sizing/division.h"

#include "base/integer.h"
#include "base/memory.h"
#include "graph/nodes.h"
#include "graph/partition.h"
#include "sparse/assembly/align.h"
#include "sparse/assembly/balance.h"

static int64_t own_entries_before(const DistMatrix *matrix, int64_t row) {
    const int32_t reals = dist_matrix_rows_per_unknown(matrix);
    return matrix->local.row_begin[clamp(reals * row - matrix->rows.first, 0, matrix->rows.count)] / reals;
}

static void count_loads(const void *context, const Layout *rows, const Layout *moved, int64_t *load) {
    for (int rank = 0; rank < rows->ranks; rank++)
        load[rank] +=
            own_entries_before(context, moved->begin[rank + 1]) - own_entries_before(context, moved->begin[rank]);
}

static void cut_evenly(const Layout *layout) {
    for (int rank = 0; rank <= layout->ranks; rank++)
        layout->begin[rank] = share_begin(layout->total, rank, layout->ranks);
}

/* `totals` has those of this rank's `count` rows. */
static void cut_by_nonzeros(const Job *job, const DistMatrix *matrix, int64_t *totals, int64_t count,
                            const Layout *rows) {
    const int32_t reals = dist_matrix_rows_per_unknown(matrix);
    const int64_t first = matrix->rows.first / reals, entries = matrix->nonzeros / reals;
    for (int64_t row = 0; row <= count; row++)
        totals[row] = own_entries_before(matrix, first + row);
    const int64_t before = job_sum_before(job, totals[count]);
    for (int rank = 1; rank <= rows->ranks; rank++) {
        const int64_t ideal = share_begin(entries, rank, rows->ranks), target = ideal - before;
        if (ideal == entries)
            rows->begin[rank] = rows->total;
        else if (target >= 0 && target < totals[count])
            rows->begin[rank] = first + nearest_total(totals, count, target);
    }
    MPI_Allreduce(MPI_IN_PLACE, rows->begin, rows->ranks + 1, MPI_INT64_T, MPI_MAX, job->comm);
}

static Status cut_rows(Job *job, const DistMatrix *matrix, Layout *rows) {
    const int32_t reals = dist_matrix_rows_per_unknown(matrix);
    const int64_t count = matrix->rows.count / reals;
    int64_t *totals = NULL;
    const Status status = job_agree(job, ALLOCATE(&job->error, totals, count + 1));
    if (status == LAMINA_OK)
        cut_by_nonzeros(job, matrix, totals, count, rows);
    free(totals);
    TRY(status);
    const bool square = matrix->rows.total == matrix->columns.total;
    return square ? align_cuts(job, (EntryCounter){count_loads, matrix}, reals, rows) : LAMINA_OK;
}

static Status make_layouts(Job *job, const DistMatrix *matrix, int32_t reals, int ranks, Division *division) {
    Layout *rows = &division->rows, *columns = &division->columns;
    *rows = (Layout){.total = matrix->rows.total / reals, .ranks = ranks};
    *columns = (Layout){.total = matrix->columns.total / reals, .ranks = ranks};
    TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, rows->begin, ranks + 1)));
    return job_agree(job, ALLOCATE_ZEROED(&job->error, columns->begin, ranks + 1));
}

Status division_create(Job *job, const DistMatrix *matrix, int ranks, Division *division) {
    const int32_t reals = dist_matrix_rows_per_unknown(matrix);
    Layout *rows = &division->rows, *columns = &division->columns;
    TRY(make_layouts(job, matrix, reals, ranks, division));
    cut_evenly(columns);
    if (matrix->nonzeros == 0)
        cut_evenly(rows);
    else
        TRY(cut_rows(job, matrix, rows));
    for (int rank = 0; rank <= ranks; rank++) {
        columns->begin[rank] = reals * (rows->total == columns->total ? rows : columns)->begin[rank];
        rows->begin[rank] *= reals;
    }
    rows->total *= reals;
    columns->total *= reals;
    return LAMINA_OK;
}

/* Each row's part is then replaced by the rank that holds it. */
static void count_parts(const Job *job, const PartitionRequest *request, int32_t *part, const Division *division) {
    int64_t *begin = division->rows.begin;
    for (int32_t row = 0; row < request->a->matrix->rows.count; row++) {
        begin[part[row] + 1]++;
        part[row] = partition_holder(job, request, part[row]);
    }
    MPI_Allreduce(MPI_IN_PLACE, begin, request->parts + 1, MPI_INT64_T, MPI_SUM, job->comm);
    for (int32_t k = 0; k < request->parts; k++)
        division->columns.begin[k + 1] = begin[k + 1] += begin[k];
}

Status division_create_by_graph(HostOperator *a, int ranks, Division *division, Renumbering *copy) {
    Job *job = a->job;
    const int64_t rows = a->matrix->rows.count;
    Upload upload = {0};
    const PartitionRequest request = {a, &upload, ranks, block_size_find(job, a->matrix), &(double){1}, 1, NULL};
    int32_t *part = NULL; /* and then the positions */
    TRY(make_layouts(job, a->matrix, 1, ranks, division));
    Status status = job_agree(job, ALLOCATE(&job->error, part, 2 * rows));
    status = status == LAMINA_OK ? partition_by_graph(job, &request, part, part + rows) : status;
    upload_close(&upload);
    if (status == LAMINA_OK) {
        count_parts(job, &request, part, division);
        status = renumbering_create(a, (Destinations){part, part + rows, NULL}, copy);
    }
    free(part);
    return status;
}

void division_destroy(Division *division) {
    layout_destroy(&division->rows);
    layout_destroy(&division->columns);
}
