/* A complex file loads as its real equivalent, and vectors of any shape survive a file. */
#include "base/random.h"
#include "io/io.h"
#include "io/save.h"
#include "support/io_fixture.h"

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SIDE = 12 };
typedef enum Symmetry { GENERAL, SYMMETRIC, HERMITIAN, SKEW, SYMMETRIES } Symmetry;

typedef struct Sample {
    uint64_t random;
    Symmetry symmetry;
    bool array;
    int rows;
    int columns;
    int listed;
    int duplicates;
    bool stored[MOST_SIDE][MOST_SIDE];
    double complex dense[MOST_SIDE][MOST_SIDE];
} Sample;

/* Small multiples of a quarter, so that sums are exact. */
static void list_entry(Sample *sample, FILE *out, int row, int column) {
    const double real = (double)(fixture_draw(&sample->random, 7) - 3) / 4;
    const bool must_be_real = sample->symmetry == HERMITIAN && row == column;
    const double imaginary = must_be_real ? 0 : (double)(fixture_draw(&sample->random, 7) - 3) / 4;
    if (!sample->array)
        fprintf(out, "%d %d ", row + 1, column + 1);
    fprintf(out, fixture_draw(&sample->random, 4) == 0 ? "%+.2f\t%+.2fD0\r\n%% a comment\n" : "%g %g\n", real,
            imaginary);
    sample->listed++;
    sample->duplicates += sample->stored[row][column];
    const double complex value = real + imaginary * (double complex)I;
    sample->stored[row][column] = !sample->array || value != 0;
    sample->dense[row][column] += value;
    if (sample->symmetry != GENERAL && row != column) {
        sample->stored[column][row] = sample->stored[row][column];
        sample->dense[column][row] += sample->symmetry == HERMITIAN ? conj(value)
                                      : sample->symmetry == SKEW    ? -value
                                                                    : value;
    }
}

static void write_sample(const Job *job, Sample *sample) {
    static const char *const names[SYMMETRIES] = {"general", "symmetric", "hermitian", "skew-symmetric"};
    char *body = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&body, &length);
    for (int column = 0; column < sample->columns; column++)
        for (int row = sample->symmetry == GENERAL ? 0 : column + (sample->symmetry == SKEW); row < sample->rows; row++)
            for (int64_t times = sample->array ? 1 : fixture_draw(&sample->random, 7) - 3; times > 0; times--)
                list_entry(sample, out, row, column);
    assert_int_equal(fclose(out), 0);
    char *text = NULL;
    out = open_memstream(&text, &length);
    fprintf(out, "%%%%MatrixMarket matrix %s complex %s\n%d %d", sample->array ? "array" : "coordinate",
            names[sample->symmetry], sample->rows, sample->columns);
    if (!sample->array)
        fprintf(out, " %d", sample->listed);
    fprintf(out, "\n%s", body);
    assert_int_equal(fclose(out), 0);
    fixture_write(job, "a.mtx", text, length, PACK_NONE);
    free(text);
    free(body);
}

static void check_equivalent(const Job *job, const Sample *sample, const DistMatrix *matrix,
                             const lamina_matrix_info *info) {
    fixture_check_matrix(job, matrix);
    assert_true(matrix->is_complex && matrix->rows.count % 2 == 0 && matrix->columns.count % 2 == 0);
    assert_true(info->rows == sample->rows && info->columns == sample->columns);
    assert_int_equal(info->duplicates, sample->duplicates);
    double *dense = fixture_dense(job, matrix);
    int entries = 0;
    for (int64_t row = 0; row < sample->rows; row++) {
        const double *upper = dense + 2 * row * matrix->columns.total;
        const double *lower = upper + matrix->columns.total;
        for (int64_t column = 0; column < sample->columns; column++) {
            const double complex value = sample->dense[row][column];
            assert_true(upper[2 * column] == creal(value) && upper[2 * column + 1] == -cimag(value));
            assert_true(lower[2 * column] == cimag(value) && lower[2 * column + 1] == creal(value));
            entries += sample->stored[row][column];
        }
    }
    assert_int_equal(info->entries, entries);
    free(dense);
}

