/* A matrix and a solver on it: the one place where tests set the library up. Every function is collective. */
#ifndef LAMINA_TESTS_RIG_H
#define LAMINA_TESTS_RIG_H

#include "driver/solve.h"
#include "krylov/type.h"
#include "support/harness.h"
#include "support/samples.h"

#include <string.h>

typedef struct Rig {
    Job *job;
    SampleRows rows; /* of a sample only */
    DistMatrix matrix;
    HostOperator host;
    Traits traits;
    double *b; /* seeded */
    double *x;
    Solver *solver; /* NULL unless started */
    lamina_result result;
    char log[LAMINA_LOG_DETAIL + 1][2 * LAMINA_MESSAGE_SIZE]; /* each level's lines since the start, on rank 0 */
} Rig;

Rig *rig_from_sample(Job *job, Sample sample);
Rig *rig_from_model(Job *job, const char *name);
Rig *rig_from_source(Job *job, const RowSource *source, int32_t own_rows);
/* A small matrix, given whole and row by row on every rank. */
Rig *rig_from_dense(Job *job, int64_t rows, const double *values);
/* Replaces `rig` by one whose ranks list every `block_size`th row first, then those after them, and so on. */
Rig *rig_by_components(Rig *rig, int32_t block_size);
void rig_destroy(Rig *rig);

/* A seeded order of the rank's rows, in nodes of three of which every other one has a padding row. The caller frees the
 * result. */
Renumbering *rig_shuffle_with_padding(Rig *rig);

/* Replaces the solver by one with the settings "key=value key=value". They must parse. */
Status rig_try_start(Rig *rig, const char *format, ...) PRINTF_LIKE(2);
#define rig_start(rig, ...) assert_ok((rig)->job, rig_try_start(rig, __VA_ARGS__))
void rig_stop(Rig *rig);

/* Sets up the method and the preconditioner that the settings name, for so many right-hand sides. */
void rig_prepare(const Rig *rig, int32_t nrhs);

/* These are local, and of the method that is set up. */
static inline Krylov *rig_krylov(const Rig *rig) {
    return krylov_of(rig->solver->tree.iterative);
}

static inline Frame *rig_frame(const Rig *rig) {
    return &rig_krylov(rig)->frame;
}

static inline Buffer rig_vector(const Rig *rig, int32_t index) {
    return krylov_vector(rig_krylov(rig), index);
}

/* With the room for ghosts. */
static inline int32_t rig_vector_length(const Rig *rig) {
    return rig->solver->tree.matrix.space->length;
}

static inline StoredMatrix *rig_stored(const Rig *rig) {
    return &rig->solver->tree.matrix.stored;
}

/* From x = 0. Whatever the status, the residual that the library reports is checked against rig_residual(). */
Status rig_solve(Rig *rig);

/* Seven right-hand sides at once, which must be solved. One is zero, and two are the same. Returns the iterations. */
int64_t rig_solve_several(Rig *rig);

/* ||b - A x|| / ||b|| by a plain loop. */
double rig_residual(const Rig *rig);

/* Of this rank's part of x: equal only for the same bits. */
uint64_t rig_fingerprint(const Rig *rig);

#define assert_says(text, words)                                                                                       \
    do {                                                                                                               \
        if (strstr(text, words) == NULL)                                                                               \
            fail_msg("\"%s\" is not in \"%s\"", words, text);                                                          \
    } while (0)

#define assert_logged(rig, level, words) assert_says((rig)->job->rank == 0 ? (rig)->log[level] : (words), words)

/* Local: copies of the device's reals, which wait for it. */
void rig_write(const Rig *rig, Buffer to, const double *from, int64_t count);
void rig_read(const Rig *rig, double *to, Buffer from, int64_t count);
void rig_poison(const Rig *rig, Buffer buffer, int64_t count);
/* Every vector of every operator. */
void rig_poison_vectors(const Rig *rig);

/* Local: zeroed, for the caller to free. */
double *rig_doubles(Job *job, int64_t count);

#endif
