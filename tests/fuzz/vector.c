/* The readers of vectors. Each input is read in its own shape for three small matrices, and then into a vector that
 * already has a shape. */
#include "harness.h"

static const char *const sources[] = {"%%MatrixMarket matrix coordinate real general\n4 4 1\n1 1 1\n",
                                      "%%MatrixMarket matrix coordinate complex general\n4 4 1\n1 1 1 1\n",
                                      "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1\n"};

static lamina_matrix *matrices[COUNT_OF(sources)];

int LLVMFuzzerInitialize(int *argc, char ***argv) { /* NOLINT(readability-non-const-parameter): libFuzzer's */
    (void)argc;
    (void)argv;
    fuzz_start();
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        matrices[i] = fuzz_load_matrix(sources[i]);
    return 0;
}

static void read_for(const DistMatrix *matrix, bool is_shaped) {
    const VectorField field = matrix->is_complex ? VECTOR_INTERLEAVED : VECTOR_REAL;
    DistVector vector = {.layout = &matrix->rows, .columns = is_shaped, .field = field};
    INSIST(!is_shaped || dist_vector_allocate(fuzz.job, &vector) == LAMINA_OK);
    fuzz.job->error.message[0] = '\0';
    if (fuzz_accepted(io_load_vector(fuzz.job, fuzz.path, (VectorRole){0}, &vector))) {
        fuzz_check_vector(&vector);
        INSIST(!is_shaped || (vector.columns == 1 && vector.field == field));
    }
    free(vector.values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_write(data, size);
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        read_for(&matrices[i]->dist, false);
    read_for(&matrices[size % COUNT_OF(sources)]->dist, true);
    return 0;
}
