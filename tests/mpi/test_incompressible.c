/* Telling a nearly incompressible solid from its nodes' own blocks. */
#include "graph/components.h"
#include "support/rig.h"

/* Each block is that of a node in one linear tetrahedron, with a shear modulus of 1. */
static bool is_found(Job *job, double lambda, bool has_roller) {
    enum { ROWS = 840 };
    static double a[ROWS][ROWS];
    const double gradient[] = {1.0 / 3, 2.0 / 3, 2.0 / 3};
    for (int32_t row = 0; row < ROWS; row++) {
        for (int32_t i = row % 3, j = 0; j < 3; j++) {
            const bool is_fixed = has_roller && (i == 0 || j == 0);
            a[row][row - i + j] = is_fixed ? 1e-9 * (i == j) : (lambda + 1) * gradient[i] * gradient[j] + (i == j);
        }
    }
    Rig *rig = rig_from_dense(job, ROWS, &a[0][0]);
    const bool found = components_are_incompressible(job, &rig->matrix, 3);
    rig_destroy(rig);
    return found;
}

static void rubber_is_told_from_steel_and_from_a_roller(void **state) {
    assert_true(is_found(*state, 99, false));
    assert_false(is_found(*state, 1.5, false));
    assert_false(is_found(*state, 1.5, true));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rubber_is_told_from_steel_and_from_a_roller)};
    return harness_run(tests, COUNT_OF(tests));
}
