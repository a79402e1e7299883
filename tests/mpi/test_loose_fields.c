/* Convection and diffusion of two fields that drive each other, in units a million apart. */
#include "support/caller.h"

#include <math.h>
#include <string.h>

enum { SIDE = 104, FIELDS = 2, LONGEST_ROW = 6 };

/* Returns whether `auto` split the fields. x = 1 must come out. */
static bool splits_fields(const Job *job, double coupling) {
    const int32_t first = FIELDS * SIDE * (SIDE * job->rank / job->ranks);
    const int32_t count = FIELDS * SIDE * (SIDE * (job->rank + 1) / job->ranks) - first;
    int32_t *offsets = test_calloc((size_t)count + 1, sizeof *offsets);
    int32_t *columns = test_calloc((size_t)count * LONGEST_ROW, sizeof *columns);
    double *values = test_calloc((size_t)count * (LONGEST_ROW + 2), sizeof *values);
    double *b = values + (ptrdiff_t)count * LONGEST_ROW, *x = b + count;
    for (int32_t row = first, entry = 0; row < first + count; offsets[++row - first] = entry) {
        const int32_t i = row / FIELDS % SIDE, j = row / FIELDS / SIDE;
        const double unit = row % FIELDS == 0 ? 1 : 1e6;
        const int32_t near[LONGEST_ROW] = {row,
                                           row ^ 1,
                                           i > 0 ? row - FIELDS : -1,
                                           i < SIDE - 1 ? row + FIELDS : -1,
                                           j > 0 ? row - FIELDS * SIDE : -1,
                                           j < SIDE - 1 ? row + FIELDS * SIDE : -1};
        const double weights[LONGEST_ROW] = {4, row % FIELDS == 0 ? coupling : -coupling, -1.2, -0.8, -1, -1};
        for (int32_t k = 0; k < LONGEST_ROW; k++) {
            columns[entry] = near[k];
            values[entry] = unit * weights[k];
            b[row - first] += near[k] >= 0 ? values[entry++] : 0;
        }
    }
    Caller caller = {0};
    lamina_vector *fields = NULL;
    const lamina_rows rows = {
        .count = count, .offsets = offsets, .columns = columns, .values = values, .offset_size = 4, .column_size = 4};
    assert_done(&caller, lamina_context_create(job->comm, NULL, NULL, &caller.context));
    assert_done(&caller, lamina_matrix_create(caller.context, &rows, &caller.matrix));
    assert_done(&caller, lamina_vector_create(caller.matrix, LAMINA_SOLUTION, &fields));
    for (int32_t row = 0; row < count; row++)
        lamina_vector_values(fields, NULL, NULL)[row] = row % FIELDS;
    assert_done(&caller, lamina_matrix_set_fields(caller.matrix, fields));
    caller.solver = caller_make_solver(&caller, "");
    assert_done(&caller, lamina_solve(caller.solver, b, x, &caller.result));
    for (int32_t row = 0; row < count; row++)
        assert_true(fabs(x[row] - 1) < 1e-5);
    const bool splits = strcmp(caller.result.preconditioner, "fieldsplit") == 0;
    lamina_vector_destroy(fields);
    lamina_solver_destroy(caller.solver);
    lamina_matrix_destroy(caller.matrix);
    lamina_context_destroy(caller.context);
    test_free(offsets);
    test_free(columns);
    test_free(values);
    return splits;
}

static void only_loose_fields_get_multigrid_each(void **state) {
    assert_true(splits_fields(*state, 0.003));
    assert_false(splits_fields(*state, 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_loose_fields_get_multigrid_each)};
    return harness_run(tests, COUNT_OF(tests));
}
