#include "sparse/assembly/rows.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "sparse/assembly/build.h"
#include "sparse/assembly/complex.h"
#include "sparse/assembly/tidy.h"
#include "sparse/derivation.h"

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

/* One of the caller's rows, with a complex number as a pair. */
static int64_t write_row(const void *context, const RowRequest *request) {
    const Reader *reader = context;
    const CallerRows *rows = reader->rows;
    const int64_t row = request->row - reader->matrix->rows.first / dist_matrix_rows_per_unknown(reader->matrix);
    const int64_t end = row_begin(rows, row + 1);
    RowEntry *next = request->entries;
    int64_t last = -1;
    bool ascends = true;
    for (int64_t entry = row_begin(rows, row); entry < end; entry++) {
        const int64_t column = global_column(reader, entry);
        ascends = ascends && column > last;
        last = column;
        if (rows->is_complex) {
            *next++ = (RowEntry){column, rows->values[2 * entry]};
            *next++ = (RowEntry){column + 1, rows->values[2 * entry + 1]};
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

/* Of real rows or of pairs. */
static Status check_sums(Job *job, const DistMatrix *matrix, const double *values, int64_t base) {
    const Csr *csr = &matrix->local;
    int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first) num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++)
        FOR_EACH_ENTRY (entry, csr, row)
            first = isfinite(values[entry]) ? first : smaller(first, row);
    return first == INT64_MAX ? LAMINA_OK : tidy_refuse_sum(&job->error, matrix->rows.first + first + base);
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
        entries == csr_nonzeros(csr) / (rows->is_complex ? 4 : 1) &&
        memcmp(origin->column, csr_as_rows(csr).column, (size_t)entries * sizeof *origin->column) == 0;
    return LAMINA_OK;
}

static RowSource source_of(const Reader *reader, int64_t longest_row) {
    return (RowSource){.write_row = write_row,
                       .context = reader,
                       .longest_row = longest_row * dist_matrix_rows_per_unknown(reader->matrix)};
}

/* Without nonzeros. It borrows the columns, and its rows have no `begin`. */
static DistMatrix pairs_like(const DistMatrix *matrix) {
    return (DistMatrix){.rows = {.first = matrix->rows.first / 2, .count = matrix->rows.count / 2},
                        .columns = matrix->columns};
}

static Status fill(Job *job, const RowSource *source, int64_t base, DistMatrix *matrix) {
    TRY(dist_matrix_fill(job, source, matrix));
    return job_agree(job, check_sums(job, matrix, matrix->local.value, base));
}

static Status fill_complex(Job *job, const RowSource *source, int64_t base, DistMatrix *matrix) {
    DistMatrix pairs = pairs_like(matrix);
    Status status = fill(job, source, base, &pairs);
    status = status == LAMINA_OK ? complex_take_pairs(job, &pairs, matrix) : status;
    csr_destroy(&pairs.local);
    free(pairs.ghost);
    return status;
}

Status rows_build(Job *job, const CallerRows *rows, DistMatrix *matrix, Origin *origin) {
    *matrix = (DistMatrix){.is_complex = rows->is_complex};
    const Reader reader = {.rows = rows, .matrix = matrix};
    int64_t longest_row = 0;
    TRY(lay_out(job, rows, matrix));
    TRY(job_agree(job, check_offsets(&job->error, rows, matrix, &longest_row)));
    TRY(job_agree(job, check_entries(job, &reader, rows->base)));
    const RowSource source = source_of(&reader, longest_row);
    TRY(rows->is_complex ? fill_complex(job, &source, rows->base, matrix) : fill(job, &source, rows->base, matrix));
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

/* From values that lie as the stored ones do, or as they did before a complex matrix was expanded. */
static Status copy_values(Job *job, const double *values, DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    const Rows rows = csr_as_rows(csr);
    if (!matrix->is_complex || csr_is_complex(csr)) {
        const int64_t count = csr_nonzeros(csr) / dist_matrix_rows_per_unknown(matrix);
        memory_copy(rows.value, values, count * (int64_t)sizeof *values, job->threads);
        return LAMINA_OK;
    }
    Engine engine;
    engine_open_host(&engine, job);
    rows_expand(&engine, csr, (ComplexNumbers){.value = (double *)values}, rows);
    return engine_end(&engine);
}

/* With nothing to sum, finite values cannot fail, and replace the old ones where those lie. */
static Status place_values(Job *job, const Origin *origin, const double *values, DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    if (origin->is_in_order)
        return copy_values(job, values, matrix);
    const Rows caller = {origin->row_begin, origin->column, (double *)values, csr->rows, 1, 1};
    Engine engine;
    engine_open_host(&engine, job);
    (void)engine_tally(&engine, SETUP(place_values, csr->rows, {caller, csr_as_rows(csr), false}));
    return engine_end(&engine);
}

/* `fresh` gets the values of real rows, or the pairs of complex ones. */
static Status sum_values(Job *job, const RowSource *source, int64_t base, const DistMatrix *matrix, double *fresh) {
    DistMatrix shape = matrix->is_complex ? pairs_like(matrix) : *matrix;
    int64_t *begin = NULL;
    Status status = LAMINA_OK;
    if (matrix->is_complex) {
        status = job_agree(job, ALLOCATE(&job->error, begin, (int64_t)shape.rows.count + 1));
        for (int64_t row = 0; status == LAMINA_OK && row <= shape.rows.count; row++)
            begin[row] = matrix->local.row_begin[2 * row] / 2;
        shape.local = (Csr){.rows = shape.rows.count, .row_begin = begin};
    }
    status = status == LAMINA_OK ? dist_matrix_refill(job, source, &shape, fresh) : status;
    status = status == LAMINA_OK ? job_agree(job, check_sums(job, &shape, fresh, base)) : status;
    free(begin);
    return status;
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
                          (origin->is_in_order || !matrix->is_complex) &&
                          (reals == 0 || (values != NULL && are_finite(job, values, reals)));
    if (job_max(job, !is_plain) == 0)
        return job_agree(job, reals > 0 ? place_values(job, origin, values, matrix) : LAMINA_OK);
    TRY(job_agree(job, check_entries(job, &reader, origin->base)));
    double *fresh = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, fresh, csr_nonzeros(&matrix->local) / block_size));
    status = status == LAMINA_OK ? sum_values(job, &source, origin->base, matrix, fresh) : status;
    status = status == LAMINA_OK ? job_agree(job, copy_values(job, fresh, matrix)) : status;
    free(fresh);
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
