/* Building a DistMatrix from loose entries and from each rank's own rows. */
#include "base/random.h"
#include "sparse/assembly/assemble.h"
#include "sparse/assembly/rows.h"
#include "sparse/transpose.h"
#include "support/io_fixture.h"

#include <math.h>
#include <stdlib.h>

typedef Entry EntryRule(int64_t index);

/* Deals entries 0 to count - 1 to ranks and threads at random. Returns the duplicates. */
static int64_t assemble(Job *job, int64_t rows, int64_t columns, EntryRule *rule, int64_t count, uint64_t seed,
                        DistMatrix *matrix) {
    EntrySet set;
    assert_ok(job, entry_set_create(job, rows, columns, 0, &set));
    for (int64_t k = 0; k < count; k++) {
        const Entry entry = rule(seed % 2 == 0 ? k : count - 1 - k);
        if (fixture_draw(&(uint64_t){random_bits(seed, (uint64_t)k)}, job->ranks) == job->rank)
            assert_ok(job, entry_set_append(&job->error, &set, (int)(k % set.lists), &entry, 1));
    }
    int64_t duplicates = -1;
    assert_ok(job, dist_matrix_assemble(job, &set, NULL, matrix, &duplicates));
    entry_set_destroy(&set);
    fixture_check_matrix(job, matrix);
    return duplicates;
}

static Entry crowded_entry(int64_t index) {
    const double value = ldexp(random_unit(1, (uint64_t)index) - 0.5, (int)(index % 23));
    return (Entry){index % 5, index / 5 % 5, value};
}

static void sums_do_not_depend_on_who_held_what(void **state) {
    Job job = *(Job *)*state;
    Job alone;
    job_create(&alone, MPI_COMM_SELF, NULL, NULL);
    DistMatrix matrix;
    assemble(&alone, 5, 5, crowded_entry, 2000, 0, &matrix);
    double *expected = fixture_dense(&alone, &matrix);
    dist_matrix_destroy(&matrix);
    job_destroy(&alone);
    for (job.threads = 1; job.threads <= 3; job.threads++) {
        assert_int_equal(assemble(&job, 5, 5, crowded_entry, 2000, (uint64_t)job.threads, &matrix), 2000 - 25);
        double *dense = fixture_dense(&job, &matrix);
        assert_memory_equal(dense, expected, 25 * sizeof *dense);
        free(dense);
        dist_matrix_destroy(&matrix);
    }
    free(expected);
}

enum { TALL = 3000000, BUNCH = 200, BUNCH_ROW = 2000, BUNCH_FIRST = 1234567 };

/* All the entries are in a few rows, which one bin of the first count holds. The matrix is not square, so its cuts are
 * not rounded. */
static Entry bunched_entry(int64_t index) {
    return (Entry){BUNCH_FIRST + index % BUNCH, index / BUNCH * 1499, (double)index};
}

static void bunched_rows_are_balanced(void **state) {
    Job *job = *state;
    DistMatrix matrix;
    const int64_t entries = (int64_t)BUNCH * BUNCH_ROW;
    assert_int_equal(assemble(job, TALL, TALL + 1, bunched_entry, entries, 0, &matrix), 0);
    const Csr *csr = &matrix.local;
    assert_true(llabs(csr_nonzeros(csr) - entries / job->ranks) <= BUNCH_ROW);
    for (int32_t row = 0; row < csr->rows; row++) {
        for (int64_t k = csr->row_begin[row]; k < csr->row_begin[row + 1]; k++) {
            const Entry entry = bunched_entry((int64_t)csr->value[k]);
            assert_int_equal(matrix.rows.first + row, entry.row);
            assert_int_equal(dist_matrix_global_column(&matrix, csr->column[k]), entry.column);
        }
    }
    dist_matrix_destroy(&matrix);
}

static Entry far_entry(int64_t index) {
    const int64_t column = index * 59999999;
    return (Entry){index % 7, column, (double)column};
}

static void columns_pass_32_bits(void **state) {
    Job *job = *state;
    if (job->ranks < 4) /* each may own 2e9 columns */
        return;
    DistMatrix matrix;
    assemble(job, 7, 6000000000, far_entry, 100, 0, &matrix);
    assert_int_equal(matrix.nonzeros, 100);
    for (int64_t k = 0; k < csr_nonzeros(&matrix.local); k++)
        assert_true((double)dist_matrix_global_column(&matrix, matrix.local.column[k]) == matrix.local.value[k]);
    dist_matrix_destroy(&matrix);
}

