#include "op/reduction.h"

#include "base/clock.h"
#include "comm/halo/transport.h"
#include "device/dispatch.h"
#include "device/profile.h"
#include "device/reals.h"

#include <math.h>
#include <string.h>

/* The steps, for the host. */
typedef double real;
#define GLOBAL
#define DEVICE_FUNCTION static inline
#include "portable/steps.h"

#define FOR_EACH_COLUMN(column) for (int32_t column = space->first_column; (column) < space->end_column; (column)++)

static void launch_on_sums(Workspace *space, KernelId kernel, int64_t items, KernelParameters sums, Buffer operand) {
    const Launch launch = {.kernel = kernel,
                           .dispatch = dispatch_choose(space->device, kernel, items),
                           .buffers = {[BUFFER_SCALARS] = space->scalars.buffer, space->partials.buffer, operand},
                           .parameters = sums,
                           .bytes = reals_bytes(space->device, (int64_t)sums.items * sums.count)};
    device_launch_columns(space->device, STREAM_MAIN, &launch, space->first_column, space->end_column);
}

static void fold(Workspace *space, KernelParameters sums, int32_t parts, Buffer out, int32_t first) {
    sums.step = parts;
    sums.first = first;
    launch_on_sums(space, KERNEL_FOLD_SUMS, (int64_t)sums.items * parts, sums, out);
}

static void reduce_on_device(Workspace *space, int32_t count, int32_t held_parts, Step step, int32_t gate) {
    KernelParameters sums = {.count = space->parts, .stride = space->parts, .items = count, .gate = gate};
    if (count > FEW_SUMS) {
        fold(space, sums, 1, space->scalars.buffer, S_SUMS);
        sums.items = 0;
    } else if (count > 0 && space->parts > FEW_PARTS) {
        const int32_t parts = (int32_t)smaller(divide_up(space->parts, FEW_PARTS / 4), FOLDED_PARTS);
        fold(space, sums, parts, space->partials.buffer, space->folded);
        sums.first = space->folded;
        sums.count = sums.stride = parts;
    }
    sums.step = (int32_t)step;
    sums.held = held_parts;
    if (sums.items > 0 || step != STEP_NONE)
        launch_on_sums(space, KERNEL_FINISH_SUMS, 1, sums, space->held.buffer);
}

static void *transit_of(const Workspace *space, int32_t column) {
    return (char *)space->transit.memory + column * reals_bytes(space->device, S_COSINES(space->shape.restart));
}

/* The main stream must have passed the last upload, which may still be reading `transit`. */
static void upload_scalars(Workspace *space, int32_t column, int32_t first, int32_t count) {
    Device *device = space->device;
    reals_from_doubles(device, transit_of(space, column), workspace_scalars(space, column) + first, count);
    device_upload(device, STREAM_MAIN, reals_at(device, buffer_column(space->scalars.buffer, column), first),
                  transit_of(space, column), reals_bytes(device, count));
}

static void fetch_scalars(Workspace *space, int32_t first, int32_t count) {
    Device *device = space->device;
    FOR_EACH_COLUMN (column)
        device_download(device, STREAM_MAIN, transit_of(space, column),
                        reals_at(device, buffer_column(space->scalars.buffer, column), first),
                        reals_bytes(device, count));
    device_finish(device, STREAM_MAIN);
    FOR_EACH_COLUMN (column)
        reals_to_doubles(device, workspace_scalars(space, column) + first, transit_of(space, column), count);
}

static int32_t open_columns(const Workspace *space, int32_t gate) {
    int32_t open = 0;
    FOR_EACH_COLUMN (column)
        open += workspace_scalars(space, column)[gate] == 0;
    return open;
}

/* A rank's own frame has nothing to add. */
static bool devices_add_sums(const Frame *frame) {
    return frame->shape.job->ranks > 1 && transport_adds_sums(frame->device);
}

bool workspace_steps_on_device(const Workspace *space) {
    return frame->shape.job->ranks == 1 || devices_add_sums(frame);
}

/* A closed gate does not hold back the message, but nothing reads the sums that it then brings. */
static void add_up_on_devices(Workspace *space, const Reduction *reduction, StreamId stream) {
    Device *device = space->device;
    const int32_t held_parts = space->held_parts;
    space->held_parts = 0;
    reduce_on_device(space, reduction->sums, held_parts, STEP_NONE, reduction->gate);
    if (stream != STREAM_MAIN) {
        device_record(device, STREAM_MAIN, space->sums_ready);
        device_stream_wait(device, stream, space->sums_ready);
    }
    transport_add_up(device, stream,
                     reals_at(device, buffer_column(space->scalars.buffer, space->first_column), S_SUMS),
                     reduction->sums + (held_parts > 0 ? HELD_SUMS : 0), space->end_column - space->first_column);
}