static void each_kind_loads_as_its_real_equivalent(void **state) {
    Job job = *(Job *)*state;
    for (uint64_t seed = 0; seed < 96; seed++) {
        Sample sample = {.random = seed, .symmetry = (Symmetry)(seed % SYMMETRIES), .array = seed / SYMMETRIES % 2};
        sample.rows = sample.columns = 1 + (int)fixture_draw(&sample.random, MOST_SIDE);
        if (sample.symmetry == GENERAL) /* with twice the rows, the pairs look square */
            sample.columns = seed % 3 == 0 ? (sample.rows + 1) / 2 : 1 + (int)fixture_draw(&sample.random, MOST_SIDE);
        job.threads = 1 + (int)(seed % 3);
        write_sample(&job, &sample);
        DistMatrix matrix;
        lamina_matrix_info info;
        assert_ok(&job, io_load_matrix(&job, "a.mtx", NULL, NULL, &matrix, &info, NULL));
        check_equivalent(&job, &sample, &matrix, &info);
        dist_matrix_destroy(&matrix);
    }
}

static void rounded_sums_stay_hermitian(void **state) {
    static const char text[] =
        "%%MatrixMarket matrix coordinate complex hermitian\n2 2 3\n2 1 1 0.1\n2 1 1 0.2\n2 1 1 0.3\n";
    Job *job = *state;
    fixture_write(job, "a.mtx", text, strlen(text), PACK_NONE);
    DistMatrix matrix;
    lamina_matrix_info info;
    assert_ok(job, io_load_matrix(job, "a.mtx", NULL, NULL, &matrix, &info, NULL));
    double *dense = fixture_dense(job, &matrix);
    for (int k = 0; k < 16; k++)
        assert_true(dense[k] == dense[k % 4 * 4 + k / 4]);
    free(dense);
    dist_matrix_destroy(&matrix);
}

/* The second rank owns nothing. */
static void check_round_trip(Job *job, VectorField field, int32_t columns) {
    Layout layout;
    assert_ok(job, layout_create(job, job->rank == 1 ? 0 : 14 + 2 * job->rank, &layout));
    DistVector saved = {.layout = &layout, .columns = columns, .field = field};
    assert_ok(job, dist_vector_allocate(job, &saved));
    const int64_t count = (int64_t)dist_vector_real_columns(&saved) * layout.count;
    for (int64_t k = 0; k < count; k++)
        saved.values[k] = k % 5 == 0 ? -0.0 : k % 3 == 0 ? 0 : random_unit((uint64_t)job->rank, (uint64_t)k) * 1e-300;
    assert_ok(job, io_save_vector(job, (Destination){.path = "x.mtx"}, "x", &saved));
    DistVector loaded = {.layout = &layout, .field = field == VECTOR_SPLIT ? VECTOR_REAL : field};
    assert_ok(job, io_load_vector(job, "x.mtx", (VectorRole){0}, &loaded));
    assert_true(loaded.columns == columns && loaded.field == field);
    assert_memory_equal(loaded.values, saved.values, (size_t)count * sizeof *saved.values);
    free(loaded.values);
    free(saved.values);
    layout_destroy(&layout);
}

static void vectors_of_each_shape_keep_their_bits(void **state) {
    Job job = *(Job *)*state;
    job.threads = 2;
    for (VectorField field = VECTOR_REAL; field <= VECTOR_SPLIT; field++)
        for (int32_t columns = 1; columns <= 7; columns += 6)
            check_round_trip(&job, field, columns);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_kind_loads_as_its_real_equivalent),
                                       cmocka_unit_test(rounded_sums_stay_hermitian),
                                       cmocka_unit_test(vectors_of_each_shape_keep_their_bits)};
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
