#include "direct/pivoting.h"

#include "base/memory.h"
#include "base/real.h"
#include "comm/host_vector.h"

#include <math.h>
#include <string.h>

/* The least share of its row's largest magnitude that a diagonal must have: in a symmetric matrix, and in another. */
static const double WEAK = 0.01, WEAK_FOR_LU = 0.1;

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
