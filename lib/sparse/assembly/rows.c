#include "sparse/assembly/rows.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "sparse/assembly/build.h"
#include "sparse/rows.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct Reader {
    const CallerRows *rows;
    const DistMatrix *matrix;
    bool has_local_columns; /* those of an Origin */
} Reader;

static int64_t row_begin(const CallerRows *rows, int64_t row) {
    return index_at(rows->offsets, row) - rows->base;
}

/* In the real equivalent, if the matrix is complex. */
static int64_t global_column(const Reader *reader, int64_t entry) {
    const int64_t column = index_at(reader->rows->columns, entry);
    return reader->has_local_columns ? dist_matrix_global_column(reader->matrix, (int32_t)column)
                                     : (column - reader->rows->base) * dist_matrix_rows_per_unknown(reader->matrix);
}

/* Of a + bi, an even row of the real equivalent has a, -b and an odd one b, a. */
static int64_t write_row(const void *context, const RowRequest *request) {
    const Reader *reader = context;
    const CallerRows *rows = reader->rows;
    const int64_t row = (request->row - reader->matrix->rows.first) / dist_matrix_rows_per_unknown(reader->matrix);
    const int64_t end = row_begin(rows, row + 1), is_odd = request->row % 2;
    RowEntry *next = request->entries;
    int64_t last = -1;
    bool ascends = true;
    for (int64_t entry = row_begin(rows, row); entry < end; entry++) {
        const int64_t column = global_column(reader, entry);
        ascends = ascends && column > last;
        last = column;
        if (rows->is_complex) {
            const double *parts = rows->values + 2 * entry;
            *next++ = (RowEntry){column, parts[is_odd]};
            *next++ = (RowEntry){column + 1, is_odd ? parts[0] : 0 - parts[1]}; /* makes no negative zero */
        } else {
            *next++ = (RowEntry){column, rows->values[entry]};
        }
    }
    return ascends ? next - request->entries : row_sort_and_sum(request->entries, next - request->entries);
}

static int64_t callers_row(const DistMatrix *matrix, int64_t row, int64_t base) {
    return matrix->rows.first / dist_matrix_rows_per_unknown(matrix) + row + base;
}

static Status check_offsets(Error *error, const CallerRows *rows, const DistMatrix *matrix, int64_t *longest_row) {
    if (rows->count > 0 && rows->offsets.items == NULL)
        return FAIL(error, LAMINA_BAD_INPUT, "the row offsets are NULL on a rank that has rows");
    for (int64_t row = 0; row < rows->count; row++) {
        const int64_t begin = index_at(rows->offsets, row), end = index_at(rows->offsets, row + 1);
        if ((row == 0 && begin != rows->base) || end < begin || end - begin > MAX_LOCAL_SIZE)
            return FAIL(error, LAMINA_BAD_INPUT,
                        "row %" PRId64 " has the offsets %" PRId64 " and %" PRId64
                        "; on each rank they must ascend from %" PRId64 ", in integers of the size given",
                        callers_row(matrix, row, rows->base), begin, end, rows->base);
        *longest_row = larger(*longest_row, end - begin);
    }
    if (rows->length != NULL && rows->count > 0 && row_begin(rows, rows->count) > *rows->length)
        return FAIL(error, LAMINA_BAD_INPUT, "the offsets count %s nonzeros, and the arrays hold only %s",
                    text_count(row_begin(rows, rows->count)).text, text_count(*rows->length).text);
    return *longest_row > 0 && rows->columns.items == NULL
               ? FAIL(error, LAMINA_BAD_INPUT, "the columns are NULL on a rank that has nonzeros")
               : LAMINA_OK;
}

static bool is_inside(const Reader *reader, int64_t entry) {
    const int64_t column = index_at(reader->rows->columns, entry), base = reader->rows->base;
    return reader->has_local_columns ||
           (column >= base &&
            column - base < reader->matrix->columns.total / dist_matrix_rows_per_unknown(reader->matrix));
}

