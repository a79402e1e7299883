/* What all methods share: issuing iterations in batches, and watching the residuals. */
#include "krylov/krylov.h"

#include "base/integer.h"
#include "device/reals.h"
#include "precond/dispatch.h"

const KrylovMethod *krylov_method(Method method, PreconditionerKind pc) {
    static const KrylovMethod *const fused_and_not[METHOD_PETSC + 1][2] = {
        [METHOD_CG] = {&cg_method, &pcg_method},
        [METHOD_PIPECG] = {&pipecg_method, &pipecg_method},
        [METHOD_BLOCK_CG] = {&block_cg_method, &block_cg_method},
        [METHOD_MINRES] = {&minres_method, &minres_method},
        [METHOD_BICGSTAB] = {&bicgstab_method, &pbicgstab_method},
        [METHOD_GMRES] = {&gmres_method, &fgmres_method},
        [METHOD_LSQR] = {&lsqr_method, NULL}};
    return fused_and_not[method][pc > PC_JACOBI];
}

void krylov_destroy(Krylov *krylov) {
    if (krylov->graph != NULL)
        device_graph_destroy(krylov->space->device, krylov->graph);
    krylov->graph = NULL;
}

void krylov_clear(Krylov *krylov, int32_t first, int32_t end) {
    Workspace *space = krylov->space;
    for (int32_t vector = first; vector < end; vector++)
        LAUNCH_OVER(space, (int32_t)larger(space->shape.rows, space->shape.unknowns), KERNEL_FILL, always(),
                    krylov_vector(krylov, vector));
}

void krylov_keep_x(Krylov *krylov) {
    LAUNCH_OVER(krylov->space, krylov->space->shape.unknowns, KERNEL_COPY, always(), krylov_vector(krylov, VECTOR_BEST),
                krylov_vector(krylov, VECTOR_METHOD));
}

/* Long enough to hide the wait at its end, and short enough that little is issued in vain after the stop. Where the
 * host sees every reduction anyway, there is nothing to hide. It is even, so that one graph serves a method whose
 * vectors trade places. */
static int32_t resident_batch(const Krylov *krylov) {
    enum { BYTES_PER_ROW = 100, LEAST = 4, MOST = HISTORY_SLOTS / 2 };
    const int64_t batch_bytes = INT64_C(64) << 30;
    const Workspace *space = krylov->space;
    if (!workspace_steps_on_device(space) || device_is_host(space->device) || krylov->method->is_block)
        return 1;
    if (krylov_applies(krylov) || space->shape.columns > 1 || space->device->job->ranks > 1)
        return LEAST;
    const int64_t bytes = device_matrix_bytes(&krylov->a->local) + BYTES_PER_ROW * (int64_t)space->shape.rows;
    return (int32_t)clamp(batch_bytes / larger(bytes, 1), LEAST, MOST) & -2;
}

/* Layers stream whether the method has stopped or not, and beside them a wait is nothing. Several ranks must have
 * the same batch, whichever of them stream. */
int32_t krylov_batch(const Krylov *krylov) {
    const bool streams = krylov->a->local.tiers.cold_layers > 0 || krylov->transposed->local.tiers.cold_layers > 0 ||
                         preconditioner_streams(krylov->pc);
    return streams && krylov->space->device->job->ranks == 1 ? 1 : resident_batch(krylov);
}

void krylov_start(Krylov *krylov, const KrylovGoal *goals, int64_t limit) {
    for (int32_t column = 0; column < krylov->space->shape.columns; column++) {
        workspace_reset_scalars(krylov->space, column,
                                (StopRule){goals[column].target, goals[column].misfit_target, limit, krylov->restart});
        if (goals[column].stop != STOP_NONE)
            workspace_stop(krylov->space, column, goals[column].stop);
    }
    krylov->turn = 0;
    krylov->method->start(krylov);
}

static void issue_batch(Krylov *krylov, int32_t batch) {
    for (int32_t i = 0; i < batch; i++)
        krylov->method->iterate(krylov);
}

void krylov_advance(Krylov *krylov) {
    Device *device = krylov->space->device;
    const int32_t batch = krylov_batch(krylov);
    if (krylov->graph == NULL && batch > 1 && krylov->method->bases == 0 && device_begin_graph(device)) {
        issue_batch(krylov, batch);
        krylov->graph = device_end_graph(device);
    }
    if (krylov->graph != NULL)
        device_replay(device, krylov->graph);
    else
        issue_batch(krylov, batch);
    if (!krylov->method->is_block)
        workspace_read_scalars(krylov->space);
}

