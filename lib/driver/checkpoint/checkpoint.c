#include "driver/checkpoint/checkpoint.h"

#include "base/clock.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "driver/checkpoint/direction.h"
#include "krylov/type.h"

static int64_t unknowns_of(const Solver *solver) {
    return solver->system.host->matrix->columns.count;
}

static bool has_file(const Checkpoint *checkpoint) {
    return checkpoint->file.path != NULL;
}

Status checkpoint_create(Solver *solver, const RhsPair *columns, int32_t count, int32_t width, Checkpoint *checkpoint) {
    Job *job = solver->job;
    const int64_t bytes = (count + width) * solver->system.host->matrix->columns.total * (int64_t)sizeof(double);
    *checkpoint = (Checkpoint){.alarm = alarm_create(job, &solver->checkpointing, bytes)};
    if (solver->checkpointing.path == NULL)
        return LAMINA_OK;
    TRY(checkpoint_file_create(solver, columns, count, &checkpoint->file));
    TRY(job_agree(job, ALLOCATE(&job->error, checkpoint->iterates, 2 * unknowns_of(solver) * width)));
    for (int32_t c = 0; c < count && !checkpoint->had_guess; c++)
        checkpoint->had_guess = host_norms(job, columns[c].x, (int32_t)unknowns_of(solver)).largest > 0;
    TRY(checkpoint_file_load(&checkpoint->file, &checkpoint->loaded, &checkpoint->resumed));
    checkpoint->is_current = checkpoint->resumed;
    if (checkpoint->resumed)
        job_log(job, LAMINA_LOG_INFO, "resuming from %s, at iteration %s", checkpoint->file.path,
                text_count(checkpoint->file.iterations[checkpoint->loaded.first]).text);
    return LAMINA_OK;
}

void checkpoint_destroy(Checkpoint *checkpoint) {
    checkpoint_file_destroy(&checkpoint->file);
    free(checkpoint->loaded.history.values);
    free(checkpoint->loaded.directions);
    free(checkpoint->iterates);
}

/* Batches may be wider or narrower than they were. */
static bool was_running(const Checkpoint *checkpoint) {
    const BatchState *now = &checkpoint->stage, *then = &checkpoint->loaded;
    return now->first < then->first + then->width && then->first < now->first + now->width;
}

void checkpoint_begin_batch(Checkpoint *checkpoint, Refinement *refinement, int32_t first) {
    refinement->checkpoint = checkpoint;
    refinement->is_resuming = checkpoint->resumed;
    checkpoint->stage = (BatchState){.first = first, .width = refinement->count};
    for (int32_t c = 0; checkpoint->resumed && c < refinement->count; c++)
        refinement->iterations = larger(refinement->iterations, checkpoint->file.iterations[first + c]);
    const History *history = &checkpoint->loaded.history;
    for (int64_t i = 0; was_running(checkpoint) && i < history->length; i++)
        refinement_record(refinement, history->values[i]);
}

/* The same tree, or else the same method, cycle and kind of preconditioner: a resumed run may have other settings, and
 * format 1 holds no more. */
static Candidate *find_candidate(Candidates *candidates, const OpSpec *spec, int64_t rows) {
    Candidate *alike = NULL;
    FOR_EACH_CANDIDATE (other, candidates) {
        if (spec_equal(&other->spec, spec))
            return other;
        if (alike == NULL && spec_is(spec, "method", spec_get(&other->spec, "method").text) &&
            spec_is(spec, "pc", spec_get(&other->spec, "pc").text) &&
            krylov_restart_for(spec, rows) == krylov_restart_for(&other->spec, rows))
            alike = other;
    }
    return alike;
}

Candidate *checkpoint_restore_candidates(Refinement *refinement, Candidates *candidates, int64_t *first_iteration) {
    const Checkpoint *checkpoint = refinement->checkpoint;
    const BatchState *then = &checkpoint->loaded;
    const int64_t rows = refinement->solver->system.host->matrix->rows.total;
    if (checkpoint->is_detour || !was_running(checkpoint) || then->candidates.count == 0)
        return NULL;
    Candidate *running = find_candidate(candidates, &then->candidates.items[then->running].spec, rows);
    if (running == NULL)
        return NULL;
    FOR_EACH_CANDIDATE (old, &then->candidates) {
        Candidate *same = find_candidate(candidates, &old->spec, rows);
        if (same != NULL) {
            same->state = old->state;
            same->forecast = old->forecast;
        }
    }
    *first_iteration = smaller(then->first_iteration, refinement->iterations);
    return running;
}

void checkpoint_note_candidate(Checkpoint *checkpoint, const Candidates *candidates, const Candidate *running,
                               int64_t first_iteration) {
    if (checkpoint->is_detour)
        return;
    checkpoint->stage.candidates = *candidates;
    checkpoint->stage.running = (int32_t)(running - candidates->items);
    checkpoint->stage.first_iteration = first_iteration;
}

static void note_iterations(const Refinement *refinement) {
    const Checkpoint *checkpoint = refinement->checkpoint;
    for (int32_t c = 0; c < refinement->count; c++)
        checkpoint->file.iterations[checkpoint->stage.first + c] = refinement->iterations;
}

