/* Stopping a solve early, keeping its state in a file, and resuming from there. Without a path only the stopping is
 * left. Every function that takes a `refinement` is collective. */
#ifndef LAMINA_DRIVER_CHECKPOINT_CHECKPOINT_H
#define LAMINA_DRIVER_CHECKPOINT_CHECKPOINT_H

#include "driver/checkpoint/alarm.h"
#include "driver/checkpoint/file.h"
#include "driver/refinement.h"
#include "krylov/method.h"

struct Checkpoint {
    Alarm alarm;
    Stop stop;           /* STOP_NONE until the solve is called off */
    Status failure;      /* of a write in the midst of iterations */
    CheckpointFile file; /* zeroed without a path */
    bool resumed;
    bool has_iterated; /* in this run, beyond the one batch before a method first looks up */
    bool had_guess;    /* x was not zero before the file replaced it */
    BatchState loaded; /* each part is used once */
    BatchState stage;  /* of this batch; its history and directions are set only to write it */
    bool is_current;   /* the file holds all that has been done */
    bool is_detour;    /* x is a trial, and the candidates are not those to resume */
    double *iterates;  /* room for a batch's x and its directions */
};

/* Collective: puts the file's x into `columns`, if there is a file. Batches have up to `width` right-hand sides. The
 * caller destroys `checkpoint`, also after a failure. */
Status checkpoint_create(Solver *solver, const RhsPair *columns, int32_t count, int32_t width, Checkpoint *checkpoint);
void checkpoint_destroy(Checkpoint *checkpoint);

/* Gives the batch that begins at right-hand side `first` the iterations and the history that it had. */
void checkpoint_begin_batch(Checkpoint *checkpoint, Refinement *refinement, int32_t first);

/* Gives the candidates the states that they had. Returns the one that was running, or NULL, and sets its first
 * iteration. */
Candidate *checkpoint_restore_candidates(Refinement *refinement, Candidates *candidates, int64_t *first_iteration);

/* Local. */
void checkpoint_note_candidate(Checkpoint *checkpoint, const Candidates *candidates, const Candidate *running,
                               int64_t first_iteration);

/* While no method runs: writes the file if it is due, or sets `stop`. */
Status checkpoint_between_corrections(Refinement *refinement);

/* The same after a batch of iterations. Returns the reason to end them, or STOP_NONE. `krylov` is NULL for a solver
 * whose x is unavailable before it ends. */
Stop checkpoint_amid_correction(Refinement *refinement, Krylov *krylov, const Goal *goals);

/* A task's `aim`, for a Refinement: turns CG to the direction that it had. */
void checkpoint_aim(void *refinement, Buffer direction);

/* Local: a correction begins, so the file is behind. */
void checkpoint_note_correction(Refinement *refinement, bool is_external);

/* Writes the file if a right-hand side is left unsolved. */
Status checkpoint_end_batch(Refinement *refinement);

static inline bool checkpoint_lets_go_on(const Refinement *refinement) {
    return refinement_has_iterations(refinement) && refinement->checkpoint->stop == STOP_NONE;
}

#endif
