/* The grid of lamina_matrix_pattern(), beyond what the program asks of it. */
#include "support/harness.h"

#include "io/io.h"
#include "sparse/pattern.h"

#include <stdlib.h>

enum { SIDE = 256, ROWS = 27 };

static void a_grid_finer_than_the_matrix_counts_each_entry_once(void **state) {
    static int64_t counts[SIDE][SIDE];
    Job *job = *state;
    DistMatrix matrix;
    lamina_matrix_info info;
    assert_ok(job, io_load_matrix(job, "gen:poisson7:3", NULL, NULL, &matrix, &info, NULL));
    assert_ok(job, pattern_count(job, &matrix, SIDE, SIDE, (int64_t *)counts));
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < ROWS; j++) {
            const int distance = abs(i % 3 - j % 3) + abs(i / 3 % 3 - j / 3 % 3) + abs(i / 9 - j / 9);
            counts[i * SIDE / ROWS][j * SIDE / ROWS] -= distance <= 1;
        }
    }
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        assert_int_equal(counts[cell / SIDE][cell % SIDE], 0);
    dist_matrix_destroy(&matrix);
}

static void silly_grids_are_refused(void **state) {
    Job *job = *state;
    const DistMatrix matrix = {0};
    const int32_t grids[][2] = {{0, 1}, {1, -1}, {INT32_MIN, 4}, {PATTERN_LONGEST_SIDE + 1, 1}, {INT32_MAX, INT32_MAX}};
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        assert_int_equal(pattern_count(job, &matrix, grids[i][0], grids[i][1], NULL), LAMINA_BAD_INPUT);
    if (job->ranks > 1)
        assert_int_equal(pattern_count(job, &matrix, 4, 4 + job->rank, NULL), LAMINA_BAD_INPUT);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_grid_finer_than_the_matrix_counts_each_entry_once),
                                       cmocka_unit_test(silly_grids_are_refused)};
    return harness_run(tests, COUNT_OF(tests));
}
