/* Pairs are assembled as any real matrix is. They then give up every other column index. */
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

Status complex_lay_out(Job *job, const Layout *rows, int64_t columns, DistMatrix *matrix) {
    *matrix = (DistMatrix){.is_complex = true};
    Layout own_columns = {0};
    Status status = balance_columns(job, rows, columns, &own_columns);
    status = status == LAMINA_OK ? double_layout(job, rows, &matrix->rows) : status;
    status = status == LAMINA_OK ? double_layout(job, &own_columns, &matrix->columns) : status;
    layout_destroy(&own_columns);
    return status;
}

static Status take_nonzeros(Job *job, Csr *pairs, Csr *csr) {
    *csr = (Csr){.rows = 2 * pairs->rows, .columns = pairs->columns, .owned_columns = pairs->owned_columns};
    TRY(ALLOCATE(&job->error, csr->row_begin, (int64_t)csr->rows + 1));
    TRY(ALLOCATE(&job->error, csr->numbers.column, csr_nonzeros(pairs) / 2));
    csr->row_begin[0] = 0;
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < pairs->rows; row++) {
        const int64_t begin = pairs->row_begin[row], end = pairs->row_begin[row + 1];
        csr->row_begin[2 * row + 1] = begin + end;
        csr->row_begin[2 * row + 2] = 2 * end;
        for (int64_t entry = begin; entry < end; entry += 2)
            csr->numbers.column[entry / 2] = pairs->column[entry];
    }
    csr->numbers.value = pairs->value;
    pairs->value = NULL;
    return LAMINA_OK;
}

Status complex_take_pairs(Job *job, DistMatrix *pairs, DistMatrix *matrix) {
    matrix->nonzeros = 2 * pairs->nonzeros;
    matrix->ghost = pairs->ghost;
    pairs->ghost = NULL;
    return job_agree(job, take_nonzeros(job, &pairs->local, &matrix->local));
}

static Status assemble_pairs(Job *job, EntrySet *set, Layout *rows, DistMatrix *pairs, DistMatrix *matrix) {
    TRY(cuts_balance_rows(job, set, 2, rows));
    TRY(complex_lay_out(job, rows, set->columns / 2, matrix));
    TRY(dist_matrix_assemble_onto(job, set, rows, &matrix->columns, pairs));
    return complex_take_pairs(job, pairs, matrix);
}

Status complex_assemble(Job *job, EntrySet *pairs, DistMatrix *matrix) {
    *matrix = (DistMatrix){0};
    Layout rows = {0};
    DistMatrix assembled = {0};
    const Status status = assemble_pairs(job, pairs, &rows, &assembled, matrix);
    layout_destroy(&rows);
    dist_matrix_destroy(&assembled);
    return status;
}

/* Sums over the entries. ASYMMETRY is a hash of each, with opposite signs on the two sides of the diagonal. */
enum { STORED, POSITIVE, NEGATIVE, NOT_REAL, ASYMMETRY, SUMS };

/* An odd row of the real equivalent reads b, a for each entry a + bi. */
static void survey_row(const DistMatrix *matrix, int32_t odd_row, uint64_t sums[SUMS]) {
    const Csr *csr = &matrix->local;
    const int64_t i = (matrix->rows.first + odd_row) / 2;
    for (int64_t k = csr->row_begin[odd_row]; k < csr->row_begin[odd_row + 1]; k += 2) {
        const int64_t j = dist_matrix_global_column(matrix, csr_column(csr, odd_row, k)) / 2;
        const double imaginary = csr_value(csr, odd_row, k);
        const double real = csr_value(csr, odd_row, k + 1);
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