static bool is_sound(const Reader *reader, int64_t entry) {
    const int64_t block_size = dist_matrix_rows_per_unknown(reader->matrix);
    const double *parts = reader->rows->values + block_size * entry;
    return is_inside(reader, entry) && isfinite(parts[0]) && isfinite(parts[block_size - 1]);
}

static Status check_entries(Job *job, const Reader *reader, int64_t base) {
    const CallerRows *rows = reader->rows;
    const int64_t block_size = dist_matrix_rows_per_unknown(reader->matrix);
    const int64_t entries = rows->count > 0 ? row_begin(rows, rows->count) : 0;
    if (entries > 0 && rows->values == NULL)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "the values are NULL on a rank that has nonzeros");
    int64_t first = entries;
#pragma omp parallel for reduction(min : first) num_threads(job->threads)
    for (int64_t entry = 0; entry < entries; entry++)
        first = is_sound(reader, entry) ? first : smaller(first, entry);
    if (first == entries)
        return LAMINA_OK;
    int64_t row = 0;
    while (row_begin(rows, row + 1) <= first)
        row++;
    row = callers_row(reader->matrix, row, base);
    if (!is_inside(reader, first))
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "row %" PRId64 ": column %" PRId64 " is outside %" PRId64 " to %" PRId64
                    "; columns are global, and count from %" PRId64,
                    row, index_at(rows->columns, first), base, reader->matrix->columns.total / block_size - 1 + base,
                    base);
    return FAIL(&job->error, LAMINA_BAD_INPUT, "row %" PRId64 ": the value in column %" PRId64 " is not finite", row,
                global_column(reader, first) / block_size + base);
}

static Status check_sums(Job *job, const DistMatrix *matrix, const double *values, int64_t base) {
    const Csr *csr = &matrix->local;
    int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first) num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++)
        FOR_EACH_ENTRY (entry, csr, row)
            first = isfinite(values[entry]) ? first : smaller(first, row);
    return first == INT64_MAX
               ? LAMINA_OK
               : FAIL(&job->error, LAMINA_BAD_INPUT,
                      "repeated entries of row %" PRId64 " add up to more than a double can hold; scale the system",
                      callers_row(matrix, first / dist_matrix_rows_per_unknown(matrix), base));
}

Status rows_check_counts(Job *job, int64_t rows, int64_t unknowns) {
    if (job_max(job, smaller(rows, unknowns) < 0 || larger(rows, unknowns) > INT64_MAX / 2))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "a rank's count of rows or unknowns is negative, or was never set");
    return LAMINA_OK;
}

static Status lay_out(Job *job, const CallerRows *rows, DistMatrix *matrix) {
    const int64_t block_size = dist_matrix_rows_per_unknown(matrix);
    TRY(rows_check_counts(job, rows->count, rows->unknowns));
    TRY(layout_create(job, block_size * rows->count, &matrix->rows));
    TRY(layout_create(job, block_size * rows->unknowns, &matrix->columns));
    if (matrix->rows.total == matrix->columns.total && job_max(job, rows->count != rows->unknowns))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "each rank of a square matrix must own as many columns as rows");
    return LAMINA_OK;
}

static Status note_origin(Job *job, const Reader *reader, Origin *origin) {
    const CallerRows *rows = reader->rows;
    TRY(ALLOCATE_ZEROED(&job->error, origin->row_begin, rows->count + 1));
    for (int64_t row = 1; row <= rows->count; row++)
        origin->row_begin[row] = row_begin(rows, row);
    const int64_t entries = origin->row_begin[rows->count];
    TRY(ALLOCATE(&job->error, origin->column, entries));
#pragma omp parallel for num_threads(job->threads)
    for (int64_t entry = 0; entry < entries; entry++)
        origin->column[entry] = columns_local(dist_matrix_numbering(reader->matrix), global_column(reader, entry));
    const Csr *csr = &reader->matrix->local;
    origin->is_in_order =
        entries == csr_nonzeros(csr) && memcmp(origin->column, csr->column, (size_t)entries * sizeof *csr->column) == 0;
    return LAMINA_OK;
}

static RowSource source_of(const Reader *reader, int64_t longest_row) {
    return (RowSource){.write_row = write_row,
                       .context = reader,
                       .longest_row = longest_row * dist_matrix_rows_per_unknown(reader->matrix)};
}

