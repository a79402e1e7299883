/* The file that docs/checkpoints.md describes. In memory its vectors are in the solver's order, and on disk in the
 * user's. Every function but the last is collective. */
#ifndef LAMINA_DRIVER_CHECKPOINT_FILE_H
#define LAMINA_DRIVER_CHECKPOINT_FILE_H

#include "driver/checkpoint/contents.h"

/* Refuses a path that cannot be written. The caller destroys `file`, also after a failure. */
Status checkpoint_file_create(Solver *solver, const RhsPair *columns, int32_t count, CheckpointFile *file);

/* If the file exists: fills each right-hand side's x, the iterations and the zeroed `stage`, whose history and
 * directions the caller frees, also after a failure. */
Status checkpoint_file_load(CheckpointFile *file, BatchState *stage, bool *exists);

/* `iterates`, unless NULL, stand in for the x of the stage's right-hand sides. */
Status checkpoint_file_save(const CheckpointFile *file, const BatchState *stage, const double *iterates);

/* Removes the solver's file, if there is one. Refuses one that is not a checkpoint of the system last solved. */
Status checkpoint_file_remove(Solver *solver);

void checkpoint_file_destroy(CheckpointFile *file);

#endif
