/* A bad file gets the message of its first fault, with the true line number, on every rank. */
#include "base/text.h"
#include "io/io.h"
#include "io/text/stream.h"
#include "sparse/assembly/balance.h"
#include "support/io_fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BANNER "%%MatrixMarket matrix "
#define GENERAL BANNER "coordinate real general\n"

static Status load(Job *job, const char *path) {
    DistMatrix matrix;
    lamina_matrix_info info;
    const Status status = io_load_matrix(job, path, NULL, NULL, &matrix, &info, NULL);
    dist_matrix_destroy(&matrix);
    return status;
}

static void small_files_are_refused(void **state) {
    static const char *const cases[][2] = {
        {"", "a.mtx: the file is empty"},
        {"1 1\n", "a.mtx:1: this is not a matrix in a format that is read"},
        {"\x1b[2J\xff\n", "begins with \"\\x1b[2J\\xff\""},
        {"\xff\xfe%", "UTF-16"},
        {BANNER "coordinate real general\r1 1 1\r1 1 1\r", "a.mtx:1: the lines end in a carriage return"},
        {BANNER "coordinate real general more\n", "a.mtx:1: unexpected \"more\""},
        {BANNER "coordinate real\n", "a.mtx:1: the banner ends before its symmetry"},
        {BANNER "sparse real general\n", "a.mtx:1: unknown format \"sparse\""},
        {BANNER "coordinate complex general\n1 1 1\n1 1 1\n", "a.mtx:3: expected \"ROW COLUMN REAL IMAGINARY\""},
        {BANNER "coordinate complex general\n1 1 1\n1 1 1-2\n", "a.mtx:3: expected"},
        {BANNER "coordinate complex general\n1 1 1\n1 1 1 2 3\n", "a.mtx:3: expected"},
        {BANNER "coordinate complex general\n1 1 1\n1 1 1 2i\n", "a.mtx:3: the value \"2i\" is not a number"},
        {BANNER "coordinate complex general\n1 1 1\n1 1 1 inf\n", "a.mtx:3: the value \"inf\" is not finite"},
        {BANNER "coordinate complex general\n2 2 1\n1 3 1 0\n", "a.mtx:3: the column index \"3\" is outside 1 to 2"},
        {BANNER "coordinate complex general\n2 2 2\n2 1 0 1e308\n2 1 0 1e308\n", "a.mtx: repeated nonzeros of row 2"},
        {BANNER "coordinate complex hermitian\n2 2 2\n2 1 1 1\n%\n2 2 1 1\n", "a.mtx:5: a hermitian matrix has a real"},
        {BANNER "coordinate complex hermitian\n2 2 2\n2 1 1 1\n1 2 1 -1\n", "a.mtx:4: this entry is above"},
        {BANNER "coordinate complex skew-symmetric\n2 2 1\n2 2 0 1\n", "a.mtx:3: a skew-symmetric matrix has"},
        {BANNER "array complex hermitian\n3 3\n1 0\n1 1\n1 1\n\n1 1\n1 1\n1 1\n", "a.mtx:7: a hermitian matrix has"},
        {BANNER "array complex general\n2 1\n1 0\n1\n", "a.mtx:4: expected \"REAL IMAGINARY\""},
        {BANNER "array real general\n2 2\n1 2\n3 4\n", "a.mtx:3: expected \"VALUE\""},
        {BANNER "coordinate integer general\n1 1 1\n1 1 1,000\n", "a.mtx:3: the integer \"1,000\" has a comma"},
        {GENERAL "2 2 2\n1 1 1,000\n2 2 2.5\n", "a.mtx:4: the value \"2.5\" has a point and earlier ones"},
        {GENERAL "1 1 1\n1,1,2.5\n", "put spaces between the numbers"},
        {GENERAL "%%AMGX 2 2 diagonal\n2 2 0\n", "a.mtx:3: the file ends 1 line short"},
        {GENERAL "%%AMGX 2 2 diagonal\n2 2 0\n1 2 3\n", "a.mtx:4: expected the 4 numbers of a diagonal block"},
        {GENERAL "%%AMGX 2 1 diagonal\n2 2 0\n", "a.mtx:3: AMGX's \"diagonal\" needs a square matrix"},
        {GENERAL "%%AMGX rsh\n2 2 0\n", "a.mtx:2: unknown AMGX keyword \"rsh\""},
        {GENERAL "%%AMGX base0\n2 2 1\n2 0 1\n", "a.mtx:4: the row index \"2\" is outside 0 to 1"},
        {GENERAL "%%AMGX base0\n2 2 1\n1 .5 1\n", "a.mtx:4: the column index \".5\""},
        {GENERAL "%%AMGX rhs\n2 2 1\n1 1 1\n5\n6\n", "a.mtx:5: expected 2, the length of the \"rhs\""},
        {GENERAL "%%AMGX rhs\n2 2 1\n1 1 1\n2\n6\n", "a.mtx:6: the file ends 1 line short"},
        {GENERAL "%%AMGX rhs\n1 1 1\n1 1 1\n1\n6\n1\n7\n", "a.mtx:7: \"1\" follows the last vector"},
        {"\x93NUMPY\x01", "a.mtx: the NumPy header is damaged"},
        {"<!DOCTYPE html>\n", "a.mtx: this is a web page"},
        {BANNER "array pattern general\n1 1\n", "a.mtx:1: an array cannot be a pattern"},
        {GENERAL "%\n", "a.mtx:2: the file ends before its size line"},
        {GENERAL "\n3 3\n", "a.mtx:3: the size line is \"3 3\""},
        {GENERAL "3 -3 0\n", "a.mtx:2: the size line"},
        {GENERAL "99999999999999999999 1 1\n", "a.mtx:2: the size \"99999999999999999999\" is past the limit"},
        {GENERAL "2000000000 2000000000 1\n1 1 1\n", "a.mtx:2: a matrix of 2,000,000,000 by"},
        {GENERAL "9000000000 9000000000 900000000000\n1 1 1\n", "a.mtx:3: the file ends after 1 of the 900,000,"},
        {BANNER "array real general\n9000000000 9000000000\n1\n", "a.mtx:2: an array of"},
        {BANNER "array real general\n2 2\n1\n2\n3", "a.mtx:5: the file ends after 3 of the 4"},
        {BANNER "array real symmetric\n2 2\n1\n2\n3\n\n4\n", "a.mtx:7: \"4\" follows the last of the 3"},
        {BANNER "array real general\n2 1\n1\nx\n3\n", "a.mtx:4: the value \"x\""},
        {BANNER "coordinate real symmetric\n2 3 0\n", "a.mtx:2: a symmetric matrix must be square"},
        {BANNER "coordinate real skew-symmetric\n2 2 2\n1 1 0\n2 2 1\n", "a.mtx:4: a skew-symmetric matrix has"},
        {BANNER "coordinate pattern general\n2 2 1\n1 1 1\n", "a.mtx:3: expected \"ROW COLUMN\""},
        {GENERAL "2 2 2\n2 1 1e308\n2 1 1e308\n", "a.mtx: repeated nonzeros of row 2"},
    };
    Job *job = *state;
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        fixture_write(job, "a.mtx", cases[k][0], strlen(cases[k][0]), PACK_NONE);
        fixture_check_refusal(job, load(job, "a.mtx"), LAMINA_BAD_INPUT, cases[k][1]);
    }
    fixture_check_refusal(job, load(job, "absent.mtx"), LAMINA_BAD_INPUT, "absent.mtx: cannot be opened");
    fixture_check_refusal(job, load(job, "/dev/zero"), LAMINA_BAD_INPUT, "it begins with zero bytes");
    fixture_check_refusal(job, load(job, "."), LAMINA_BAD_INPUT, "directory");
}

