/* The reader of checkpoints, and the solve that resumes from what it read. With FUZZ_SEEDS naming a folder, the
 * program first puts a true checkpoint of each of its systems there. */
#include "harness.h"

#include "base/text.h"
#include "config/config.h"
#include "driver/checkpoint/digest.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Places in the file, in words. */
enum {
    VERSION = 1,
    UNKNOWNS = 3,
    COLUMNS = 4,
    RHS_DIGEST = 6,
    DIRECTIONS = 9,
    STEPS = 10,
    HISTORY = 13,
    HEADER_DIGEST = 14
};
enum { WORD = 8, HEADER_WORDS = 15, STEP_WORDS = 131, FLAT_STEP_WORDS = 8, MOST_WORDS = 4096 };

typedef struct Case {
    const char *source;
    int32_t columns;
    const char *settings; /* as JSON */
} Case;

/* The first is the system of tests/cli/version-1.checkpoint. */
static const Case cases[] = {
    {"gen:poisson7:6", 1, "{\"method\": \"cg\", \"pc\": \"jacobi\"}"},
    {"gen:diffusion7:2", 1, "{}"},
    {"gen:diffusion7:2", 3, "{\"reorder\": \"always\"}"},
    {"gen:diffusion7:2", 2, "{\"method\": \"block-cg\"}"},
    {"gen:diffusion7:3", 1, "{\"method\": \"pipecg\", \"pc\": \"block-jacobi\"}"},
    {"gen:diffusion7:3", 1, "{\"pc\": \"chebyshev\"}"},
    {"gen:convection:2", 2, "{}"},
    {"gen:darcy:2", 1, "{}"},
    {"%%MatrixMarket matrix array real general\n4 3\n1\n2\n3\n4\n2\n0\n1\n7\n5\n1\n0\n2\n", 1, "{}"},
    {"%%MatrixMarket matrix array complex general\n2 2\n1 2\n3 4\n0 1\n5 -2\n", 1, "{\"pc\": \"none\"}"},
    {"%%MatrixMarket matrix array real symmetric\n3 3\n1\n-1\n0\n2\n-1\n1\n", 1, "{}"}, /* singular */
};

typedef struct System {
    lamina_matrix *matrix;
    lamina_config *config;
    lamina_vector *b;
    lamina_vector *x;
    lamina_vector *product;
    uint64_t rhs_digest;
} System;

static System systems[COUNT_OF(cases)];

/* Whatever the file held, a success is a solution, and any other x is finite. */
static void check_solution(const System *system, Status status) {
    const lamina_matrix_info *info = lamina_matrix_describe(system->matrix);
    fuzz_check_vector(&system->x->dist);
    if (status != LAMINA_OK || info->rows != info->columns)
        return;
    double distance = 1;
    INSIST(lamina_matrix_multiply(system->matrix, system->x, system->product) == LAMINA_OK);
    INSIST(lamina_vector_distance(system->product, system->b, &distance) == LAMINA_OK && distance < 1.1e-8);
}

static Status solve(const System *system, int64_t iterations) {
    lamina_solver *solver = NULL;
    lamina_result result;
    system->config->max_iterations = iterations; /* looking the key up would take longer than the solve */
    lamina_vector_fill(system->x, 0);
    INSIST(lamina_solver_create(system->matrix, system->config, &solver) == LAMINA_OK);
    lamina_solver_set_checkpointing(solver, &(lamina_checkpointing){.path = fuzz.path});
    const Status status = lamina_solver_solve(solver, system->b, system->x, &result);
    if (status == LAMINA_NOT_CONVERGED || fuzz_accepted(status)) {
        INSIST(result.iterations >= 0);
        check_solution(system, status);
    }
    lamina_solver_destroy(solver);
    return status;
}

static void create_system(size_t index, System *system) {
    lamina_matrix *matrix = system->matrix = fuzz_load_matrix(cases[index].source);
    const lamina_vector_shape shape = {cases[index].columns, matrix->info.is_complex};
    system->config = lamina_config_create();
    INSIST(lamina_config_from_json(system->config, cases[index].settings, &fuzz.job->error) == LAMINA_OK);
    system->config->backend = BACKEND_CPU;
    INSIST(lamina_vector_create_shaped(matrix, LAMINA_RIGHT_HAND_SIDE, shape, &system->b) == LAMINA_OK);
    INSIST(lamina_vector_create_shaped(matrix, LAMINA_RIGHT_HAND_SIDE, shape, &system->product) == LAMINA_OK);
    INSIST(lamina_vector_create_shaped(matrix, LAMINA_SOLUTION, shape, &system->x) == LAMINA_OK);
    if (index == 0)
        lamina_vector_fill(system->b, 1);
    else
        lamina_vector_randomize(system->b, index);
}

static void take_first_checkpoint(size_t index, System *system) {
    uint64_t words[MOST_WORDS];
    INSIST(unlink(fuzz.path) == 0 && solve(system, 1) == LAMINA_NOT_CONVERGED);
    FILE *file = fopen(fuzz.path, "rb");
    INSIST(file != NULL);
    const size_t count = fread(words, WORD, MOST_WORDS, file);
    INSIST(fclose(file) == 0 && count > HEADER_WORDS && count < MOST_WORDS);
    system->rhs_digest = words[RHS_DIGEST];
    const char *folder = getenv("FUZZ_SEEDS");
    if (folder == NULL)
        return;
    char path[LAMINA_MESSAGE_SIZE];
    text_format(path, sizeof path, "%s/system-%zu", folder, index);
    INSIST(lamina_output_write(fuzz.context, path, (const char *)words, count * WORD) == LAMINA_OK);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) { /* NOLINT(readability-non-const-parameter): libFuzzer's */
    (void)argc;
    (void)argv;
    fuzz_start();
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        create_system(index, &systems[index]);
        take_first_checkpoint(index, &systems[index]);
    }
    return 0;
}

/* Makes both checksums right. The last word is about to be replaced, so it is free to steer: with a low byte of 0 the
 * file stays as it is, and with an odd one the history gets the length that makes the size right. */
static void seal(uint64_t *words, size_t count) {
    const uint8_t steering = (uint8_t)words[count - 1];
    if (steering == 0)
        return;
    if (steering % 2 == 1)
        words[HISTORY] = count - 1 - HEADER_WORDS -
                         words[STEPS] * (words[VERSION] == 1 ? FLAT_STEP_WORDS : STEP_WORDS) - words[COLUMNS] -
                         (words[COLUMNS] + words[DIRECTIONS]) * words[UNKNOWNS];
    words[HEADER_DIGEST] = digest_words(fuzz.job, words, HEADER_DIGEST, 0);
    words[count - 1] = digest_words(fuzz.job, words, (int64_t)count - 1, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t *words = fuzz_copy(data, size);
    const System *system = systems;
    if (size / WORD > HEADER_WORDS) {
        seal(words, size / WORD);
        for (const System *other = systems; other < systems + COUNT_OF(systems); other++)
            system = other->rhs_digest == words[RHS_DIGEST] ? other : system;
    }
    fuzz_write(words, size);
    free(words);
    /* A solve that stops short writes a checkpoint of its own, which must be good. */
    if (solve(system, 40) == LAMINA_NOT_CONVERGED)
        INSIST(solve(system, 41) != LAMINA_BAD_INPUT);
    return 0;
}
