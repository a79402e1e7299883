/* What a checkpoint holds, as it lies in memory. */
#ifndef LAMINA_DRIVER_CHECKPOINT_CONTENTS_H
#define LAMINA_DRIVER_CHECKPOINT_CONTENTS_H

#include "auto/candidate.h"
#include "driver/solver.h"

/* The system that a file belongs to. */
typedef struct Fingerprint {
    int64_t rows;
    int64_t unknowns;
    int64_t nrhs;
    uint64_t matrix;
    uint64_t rhs;
} Fingerprint;

/* How far the batch that was running had come. */
typedef struct BatchState {
    int32_t first; /* of its right-hand sides */
    int32_t width;
    Candidates candidates;   /* as they stood when the running one began; without strengths once read */
    int32_t running;         /* that one, if there are any */
    int64_t first_iteration; /* of that one */
    History history;
    double *directions; /* `width` columns in turn, or NULL: the last direction of CG times its beta, or zeros */
} BatchState;

typedef struct CheckpointFile {
    Solver *solver;
    const char *path;
    const RhsPair *columns;
    Fingerprint fingerprint;
    int64_t *iterations; /* of each right-hand side's batch */
    double *scratch;     /* a vector in the user's order */
} CheckpointFile;

#endif
