/* Pairs are assembled as they are, which sends and sorts half of what the real equivalent holds. Each row of pairs then
 * becomes two. */
#include "sparse/assembly/complex.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/real.h"
#include "base/text.h"
#include "sparse/assembly/assemble.h"
#include "sparse/assembly/balance.h"
#include "sparse/assembly/cuts.h"

static Status double_layout(Job *job, const Layout *layout, Layout *doubled) {
    const int64_t most = job_max(job, layout->count);
    if (most > MAX_LOCAL_SIZE / 2)
        return FAIL(&job->error, LAMINA_BAD_INPUT,
                    "a rank would own %s complex rows or columns and the limit is %s; use more ranks",
                    text_count(most).text, text_count(MAX_LOCAL_SIZE / 2).text);
    return layout_create(job, 2 * (int64_t)layout->count, doubled);
}

static void expand_row(const Csr *pairs, int32_t row, const Csr *csr) {
    const int64_t begin = pairs->row_begin[row];
    const int64_t length = csr_row_length(pairs, row);
    const int64_t upper = 2 * begin;
    const int64_t lower = upper + length;
    csr->row_begin[2 * row + 1] = lower;
    csr->row_begin[2 * row + 2] = lower + length;
    for (int64_t k = 0; k < length; k++)
        csr->column[upper + k] = csr->column[lower + k] = pairs->column[begin + k];
    for (int64_t k = 0; k < length; k += 2) {
        csr->value[upper + k] = csr->value[lower + k + 1] = pairs->value[begin + k];
        csr->value[lower + k] = pairs->value[begin + k + 1];
        csr->value[upper + k + 1] = 0 - pairs->value[begin + k + 1]; /* makes no negative zero */
    }
}

static Status expand_rows(Job *job, const Csr *pairs, Csr *csr) {
    *csr = (Csr){.rows = 2 * pairs->rows, .columns = pairs->columns, .owned_columns = pairs->owned_columns};
    TRY(ALLOCATE(&job->error, csr->row_begin, (int64_t)csr->rows + 1));
    TRY(ALLOCATE(&job->error, csr->column, 2 * csr_nonzeros(pairs)));
    TRY(ALLOCATE(&job->error, csr->value, 2 * csr_nonzeros(pairs)));
    csr->row_begin[0] = 0;
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < pairs->rows; row++)
        expand_row(pairs, row, csr);
    return LAMINA_OK;
}

typedef struct Stages {
    Layout rows; /* of the complex matrix */
    Layout columns;
    DistMatrix pairs;
} Stages;

static Status assemble_in_stages(Job *job, EntrySet *pairs, Stages *stages, DistMatrix *matrix) {
    TRY(cuts_balance_rows(job, pairs, 2, &stages->rows));
    TRY(balance_columns(job, &stages->rows, pairs->columns / 2, &stages->columns));
    TRY(double_layout(job, &stages->rows, &matrix->rows));
    TRY(double_layout(job, &stages->columns, &matrix->columns));
    TRY(dist_matrix_assemble_onto(job, pairs, &stages->rows, &matrix->columns, &stages->pairs));
    matrix->nonzeros = 2 * stages->pairs.nonzeros;
    matrix->ghost = stages->pairs.ghost;
    stages->pairs.ghost = NULL;
    return job_agree(job, expand_rows(job, &stages->pairs.local, &matrix->local));
}

Status complex_assemble(Job *job, EntrySet *pairs, DistMatrix *matrix) {
    *matrix = (DistMatrix){.is_complex = true};
    Stages stages = {0};
    const Status status = assemble_in_stages(job, pairs, &stages, matrix);
    layout_destroy(&stages.rows);
    layout_destroy(&stages.columns);
    dist_matrix_destroy(&stages.pairs);
    return status;
}

/* Sums over the entries. ASYMMETRY is a hash of each, with opposite signs on the two sides of the diagonal. */
enum { STORED, POSITIVE, NEGATIVE, NOT_REAL, ASYMMETRY, SUMS };

/* An odd row of the real equivalent reads b, a for each entry a + bi. */
static void survey_row(const DistMatrix *matrix, int32_t odd_row, uint64_t sums[SUMS]) {
    const Csr *csr = &matrix->local;
    const int64_t i = (matrix->rows.first + odd_row) / 2;
    for (int64_t k = csr->row_begin[odd_row]; k < csr->row_begin[odd_row + 1]; k += 2) {
        const int64_t j = dist_matrix_global_column(matrix, csr->column[k]) / 2;
        const double imaginary = csr->value[k];
        const double real = csr->value[k + 1];
        if (i == j) {
            sums[STORED]++;
            sums[POSITIVE] += imaginary == 0 && real > 0;
            sums[NEGATIVE] += imaginary == 0 && real < 0;
            sums[NOT_REAL] += imaginary != 0;
        } else if (real != 0 || imaginary != 0) {
            const uint64_t place = random_bits((uint64_t)smaller(i, j), (uint64_t)larger(i, j));
            /* Adding 0 gives both zeros the same bits. */
            const uint64_t hash = random_bits(place ^ bits_of(real + 0.0), bits_of(imaginary + 0.0));
            sums[ASYMMETRY] += j > i ? hash : -hash;
        }
    }
}

static void survey(const Job *job, const DistMatrix *matrix, uint64_t totals[SUMS]) {
    uint64_t sums[SUMS] = {0};
#pragma omp parallel for schedule(dynamic, 4096) reduction(+ : sums) num_threads(job->threads)
    for (int32_t row = 1; row < matrix->local.rows; row += 2)
        survey_row(matrix, row, sums);
    MPI_Allreduce(sums, totals, SUMS, MPI_UINT64_T, MPI_SUM, job->comm);
}

int64_t complex_stored_diagonals(const Job *job, const DistMatrix *matrix) {
    uint64_t sums[SUMS];
    survey(job, matrix, sums);
    return (int64_t)sums[STORED];
}

lamina_matrix_traits complex_traits(const Job *job, const DistMatrix *matrix, const lamina_matrix_traits *equivalent) {
    uint64_t sums[SUMS];
    survey(job, matrix, sums);
    const int64_t diagonals = smaller(matrix->rows.total, matrix->columns.total) / 2;
    return (lamina_matrix_traits){.symmetric = matrix->rows.total == matrix->columns.total && sums[ASYMMETRY] == 0,
                                  .hermitian = equivalent->symmetric,
                                  .positive_diagonals = (int64_t)sums[POSITIVE],
                                  .negative_diagonals = (int64_t)sums[NEGATIVE],
                                  .nonreal_diagonals = (int64_t)sums[NOT_REAL],
                                  .zero_diagonals =
                                      diagonals - (int64_t)(sums[POSITIVE] + sums[NEGATIVE] + sums[NOT_REAL]),
                                  .empty_rows = equivalent->empty_rows / 2,
                                  .shortest_row = equivalent->shortest_row / 2,
                                  .longest_row = equivalent->longest_row / 2,
                                  .bandwidth = equivalent->bandwidth / 2};
}
