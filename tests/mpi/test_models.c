/* Every model problem is the same, bit for bit, on any number of ranks and threads, and is balanced. */
#include "base/integer.h"
#include "io/io.h"
#include "support/io_fixture.h"

#include <stdlib.h>

static void check_rows_equal(const DistMatrix *part, const Csr *whole) {
    const Csr *csr = &part->local;
    for (int32_t row = 0; row < csr->rows; row++) {
        const int32_t global = (int32_t)part->rows.first + row;
        assert_int_equal(csr_row_length(csr, row), csr_row_length(whole, global));
        int64_t at = whole->row_begin[global];
        for (int64_t k = csr->row_begin[row]; k < csr->row_begin[row + 1]; k++) {
            const int64_t column = dist_matrix_global_column(part, csr->column[k]);
            if (column < whole->column[at])
                at = whole->row_begin[global];
            while (at + 1 < whole->row_begin[global + 1] && whole->column[at] < column)
                at++;
            assert_int_equal(whole->column[at], column);
            assert_memory_equal(&whole->value[at], &csr->value[k], sizeof(double));
        }
    }
}

/* A cut misses the ideal one by half a row, and by half the unit that it was rounded to. */
static void check_balance(const DistMatrix *part, int64_t longest_row) {
    const Layout *rows = &part->rows;
    int64_t unit = 840;
    for (int rank = 1; rank <= rows->ranks; rank++)
        unit = common_divisor(unit, rows->begin[rank]);
    const int64_t mean = part->nonzeros / rows->ranks;
    const int64_t unrounded = mean + longest_row + 1;
    assert_true(llabs(csr_nonzeros(&part->local) - mean) <= (1 + unit / 2 * 2) * longest_row + 1);
    assert_true(csr_nonzeros(&part->local) <= unrounded + larger(unrounded / 20, 1024));
}

static void the_same_everywhere(void **state) {
    static const char *const sources[] = {
        "gen:poisson7:1",     "gen:poisson7:15",   "gen:poisson27:6",  "gen:diffusion7:7",  "gen:diffusion27:7",
        "gen:anisotropic:5",  "gen:jumps:9",       "gen:elasticity:5", "gen:convection:6",  "gen:darcy:5",
        "gen:geometric:5000", "gen:shuffled:3000", "gen:geometric:1",  "gen:powerlaw:5000", "gen:powerlaw:2"};
    Job job = *(Job *)*state;
    job.threads = 1 + (job.ranks + job.rank) % 3;
    Job alone;
    job_create(&alone, MPI_COMM_SELF, NULL, NULL);
    alone.threads = 1;
    for (size_t k = 0; k < COUNT_OF(sources); k++) {
        DistMatrix part;
        DistMatrix whole;
        lamina_matrix_info info;
        assert_ok(&alone, io_load_matrix(&alone, sources[k], NULL, NULL, &whole, &info, NULL));
        assert_ok(&job, io_load_matrix(&job, sources[k], NULL, NULL, &part, &info, NULL));
        fixture_check_matrix(&job, &part);
        assert_int_equal(info.rows, whole.rows.total);
        check_rows_equal(&part, &whole.local);
        int64_t longest = 0;
        for (int32_t row = 0; row < whole.local.rows; row++)
            longest = larger(longest, csr_row_length(&whole.local, row));
        check_balance(&part, longest);
        dist_matrix_destroy(&part);
        dist_matrix_destroy(&whole);
    }
    job_destroy(&alone);
}

static void bad_names_and_sizes_are_refused(void **state) {
    static const char *const cases[][2] = {
        {"gen:", "unknown model problem"},   {"gen:poisson:8", "one of poisson7, poisson27"},
        {"gen:poisson7", "whole number"},    {"gen:poisson7:0", "at least 1"},
        {"gen:poisson7:-4", "whole number"}, {"gen:geometric:1e6", "whole number"},
        {"gen:elasticity:1", "at least 2"},  {"gen:darcy:99999999999999999999", "the limit is"},
    };
    Job *job = *state;
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        DistMatrix matrix;
        lamina_matrix_info info;
        fixture_check_refusal(job, io_load_matrix(job, cases[k][0], NULL, NULL, &matrix, &info, NULL), LAMINA_BAD_INPUT,
                              cases[k][1]);
        dist_matrix_destroy(&matrix);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_same_everywhere),
                                       cmocka_unit_test(bad_names_and_sizes_are_refused)};
    return harness_run(tests, COUNT_OF(tests));
}
