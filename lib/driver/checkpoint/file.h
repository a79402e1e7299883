/* The file that docs/checkpoints.md describes. In memory its vectors are in the solver's order, and on disk in the
 * user's. Every function but the last is collective. */
#ifndef LAMINA_SOLVER_CHECKPOINT_FILE_H
#define LAMINA_SOLVER_CHECKPOINT_FILE_H

#include "driver/solver.h"

/* The system that a file belongs to. */
typedef struct Fingerprint {
    int64_t rows;
    int64_t unknowns;
    int64_t columns;
    uint64_t matrix;
    uint64_t rhs;
} Fingerprint;

/* How far the batch that was running had come. */
typedef struct BatchState {
    int32_t first; /* of its columns */
    int32_t width;
    Plan plan;               /* as it stood when the running step began; without strengths once read */
    int32_t running;         /* that step, if the plan has any */
    int64_t first_iteration; /* of that step */
    History history;
    double *directions; /* `width` columns in turn, or NULL: the last direction of CG times its beta, or zeros */
} BatchState;

typedef struct CheckpointFile {
    Solver *solver;
    const char *path;
    const SolveColumn *columns;
    Fingerprint fingerprint;
    int64_t *iterations; /* of each column's batch */
    double *scratch;     /* a vector in the user's order */
} CheckpointFile;

/* Refuses a path that cannot be written. The caller destroys `file`, also after a failure. */
Status checkpoint_file_create(Solver *solver, const SolveColumn *columns, int32_t count, CheckpointFile *file);

/* If the file exists: fills each column's x, the iterations and the zeroed `stage`, whose history and directions the
 * caller frees, also after a failure. */
Status checkpoint_file_load(CheckpointFile *file, BatchState *stage, bool *exists);

/* `iterates`, unless NULL, stand in for the x of the stage's columns. */
Status checkpoint_file_save(const CheckpointFile *file, const BatchState *stage, const double *iterates);

/* Removes the solver's file, if there is one. Refuses one that is not a checkpoint of the system last solved. */
Status checkpoint_file_remove(Solver *solver);

void checkpoint_file_destroy(CheckpointFile *file);

#endif
