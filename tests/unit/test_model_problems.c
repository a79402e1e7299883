/* Each model problem has the properties that docs/model-problems.md states. */
#include "base/integer.h"
#include "io/io.h"
#include "support/io_fixture.h"

#include <math.h>
#include <stdlib.h>

typedef struct Dense {
    int64_t n;
    int64_t entries;
    double *a;
} Dense;

static DistMatrix load(void **state, const char *source) {
    Job *job = *state;
    DistMatrix matrix;
    lamina_matrix_info info;
    assert_ok(job, io_load_matrix(job, source, NULL, NULL, &matrix, &info, NULL));
    return matrix;
}

static Dense load_dense(void **state, const char *source) {
    DistMatrix matrix = load(state, source);
    const Dense dense = {matrix.rows.total, matrix.nonzeros, fixture_dense(*state, &matrix)};
    dist_matrix_destroy(&matrix);
    return dense;
}

static double at(Dense dense, int64_t row, int64_t column) {
    return dense.a[row * dense.n + column];
}

static bool is_symmetric(Dense dense) {
    for (int64_t k = 0; k < dense.n * dense.n; k++)
        if (dense.a[k] != at(dense, k % dense.n, k / dense.n))
            return false;
    return true;
}

static double row_sum(Dense dense, int64_t row) {
    double sum = 0.0;
    for (int64_t column = 0; column < dense.n; column++)
        sum += at(dense, row, column);
    return sum;
}

/* By Gaussian elimination, which destroys the matrix and must meet no zero. */
static int64_t negative_pivots(Dense dense) {
    int64_t negative = 0;
    for (int64_t k = 0; k < dense.n; k++) {
        assert_true(fabs(at(dense, k, k)) > 1e-6);
        negative += at(dense, k, k) < 0.0;
        for (int64_t row = k + 1; row < dense.n; row++)
            for (int64_t column = dense.n - 1; column >= k && at(dense, row, k) != 0.0; column--)
                dense.a[row * dense.n + column] -= at(dense, row, k) / at(dense, k, k) * at(dense, k, column);
    }
    return negative;
}

static void definite_problems_are_symmetric_and_definite(void **state) {
    static const struct {
        const char *source;
        int rows, entries;
    } cases[] = {{"gen:poisson7:4", 64, 352},     {"gen:poisson27:4", 64, 1000},  {"gen:diffusion7:4", 64, 352},
                 {"gen:diffusion27:4", 64, 1000}, {"gen:anisotropic:4", 64, 352}, {"gen:jumps:4", 64, 352},
                 {"gen:elasticity:4", 192, 9000}, {"gen:geometric:320", 320, 0},  {"gen:shuffled:320", 320, 0},
                 {"gen:powerlaw:300", 300, 0}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        const Dense dense = load_dense(state, cases[k].source);
        assert_int_equal(dense.n, cases[k].rows);
        assert_true(cases[k].entries == 0 || dense.entries == cases[k].entries);
        assert_true(is_symmetric(dense));
        assert_int_equal(negative_pivots(dense), 0);
        free(dense.a);
    }
}

static void constant_stencils_have_their_coefficients(void **state) {
    static const struct {
        const char *source;
        double centre, in_plane, vertical, diagonal;
    } cases[] = {{"gen:poisson7:3", 6, -1, -1, 0},
                 {"gen:poisson27:3", 26, -1, -1, -1},
                 {"gen:anisotropic:3", 4.002, -1, -0.001, 0}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        const Dense dense = load_dense(state, cases[k].source);
        for (int64_t row = 0; row < 27; row++)
            assert_true(fabs(at(dense, row, row) - cases[k].centre) < 1e-14);
        assert_true(at(dense, 13, 14) == cases[k].in_plane && at(dense, 13, 10) == cases[k].in_plane);
        assert_true(at(dense, 13, 4) == cases[k].vertical && at(dense, 13, 0) == cases[k].diagonal);
        free(dense.a);
    }
}

static void jumps_follow_the_checkerboard(void **state) {
    DistMatrix matrix = load(state, "gen:jumps:16");
    const Csr *csr = &matrix.local;
    const double to_next[] = {1.0, 2e6 / (1e6 + 1.0), 1e6, 2e6 / (1e6 + 1.0)};
    for (int32_t row = 0; row < 15; row++)
        assert_true(csr->value[csr->row_begin[row + 1] - 3] == -to_next[row % 4]);
    dist_matrix_destroy(&matrix);
}

static void laplacians_have_their_weights_and_shifts(void **state) {
    static const struct {
        const char *source;
        double least_shift, most_shift;
    } cases[] = {{"gen:diffusion7:6", -1e-13, 4.5},
                 {"gen:diffusion27:6", -1e-13, 28.5},
                 {"gen:geometric:600", 0.001, 0.002},
                 {"gen:shuffled:600", 0.001, 0.002},
                 {"gen:powerlaw:600", 0.5, 1.5}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        const Dense dense = load_dense(state, cases[k].source);
        double least = 1.0;
        double most = 1.0;
        for (int64_t row = 0; row < dense.n; row++) {
            assert_true(row_sum(dense, row) >= cases[k].least_shift && row_sum(dense, row) <= cases[k].most_shift);
            for (int64_t column = 0; column < row; column++) {
                least = at(dense, row, column) != 0.0 ? fmin(least, -at(dense, row, column)) : least;
                most = fmax(most, -at(dense, row, column));
            }
        }
        assert_true(least >= 0.5 && least < 0.52 && most > 1.48 && most <= 1.5);
        free(dense.a);
    }
}

