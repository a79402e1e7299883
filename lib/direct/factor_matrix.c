#include "direct/factor_matrix.h"

#include "base/memory.h"
#include "base/real.h"
#include "comm/host_vector.h"

#include <math.h>

/* Of a row that a FactorMatrix holds: its number, and where it lies among the rows that it is made from. */
static int32_t held_number(const FactorMatrix *matrix, int32_t held) {
    return matrix->row_number != NULL ? matrix->row_number[held] : held;
}

static int32_t held_source(const FactorMatrix *matrix, const Pivoting *pivoting, int32_t held) {
    return matrix->row_number != NULL ? held : pivoting_source(pivoting, held);
}

/* The nonzeros of the source of a row: those before its diagonal, and those after it that the form has. */
typedef struct RowRuns {
    int64_t begin;
    int64_t diagonal;
    int64_t after;
    int64_t end;
} RowRuns;

static RowRuns runs_of(const Csr *csr, int32_t source, int32_t row, FactorForm form) {
    RowRuns runs = {
        .begin = csr->row_begin[source], .diagonal = csr->row_begin[source], .end = csr->row_begin[source + 1]};
    while (runs.diagonal < runs.end && csr->column[runs.diagonal] < row)
        runs.diagonal++;
    runs.after = runs.diagonal + (runs.diagonal < runs.end && csr->column[runs.diagonal] == row);
    runs.end = form == FORM_GENERAL ? runs.end : runs.after;
    return runs;
}

Status factor_matrix_make_pattern(Job *job, const Gathered *rows, bool is_distributed, const Pivoting *pivoting,
                                  FactorMatrix *matrix) {
    const Csr *csr = &rows->csr;
    matrix->rows = job->rank == 0 ? csr->columns : 0;
    matrix->held_rows = csr->rows;
    if (is_distributed) {
        TRY(ALLOCATE(&job->error, matrix->row_number, csr->rows));
        for (int32_t row = 0; row < csr->rows; row++)
            matrix->row_number[row] = pivoting_place(pivoting, rows->first + row);
    }
    TRY(ALLOCATE(&job->error, matrix->row_begin, (int64_t)csr->rows + 1));
    int64_t *begin = matrix->row_begin;
#pragma omp parallel for ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        const RowRuns runs = runs_of(csr, held_source(matrix, pivoting, row), held_number(matrix, row), matrix->form);
        begin[row + 1] = runs.end - runs.begin + (runs.after == runs.diagonal);
    }
    begin[0] = 0;
    for (int32_t row = 0; row < csr->rows; row++)
        begin[row + 1] += begin[row];
    TRY(ALLOCATE(&job->error, matrix->column, begin[csr->rows]));
#pragma omp parallel for ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        const RowRuns runs = runs_of(csr, held_source(matrix, pivoting, row), held_number(matrix, row), matrix->form);
        int32_t *column = matrix->column + begin[row];
        memcpy(column, csr->column + runs.begin, (size_t)(runs.diagonal - runs.begin) * sizeof *column);
        column += runs.diagonal - runs.begin;
        *column = held_number(matrix, row);
        memcpy(column + 1, csr->column + runs.after, (size_t)(runs.end - runs.after) * sizeof *column);
    }
    return LAMINA_OK;
}

static inline void store_part(const FactorMatrix *matrix, void *to, int64_t index, double value) {
    if (matrix->is_single)
        ((float *)to)[index] = (float)value;
    else
        ((double *)to)[index] = value;
}

void factor_matrix_fill_values(const Job *job, const Gathered *rows, const Pivoting *pivoting,
                               const FactorMatrix *matrix) {
    const Csr *csr = &rows->csr;
    const Matching *scales = &pivoting->matching;
    const int32_t parts = rows->parts;
#pragma omp parallel for ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        const int32_t source = held_source(matrix, pivoting, row);
        const double row_scale = scales->row_scale[rows->first + source];
        int64_t from = csr->row_begin[source];
        if (parts == 1 && !matrix->is_single && matrix->form == FORM_GENERAL &&
            matrix->row_begin[row + 1] - matrix->row_begin[row] == csr_row_length(csr, source)) {
            double *to = (double *)matrix->value + matrix->row_begin[row];
            FOR_EACH_ENTRY (entry, csr, source)
                to[entry - from] = csr->value[entry] * scales->column_scale[csr->column[entry]] * row_scale;
            continue;
        }
        FOR_EACH_ENTRY (entry, matrix, row) {
            const int32_t column = matrix->column[entry];
            const bool is_there = from < csr->row_begin[source + 1] && csr->column[from] == column;
            for (int32_t part = 0; part < parts; part++)
                store_part(matrix, matrix->value, entry * parts + part,
                           is_there ? rows->numbers[from * parts + part] * scales->column_scale[column] * row_scale
                                    : 0);
            from += is_there;
        }
    }
}

double factor_matrix_scale_rhs(const Job *job, const Pivoting *pivoting, const FactorMatrix *matrix, const double *r,
                               void *to) {
    const double *scale = pivoting->matching.row_scale;
    const int32_t shift = matrix->is_complex, count = matrix->rows << shift;
    double largest = 0;
    if (matrix->is_single) {
#pragma omp parallel for reduction(max : largest) ON_THREADS(job, count)
        for (int32_t i = 0; i < count; i++)
            largest = fmax(largest, fabs(r[i] * scale[i >> shift]));
    }
    const double unit = power_of_two_near(largest), factor = 1 / unit;
#pragma omp parallel for ON_THREADS(job, count)
    for (int32_t i = 0; i < count; i++) {
        const int32_t source = pivoting_source(pivoting, i >> shift);
        store_part(matrix, to, i, r[(source << shift) + (i & shift)] * scale[source] * factor);
    }
    return unit;
}

void factor_matrix_scale_solution(const Job *job, const Pivoting *pivoting, const FactorMatrix *matrix,
                                  const void *from, double unit, double *d) {
    const int32_t shift = matrix->is_complex, count = matrix->rows << shift;
#pragma omp parallel for ON_THREADS(job, count)
    for (int32_t i = 0; i < count; i++)
        d[i] = (matrix->is_single ? ((const float *)from)[i] : ((const double *)from)[i]) * unit *
               pivoting->matching.column_scale[i >> shift];
}