/* Leaves this rank's sums in `totals`, and returns how many there are. On one rank it does everything. */
static int32_t collect_sums(Workspace *space, Reduction *reduction) {
    Device *device = space->device;
    const int32_t held_parts = space->held_parts;
    space->held_parts = 0;
    if (frame->shape.job->ranks == 1)
        reduce_on_device(space, reduction->sums, held_parts, reduction->step, reduction->gate);
    if (frame->shape.job->ranks == 1 || open_columns(space, reduction->gate) == 0)
        return 0;
    reduce_on_device(space, reduction->sums, held_parts, STEP_NONE, reduction->gate);
    reduction->sums += held_parts > 0 ? HELD_SUMS : 0;
    fetch_scalars(space, S_SUMS, reduction->sums);
    int32_t count = 0;
    FOR_EACH_COLUMN (column) {
        const double *scalars = workspace_scalars(space, column);
        for (int32_t i = 0; scalars[reduction->gate] == 0 && i < reduction->sums; i++)
            space->totals[count++] = device->failed ? NAN : scalars[S_SUMS + i];
    }
    return count;
}

static void run_steps(Workspace *space, const Reduction *reduction) {
    const double *totals = space->totals;
    FOR_EACH_COLUMN (column) {
        double *scalars = workspace_scalars(space, column);
        if (frame->shape.job->ranks == 1 || scalars[reduction->gate] != 0)
            continue;
        memcpy(scalars + S_SUMS, totals, (size_t)reduction->sums * sizeof *totals);
        totals += reduction->sums;
        run_step(reduction->step, scalars);
        upload_scalars(space, column, 0, S_COSINES((int32_t)scalars[S_RESTART]));
    }
}

void workspace_reduce(Workspace *space, int32_t sums, Step step, int32_t gate) {
    Reduction reduction = {MPI_REQUEST_NULL, sums, step, gate};
    if (devices_add_sums(frame)) {
        add_up_on_devices(space, &reduction, STREAM_MAIN);
        reduce_on_device(space, 0, 0, step, gate);
        return;
    }
    const int32_t count = collect_sums(space, &reduction);
    if (count > 0) {
        const double start = clock_seconds();
        MPI_Allreduce(MPI_IN_PLACE, space->totals, count, MPI_DOUBLE, MPI_SUM, frame->shape.job->comm);
        profile_host(space->device, LABEL_ALLREDUCE, start, count * (int64_t)sizeof *space->totals);
    }
    run_steps(space, &reduction);
}

void workspace_begin_reduction(Workspace *space, int32_t sums, Step step, int32_t gate, Reduction *reduction) {
    *reduction = (Reduction){MPI_REQUEST_NULL, sums, step, gate};
    if (devices_add_sums(frame)) {
        add_up_on_devices(space, reduction, device_side_stream(space->device));
        device_record(space->device, device_side_stream(space->device), space->sums_ready);
        return;
    }
    const int32_t count = collect_sums(space, reduction);
    if (count > 0)
        MPI_Iallreduce(MPI_IN_PLACE, space->totals, count, MPI_DOUBLE, MPI_SUM, frame->shape.job->comm,
                       &reduction->request);
}

void workspace_end_reduction(Workspace *space, Reduction *reduction) {
    if (devices_add_sums(frame)) {
        device_stream_wait(space->device, STREAM_MAIN, space->sums_ready);
        reduce_on_device(space, 0, 0, reduction->step, reduction->gate);
        return;
    }
    if (reduction->request != MPI_REQUEST_NULL) {
        const double start = clock_seconds();
        MPI_Wait(&reduction->request, MPI_STATUS_IGNORE);
        profile_host(space->device, LABEL_ALLREDUCE, start, reduction->sums * (int64_t)sizeof *space->totals);
    }
    run_steps(space, reduction);
}

void workspace_reset_scalars(Workspace *space, int32_t column, StopRule rule) {
    double *scalars = workspace_scalars(space, column);
    device_finish(space->device, STREAM_MAIN);
    memset(scalars, 0, (size_t)S_COSINES(rule.restart) * sizeof *scalars);
    scalars[S_TARGET] = rule.target;
    scalars[S_MISFIT_TARGET] = rule.misfit_target;
    scalars[S_LIMIT] = (double)rule.limit;
    scalars[S_RESTART] = rule.restart;
    scalars[S_SKIP_REFINEMENT] = 1;
    upload_scalars(space, column, 0, S_COSINES(rule.restart));
}

void workspace_stop(Workspace *space, int32_t column, Stop stop) {
    device_finish(space->device, STREAM_MAIN);
    workspace_scalars(space, column)[S_STOP] = stop;
    upload_scalars(space, column, S_STOP, 1);
}

void workspace_end_iteration(Workspace *space, int32_t column, double r_r) {
    double *scalars = workspace_scalars(space, column);
    end_iteration(scalars, sqrt(r_r));
    if (scalars[S_STOP] != STOP_NONE)
        workspace_stop(space, column, (Stop)scalars[S_STOP]);
}

/* Ranks learn of a lost device at different times, so here they agree on it, to stop after the same batch. */
void workspace_read_scalars(Workspace *space) {
    const Device *device = space->device;
    if (!workspace_steps_on_device(space))
        return;
    fetch_scalars(space, 0, S_SUMS);
    const bool failed = frame->shape.job->ranks > 1 ? job_max(frame->shape.job, device->failed) != 0 : device->failed;
    FOR_EACH_COLUMN (column)
        if (failed)
            workspace_scalars(space, column)[S_STOP] = STOP_NOT_FINITE;
}
