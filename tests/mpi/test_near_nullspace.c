/* The near-null vectors that a matrix keeps. */
#include "comm/host_vector.h"
#include "io/io.h"
#include "sparse/hints.h"
#include "sparse/host_operator.h"
#include "support/io_fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 6, FACE_ROWS = 3 * SIDE * SIDE };

static const double *mode_of(const DistMatrix *matrix, int64_t index) {
    return matrix->near_nullspace + index * matrix->rows.count;
}

static DistMatrix load(Job *job, const char *source) {
    DistMatrix matrix;
    lamina_matrix_info info;
    assert_ok(job, io_load_matrix(job, source, NULL, NULL, &matrix, &info, NULL));
    return matrix;
}

static void rigid_motions_strain_only_the_fixed_face(void **state) {
    Job *job = *state;
    DistMatrix matrix = load(job, "gen:elasticity:6");
    assert_int_equal(matrix.near_nullspace_size, 6);
    HostOperator host;
    assert_ok(job, host_operator_create(job, &matrix, &host));
    double force[SIDE * FACE_ROWS];
    for (int32_t index = 0; index < matrix.near_nullspace_size; index++) {
        host_multiply(&host, mode_of(&matrix, index), force);
        assert_true(host_norms(job, force, matrix.rows.count).largest > 0.01);
        for (int32_t row = 0; row < matrix.rows.count; row++)
            assert_true(matrix.rows.first + row < FACE_ROWS || fabs(force[row]) < 1e-13);
    }
    host_operator_destroy(&host);
    dist_matrix_destroy(&matrix);
}

static void rigid_motions_are_orthogonal_and_the_same_everywhere(void **state) {
    Job alone;
    job_create(&alone, MPI_COMM_SELF, NULL, NULL);
    DistMatrix whole = load(&alone, "gen:elasticity:6");
    DistMatrix part = load(*state, "gen:elasticity:6");
    for (int32_t index = 0; index < whole.near_nullspace_size; index++) {
        assert_memory_equal(mode_of(&part, index), mode_of(&whole, index) + part.rows.first,
                            (size_t)part.rows.count * sizeof(double));
        for (int32_t other = 0; other <= index; other++) {
            double product = 0;
            for (int32_t row = 0; row < whole.rows.count; row++)
                product += mode_of(&whole, index)[row] * mode_of(&whole, other)[row];
            assert_int_equal(product != 0, other == index);
        }
    }
    dist_matrix_destroy(&part);
    dist_matrix_destroy(&whole);
    job_destroy(&alone);
}

static void given_modes_replace_the_old_unless_refused(void **state) {
    Job *job = *state;
    DistMatrix matrix = load(job, "gen:elasticity:2");
    DistVector given = {.layout = &matrix.columns, .columns = 2};
    assert_ok(job, dist_vector_allocate(job, &given));
    for (int32_t row = 0; row < matrix.rows.count; row++) {
        *dist_vector_at(&given, row, 0, 0) = ldexp((double)(matrix.rows.first + row), -1070);
        *dist_vector_at(&given, row, 1, 0) = matrix.rows.first + row == 20 ? NAN : 1;
    }
    fixture_check_refusal(job, dist_matrix_set_near_nullspace(job, &matrix, &given), LAMINA_BAD_INPUT,
                          "column 2 of the near-null vectors has a value that is not finite");
    DistMatrix other = load(job, "gen:poisson7:2");
    fixture_check_refusal(job, dist_matrix_set_near_nullspace(job, &other, &given), LAMINA_BAD_INPUT,
                          "made from this matrix");
    assert_null(other.near_nullspace);
    assert_int_equal(matrix.near_nullspace_size, 6);

    given.columns = 1;
    assert_ok(job, dist_matrix_set_near_nullspace(job, &matrix, &given));
    free(given.values);
    assert_int_equal(matrix.near_nullspace_size, 1);
    for (int32_t row = 0; row < matrix.rows.count; row++)
        assert_true(16 * matrix.near_nullspace[row] == (double)(matrix.rows.first + row));
    dist_matrix_destroy(&other);
    dist_matrix_destroy(&matrix);
}

static void a_complex_mode_is_also_kept_times_i(void **state) {
    static const char diagonal[] = "%%MatrixMarket matrix coordinate complex general\n2 2 2\n1 1 1 1\n2 2 1 1\n";
    static const char modes[] = "%%MatrixMarket matrix array complex general\n2 2\n1 2\n3 4\n8 0\n0 -2\n";
    static const double expected[][4] = {
        {0.25, 0.5, 0.75, 1}, {-0.5, 0.25, -1, 0.75}, {1, 0, 0, -0.25}, {0, 1, 0.25, 0}};
    Job *job = *state;
    fixture_write(job, "a.mtx", diagonal, strlen(diagonal), PACK_NONE);
    fixture_write(job, "v.mtx", modes, strlen(modes), PACK_NONE);
    DistMatrix matrix = load(job, "a.mtx");
    DistVector given = {.layout = &matrix.columns, .field = VECTOR_INTERLEAVED};
    assert_ok(job, io_load_vector(job, "v.mtx", (VectorRole){0}, &given));
    assert_ok(job, dist_matrix_set_near_nullspace(job, &matrix, &given));
    assert_int_equal(matrix.near_nullspace_size, COUNT_OF(expected));
    for (int32_t index = 0; index < (int32_t)COUNT_OF(expected); index++)
        for (int32_t row = 0; row < matrix.rows.count; row++)
            assert_true(mode_of(&matrix, index)[row] == expected[index][matrix.rows.first + row]);
    free(given.values);
    dist_matrix_destroy(&matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rigid_motions_strain_only_the_fixed_face),
                                       cmocka_unit_test(rigid_motions_are_orthogonal_and_the_same_everywhere),
                                       cmocka_unit_test(given_modes_replace_the_old_unless_refused),
                                       cmocka_unit_test(a_complex_mode_is_also_kept_times_i)};
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
