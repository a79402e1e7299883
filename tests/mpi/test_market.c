/* Random matrices, written in random ways by printf, must read back as the dense arrays that they came from. */
#include "base/text.h"
#include "io/io.h"
#include "support/io_fixture.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_SIDE = 14, REAL = 0, INTEGER, PATTERN };

static const char *const fields[] = {"real", "integer", "pattern"};
static const char *const symmetries[] = {"skew-symmetric", "general", "symmetric"}; /* by mirror + 1 */

typedef struct Sample {
    uint64_t random;
    FILE *out;
    bool untidy;
    const char *newline;
    int field;
    int mirror;
    int64_t rows;
    int64_t columns;
    int64_t duplicates;
    double dense[MOST_SIDE * MOST_SIDE];
    int listed[MOST_SIDE * MOST_SIDE];
} Sample;

static int64_t draw(Sample *sample, int64_t below) {
    return fixture_draw(&sample->random, below);
}

static const char *gap(Sample *sample, int64_t least) {
    static const char *const gaps[] = {"", " ", "\t", "   ", " \t "};
    return gaps[sample->untidy ? least + draw(sample, 5 - least) : least];
}

static void end_line(Sample *sample) {
    static const char *const fillers[] = {"", "  ", "% 1 1 1", " %"};
    fprintf(sample->out, "%s%s", gap(sample, 0), sample->newline);
    while (sample->untidy && draw(sample, 5) == 0)
        fprintf(sample->out, "%s%s", fillers[draw(sample, 4)], sample->newline);
}

/* Values that may be summed are whole numbers, whose sum is the same in any order. */
static double put_value(Sample *sample, bool summed) {
    if (sample->field == PATTERN)
        return 1.0;
    double value = (double)(draw(sample, 41) - 20);
    if (sample->field == REAL && !summed && draw(sample, 8) > 0)
        value = ldexp((double)(draw(sample, INT64_C(1) << 54) - (INT64_C(1) << 53)), (int)draw(sample, 2000) - 1100);
    const int64_t style = sample->field == REAL && sample->untidy ? draw(sample, 5) : 0;
    char text[48];
    text_format(text, sizeof text, style == 0 ? "%.17g" : "%+.16E", value);
    char *mark = strchr(text, 'E');
    if (style == 2 || style == 3)
        *mark = style == 2 ? 'D' : 'd';
    if (style == 4 && strlen(mark) == 5)
        memmove(mark, mark + 1, strlen(mark));
    fprintf(sample->out, "%s%s", gap(sample, 1), text);
    return value;
}

static void add_entry(Sample *sample, int64_t row, int64_t column, double value) {
    sample->duplicates += sample->listed[row * sample->columns + column]++ > 0;
    sample->dense[row * sample->columns + column] += value;
    if (row != column && sample->mirror != 0)
        sample->dense[column * sample->columns + row] += sample->mirror * value;
}

static void put_array(Sample *sample) {
    for (int64_t column = 0; column < sample->columns; column++) {
        for (int64_t row = sample->mirror == 0 ? 0 : column + (sample->mirror < 0); row < sample->rows; row++) {
            end_line(sample);
            add_entry(sample, row, column, put_value(sample, false));
        }
    }
}

static void put_coordinates(Sample *sample) {
    const bool upper = draw(sample, 2);
    const bool repeats = draw(sample, 2);
    int64_t places[2 * MOST_SIDE * MOST_SIDE];
    bool taken[MOST_SIDE * MOST_SIDE] = {false};
    int64_t count = 0;
    for (int64_t tries = draw(sample, 2 * sample->rows * sample->columns); tries > 0; tries--) {
        const int64_t place = draw(sample, sample->rows * sample->columns);
        const int64_t depth = (place / sample->columns - place % sample->columns) * (upper ? -1 : 1);
        if ((repeats || !taken[place]) && (sample->mirror == 0 || depth >= (sample->mirror < 0)))
            places[count++] = place;
        taken[place] = true;
    }
    fprintf(sample->out, " %" PRId64, count);
    for (int64_t k = 0; k < count; k++) {
        static const char *const prefixes[] = {"", "", "+", "0000000", "00000000000000000000"};
        const int64_t row = places[k] / sample->columns;
        const int64_t column = places[k] % sample->columns;
        end_line(sample);
        fputs(gap(sample, 0), sample->out);
        fprintf(sample->out, "%s%" PRId64, prefixes[sample->untidy ? draw(sample, 5) : 0], row + 1);
        fprintf(sample->out, "%s%" PRId64, gap(sample, 1), column + 1);
        add_entry(sample, row, column, put_value(sample, repeats));
    }
}

