#include "direct/pivoting.h"

#include "base/memory.h"
#include "base/real.h"
#include "comm/host_vector.h"

#include <math.h>

enum { ROWS_A_TURN = 4096 };

/* The least share of its row's largest magnitude that a diagonal must have: in a symmetric matrix, and in another. */
static const double WEAK = 0.01, WEAK_FOR_LU = 0.1;

#define ON_THREADS(job, rows)                                                                                          \
    if ((rows) > ROWS_A_TURN)                                                                                          \
    schedule(dynamic, ROWS_A_TURN) num_threads((job)->threads)

static int32_t source_row(const Pivoting *pivoting, int32_t row) {
    return pivoting->matching.row_of != NULL ? pivoting->matching.row_of[row] : row;
}

/* Returns whether the diagonal is then strong. */
static bool scale_rows(const Job *job, const Csr *csr, Pivoting *pivoting) {
    const Matching *scales = &pivoting->matching;
    bool is_strong = true;
#pragma omp parallel for reduction(&& : is_strong) ON_THREADS(job, csr->rows)
    for (int32_t place = 0; place < csr->rows; place++) {
        const int32_t row = source_row(pivoting, place);
        double largest = 0;
        double diagonal = 0;
        FOR_EACH_ENTRY (entry, csr, row) {
            const double size = fabs(csr->value[entry]) * scales->column_scale[csr->column[entry]];
            largest = size > largest ? size : largest;
            diagonal = csr->column[entry] == place ? size : diagonal;
        }
        scales->row_scale[row] = 1 / power_of_two_near(largest);
        is_strong = is_strong && diagonal >= WEAK_FOR_LU * largest;
    }
    return is_strong;
}

/* Likewise, on both sides by the root of the diagonal. */
static bool scale_by_diagonal(const Job *job, const Gathered *whole, Pivoting *pivoting) {
    const Csr *csr = &whole->csr;
    double *const root = pivoting->matching.column_scale, largest = 0;
    int32_t positive = 0;
    int32_t negative = 0;
#pragma omp parallel for reduction(+ : positive, negative) ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        root[row] = 0;
        FOR_EACH_ENTRY (entry, csr, row) {
            if (csr->column[entry] == row) {
                root[row] = sqrt(fabs(csr->value[entry]));
                positive += whole->numbers[entry * whole->parts] > 0;
                negative += whole->numbers[entry * whole->parts] < 0;
            }
        }
    }
#pragma omp parallel for reduction(max : largest) ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        FOR_EACH_ENTRY (entry, csr, row) {
            const double size = fabs(csr->value[entry]) / (root[row] * root[csr->column[entry]]);
            largest = size > largest ? size : largest;
        }
    }
    pivoting->looks_definite = largest < 1 + 1e-9 && (positive == csr->rows || negative == csr->rows);
    const double sign = negative == csr->rows ? -1 : 1;
#pragma omp parallel for ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        root[row] = 1 / power_of_two_near(root[row]);
        pivoting->matching.row_scale[row] = sign * root[row];
    }
    return largest * WEAK <= 1;
}

static void make_pair(const Csr *csr, const Pivoting *pivoting, int32_t one, int32_t other) {
    const double *diagonal = pivoting->matching.row_scale;
    if (fmin(diagonal[one], diagonal[other]) < WEAK && csr_value_at(csr, other, one) != 0)
        pivoting->leader[one] = pivoting->leader[other] = diagonal[one] >= diagonal[other] ? one : other;
}

/* Duff and Pralet's pairs: the matching's cycles are cut into twos, and an odd one leaves out its best diagonal. This
 * uses up the matching's order, and takes its row scales for the scaled diagonal. */
static void pair_rows(const Csr *csr, const Pivoting *pivoting) {
    int32_t *next = pivoting->matching.row_of;
    const double *diagonal = pivoting->matching.row_scale;
    for (int32_t first = 0; first < csr->rows; first++) {
        int32_t length = 1;
        int32_t best = first;
        for (int32_t row = next[first]; row != first; row = next[row], length++)
            best = diagonal[row] > diagonal[best] ? row : best;
        int32_t row = next[best];
        for (; length > 1; length -= 2) {
            const int32_t mate = next[row], after = next[mate];
            make_pair(csr, pivoting, row, mate);
            next[row] = row;
            next[mate] = mate;
            row = after;
        }
        next[best] = best;
    }
}

static Status match_symmetrically(Job *job, const Csr *csr, Pivoting *pivoting) {
    Matching *matching = &pivoting->matching;
    TRY(ALLOCATE(&job->error, pivoting->leader, csr->rows));
#pragma omp parallel for ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        const double scale = sqrt(matching->row_scale[row]) * sqrt(matching->column_scale[row]);
        matching->column_scale[row] = power_of_two_near(scale);
        matching->row_scale[row] = fabs(csr_diagonal(csr, row)) * scale * scale;
        pivoting->leader[row] = row;
    }
    pair_rows(csr, pivoting);
    memory_copy(matching->row_scale, matching->column_scale, csr->rows * (int64_t)sizeof(double), job->threads);
    free(matching->row_of);
    matching->row_of = NULL;
    return LAMINA_OK;
}