/* Away from the fixed face, the displacement u_i = sum of g[i][j] x_j + 1 takes no force if g is skew. */
static void rigid_motions_take_no_force(void **state) {
    static const double g[3][3] = {{0, 2, -3}, {-2, 0, 5}, {3, -5, 0}};
    const Dense dense = load_dense(state, "gen:elasticity:3");
    for (int64_t row = 27; row < dense.n; row++) {
        double force = 0.0;
        for (int64_t column = 0; column < dense.n; column++) {
            const int64_t x[3] = {column / 3 % 3, column / 9 % 3, column / 27};
            const double *slope = g[column % 3];
            force += at(dense, row, column) *
                     (1.0 + slope[0] * (double)x[0] + slope[1] * (double)x[1] + slope[2] * (double)x[2]);
        }
        assert_true(fabs(force) < 1e-13);
    }
    /* A top corner has one element, where K_xy / K_xx = ((lambda + mu) / 12) / ((lambda + 4 mu) / 9) and
     * lambda = 1.5 mu at a ratio of 0.3. */
    assert_true(fabs(at(dense, 78, 79) / at(dense, 78, 78) - 0.75 * 2.5 / 5.5) < 1e-14);
    free(dense.a);
}

static void convection_is_upwind(void **state) {
    const Dense dense = load_dense(state, "gen:convection:7");
    assert_false(is_symmetric(dense));
    for (int64_t row = 0; row < dense.n; row++) {
        assert_true(row_sum(dense, row) > -1e-14);
        for (int64_t column = 0; column < dense.n; column++)
            assert_true(row == column || (at(dense, row, column) <= 0.0 && at(dense, row, column) >= -3.0));
    }
    /* At X = 0, Y = 0.75 the flow is (1.5, 0, 0). */
    assert_true(at(dense, 45, 44) == -2.5 && at(dense, 45, 46) == -1.0);
    free(dense.a);
}

static void darcy_is_a_saddle_point(void **state) {
    const Dense dense = load_dense(state, "gen:darcy:3");
    assert_int_equal(dense.n, 4 * 27);
    assert_true(is_symmetric(dense));
    for (int64_t row = 3; row < dense.n; row += 4)
        for (int64_t column = 3; column < dense.n; column += 4)
            assert_true(at(dense, row, column) == 0.0);
    assert_int_equal(negative_pivots(dense), 27);
    free(dense.a);
}

static int64_t bandwidth(const Csr *csr) {
    int64_t widest = 0;
    for (int32_t row = 0; row < csr->rows; row++)
        widest = larger(widest, row - csr->column[csr->row_begin[row]]);
    return widest;
}

static void shuffling_changes_only_the_numbering(void **state) {
    DistMatrix ordered = load(state, "gen:geometric:40000");
    DistMatrix shuffled = load(state, "gen:shuffled:40000");
    assert_in_range(ordered.nonzeros, 20 * 40000, 22 * 40000);
    assert_true(bandwidth(&ordered.local) < 2200 && bandwidth(&shuffled.local) > 39000);
    assert_int_equal(ordered.nonzeros, shuffled.nonzeros);
    uint64_t difference = 0;
    for (int64_t k = 0; k < ordered.nonzeros; k++)
        difference +=
            (uint64_t)ldexp(fabs(ordered.local.value[k]), 53) - (uint64_t)ldexp(fabs(shuffled.local.value[k]), 53);
    assert_int_equal(difference, 0);
    dist_matrix_destroy(&ordered);
    dist_matrix_destroy(&shuffled);
}

static void degrees_follow_a_power_law(void **state) {
    enum { ROWS = 50000 };
    DistMatrix matrix = load(state, "gen:powerlaw:50000");
    assert_in_range(matrix.nonzeros, 16.7 * ROWS, 17.3 * ROWS);
    double above_10 = 0;
    double above_100[2] = {0}; /* in each half of the rows */
    for (int32_t row = 0; row < ROWS; row++) {
        above_10 += csr_row_length(&matrix.local, row) > 10;
        above_100[row >= ROWS / 2] += csr_row_length(&matrix.local, row) > 100;
    }
    assert_true(fabs(1.0 + log10(above_10 / (above_100[0] + above_100[1])) - 2.1) < 0.15);
    assert_true(fabs(above_100[0] / above_100[1] - 1.0) < 0.25);
    dist_matrix_destroy(&matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(definite_problems_are_symmetric_and_definite),
                                       cmocka_unit_test(constant_stencils_have_their_coefficients),
                                       cmocka_unit_test(jumps_follow_the_checkerboard),
                                       cmocka_unit_test(laplacians_have_their_weights_and_shifts),
                                       cmocka_unit_test(rigid_motions_take_no_force),
                                       cmocka_unit_test(convection_is_upwind),
                                       cmocka_unit_test(darcy_is_a_saddle_point),
                                       cmocka_unit_test(shuffling_changes_only_the_numbering),
                                       cmocka_unit_test(degrees_follow_a_power_law)};
    return harness_run(tests, COUNT_OF(tests));
}