/* Progress is a halving of the residual. */
typedef struct Watch {
    int64_t iteration;
    double residual[MAX_COLUMNS];
    double kept_residual[MAX_COLUMNS];
    double progress_residual[MAX_COLUMNS];
    int64_t progress_iteration[MAX_COLUMNS];
} Watch;

static void follow_history(Watch *watch, const Workspace *space, const KrylovTask *task) {
    int64_t end = 0;
    for (int32_t c = 0; c < space->shape.columns; c++)
        end = larger(end, (int64_t)workspace_scalars(space, c)[S_ITERATION]);
    while (watch->iteration < end) {
        for (int32_t c = 0; c < space->shape.columns; c++) {
            const double *scalars = workspace_scalars(space, c);
            if (watch->iteration < (int64_t)scalars[S_ITERATION])
                watch->residual[c] = scalars[S_HISTORY + watch->iteration % HISTORY_SLOTS];
            if (watch->residual[c] <= 0.5 * watch->progress_residual[c]) {
                watch->progress_residual[c] = watch->residual[c];
                watch->progress_iteration[c] = watch->iteration + 1;
            }
        }
        task->observe(task->user, watch->residual, ++watch->iteration == end);
    }
}

/* Plateaus are normal, so the wait for progress may be as long as all the work before it. A residual that has grown
 * by most of the precision has lost the digits that would bring it back. */
static bool has_stagnated(const Watch *watch, int32_t c, int64_t patience) {
    return watch->iteration - watch->progress_iteration[c] > larger(patience, watch->progress_iteration[c]) ||
           watch->residual[c] > 1e14 * watch->progress_residual[c];
}

static void keep_column(Krylov *krylov, int32_t c) {
    workspace_select(krylov->space, c);
    krylov->method->keep(krylov);
    workspace_select(krylov->space, ALL_COLUMNS);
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
static bool look_at_columns(Krylov *krylov, Watch *watch, const KrylovTask *task) {
    Workspace *space = krylov->space;
    const bool decides = watch->iteration % resident_batch(krylov) == 0;
    const bool too_slow = decides && task->is_too_slow(task->user);
    bool running = false;
    for (int32_t c = 0; c < space->shape.columns; c++) {
        if (task->goals[c].stop != STOP_NONE)
            continue;
        Stop stop = (Stop)workspace_scalars(space, c)[S_STOP];
        if (stop == STOP_NONE && decides && (too_slow || has_stagnated(watch, c, task->patience))) {
            stop = too_slow ? STOP_TOO_SLOW : STOP_STAGNATION;
            workspace_stop(space, c, stop);
        }
        if (stop != STOP_NONE || decides)
            keep_if_better(krylov, watch, c, stop);
        task->goals[c].stop = stop;
        task->goals[c].is_ahead = watch->residual[c] < watch->kept_residual[c];
        running = running || stop == STOP_NONE;
    }
    return running;
}

static bool survives_pause(Krylov *krylov, Watch *watch, const KrylovTask *task) {
    const Stop stop = task->pause(task->user, krylov, task->goals);
    for (int32_t c = 0; stop != STOP_NONE && c < krylov->space->shape.columns; c++) {
        if (task->goals[c].stop != STOP_NONE)
            continue;
        workspace_stop(krylov->space, c, stop);
        keep_if_better(krylov, watch, c, stop);
        task->goals[c].stop = stop;
    }
    return stop == STOP_NONE;
}

void krylov_peek_x(Krylov *krylov, int32_t column, const KrylovGoal *goal, double *x, double *scratch) {
    Workspace *space = krylov->space;
    const Buffer best = buffer_column(krylov_vector(krylov, VECTOR_BEST), column);
    const bool takes_latest =
        goal->stop == STOP_NONE && krylov->method->bases == 0 && (goal->is_ahead || krylov_has_direction(krylov));
    workspace_download(space, takes_latest ? scratch : x, best);
    if (!takes_latest)
        return;
    keep_column(krylov, column);
    workspace_download(space, x, best);
    reals_write(space->device, best, scratch, space->shape.unknowns);
}

void krylov_run(Krylov *krylov, const KrylovTask *task) {
    krylov_clear(krylov, VECTOR_BEST, VECTOR_BEST + 1);
    krylov_start(krylov, task->goals, task->limit);
    Watch watch = {0};
    for (int32_t c = 0; c < krylov->space->shape.columns; c++)
        watch.residual[c] = watch.kept_residual[c] = watch.progress_residual[c] = task->goals[c].initial;
    do {
        krylov_advance(krylov);
        follow_history(&watch, krylov->space, task);
    } while (look_at_columns(krylov, &watch, task) && survives_pause(krylov, &watch, task));
}
