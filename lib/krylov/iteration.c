#include "krylov/iteration.h"

#include "device/reals.h"

/* Long enough to hide the wait at its end, and short enough that little is issued in vain after the stop. Where the
 * host sees every reduction anyway, there is nothing to hide. It is even, so that one graph serves a method whose
 * vectors trade places. */
static int32_t resident_batch(const Krylov *krylov) {
    enum { BYTES_PER_ROW = 100, LEAST = 4, MOST = HISTORY_SLOTS / 2 };
    const int64_t batch_bytes = INT64_C(64) << 30;
    const Frame *frame = &krylov->frame;
    if (!frame_steps_on_device(frame) || device_is_host(frame->device) || krylov->method->is_block ||
        krylov->stand_in != NULL || linop_has(krylov->pc, PROPERTY_NEEDS_HOST))
        return 1;
    if (krylov_applies(krylov) || krylov->is_inner || frame->nrhs > 1 || frame->shape.job->ranks > 1)
        return LEAST;
    const int64_t bytes = device_matrix_bytes(&krylov->a->stored.local) + BYTES_PER_ROW * (int64_t)frame->shape.rows;
    return (int32_t)clamp(batch_bytes / larger(bytes, 1), LEAST, MOST) & -2;
}

/* Layers stream whether the method has stopped or not, and beside them a wait is nothing. Several ranks must have
 * the same batch, whichever of them stream. */
int32_t krylov_batch(const Krylov *krylov) {
    return krylov->frame.streams && krylov->frame.shape.job->ranks == 1 ? 1 : resident_batch(krylov);
}

void krylov_start(Krylov *krylov, const Goal *goals, int64_t limit) {
    for (int32_t column = 0; column < krylov->frame.nrhs; column++) {
        frame_reset_scalars(&krylov->frame, column,
                            (StopRule){goals[column].target, goals[column].misfit_target, limit, krylov->restart});
        if (goals[column].stop != STOP_NONE)
            frame_stop(&krylov->frame, column, goals[column].stop);
    }
    krylov->turn = 0;
    krylov->diagonal = krylov_applies(krylov) ? (Buffer){0} : krylov->pc->type->divisors(krylov->pc);
    krylov->method->start(krylov);
}

static void issue_batch(Krylov *krylov, int32_t batch) {
    for (int32_t i = 0; i < batch; i++)
        krylov->method->iterate(krylov);
}

void krylov_advance(Krylov *krylov) {
    Device *device = krylov->frame.device;
    const int32_t batch = krylov_batch(krylov);
    if (krylov->frame.graph == NULL && batch > 1 && krylov->method->bases == 0 && device_begin_graph(device)) {
        issue_batch(krylov, batch);
        krylov->frame.graph = device_end_graph(device);
    }
    if (krylov->frame.graph != NULL)
        device_replay(device, krylov->frame.graph);
    else
        issue_batch(krylov, batch);
    if (!krylov->method->is_block)
        frame_read_scalars(&krylov->frame);
}

/* Progress is a halving of the residual. */
typedef struct Watch {
    int64_t iteration;
    double residual[MAX_RHS];
    double kept_residual[MAX_RHS];
    double progress_residual[MAX_RHS];
    int64_t progress_iteration[MAX_RHS];
} Watch;

static void follow_history(Watch *watch, const Frame *frame, const SolveTask *task) {
    int64_t end = 0;
    for (int32_t c = 0; c < frame->nrhs; c++)
        end = larger(end, (int64_t)frame_scalars(frame, c)[S_ITERATION]);
    while (watch->iteration < end) {
        for (int32_t c = 0; c < frame->nrhs; c++) {
            const double *scalars = frame_scalars(frame, c);
            if (watch->iteration < (int64_t)scalars[S_ITERATION])
                watch->residual[c] = scalars[S_HISTORY + watch->iteration % HISTORY_SLOTS];
            if (watch->residual[c] <= 0.5 * watch->progress_residual[c]) {
                watch->progress_residual[c] = watch->residual[c];
                watch->progress_iteration[c] = watch->iteration + 1;
            }
        }
        watch->iteration++;
        if (task->observe != NULL)
            task->observe(task->user, watch->residual, watch->iteration == end);
    }
}

/* Plateaus are normal, so the wait for progress may be as long as all the work before it. A residual that has grown
 * by most of the precision has lost the digits that would bring it back. */