typedef struct Planted {
    int entries;
    int declared;
    int at;           /* the entry, from 0, that `line` replaces */
    const char *line; /* NULL replaces none */
    Packing packing;
} Planted;

/* Writes a lower triangle with a comment before every third entry, and returns the line of entry `at`. */
static int write_planted(const Job *job, Planted planted) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    fprintf(out, "%scoordinate real symmetric\n9 9 %d\n", BANNER, planted.declared);
    for (int k = 0; k < planted.entries && job->rank == 0; k++) {
        fputs(k % 3 == 0 ? "% a comment\n" : "", out);
        fputs(k == planted.at && planted.line != NULL ? planted.line : "5 2 0.125", out);
        fputs(k > planted.at && k % 16 == 0 ? " a later fault\n" : "\n", out);
    }
    assert_int_equal(fclose(out), 0);
    fixture_write(job, "a.mtx", text, length, planted.packing);
    free(text);
    return 2 + planted.at + planted.at / 3 + 2;
}

static void check_planted(Job *job, Planted planted, const char *fault) {
    char wanted[128];
    text_format(wanted, sizeof wanted, "a.mtx:%d: %s", write_planted(job, planted), fault);
    fixture_check_refusal(job, load(job, "a.mtx"), LAMINA_BAD_INPUT, wanted);
}