static void write_sample(const Job *job, Sample *sample) {
    char *text = NULL;
    size_t length = 0;
    sample->out = open_memstream(&text, &length);
    sample->untidy = draw(sample, 2);
    sample->newline = draw(sample, 3) == 0 ? "\r\n" : "\n";
    sample->field = (int)draw(sample, 3);
    const bool array = sample->field != PATTERN && draw(sample, 2);
    fputs(sample->untidy ? "\xef\xbb\xbf%%matrixMARKET  Matrix" : "%%MatrixMarket matrix", sample->out);
    fprintf(sample->out, " %s %s %s", array ? "array" : "coordinate", fields[sample->field],
            symmetries[sample->mirror + 1]);
    end_line(sample);
    fprintf(sample->out, "%" PRId64 " %" PRId64, sample->rows, sample->columns);
    (array ? put_array : put_coordinates)(sample);
    if (draw(sample, 3) > 0)
        end_line(sample);
    assert_int_equal(fclose(sample->out), 0);
    fixture_write(job, "a.mtx", text, length, draw(sample, 3) == 0 ? (Packing)draw(sample, PACKINGS) : PACK_NONE);
    free(text);
}

static void matrices_read_back(void **state) {
    Job job = *(Job *)*state;
    for (uint64_t seed = 0; seed < 150; seed++) {
        Sample sample = {.random = seed};
        job.threads = 1 + (int)((seed + (uint64_t)job.rank) % 3);
        sample.mirror = (int)draw(&sample, 3) - 1;
        sample.rows = 1 + draw(&sample, MOST_SIDE);
        sample.columns = sample.mirror == 0 && draw(&sample, 2) ? 1 + draw(&sample, MOST_SIDE) : sample.rows;
        write_sample(&job, &sample);

        DistMatrix matrix;
        lamina_matrix_info info;
        assert_ok(&job, io_load_matrix(&job, "a.mtx", NULL, NULL, &matrix, &info, NULL));
        fixture_check_matrix(&job, &matrix);
        assert_int_equal(info.rows, sample.rows);
        assert_int_equal(info.columns, sample.columns);
        assert_int_equal(info.duplicates, sample.duplicates);
        assert_string_equal(info.field, fields[sample.field]);
        assert_string_equal(info.symmetry, symmetries[sample.mirror + 1]);
        double *dense = fixture_dense(&job, &matrix);
        for (int64_t k = 0; k < sample.rows * sample.columns; k++)
            if (dense[k] != sample.dense[k])
                fail_msg("seed %" PRIu64 ": %a read as %a", seed, sample.dense[k], dense[k]);
        free(dense);
        dist_matrix_destroy(&matrix);
    }
}

static void vectors_read_back(void **state) {
    Job *job = *state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        Sample sample = {.random = seed, .columns = 1};
        Layout layout;
        assert_ok(job, layout_create(job, (int64_t)(seed >> job->rank) % 3 + (job->rank == 0), &layout));
        sample.rows = layout.total;
        write_sample(job, &sample);
        double values[MOST_SIDE] = {NAN, NAN, NAN};
        assert_ok(job, io_load_vector(job, "a.mtx", (VectorRole){0},
                                      &(DistVector){&layout, 1, VECTOR_REAL, .values = values}));
        for (int32_t k = 0; k < layout.count; k++)
            assert_true(values[k] == sample.dense[layout.first + k]);
        layout_destroy(&layout);
    }
}

enum { LONG_ROWS = 200000 };

