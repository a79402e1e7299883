/* A narrow band through many sets of values, whose nonzeros fill more or less of the stored pattern. */
#include "support/caller.h"

#include "base/module.h"
#include "base/random.h"

#include <math.h>

enum { ROWS = 6000, WIDTH = 3, LENGTH = 2 * WIDTH + 1 };

typedef struct Band {
    int32_t first, count;
    int32_t offsets[ROWS + 1], columns[ROWS * LENGTH];
    double values[ROWS * LENGTH], b[ROWS], x[ROWS];
} Band;

static double solution(int32_t row) {
    return random_unit(1, (uint64_t)row);
}

/* Diffusion that reaches `lower` and `upper` rows, between identity rows. With `swaps`, neighbouring equations trade
 * places, which takes pivoting to undo. */
static void fill(Band *band, int32_t lower, int32_t upper, bool swaps) {
    for (int32_t own = 0, entry = 0; own < band->count; band->offsets[++own] = entry) {
        const int32_t row = band->first + own, i = swaps ? row ^ 1 : row;
        const bool is_held = i < WIDTH || i >= ROWS - WIDTH;
        band->b[own] = band->x[own] = 0;
        for (int32_t j = row - WIDTH; j <= row + WIDTH; j++) {
            if (j < 0 || j >= ROWS)
                continue;
            const bool is_linked = !is_held && j >= i - lower && j <= i + upper;
            band->columns[entry] = j;
            band->values[entry] = j != i ? -(double)is_linked : is_held ? 1 : lower + upper + 1e-5;
            band->b[own] += band->values[entry++] * solution(j);
        }
    }
}

static void auto_keeps_the_band_for_new_values(void **state) {
    static const int32_t steps[][3] = {{1, 1, 0}, {2, 2, 0}, {1, 3, 0}, {2, 1, 1}, {1, 2, 1}, {3, 0, 0}, {1, 1, 0}};
    const Job *job = *state;
    if (!module_is_built("mumps"))
        skip();
    Band *band = test_calloc(1, sizeof *band);
    Caller caller = {0};
    band->first = ROWS * job->rank / job->ranks;
    band->count = ROWS * (job->rank + 1) / job->ranks - band->first;
    fill(band, 1, 1, false);
    const lamina_rows rows = {.count = band->count,
                              .offsets = band->offsets,
                              .columns = band->columns,
                              .values = band->values,
                              .offset_size = 4,
                              .column_size = 4};
    assert_done(&caller, lamina_context_create(job->comm, NULL, NULL, &caller.context));
    assert_done(&caller, lamina_matrix_create(caller.context, &rows, &caller.matrix));
    caller.solver = caller_make_solver(&caller, "");
    for (size_t step = 0; step < COUNT_OF(steps); step++) {
        fill(band, steps[step][0], steps[step][1], steps[step][2] != 0);
        assert_done(&caller, step > 0 ? lamina_matrix_set_values(caller.matrix, band->values) : LAMINA_OK);
        assert_done(&caller, lamina_solve(caller.solver, band->b, band->x, &caller.result));
        assert_string_equal(lamina_solver_tree(caller.solver, NULL)->detail, "lu, by Lamina");
        assert_int_equal(caller.result.iterations, 1);
        for (int32_t own = 0; own < band->count; own++)
            assert_true(fabs(band->x[own] - solution(band->first + own)) < 1e-9);
    }
    lamina_solver_destroy(caller.solver);
    lamina_matrix_destroy(caller.matrix);
    lamina_context_destroy(caller.context);
    test_free(band);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(auto_keeps_the_band_for_new_values)};
    return harness_run(tests, COUNT_OF(tests));
}
