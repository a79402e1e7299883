#include "direct/pivoting.h"

#include "base/memory.h"
#include "base/real.h"
#include "comm/host_vector.h"

#include <math.h>
#include <string.h>

enum { ROWS_A_TURN = 4096 };

/* The least share of its row's largest magnitude that a diagonal must have: in a symmetric matrix, and in another. */
static const double WEAK = 0.01, WEAK_FOR_LU = 0.1;

#define ON_THREADS(job, rows)                                                                                          \
    if ((rows) > ROWS_A_TURN)                                                                                          \
    schedule(dynamic, ROWS_A_TURN) num_threads((job)->threads)

static int32_t source_row(const Pivoting *pivoting, int32_t row) {
    return pivoting->matching.row_of != NULL ? pivoting->matching.row_of[row] : row;
}

/* Each rank has set the items of its own rows. */
static void share_items(const Job *job, const Gathered *own, double *items) {
    const int32_t end = own->first + own->csr.rows;
    if (job->ranks == 1)
        return;
    memset(items, 0, (size_t)own->first * sizeof *items);
    memset(items + end, 0, (size_t)(own->csr.columns - end) * sizeof *items);
    MPI_Allreduce(MPI_IN_PLACE, items, own->csr.columns, MPI_DOUBLE, MPI_SUM, job->comm);
}

/* Returns whether the diagonal is then strong. */
static bool scale_rows(const Job *job, const Gathered *own, Pivoting *pivoting) {
    const Csr *csr = &own->csr;
    const Matching *scales = &pivoting->matching;
    bool is_strong = true;
#pragma omp parallel for reduction(&& : is_strong) ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        const int32_t place = pivoting_place(pivoting, own->first + row);
        double largest = 0;
        double diagonal = 0;
        FOR_EACH_ENTRY (entry, csr, row) {
            const double size = fabs(csr->value[entry]) * scales->column_scale[csr->column[entry]];
            largest = size > largest ? size : largest;
            diagonal = csr->column[entry] == place ? size : diagonal;
        }
        scales->row_scale[own->first + row] = 1 / power_of_two_near(largest);
        is_strong = is_strong && diagonal >= WEAK_FOR_LU * largest;
    }
    share_items(job, own, scales->row_scale);
    return job_max(job, !is_strong) == 0;
}

/* Likewise, on both sides by the root of the diagonal. */
static bool scale_by_diagonal(const Job *job, const Gathered *own, Pivoting *pivoting) {
    const Csr *csr = &own->csr;
    double *const root = pivoting->matching.column_scale, *const own_root = root + own->first, largest = 0;
    int32_t positive = 0;
    int32_t negative = 0;
#pragma omp parallel for reduction(+ : positive, negative) ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        own_root[row] = 0;
        FOR_EACH_ENTRY (entry, csr, row) {
            if (csr->column[entry] == own->first + row) {
                own_root[row] = sqrt(fabs(csr->value[entry]));
                positive += own->numbers[entry * own->parts] > 0;
                negative += own->numbers[entry * own->parts] < 0;
            }
        }
    }
    share_items(job, own, root);
#pragma omp parallel for reduction(max : largest) ON_THREADS(job, csr->rows)
    for (int32_t row = 0; row < csr->rows; row++) {
        FOR_EACH_ENTRY (entry, csr, row) {
            const double size = fabs(csr->value[entry]) / (own_root[row] * root[csr->column[entry]]);
            largest = size > largest ? size : largest;
        }
    }
    largest = job_max_real(job, largest);
    const bool is_positive = job_sum(job, positive) == csr->columns,
               is_negative = job_sum(job, negative) == csr->columns;
    pivoting->looks_definite = largest < 1 + 1e-9 && (is_positive || is_negative);
    const double sign = is_negative ? -1 : 1;
#pragma omp parallel for ON_THREADS(job, csr->columns)
    for (int32_t row = 0; row < csr->columns; row++) {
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
    free(matching->row_of);
    matching->row_of = NULL;
    return LAMINA_OK;
}