/* Entry (i, i) is i and entry (i, 1) is -i, counting from 1. It spans several buffers, blocks and dealt pieces. */
static char *long_file(size_t *length) {
    char *text = NULL;
    FILE *out = open_memstream(&text, length);
    fprintf(out, "%%%%MatrixMarket matrix coordinate real symmetric\n%d %d %d\n", LONG_ROWS, LONG_ROWS,
            2 * LONG_ROWS - 1);
    for (int row = 1; row <= LONG_ROWS; row++)
        fprintf(out, "%d %d %d.000000000\n", row, row, row);
    for (int row = LONG_ROWS; row > 1; row--)
        fprintf(out, "%d 1 -%d.000000000\n", row, row);
    assert_int_equal(fclose(out), 0);
    return text;
}

static void check_long_file(Job *job, const char *path) {
    DistMatrix matrix;
    lamina_matrix_info info;
    assert_ok(job, io_load_matrix(job, path, NULL, NULL, &matrix, &info, NULL));
    fixture_check_matrix(job, &matrix);
    assert_int_equal(info.entries, 3 * LONG_ROWS - 2);
    const Csr *csr = &matrix.local;
    for (int32_t row = 0; row < csr->rows; row++) {
        for (int64_t k = csr->row_begin[row]; k < csr->row_begin[row + 1]; k++) {
            const int64_t i = matrix.rows.first + row;
            const int64_t j = dist_matrix_global_column(&matrix, csr->column[k]);
            assert_true(i == j ? csr->value[k] == (double)(i + 1)
                               : i * j == 0 && csr->value[k] == (double)-(i + j + 1));
        }
    }
    dist_matrix_destroy(&matrix);
}

static void long_files_read_in_place_packed_and_piped(void **state) {
    Job *job = *state;
    size_t length = 0;
    char *text = job->rank == 0 ? long_file(&length) : NULL;
    fixture_write(job, "long.mtx", text, length, PACK_NONE);
    check_long_file(job, "long.mtx");
    fixture_write(job, "long.mtx.gz", text, length, PACK_GZIP);
    check_long_file(job, "long.mtx.gz");
    free(text);

    /* Only rank 0 can reach these two. */
    check_long_file(job, job->rank == 0 ? "long.mtx" : "elsewhere.mtx");
    FILE *pipe = job->rank == 0 ? popen("cat long.mtx", "r") : NULL; // NOLINT(cert-env33-c): a fixed command
    char path[32] = "pipe";
    if (pipe != NULL)
        text_format(path, sizeof path, "/dev/fd/%d", fileno(pipe));
    check_long_file(job, path);
    if (pipe != NULL)
        assert_int_equal(pclose(pipe), 0);
}

/* As where the hosts of a job each write a file to their own disk. */
static void namesakes_of_one_size_and_second_are_not_mixed(void **state) {
    enum { ROWS = 8 };
    Job *job = *state;
    char path[32];
    text_format(path, sizeof path, "host%d.mtx", job->rank);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %d\n", ROWS, ROWS, ROWS);
    for (int row = 1; row <= ROWS; row++)
        fprintf(file, "%d %d %d\n", row, row, job->rank + 1);
    assert_int_equal(fclose(file), 0);
    const struct timespec time = {.tv_sec = 1700000000, .tv_nsec = 1000000L * job->rank};
    assert_int_equal(utimensat(AT_FDCWD, path, (const struct timespec[]){time, time}, 0), 0);
    DistMatrix matrix;
    lamina_matrix_info info;
    assert_ok(job, io_load_matrix(job, path, NULL, NULL, &matrix, &info, NULL));
    assert_int_equal(matrix.nonzeros, ROWS);
    for (int64_t k = 0; k < csr_nonzeros(&matrix.local); k++)
        assert_true(matrix.local.value[k] == 1);
    dist_matrix_destroy(&matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(matrices_read_back), cmocka_unit_test(vectors_read_back),
                                       cmocka_unit_test(long_files_read_in_place_packed_and_piped),
                                       cmocka_unit_test(namesakes_of_one_size_and_second_are_not_mixed)};
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
