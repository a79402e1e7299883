/* Local column numbers, in a matrix whose bitmap is small and in one for whose pages no host would have the memory. */
#include "base/random.h"
#include "sparse/localize.h"
#include "support/harness.h"

#include <stdlib.h>

enum { OWNED = 1000, DRAWS = 40000, RUN = 5 };

/* Short runs, each of which comes twice. */
static int64_t draw(int64_t total, int32_t i) {
    return (int64_t)(random_bits(1, (uint64_t)(i % (DRAWS / 2) / RUN)) % (uint64_t)(total - RUN)) + i % RUN;
}

static void check_numbers(Job *job, int64_t total) {
    const Layout layout = {.total = total, .first = total / 3, .count = OWNED};
    ColumnMap map;
    assert_ok(job, column_map_create(&job->error, &layout, &map));
#pragma omp parallel for num_threads(4)
    for (int32_t i = 0; i < DRAWS; i++)
        column_map_add(&map, draw(total, i));
    int64_t *ghost = NULL;
    int32_t ghosts = 0;
    assert_ok(job, column_map_list(&job->error, &map, &ghost, &ghosts));
    assert_in_range(ghosts, DRAWS / 3, DRAWS / 2);
    for (int32_t i = 1; i < ghosts; i++)
        assert_true(ghost[i - 1] < ghost[i]);
    const Columns columns = {&layout, ghost, ghosts};
    for (int32_t i = 0; i < DRAWS; i++)
        assert_int_equal(columns_global(columns, column_map_local(&map, draw(total, i))), draw(total, i));
    assert_int_equal(column_map_local(&map, layout.first + 7), 7);
    free(ghost);
    column_map_destroy(&map);
}

static void ghosts_are_numbered_in_order_however_many_columns_there_are(void **state) {
    check_numbers(*state, 1 << 20);
    check_numbers(*state, 1 << 25);
    check_numbers(*state, INT64_C(1) << 61);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ghosts_are_numbered_in_order_however_many_columns_there_are)};
    return harness_run(tests, COUNT_OF(tests));
}
