/* The cuts between ranks fall between nodes, whether the rows come from a file or are computed. */
#include "io/io.h"
#include "sparse/assembly/build.h"
#include "support/io_fixture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A diagonal, and a run of rows that are full up to column `long_length`. */
typedef struct Pattern {
    int64_t rows;
    int64_t first_long;
    int64_t long_rows;
    int64_t long_length;
} Pattern;

static int64_t pattern_row(const void *context, const RowRequest *request) {
    const Pattern *pattern = context;
    const bool is_long = request->row >= pattern->first_long && request->row < pattern->first_long + pattern->long_rows;
    const int64_t length = is_long ? pattern->long_length : 0;
    for (int64_t k = 0; k < length; k++)
        request->entries[k] = (RowEntry){k, 1};
    request->entries[length] = (RowEntry){request->row, 1};
    return length + 1;
}

typedef enum Origin { COMPUTED, GENERAL_FILE, SYMMETRIC_FILE, COMPLEX_FILE, ORIGINS } Origin;

/* The symmetric file holds the long rows as the images of its entries. */
static void write_pattern(const Job *job, Pattern pattern, Origin origin) {
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    assert_non_null(file);
    const char *value = origin == COMPLEX_FILE ? "1 1" : "1";
    (void)fprintf(file, "%%%%MatrixMarket matrix coordinate %s %s\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
                  origin == COMPLEX_FILE ? "complex" : "real", origin == SYMMETRIC_FILE ? "symmetric" : "general",
                  pattern.rows, pattern.rows, pattern.rows + pattern.long_rows * pattern.long_length);
    for (int64_t row = 1; row <= pattern.rows; row++)
        (void)fprintf(file, "%" PRId64 " %" PRId64 " %s\n", row, row, value);
    for (int64_t row = pattern.first_long + 1; row <= pattern.first_long + pattern.long_rows; row++)
        for (int64_t k = 1; k <= pattern.long_length; k++)
            (void)fprintf(file, "%" PRId64 " %" PRId64 " %s\n", origin == SYMMETRIC_FILE ? pattern.rows + 1 - k : row,
                          origin == SYMMETRIC_FILE ? row : k, value);
    assert_int_equal(fclose(file), 0);
    fixture_write(job, "a.mtx", text, length, PACK_NONE);
    free(text);
}

static DistMatrix make(Job *job, Pattern pattern, Origin origin) {
    DistMatrix matrix;
    if (origin == COMPUTED) {
        const RowSource source = {
            .write_row = pattern_row, .context = &pattern, .longest_row = pattern.long_length + 1};
        assert_ok(job, dist_matrix_from_source(job, &source, pattern.rows, &matrix));
    } else {
        lamina_matrix_info info;
        write_pattern(job, pattern, origin);
        assert_ok(job, io_load_matrix(job, "a.mtx", NULL, NULL, &matrix, &info, NULL));
    }
    fixture_check_matrix(job, &matrix);
    return matrix;
}

static void cuts_take_the_coarsest_unit_that_is_small_for_a_rank(void **state) {
    static const struct {
        int64_t rows;
        int64_t unit;
    } cases[] = {{INT64_C(840) * 83, 840}, {INT64_C(35) * 101, 35}, {INT64_C(840) * 7, 24}, {INT64_C(24) * 11, 6}};
    Job *job = *state;
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        for (Origin origin = COMPUTED; origin < ORIGINS; origin++) {
            DistMatrix matrix = make(job, (Pattern){.rows = cases[k].rows}, origin);
            assert_int_equal(matrix.rows.first % cases[k].unit, 0);
            assert_int_equal(matrix.rows.first % dist_matrix_rows_per_unknown(&matrix), 0);
            assert_true(llabs(matrix.rows.count - matrix.rows.total / job->ranks) <= matrix.rows.count / 10);
            dist_matrix_destroy(&matrix);
        }
    }
}

/* A unit of 840 would give all the long rows to one rank. */
static void long_rows_keep_a_finer_unit(void **state) {
    const Pattern pattern = {.rows = INT64_C(840) * 80, .first_long = 33700, .long_rows = 288, .long_length = 500};
    Job *job = *state;
    for (Origin origin = COMPUTED; origin < ORIGINS; origin++) {
        DistMatrix matrix = make(job, pattern, origin);
        assert_int_equal(matrix.rows.first % 6, 0);
        assert_true((double)csr_nonzeros(&matrix.local) <= 1.07 * (double)matrix.nonzeros / job->ranks);
        dist_matrix_destroy(&matrix);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cuts_take_the_coarsest_unit_that_is_small_for_a_rank),
                                       cmocka_unit_test(long_rows_keep_a_finer_unit)};
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