Status pivoting_find(Job *job, const Gathered *whole, PivotingKind kind, Pivoting *pivoting) {
    const Csr *csr = &whole->csr;
    Matching *matching = &pivoting->matching;
    if (kind.keeps_symmetry || kind.is_raw || matching->row_of == NULL) {
        pivoting_destroy(pivoting);
        TRY(ALLOCATE(&job->error, matching->row_scale, csr->rows));
        TRY(ALLOCATE(&job->error, matching->column_scale, csr->rows));
        for (int32_t row = 0; row < csr->rows; row++)
            matching->row_scale[row] = matching->column_scale[row] = 1;
    }
    if (kind.keeps_symmetry ? kind.is_raw || scale_by_diagonal(job, whole, pivoting)
                            : scale_rows(job, csr, pivoting) || kind.is_raw)
        return LAMINA_OK;
    pivoting_destroy(pivoting);
    TRY(matching_create(&job->error, csr->rows > ROWS_A_TURN ? job->threads : 1, csr, matching));
    if (kind.keeps_symmetry)
        return match_symmetrically(job, csr, pivoting);
#pragma omp parallel for ON_THREADS(job, csr->rows)
    for (int32_t column = 0; column < csr->rows; column++)
        matching->column_scale[column] = power_of_two_near(matching->column_scale[column]);
    (void)scale_rows(job, csr, pivoting);
    return LAMINA_OK;
}

void pivoting_destroy(Pivoting *pivoting) {
    matching_destroy(&pivoting->matching);
    free(pivoting->leader);
    *pivoting = (Pivoting){0};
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

Status pivoting_make_pattern(Job *job, const Gathered *whole, const Pivoting *pivoting, FactorMatrix *matrix) {
    const Csr *csr = &whole->csr;
    matrix->rows = csr->rows;
    TRY(ALLOCATE(&job->error, matrix->row_begin, (int64_t)csr->rows + 1));
    int64_t *begin = matrix->row_begin;
#pragma omp parallel for ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        const RowRuns runs = runs_of(csr, source_row(pivoting, row), row, matrix->form);
        begin[row + 1] = runs.end - runs.begin + (runs.after == runs.diagonal);
    }
    begin[0] = 0;
    for (int32_t row = 0; row < csr->rows; row++)
        begin[row + 1] += begin[row];
    TRY(ALLOCATE(&job->error, matrix->column, begin[csr->rows]));
#pragma omp parallel for ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        const RowRuns runs = runs_of(csr, source_row(pivoting, row), row, matrix->form);
        int32_t *column = matrix->column + begin[row];
        memcpy(column, csr->column + runs.begin, (size_t)(runs.diagonal - runs.begin) * sizeof *column);
        column += runs.diagonal - runs.begin;
        *column = row;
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

void pivoting_fill_values(const Job *job, const Gathered *whole, const Pivoting *pivoting, const FactorMatrix *matrix) {
    const Csr *csr = &whole->csr;
    const Matching *scales = &pivoting->matching;
    const int32_t parts = whole->parts;
#pragma omp parallel for ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        const int32_t source = source_row(pivoting, row);
        int64_t from = csr->row_begin[source];
        if (parts == 1 && !matrix->is_single && matrix->form == FORM_GENERAL &&
            matrix->row_begin[row + 1] - matrix->row_begin[row] == csr_row_length(csr, source)) {
            double *to = (double *)matrix->value + matrix->row_begin[row];
            const double row_scale = scales->row_scale[source];
            FOR_EACH_ENTRY (entry, csr, source)
                to[entry - from] = csr->value[entry] * scales->column_scale[csr->column[entry]] * row_scale;
            continue;
        }
        FOR_EACH_ENTRY (entry, matrix, row) {
            const int32_t column = matrix->column[entry];
            const bool is_there = from < csr->row_begin[source + 1] && csr->column[from] == column;
            for (int32_t part = 0; part < parts; part++)
                store_part(matrix, matrix->value, entry * parts + part,
                           is_there ? whole->numbers[from * parts + part] * scales->column_scale[column] *
                                          scales->row_scale[source]
                                    : 0);
            from += is_there;
        }
    }
}

double pivoting_scale_rhs(const Job *job, const Pivoting *pivoting, const FactorMatrix *matrix, const double *r,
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
        const int32_t source = source_row(pivoting, i >> shift);
        store_part(matrix, to, i, r[(source << shift) + (i & shift)] * scale[source] * factor);
    }
    return unit;
}

void pivoting_scale_solution(const Job *job, const Pivoting *pivoting, const FactorMatrix *matrix, const void *from,
                             double unit, double *d) {
    const int32_t shift = matrix->is_complex, count = matrix->rows << shift;
#pragma omp parallel for ON_THREADS(job, count)
    for (int32_t i = 0; i < count; i++)
        d[i] = (matrix->is_single ? ((const float *)from)[i] : ((const double *)from)[i]) * unit *
               pivoting->matching.column_scale[i >> shift];
}
