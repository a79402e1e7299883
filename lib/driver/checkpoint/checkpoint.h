/* Stopping a solve early, keeping its state in a file, and going on from there. Without a path only the stopping is
 * left. Every function that takes a `refinement` is collective. */
#ifndef LAMINA_SOLVER_CHECKPOINT_CHECKPOINT_H
#define LAMINA_SOLVER_CHECKPOINT_CHECKPOINT_H

#include "driver/checkpoint/alarm.h"
#include "driver/checkpoint/file.h"
#include "driver/refinement.h"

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
    bool is_detour;    /* x is a trial, and the plan is not the one to go on with */
    double *iterates;  /* room for a batch's x and its directions */
};

/* Collective: puts the file's x into `columns`, if there is a file. Batches have up to `width` columns. The caller
 * destroys `checkpoint`, also after a failure. */
Status checkpoint_create(Solver *solver, const SolveColumn *columns, int32_t count, int32_t width,
                         Checkpoint *checkpoint);
void checkpoint_destroy(Checkpoint *checkpoint);

/* Gives the batch that begins at column `first` the iterations and the history that it had. */
void checkpoint_begin_batch(Checkpoint *checkpoint, Refinement *refinement, int32_t first);

/* Gives `plan` the states that it had. Returns the step that was running, or NULL, and sets its first iteration. */
PlanEntry *checkpoint_restore_plan(Refinement *refinement, Plan *plan, int64_t *first_iteration);

/* Local. */
void checkpoint_note_step(Checkpoint *checkpoint, const Plan *plan, const PlanEntry *entry, int64_t first_iteration);

/* While no method runs: writes the file if it is due, or sets `stop`. */
Status checkpoint_between_rounds(Refinement *refinement);

/* The same after a batch of iterations. Returns the reason to end them, or STOP_NONE. */
Stop checkpoint_amid_round(Refinement *refinement, Krylov *krylov, const Goal *goals);

/* The same for a method whose x cannot be had before it ends. */
bool checkpoint_is_called_off(Refinement *refinement);

/* A Krylov's `aim`, for a Refinement: turns CG to the direction that it had. */
void checkpoint_aim(void *refinement, Buffer direction);

/* Local: a round begins, so the file is behind. */
void checkpoint_note_round(Refinement *refinement, bool is_external);

/* Writes the file if a column is left unsolved. */
Status checkpoint_end_batch(Refinement *refinement);

static inline bool checkpoint_lets_go_on(const Refinement *refinement) {
    return refinement_has_iterations(refinement) && refinement->checkpoint->stop == STOP_NONE;
}

#endif