static bool has_stagnated(const Watch *watch, int32_t c, int64_t patience) {
    return watch->iteration - watch->progress_iteration[c] > larger(patience, watch->progress_iteration[c]) ||
           watch->residual[c] > 1e14 * watch->progress_residual[c];
}

static void keep_column(Krylov *krylov, int32_t c) {
    frame_select(&krylov->frame, c);
    krylov->method->keep(krylov);
    frame_select(&krylov->frame, ALL_RHS);
}

/* A method that may yet diverge keeps a copy of x for every digit that it gains. */
static void keep_if_better(Krylov *krylov, Watch *watch, int32_t c, Stop stop) {
    const bool better = stop != STOP_NONE
                            ? watch->residual[c] < watch->kept_residual[c]
                            : krylov->method->bases == 0 && watch->residual[c] < 0.1 * watch->kept_residual[c];
    if (!better || stop == STOP_NOT_FINITE)
        return;
    keep_column(krylov, c);
    watch->kept_residual[c] = watch->residual[c];
}

/* The host decides at the same iterations whatever streams, so that x has the same bits. */
static bool look_at_columns(Krylov *krylov, Watch *watch, const SolveTask *task) {
    Frame *frame = &krylov->frame;
    const bool decides = watch->iteration % resident_batch(krylov) == 0;
    const bool too_slow = decides && task->is_too_slow != NULL && task->is_too_slow(task->user);
    bool running = false;
    for (int32_t c = 0; c < frame->nrhs; c++) {
        if (task->goals[c].stop != STOP_NONE)
            continue;
        Stop stop = (Stop)frame_scalars(frame, c)[S_STOP];
        if (stop == STOP_NONE && decides && (too_slow || has_stagnated(watch, c, task->patience))) {
            stop = too_slow ? STOP_TOO_SLOW : STOP_STAGNATION;
            frame_stop(frame, c, stop);
        }
        if (stop != STOP_NONE || decides)
            keep_if_better(krylov, watch, c, stop);
        task->goals[c].stop = stop;
        task->goals[c].is_ahead = watch->residual[c] < watch->kept_residual[c];
        running = running || stop == STOP_NONE;
    }
    return running;
}

static bool survives_pause(Krylov *krylov, Watch *watch, const SolveTask *task) {
    const Stop stop = task->pause != NULL ? task->pause(task->user, task->goals) : STOP_NONE;
    for (int32_t c = 0; stop != STOP_NONE && c < krylov->frame.nrhs; c++) {
        if (task->goals[c].stop != STOP_NONE)
            continue;
        frame_stop(&krylov->frame, c, stop);
        keep_if_better(krylov, watch, c, stop);
        task->goals[c].stop = stop;
    }
    return stop == STOP_NONE;
}

void krylov_peek_x(Krylov *krylov, int32_t column, const Goal *goal, double *x, double *scratch) {
    Frame *frame = &krylov->frame;
    const Buffer best = buffer_column(krylov_vector(krylov, VECTOR_BEST), column);
    const bool takes_latest =
        goal->stop == STOP_NONE && krylov->method->bases == 0 && (goal->is_ahead || krylov_has_direction(krylov));
    frame_download(frame, takes_latest ? scratch : x, best);
    if (!takes_latest)
        return;
    keep_column(krylov, column);
    frame_download(frame, x, best);
    reals_write(frame->device, best, scratch, frame->shape.unknowns);
}

void krylov_run(Krylov *krylov, const SolveTask *task) {
    for (int32_t c = 0; c < krylov->frame.nrhs; c++) {
        frame_select(&krylov->frame, c);
        if (task->goals[c].stop != STOP_NONE)
            krylov_clear(krylov, VECTOR_B, VECTOR_B + 1);
    }
    frame_select(&krylov->frame, ALL_RHS);
    krylov_clear(krylov, VECTOR_BEST, VECTOR_BEST + 1);
    krylov->task = task;
    krylov_start(krylov, task->goals, task->limit);
    Watch watch = {0};
    for (int32_t c = 0; c < krylov->frame.nrhs; c++)
        watch.residual[c] = watch.kept_residual[c] = watch.progress_residual[c] = task->goals[c].initial;
    do {
        krylov_advance(krylov);
        follow_history(&watch, &krylov->frame, task);
    } while (look_at_columns(krylov, &watch, task) && survives_pause(krylov, &watch, task));
    krylov->task = NULL;
}