/* The work on it began at `start`. */
static Status save(Refinement *refinement, const double *iterates, double *directions, double start) {
    Checkpoint *checkpoint = refinement->checkpoint;
    Solver *solver = refinement->solver;
    BatchState stage = checkpoint->stage;
    stage.history = solver->last.history;
    stage.directions = directions;
    note_iterations(refinement);
    TRY(checkpoint_file_save(&checkpoint->file, &stage, iterates));
    const double columns = (double)checkpoint->file.fingerprint.nrhs;
    alarm_note_save(&checkpoint->alarm, start, directions != NULL ? 1 : columns / (columns + stage.width));
    job_log(solver->job, LAMINA_LOG_DETAIL, "iteration %s: checkpoint written in %.3f s",
            text_count(refinement->iterations).text, clock_seconds() - start);
    return LAMINA_OK;
}

/* Those of the file, until the first correction has used them; or NULL. */
static double *unused_directions(const Refinement *refinement) {
    const BatchState *now = &refinement->checkpoint->stage, *then = &refinement->checkpoint->loaded;
    return refinement->is_resuming && now->first == then->first && now->width == then->width ? then->directions : NULL;
}

static Status save_best(Refinement *refinement) {
    Checkpoint *checkpoint = refinement->checkpoint;
    if (!has_file(checkpoint) || checkpoint->is_current || checkpoint->is_detour)
        return LAMINA_OK;
    TRY(save(refinement, NULL, unused_directions(refinement), clock_seconds()));
    checkpoint->is_current = true;
    return LAMINA_OK;
}

static Status save_running(Refinement *refinement, Krylov *krylov, const Goal *goals) {
    const double start = clock_seconds();
    Solver *solver = refinement->solver;
    const int64_t unknowns = unknowns_of(solver);
    double *iterates = refinement->checkpoint->iterates;
    for (int32_t c = 0; c < refinement->count; c++)
        direction_capture(refinement, krylov, c, &goals[c], iterates + c * unknowns,
                          iterates + (refinement->count + c) * unknowns);
    TRY(job_agree(solver->job, device_status(&solver->device)));
    return save(refinement, iterates, krylov_has_direction(krylov) ? iterates + refinement->count * unknowns : NULL,
                start);
}

static Stop stop_for(Call call) {
    return call == CALL_INTERRUPT ? STOP_INTERRUPTED : call == CALL_TIME_LIMIT ? STOP_TIME_LIMIT : STOP_NONE;
}

static bool is_for_saving(Call call) {
    return call == CALL_SAVE || call == CALL_MEASURE;
}

Status checkpoint_between_corrections(Refinement *refinement) {
    Checkpoint *checkpoint = refinement->checkpoint;
    if (checkpoint->stop != STOP_NONE)
        return LAMINA_OK;
    const Call call = alarm_vote(&checkpoint->alarm);
    checkpoint->stop = stop_for(call);
    checkpoint->is_current = checkpoint->is_current && call != CALL_MEASURE;
    return is_for_saving(call) ? save_best(refinement) : LAMINA_OK;
}

/* A method without a direction to keep first ends its correction, which gives GMRES the gain of its unfinished cycle.
 */
Stop checkpoint_amid_correction(Refinement *refinement, Krylov *krylov, const Goal *goals) {
    Checkpoint *checkpoint = refinement->checkpoint;
    const Call call = alarm_tick(&checkpoint->alarm);
    checkpoint->stop = stop_for(call);
    checkpoint->has_iterated = checkpoint->has_iterated || checkpoint->stop == STOP_NONE;
    if (call == CALL_NONE || krylov == NULL || !has_file(checkpoint) || checkpoint->is_detour ||
        (!is_for_saving(call) && !krylov_has_direction(krylov)))
        return checkpoint->stop;
    checkpoint->failure = save_running(refinement, krylov, goals);
    checkpoint->is_current = !is_for_saving(call);
    return checkpoint->failure != LAMINA_OK ? STOP_INTERRUPTED : checkpoint->stop;
}

void checkpoint_aim(void *refinement, Buffer direction) {
    Refinement *batch = refinement;
    Checkpoint *checkpoint = batch->checkpoint;
    const BatchState *then = &checkpoint->loaded;
    for (int32_t c = 0; then->directions != NULL && batch->is_resuming && c < batch->count; c++) {
        const int32_t index = checkpoint->stage.first + c - then->first;
        if (index < 0 || index >= then->width || batch->rhs[c].stop != STOP_NONE)
            continue;
        const bool fits = direction_restore(batch, c, then->directions + index * unknowns_of(batch->solver),
                                            buffer_column(direction, c), checkpoint->iterates);
        job_log(batch->solver->job, LAMINA_LOG_DETAIL, "%s",
                fits ? "cg resumes in the checkpoint's direction"
                     : "cg resumes from x alone: the checkpoint's direction does not fit this preconditioner");
    }
}

void checkpoint_note_correction(Refinement *refinement, bool is_external) {
    refinement->checkpoint->is_current = false;
    refinement->checkpoint->has_iterated = refinement->checkpoint->has_iterated || is_external;
    alarm_start_ticking(&refinement->checkpoint->alarm);
}

Status checkpoint_end_batch(Refinement *refinement) {
    if (has_file(refinement->checkpoint))
        note_iterations(refinement);
    return refinement_worst(refinement)->check.solved ? LAMINA_OK : save_best(refinement);
}
