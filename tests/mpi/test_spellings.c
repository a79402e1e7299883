/* One small system, as many programs write it, must always read the same. */
#include "io/io.h"
#include "sparse/assembly/balance.h"
#include "support/io_fixture.h"

#include <stdlib.h>
#include <string.h>

#define GENERAL "%%MatrixMarket matrix coordinate real general\n"
#define ENTRIES "1 1 4\n2 1 -1.5\n2 2 250\n3 3 0.125\n"
#define APPENDED "3\n1.5\n0\n-20\n"
#define BOEING(counts, type, formats) "title\n" counts "\n" type " 3 3 4 0\n" formats "\n"
#define PLACES " 1 3 4 5\n 1 2 2 3\n"
#define VALUES "  4.00E+00 -1.50E+00  2.50E+02\n  1.25E-01\n"
#define BOEING_WITH(rhs) BOEING("9 1 1 2 1", "RUA", "(4I2) (4I2) (3E10.2) (4F6.1)") rhs "\n" PLACES VALUES

static const double matrix_values[9] = {4, 0, 0, -1.5, 250, 0, 0, 0, 0.125};
static const double first_column[3] = {1.5, 0, -20};
static const double second_column[3] = {7, 8, 9};

static void write_text(const Job *job, const char *text, size_t turn) {
    fixture_write(job, "file", text, strlen(text), turn % 2 == 0 ? PACK_NONE : PACK_GZIP);
}

static void check_column(const DistVector *vector, int32_t column, const double *wanted, const char *text) {
    assert_non_null(vector->values);
    for (int32_t row = 0; row < vector->layout->count; row++)
        if (*dist_vector_at(vector, row, column, 0) != wanted[vector->layout->first + row])
            fail_msg("misread:\n%s", text);
}

static void check_system(Job *job, const char *text, size_t turn, int vectors) {
    write_text(job, text, turn);
    DistMatrix matrix;
    lamina_matrix_info info;
    Inclusions included;
    assert_ok(job, io_load_matrix(job, "file", NULL, NULL, &matrix, &info, &included));
    assert_true(info.rows == 3 && info.columns == 3 && info.has_rhs == (vectors > 0) &&
                info.has_guess == (vectors > 1));
    double *dense = fixture_dense(job, &matrix);
    for (size_t k = 0; k < COUNT_OF(matrix_values); k++)
        if (dense[k] != matrix_values[k])
            fail_msg("misread:\n%s", text);
    if (vectors > 0)
        check_column(&included.rhs.vector, 0, first_column, text);
    if (vectors > 1)
        check_column(&included.guess.vector, 0, second_column, text);
    free(included.rhs.vector.values);
    free(included.guess.vector.values);
    free(dense);
    dist_matrix_destroy(&matrix);
}

static void systems_read_alike(void **state) {
    static const struct {
        int vectors;
        const char *text;
    } cases[] = {
        {0, "% made by hand\n\n" GENERAL "3 3 4\n" ENTRIES},
        {0, GENERAL "3 3 4\n1 1 4\n2 1 -1,5\n2 2 2,5D+02\n3 3 ,125\n"},
        {0, GENERAL "3 3 4\n1 1 0x1p2\n2 1 -0X1.8P+0\n2 2 +0xfa\n3 3 1.25-001\n"},
        {0, GENERAL "3.0 3.0 4.0\n1.000e+00 1.000e+00 4\n2. 1. -1.5\n+2 02 250\n3.0 0.3e1 .125\n"},
        {0, GENERAL "%%AMGX 1 1 sorted base0\n3 3 4\n0 0 4\n1 0 -1.5\n1 1 250\n2 2 0.125\n"},
        {1, GENERAL "%%AMGX 3 3 rhs\n3 3 4\n" ENTRIES APPENDED},
        {2, "%%NVAMG solution rhs\n" GENERAL "3 3 4\n" ENTRIES "\n" APPENDED "% guess\n3\n7\n8\n9"},
        {0, BOEING("4 1 1 2", "rua", "(4I2) (4I2) (3E10.2)") PLACES VALUES},
        {0, BOEING("4 1 1 2 0", "RUA",
                   "(4I1)(4I1)(1P,2D9.3)") "1345\n1223\n4.000D 00-.150D+01                                             "
                                           "         CARD0001\n.2500+0031.250D-01\r\n"},
        {0, BOEING("4 1 1 1 0", "RUA", "(4I2) (4I2) (4(1X,ES8.1E2))") PLACES "4.0000000e0 -1.5 2.500000e2 0.125\n\n"},
        {0, BOEING("4 1 1 2", "RUA", "(1X,4I1) (4I2) (3E10.2)") " 1345\n 1 2 2 3\n" VALUES},
        {1, BOEING_WITH("F 1 0") "   1.5   0.0 -20.0\n"},
        {1, BOEING_WITH("F X 1") "   1.5   0.0 -20.0\n   7.0   8.0   9.0\n"},
        {2, BOEING_WITH("FGX 1 0") "   1.5   0.0 -20.0\n   7.0   8.0   9.0\n   1.0   1.0   1.0\n"},
        {2, BOEING_WITH("MG 1 2") " 1 3\n 3 1\n -20.0   1.5\n   7.0   8.0   9.0\n"},
    };
    Job job = *(Job *)*state;
    for (size_t turn = 0; turn < 2 * COUNT_OF(cases); turn++) {
        job.threads = 1 + (int)(turn % 3);
        check_system(&job, cases[turn / 2].text, turn, cases[turn / 2].vectors);
    }
}