static void the_first_fault_has_its_line(void **state) {
    static const char *const faults[][2] = {
        {"0 1 1", "the row index is 0"},
        {"10 1 1", "the row index \"10\" is outside 1 to 9"},
        {"2 -1 1", "the column index \"-1\" is outside"},
        {"18446744073709551618 1 1", "the row index \"18446744073709551618\" is outside"},
        {"2 1.5 1", "the column index \"1.5\" is not a whole number"},
        {"2 1e1 1", "the column index \"1e1\" is not a whole number with all its digits"},
        {"2 1.5", "expected \"ROW COLUMN VALUE\""},
        {"2 1 1 1", "expected \"ROW COLUMN VALUE\""},
        {"2 1 nan", "the value \"nan\" is not finite"},
        {"2 1 -Infinity", "the value \"-Infinity\" is not finite"},
        {"2 1 1D+309", "the value \"1D+309\" is not finite"},
        {"2 1 1e", "the value \"1e\" is not a number"},
        {"2 1 1-2", "the value \"1-2\" is not a number"},
        {"2 1 +-1", "the value \"+-1\" is not a number"},
        {"2 1 1,5", "the value \"1,5\" has a comma and earlier ones have a point"},
        {"2 1 1,000.5", "the value \"1,000.5\" is not a number; write it with a decimal point"},
        {"2 1 *****", "the value \"*****\" is not a number; Fortran prints stars"},
        {"2 1 0x-1p0", "the value \"0x-1p0\" is not a number"},
        {"2 5 1", "this entry is above the diagonal and earlier ones are below it"},
        {NULL, "\"5 2 0.125\" follows the last"},
    };
    Job job = *(Job *)*state;
    uint64_t random = 1;
    for (size_t round = 0; round < 4 * COUNT_OF(faults); round++) {
        const char *const *fault = faults[round % COUNT_OF(faults)];
        const int at = 1 + (int)fixture_draw(&random, 59);
        job.threads = 1 + (int)fixture_draw(&random, 3);
        const Packing packing = fixture_draw(&random, 4) == 0 ? PACK_GZIP : PACK_NONE;
        check_planted(&job, (Planted){60, fault[0] != NULL ? 60 : at, at, fault[0], packing}, fault[1]);
    }
    check_planted(&job, (Planted){1400000, 1400000, 1390000, "2 5 1", PACK_ZSTD}, "this entry is above");
}

static void the_line_limit_is_exact(void **state) {
    Job *job = *state;
    char *line = calloc(2 * (size_t)STREAM_WINDOW, 1);
    for (Packing packing = PACK_NONE; packing <= PACK_GZIP; packing++) {
        text_format(line, STREAM_WINDOW, "%*s", LINE_LIMIT - 1, "2 1 1");
        write_planted(job, (Planted){12, 12, 7, line, packing});
        assert_ok(job, load(job, "a.mtx"));
        text_format(line, STREAM_WINDOW, "%*s", LINE_LIMIT, "2 1 1");
        check_planted(job, (Planted){12, 12, 7, line, packing}, "the line is longer than the limit");
        memset(line, '7', 2 * (size_t)STREAM_WINDOW - 1);
        check_planted(job, (Planted){12, 12, 7, line, packing}, "the line is longer than the limit");
        fixture_write(job, "a.mtx", line, LINE_LIMIT, packing);
        fixture_check_refusal(job, load(job, "a.mtx"), LAMINA_BAD_INPUT, "a.mtx:1: the line is longer");
    }
    memset(line, '\n', IDLE_LINE_LIMIT + 2);
    fixture_write(job, "a.mtx", line, IDLE_LINE_LIMIT + 2, PACK_BZIP2);
    fixture_check_refusal(job, load(job, "a.mtx"), LAMINA_BAD_INPUT, "a.mtx:1048577: the blank or comment lines");
    free(line);
}

static void a_packed_file_cut_short_is_refused(void **state) {
    Job *job = *state;
    for (Packing packing = PACK_GZIP; packing < PACKINGS; packing++) {
        write_planted(job, (Planted){100000, 100000, 100000, NULL, packing});
        if (job->rank == 0)
            assert_int_equal(truncate("a.mtx", 100), 0);
        fixture_check_refusal(job, load(job, "a.mtx"), LAMINA_BAD_INPUT, "a.mtx: the file is damaged or cut short");
    }
}