Status rows_build(Job *job, const CallerRows *rows, DistMatrix *matrix, Origin *origin) {
    *matrix = (DistMatrix){.is_complex = rows->is_complex};
    const Reader reader = {.rows = rows, .matrix = matrix};
    int64_t longest_row = 0;
    TRY(lay_out(job, rows, matrix));
    TRY(job_agree(job, check_offsets(&job->error, rows, matrix, &longest_row)));
    TRY(job_agree(job, check_entries(job, &reader, rows->base)));
    const RowSource source = source_of(&reader, longest_row);
    TRY(dist_matrix_fill(job, &source, matrix));
    TRY(job_agree(job, check_sums(job, matrix, matrix->local.value, rows->base)));
    if (origin == NULL)
        return LAMINA_OK;
    *origin = (Origin){.longest_row = longest_row, .base = rows->base};
    return job_agree(job, note_origin(job, &reader, origin));
}

static bool are_finite(const Job *job, const double *values, int64_t count) {
    double zero = 0;
#pragma omp parallel for simd reduction(+ : zero) num_threads(job->threads)
    for (int64_t i = 0; i < count; i++)
        zero += 0 * values[i];
    return zero == 0;
}

/* With nothing to sum, finite values cannot fail, and replace the old ones where those lie. */
static Status place_values(Job *job, const Origin *origin, const double *values, DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    if (origin->is_in_order) {
        memory_copy(csr->value, values, csr_nonzeros(csr) * (int64_t)sizeof *values, job->threads);
        return LAMINA_OK;
    }
    const int32_t count = csr->rows / dist_matrix_rows_per_unknown(matrix);
    const Rows caller = {origin->row_begin, origin->column, (double *)values, count, 1, 1};
    Engine engine;
    engine_open_host(&engine, job);
    (void)engine_tally(&engine, SETUP(place_values, count, {caller, csr_as_rows(csr), matrix->is_complex}));
    return engine_end(&engine);
}

Status rows_set_values(Job *job, const Origin *origin, const double *values, DistMatrix *matrix) {
    const CallerRows rows = {.count = matrix->rows.count / dist_matrix_rows_per_unknown(matrix),
                             .offsets = {origin->row_begin, sizeof *origin->row_begin},
                             .columns = {origin->column, sizeof *origin->column},
                             .values = values,
                             .is_complex = matrix->is_complex};
    const Reader reader = {.rows = &rows, .matrix = matrix, .has_local_columns = true};
    const RowSource source = source_of(&reader, origin->longest_row);
    const int64_t block_size = dist_matrix_rows_per_unknown(matrix), reals = block_size * origin->row_begin[rows.count];
    const bool is_plain = block_size * reals == csr_nonzeros(&matrix->local) &&
                          (reals == 0 || (values != NULL && are_finite(job, values, reals)));
    if (job_max(job, !is_plain) == 0)
        return job_agree(job, reals > 0 ? place_values(job, origin, values, matrix) : LAMINA_OK);
    TRY(job_agree(job, check_entries(job, &reader, origin->base)));
    double *fresh = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, fresh, csr_nonzeros(&matrix->local)));
    if (status == LAMINA_OK)
        status = dist_matrix_refill(job, &source, matrix, fresh);
    if (status == LAMINA_OK)
        status = job_agree(job, check_sums(job, matrix, fresh, origin->base));
    free(status == LAMINA_OK ? matrix->local.value : fresh);
    if (status == LAMINA_OK)
        matrix->local.value = fresh;
    return status;
}

void origin_destroy(Origin *origin) {
    free(origin->row_begin);
    free(origin->column);
}

Status dist_matrix_from_rows(Job *job, const OwnRows *own, DistMatrix *matrix) {
    const CallerRows rows = {.count = own->rows,
                             .unknowns = own->owned_columns,
                             .offsets = {own->row_begin, sizeof *own->row_begin},
                             .columns = {own->column, sizeof *own->column},
                             .values = own->value};
    return rows_build(job, &rows, matrix, NULL);
}