static Status make_unit_scales(Error *error, int32_t rows, Matching *scales) {
    TRY(ALLOCATE(error, scales->row_scale, rows));
    TRY(ALLOCATE(error, scales->column_scale, rows));
    for (int32_t row = 0; row < rows; row++)
        scales->row_scale[row] = scales->column_scale[row] = 1;
    return LAMINA_OK;
}

Status pivoting_scale(Job *job, const Gathered *own, PivotingKind kind, Pivoting *pivoting, bool *is_strong) {
    if (kind.keeps_symmetry || kind.is_raw || pivoting->place_of == NULL) {
        pivoting_destroy(pivoting);
        TRY(job_agree(job, make_unit_scales(&job->error, own->csr.columns, &pivoting->matching)));
    }
    *is_strong = kind.keeps_symmetry ? kind.is_raw || scale_by_diagonal(job, own, pivoting)
                                     : scale_rows(job, own, pivoting) || kind.is_raw;
    return LAMINA_OK;
}

static Status match_whole(Job *job, const Csr *csr, PivotingKind kind, Pivoting *pivoting) {
    Matching *matching = &pivoting->matching;
    TRY(matching_create(&job->error, csr->rows > ROWS_A_TURN ? job->threads : 1, csr, matching));
    if (kind.keeps_symmetry)
        return match_symmetrically(job, csr, pivoting);
#pragma omp parallel for ON_THREADS(job, csr->rows)
    for (int32_t column = 0; column < csr->rows; column++)
        matching->column_scale[column] = power_of_two_near(matching->column_scale[column]);
    return LAMINA_OK;
}

static Status begin_matching(Job *job, int32_t rows, const Gathered *whole, PivotingKind kind, Pivoting *pivoting) {
    Matching *matching = &pivoting->matching;
    TRY(job->rank == 0 ? match_whole(job, &whole->csr, kind, pivoting) : make_unit_scales(&job->error, rows, matching));
    if (kind.keeps_symmetry)
        return LAMINA_OK;
    TRY(ALLOCATE(&job->error, pivoting->place_of, rows));
    return job->rank == 0 ? LAMINA_OK : ALLOCATE(&job->error, matching->row_of, rows);
}

Status pivoting_match(Job *job, const Gathered *own, const Gathered *whole, PivotingKind kind, Pivoting *pivoting) {
    const int32_t rows = own->csr.columns;
    const Matching *matching = &pivoting->matching;
    pivoting_destroy(pivoting);
    const Status status = job_agree(job, begin_matching(job, rows, whole, kind, pivoting));
    if (status != LAMINA_OK) { /* or the ranks would differ in what they keep for the next values */
        pivoting_destroy(pivoting);
        return status;
    }
    MPI_Bcast(matching->column_scale, rows, MPI_DOUBLE, 0, job->comm);
    if (kind.keeps_symmetry) {
        memory_copy(matching->row_scale, matching->column_scale, rows * (int64_t)sizeof(double), job->threads);
        return LAMINA_OK;
    }
    MPI_Bcast(matching->row_of, rows, MPI_INT32_T, 0, job->comm);
#pragma omp parallel for ON_THREADS(job, rows)
    for (int32_t place = 0; place < rows; place++)
        pivoting->place_of[matching->row_of[place]] = place;
    (void)scale_rows(job, own, pivoting);
    return LAMINA_OK;
}

void pivoting_destroy(Pivoting *pivoting) {
    matching_destroy(&pivoting->matching);
    free(pivoting->place_of);
    free(pivoting->leader);
    *pivoting = (Pivoting){0};
}

/* Of a row that a FactorMatrix holds: its number, and where it lies among the rows that it is made from. */
static int32_t held_number(const FactorMatrix *matrix, int32_t held) {
    return matrix->row_number != NULL ? matrix->row_number[held] : held;
}

static int32_t held_source(const FactorMatrix *matrix, const Pivoting *pivoting, int32_t held) {
    return matrix->row_number != NULL ? held : source_row(pivoting, held);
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

Status pivoting_make_pattern(Job *job, const Gathered *rows, bool is_distributed, const Pivoting *pivoting,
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

void pivoting_fill_values(const Job *job, const Gathered *rows, const Pivoting *pivoting, const FactorMatrix *matrix) {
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