static void vectors_read_alike(void **state) {
    static const struct {
        int columns;
        const char *text;
    } cases[] = {
        {1, "%%MatrixMarket matrix array real general\n1 3\n1.5\n0\n-20\n"},
        {1, "%%MatrixMarket matrix array real general\n3 1\n1.5 0\n\t-20\n"},
        {1, "%%MatrixMarket vector array real general\n3 1\n1.5\n0\n-20\n"},
        {1, GENERAL "1 3 2\n1 3 -20\n1 1 1.5\n"},
        {1, "%%MatrixMarket matrix array complex general\n3 1\n (1.5,0.0)\n( 0.0 , 1.0 )\n-20 0\n"},
        {1, "\xef\xbb\xbf# b\r\n1.5\r\n\r\n0\r\n% last\r\n-2D1"},
        {1, "1.5 0 -20\n"},
        {1, "1.5,0,-20\n\n"},
        {1, "load\n1,5\n0\n-20\n"},
        {1, "Vec Object: 1 MPI process\n  type: seq\n1.5\n0.\n-20.\n"},
        {1, "1,5E+00\n0,0E+00\n-2,0E+01\n"},
        {2, "1.5\t7\n0\t8\n-20\t9\n"},
        {2, "\"u\",\"v\"\n\"1.5\", 7,\n0, 8,\n,,\n-20, 9,\n"},
        {2, "1,5;7\n0;8\n-20;9\n"},
        {2, "1,5 7\n0,0 8\n-20 9\n"},
        {1, "title\nrhsrd case r 3 1 3\n(2F6.1)\n   1.5   0.0\n -20.0\n"},
        {2, "title\nrhsrs      r 3 2 5\n(3I2) (5I2) (5F6.1)\n 1 3 6\n 1 3 1 2 3\n   1.5 -20.0   7.0   8.0   9.0\n"},
    };
    Job job = *(Job *)*state;
    Layout layout;
    assert_ok(&job, balance_evenly(&job, 3, &layout));
    for (size_t turn = 0; turn < 2 * COUNT_OF(cases); turn++) {
        const char *text = cases[turn / 2].text;
        job.threads = 1 + (int)(turn % 3);
        write_text(&job, text, turn);
        DistVector vector = {.layout = &layout};
        assert_ok(&job, io_load_vector(&job, "file", (VectorRole){0}, &vector));
        assert_int_equal(vector.columns, cases[turn / 2].columns);
        check_column(&vector, 0, first_column, text);
        if (vector.columns > 1)
            check_column(&vector, 1, second_column, text);
        free(vector.values);
    }
    layout_destroy(&layout);
}

static void faults_of_boeing_files_have_their_lines(void **state) {
#define PLAIN(type) BOEING("4 1 1 2 0", type, "(4I2) (4I2) (3E10.2)")
    static const char *const cases[][2] = {
        {PLAIN("RUE"), "file:3: the elemental form"},
        {"title\n4 1 1 2 0\nRUA 3 3 4 0\n", "file:3: the file ends within its header"},
        {"title\n4 1 1 2 0\nRSA 3 2 4 0\n", "file:3: a symmetric matrix must be square"},
        {BOEING("4 1 1 2 0", "RUA", "(4I2) (4A2) (3E10.2)"), "file:4: the Fortran format at \"(4A2)"},
        {"title\n4 1 1 2 0\nRUA 900000000000 900000000000 900000000000 0\n(4I2) (4I2) (3E10.2)\n 1 2\n",
         "file:5: the file ends within its column pointers"},
        {PLAIN("RUA") " 0 2 3 4\n", "file:5: column pointer 1 is \"0\""},
        {PLAIN("RUA") " 1 3 2 5\n", "file:5: column pointer 3 is \"2\""},
        {PLAIN("RUA") " 1 3 4 4\n", "file:5: column pointer 4 is \"4\""},
        {PLAIN("RUA") " 1 3 4 5\n 1 2 2 4\n", "file:6: the row index \"4\" is outside 1 to 3"},
        {PLAIN("RSA") " 1 3 4 5\n 1 2 1 3\n", "file:6: this entry is above the diagonal"},
        {PLAIN("RZA") PLACES VALUES, "file:7: a skew-symmetric matrix has only zeros"},
        {PLAIN("RUA") PLACES "  4.00E+00\n", "file:7: the file ends within its values"},
        {PLAIN("RUA") PLACES "  4.00E+00       NaN\n", "file:7: the value \"NaN\" is not finite"},
        {PLAIN("RUA") PLACES "  4.00E+00 -1.50E+00  2.50E+02\n  1.25E-0", "file:8: the file ends within the field"},
        {PLAIN("RUA") PLACES "  4.0 -1.5  2.5\n  1.25 7.0\n", "file:8: \"7.0\" follows the values"},
        {PLAIN("RUA") PLACES "       400\n", "file:7: under its format, Fortran would not read \"400\""},
        {PLAIN("RUA") PLACES VALUES "\n  1.00E+00\n", "file:10: \"1.00E+00\" follows the last of the values"},
        {BOEING_WITH("F 1 0") "   1.5   0.0\n", "file:10: the file ends within its right-hand sides"},
    };
    Job *job = *state;
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        write_text(job, cases[k][0], k);
        DistMatrix matrix;
        lamina_matrix_info info;
        fixture_check_refusal(job, io_load_matrix(job, "file", NULL, NULL, &matrix, &info, NULL), LAMINA_BAD_INPUT,
                              cases[k][1]);
        dist_matrix_destroy(&matrix);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(systems_read_alike), cmocka_unit_test(vectors_read_alike),
                                       cmocka_unit_test(faults_of_boeing_files_have_their_lines)};
    return fixture_run_in_scratch(tests, COUNT_OF(tests));
}