/* Every rank but the second gives two rows: (last, 0, last) and an empty one. */
static void own_rows_are_sorted_summed_and_checked(void **state) {
    Job *job = *state;
    const int64_t rows = job->rank == 1 ? 0 : 2;
    const int64_t total = job_sum(job, rows);
    const int64_t row_begin[] = {0, 3, 3};
    int64_t column[] = {total - 1, 0, total - 1};
    double value[] = {1.0, 2.0, 4.0};
    const OwnRows own = {rows, rows, row_begin, column, value};
    DistMatrix matrix;
    assert_ok(job, dist_matrix_from_rows(job, &own, &matrix));
    fixture_check_matrix(job, &matrix);
    assert_int_equal(matrix.rows.count, rows);
    assert_int_equal(matrix.nonzeros, total);
    double *dense = fixture_dense(job, &matrix);
    for (int64_t row = 0; row < total; row += 2)
        assert_true(dense[row * total] == 2.0 && dense[row * total + total - 1] == 5.0);
    free(dense);
    dist_matrix_destroy(&matrix);

    value[1] = job->rank == 0 ? (double)NAN : 1.0;
    fixture_check_refusal(job, dist_matrix_from_rows(job, &own, &matrix), LAMINA_BAD_INPUT, "not finite");
    dist_matrix_destroy(&matrix);
    column[0] = total;
    fixture_check_refusal(job, dist_matrix_from_rows(job, &own, &matrix), LAMINA_BAD_INPUT, "is outside 0 to");
    dist_matrix_destroy(&matrix);
}

static void assert_same_layout(const Layout *one, const Layout *other) {
    assert_memory_equal(one->begin, other->begin, (size_t)(one->ranks + 1) * sizeof *one->begin);
}

static void check_transpose(Job *job, const DistMatrix *matrix) {
    DistMatrix transposed;
    assert_ok(job, dist_matrix_transpose(job, matrix, &transposed));
    fixture_check_matrix(job, &transposed);
    assert_same_layout(&transposed.rows, &matrix->columns);
    assert_same_layout(&transposed.columns, &matrix->rows);
    assert_int_equal(transposed.nonzeros, matrix->nonzeros);
    double *dense = fixture_dense(job, matrix);
    double *swapped = fixture_dense(job, &transposed);
    const int64_t rows = matrix->rows.total;
    const int64_t columns = matrix->columns.total;
    for (int64_t k = 0; k < rows * columns; k++)
        assert_true(dense[k] == swapped[k % columns * rows + k / columns]);
    free(dense);
    free(swapped);
    dist_matrix_destroy(&transposed);
}

/* Within 3 by 2 for the first 4 entries, and within 61 by 97 for all. The first rows are the longest. */
static Entry lopsided_entry(int64_t index) {
    if (index < 4)
        return (Entry){index % 3, index % 2, (double)index};
    const double place = random_unit(2, (uint64_t)index);
    return (Entry){(int64_t)(61 * place * place), (int64_t)(97 * random_unit(3, (uint64_t)index)), (double)index};
}

static void a_transpose_swaps_entries_and_layouts(void **state) {
    static const int64_t shapes[][3] = {{61, 97, 5000}, {97, 97, 5000}, {200, 97, 300}, {3, 2, 4}, {2, 5, 0}};
    Job job = *(Job *)*state;
    for (size_t k = 0; k < COUNT_OF(shapes); k++) {
        job.threads = 1 + (int)(k % 3);
        DistMatrix matrix;
        assemble(&job, shapes[k][0], shapes[k][1], lopsided_entry, shapes[k][2], 0, &matrix);
        check_transpose(&job, &matrix);
        dist_matrix_destroy(&matrix);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_do_not_depend_on_who_held_what), cmocka_unit_test(bunched_rows_are_balanced),
        cmocka_unit_test(columns_pass_32_bits), cmocka_unit_test(own_rows_are_sorted_summed_and_checked),
        cmocka_unit_test(a_transpose_swaps_entries_and_layouts)};
    return harness_run(tests, COUNT_OF(tests));
}
