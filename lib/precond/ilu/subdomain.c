#include "precond/ilu/subdomain.h"

#include "base/integer.h"
#include "base/memory.h"
#include "sparse/assembly/row.h"

#include <limits.h>
#include <math.h>

typedef struct Overlap {
    HostOperator *a;
    double *lengths; /* of the own rows; those of the ghosts' are in a->ghosts */
    int64_t sent;
    int64_t received;
    RowEntry *outgoing;
    RowEntry *incoming;
    MPI_Request *requests;
} Overlap;

static Status measure(Overlap *overlap) {
    HostOperator *a = overlap->a;
    const Csr *csr = &a->matrix->local;
    TRY(job_agree(a->job, ALLOCATE(&a->job->error, overlap->lengths, csr->rows)));
    for (int32_t row = 0; row < csr->rows; row++)
        overlap->lengths[row] = csr_row_length(csr, row);
    host_fetch_ghosts(a, overlap->lengths);
    for (int32_t i = 0; i < a->plan.sends; i++)
        overlap->sent += csr_row_length(csr, a->plan.send_index[i]);
    for (int32_t i = 0; i < a->plan.ghosts; i++)
        overlap->received += (int64_t)a->ghosts[i];
    return LAMINA_OK;
}

static Status allocate_messages(Overlap *overlap) {
    Error *error = &overlap->a->job->error;
    const HaloPlan *plan = &overlap->a->plan;
    TRY(ALLOCATE(error, overlap->outgoing, overlap->sent));
    TRY(ALLOCATE(error, overlap->incoming, overlap->received));
    overlap->requests = memory_allocate(error, plan->source_count + plan->target_count, sizeof(MPI_Request));
    return overlap->requests != NULL ? LAMINA_OK : LAMINA_UNAVAILABLE;
}

static void exchange_rows(const Overlap *overlap) {
    const HostOperator *a = overlap->a;
    const HaloPlan *plan = &a->plan;
    const Csr *csr = &a->matrix->local;
    MPI_Request *request = overlap->requests;
    RowEntry *next = overlap->incoming;
    for (const Neighbour *from = plan->sources; from < plan->sources + plan->source_count; from++) {
        RowEntry *first = next;
        for (int32_t i = from->first; i < from->first + from->count; i++)
            next += (int64_t)a->ghosts[i];
        MPI_Irecv(first, (int)((next - first) * (int64_t)sizeof *first), MPI_BYTE, from->rank, TAG_OVERLAP,
                  a->job->comm, request++);
    }
    next = overlap->outgoing;
    for (const Neighbour *to = plan->targets; to < plan->targets + plan->target_count; to++) {
        const RowEntry *first = next;
        for (int32_t i = to->first; i < to->first + to->count; i++)
            FOR_EACH_ENTRY (entry, csr, plan->send_index[i])
                *next++ = (RowEntry){dist_matrix_global_column(a->matrix, csr->column[entry]), csr->value[entry]};
        MPI_Isend(first, (int)((next - first) * (int64_t)sizeof *first), MPI_BYTE, to->rank, TAG_OVERLAP, a->job->comm,
                  request++);
    }
    MPI_Waitall((int)(request - overlap->requests), overlap->requests, MPI_STATUSES_IGNORE);
}

static int compare_indices(const void *left, const void *right) {
    return (*(const int64_t *)left > *(const int64_t *)right) - (*(const int64_t *)left < *(const int64_t *)right);
}

/* INT32_MAX for a column that the rank does not know. */
static int32_t local_column(const DistMatrix *matrix, int64_t column) {
    if (column >= matrix->columns.first && column < matrix->columns.first + matrix->columns.count)
        return (int32_t)(column - matrix->columns.first);
    const int64_t *found =
        bsearch(&column, matrix->ghost, (size_t)dist_matrix_ghosts(matrix), sizeof column, compare_indices);
    return found != NULL ? matrix->columns.count + (int32_t)(found - matrix->ghost) : INT32_MAX;
}

static void append(Csr *subdomain, int32_t row, int32_t column, double value) {
    if (column >= subdomain->columns || value == 0)
        return;
    const int64_t entry = subdomain->row_begin[row + 1]++;
    subdomain->column[entry] = column;
    subdomain->value[entry] = value;
}

static Status assemble(const Overlap *overlap, int32_t rows, int32_t exponent, Csr *subdomain) {
    const HostOperator *a = overlap->a;
    const Csr *csr = &a->matrix->local;
    const double scale = ldexp(1, exponent);
    TRY(csr_create(&a->job->error, rows, rows, csr_entries(csr) + (rows > csr->rows ? overlap->received : 0),
                   subdomain));
    const RowEntry *next = overlap->incoming;
    for (int32_t row = 0; row < rows; row++) {
        subdomain->row_begin[row + 1] = subdomain->row_begin[row];
        if (row < csr->rows) {
            FOR_EACH_ENTRY (entry, csr, row)
                append(subdomain, row, csr->column[entry], scale * csr->value[entry]);
            continue;
        }
        for (const RowEntry *end = next + (int64_t)a->ghosts[row - csr->rows]; next < end; next++)
            append(subdomain, row, local_column(a->matrix, next->column), scale * next->value);
    }
    return LAMINA_OK;
}

static Status fetch_rows(Overlap *overlap, bool *overlaps) {
    Job *job = overlap->a->job;
    TRY(measure(overlap));
    const int64_t most = clamp(3 * csr_entries(&overlap->a->matrix->local), 1 << 20, INT_MAX / (int)sizeof(RowEntry));
    *overlaps = job_max(job, overlap->received > most) == 0;
    if (*overlaps) {
        TRY(job_agree(job, allocate_messages(overlap)));
        exchange_rows(overlap);
    }
    return LAMINA_OK;
}

Status subdomain_create(HostOperator *a, int32_t exponent, bool *overlap, Csr *subdomain) {
    const Csr *csr = &a->matrix->local;
    Overlap rows = {.a = a};
    Status status = *overlap ? fetch_rows(&rows, overlap) : LAMINA_OK;
    if (status == LAMINA_OK)
        status = job_agree(a->job, assemble(&rows, *overlap ? csr->columns : csr->rows, exponent, subdomain));
    free(rows.lengths);
    free(rows.outgoing);
    free(rows.incoming);
    free(rows.requests);
    return status;
}