/* The last eight bytes of a gzip file are its checksum and its length. */
static void a_wrong_checksum_is_refused(void **state) {
    Job *job = *state;
    write_planted(job, (Planted){10, 10, 10, NULL, PACK_GZIP});
    if (job->rank == 0) {
        FILE *file = fopen("a.mtx", "r+b");
        assert_int_equal(fseek(file, -8, SEEK_END), 0);
        assert_true(fputs("lost", file) >= 0);
        assert_int_equal(fclose(file), 0);
    }
    fixture_check_refusal(job, load(job, "a.mtx"), LAMINA_BAD_INPUT, "a.mtx: the file is damaged");
}

static void vectors_of_the_wrong_shape_are_refused(void **state) {
    static const char *const cases[][2] = {
        {BANNER "array real general\n2 1\n1\n1\n", "b.mtx:2: the vector has 2 values, and the matrix needs 3"},
        {BANNER "array real general\n3 2\n1\n1\n1\n1\n1\n1\n", "b.mtx:2: the file has 2 columns, and needs 1"},
        {BANNER "array real general\n3 1025\n", "b.mtx:2: the file has 1,025 columns, and a vector has 1 to 1,024"},
        {BANNER "array real general\n3 0\n", "b.mtx:2: the file has 0 columns"},
        {BANNER "array real general\n1 2\n1\n1\n", "b.mtx:2: the vector has 2 values, and the matrix needs 3"},
        {BANNER "array real general\n2 3\n", "if each row is a vector, save them as columns"},
        {"1\n2\n", "b.mtx:2: the vector has 2 values, and the matrix needs 3"},
        {"4\n1\n2\n3\n", "b.mtx:4: \"3\" follows the last of the 3 rows"},
        {"3\n1\n2\n3\n4\n", "b.mtx:5: \"4\" follows the last of the 3 rows"},
        {"b\nN/A\n1\n2\n", "b.mtx:2: this line is not a number, and without it"},
        {"u,v\nN/A,1.5\n1,2\n1,2\n", "b.mtx:2: the file has 2 columns"},
        {"\"\",\"x\"\n\"1\",1.5\n\"3\",1.5\n\"2\",1.5\n", "b.mtx:2: the first column is headed as an index"},
        {"1,234.5\n2,345.5\n3,456.25\n", "b.mtx:1: these lines may each be one number with its thousands"},
        {"1.234,5\n22,25\n3,75\n", "b.mtx:1: these lines may each be one number with its thousands"},
        {"(1+2j)\n(1+2j)\n(1+2j)\n", "b.mtx:1: the value \"(1+2j)\" is not a number; a complex value needs"},
        {"1 2\n", "b.mtx:1: the vector has 2 values"},
        {"1\n2 2\n3\n", "b.mtx:2: \"2 2\" does not have the 1 column of line 1"},
        {"1,5\n2,5\n3,5\n", "b.mtx:1: \"1,5\" may be one number with a decimal comma, or two"},
        {"1\nnan\n3\n", "b.mtx:2: the value \"nan\" is not finite"},
        {"nan\n1\n2\n3\n", "b.mtx:1: the value \"nan\" is not finite"},
        {"# only\nwords\n", "b.mtx:2: this is not a vector: it begins with \"words\""},
        {"%%MatrixMarkt matrix array real general\n3\n1\n1\n", "b.mtx:1: this is not a Matrix Market"},
        {BANNER "coordinate real general\n%%AMGX rhs\n3 1 0\n3\n1\n1\n1\n", "b.mtx: this is a matrix with its vectors"},
        {BANNER "array complex general\n3 1\n1 0\n1 0\n1 0\n", "b.mtx: the vector is complex, and the system is real"},
        {"%%MatrixMarket vector coordinate real general\n3 2\n1 1\n4 1\n", "b.mtx:4: the row index \"4\""},
    };
    Job *job = *state;
    Layout layout;
    assert_ok(job, balance_evenly(job, 3, &layout));
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        double values[3];
        fixture_write(job, "b.mtx", cases[k][0], strlen(cases[k][0]), PACK_NONE);
        fixture_check_refusal(
            job,
            io_load_vector(job, "b.mtx", (VectorRole){0}, &(DistVector){&layout, 1, VECTOR_REAL, .values = values}),
            LAMINA_BAD_INPUT, cases[k][1]);
    }
    layout_destroy(&layout);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_files_are_refused),     cmocka_unit_test(the_first_fault_has_its_line),
        cmocka_unit_test(the_line_limit_is_exact),     cmocka_unit_test(a_packed_file_cut_short_is_refused),
        cmocka_unit_test(a_wrong_checksum_is_refused), cmocka_unit_test(vectors_of_the_wrong_shape_are_refused)};
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
