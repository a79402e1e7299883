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

#define FOR_EACH_COLUMN(column) for (int32_t column = frame->first_column; (column) < frame->end_column; (column)++)

static void launch_on_sums(Frame *frame, KernelId kernel, int64_t items, KernelParameters sums, Buffer operand) {
    const Launch launch = {.kernel = kernel,
                           .dispatch = dispatch_choose(frame->device, kernel, items),
                           .buffers = {[BUFFER_SCALARS] = frame->scalars.buffer, frame->partials.buffer, operand},
                           .parameters = sums,
                           .bytes = reals_bytes(frame->device, (int64_t)sums.items * sums.count)};
    device_launch_columns(frame->device, STREAM_MAIN, &launch, frame->first_column, frame->end_column);
}

static void fold(Frame *frame, KernelParameters sums, int32_t parts, Buffer out, int32_t first) {
    sums.step = parts;
    sums.first = first;
    launch_on_sums(frame, KERNEL_FOLD_SUMS, (int64_t)sums.items * parts, sums, out);
}

static void reduce_on_device(Frame *frame, int32_t count, int32_t held_parts, Step step, int32_t gate) {
    KernelParameters sums = {.count = frame->parts, .stride = frame->parts, .items = count, .gate = gate};
    if (count > FEW_SUMS) {
        fold(frame, sums, 1, frame->scalars.buffer, S_SUMS);
        sums.items = 0;
    } else if (count > 0 && frame->parts > FEW_PARTS) {
        const int32_t parts = (int32_t)smaller(divide_up(frame->parts, FEW_PARTS / 4), FOLDED_PARTS);
        fold(frame, sums, parts, frame->partials.buffer, frame->folded);
        sums.first = frame->folded;
        sums.count = sums.stride = parts;
    }
    sums.step = (int32_t)step;
    sums.held = held_parts;
    if (sums.items > 0 || step != STEP_NONE)
        launch_on_sums(frame, KERNEL_FINISH_SUMS, 1, sums, frame->held.buffer);
}

static void *transit_of(const Frame *frame, int32_t column) {
    return (char *)frame->transit.memory + column * reals_bytes(frame->device, S_COSINES(frame->shape.restart));
}

/* The main stream must have passed the last upload, which may still be reading `transit`. */
static void upload_scalars(Frame *frame, int32_t column, int32_t first, int32_t count) {
    Device *device = frame->device;
    reals_from_doubles(device, transit_of(frame, column), frame_scalars(frame, column) + first, count);
    device_upload(device, STREAM_MAIN, reals_at(device, buffer_column(frame->scalars.buffer, column), first),
                  transit_of(frame, column), reals_bytes(device, count));
}

static void fetch_scalars(Frame *frame, int32_t first, int32_t count) {
    Device *device = frame->device;
    FOR_EACH_COLUMN (column)
        device_download(device, STREAM_MAIN, transit_of(frame, column),
                        reals_at(device, buffer_column(frame->scalars.buffer, column), first),
                        reals_bytes(device, count));
    device_finish(device, STREAM_MAIN);
    FOR_EACH_COLUMN (column)
        reals_to_doubles(device, frame_scalars(frame, column) + first, transit_of(frame, column), count);
}

static int32_t open_columns(const Frame *frame, int32_t gate) {
    int32_t open = 0;
    FOR_EACH_COLUMN (column)
        open += frame_scalars(frame, column)[gate] == 0;
    return open;
}

/* A rank's own frame has nothing to add. */
static bool devices_add_sums(const Frame *frame) {
    return frame->shape.job->ranks > 1 && transport_adds_sums(frame->device);
}

bool frame_steps_on_device(const Frame *frame) {
    return frame->shape.job->ranks == 1 || devices_add_sums(frame);
}

/* A closed gate does not hold back the message, but nothing reads the sums that it then brings. */
static void add_up_on_devices(Frame *frame, const Reduction *reduction, StreamId stream) {
    Device *device = frame->device;
    const int32_t held_parts = frame->held_parts;
    frame->held_parts = 0;
    reduce_on_device(frame, reduction->sums, held_parts, STEP_NONE, reduction->gate);
    if (stream != STREAM_MAIN) {
        device_record(device, STREAM_MAIN, frame->sums_ready);
        device_stream_wait(device, stream, frame->sums_ready);
    }
    transport_add_up(device, stream,
                     reals_at(device, buffer_column(frame->scalars.buffer, frame->first_column), S_SUMS),
                     reduction->sums + (held_parts > 0 ? HELD_SUMS : 0), frame->end_column - frame->first_column);
}

/* Leaves this rank's sums in `totals`, and returns how many there are. On one rank it does everything. */
static int32_t collect_sums(Frame *frame, Reduction *reduction) {
    Device *device = frame->device;
    const int32_t held_parts = frame->held_parts;
    frame->held_parts = 0;
    if (frame->shape.job->ranks == 1)
        reduce_on_device(frame, reduction->sums, held_parts, reduction->step, reduction->gate);
    if (frame->shape.job->ranks == 1 || open_columns(frame, reduction->gate) == 0)
        return 0;
    reduce_on_device(frame, reduction->sums, held_parts, STEP_NONE, reduction->gate);
    reduction->sums += held_parts > 0 ? HELD_SUMS : 0;
    fetch_scalars(frame, S_SUMS, reduction->sums);
    int32_t count = 0;
    FOR_EACH_COLUMN (column) {
        const double *scalars = frame_scalars(frame, column);
        for (int32_t i = 0; scalars[reduction->gate] == 0 && i < reduction->sums; i++)
            frame->totals[count++] = device->failed ? NAN : scalars[S_SUMS + i];
    }
    return count;
}

static void run_steps(Frame *frame, const Reduction *reduction) {
    const double *totals = frame->totals;
    FOR_EACH_COLUMN (column) {
        double *scalars = frame_scalars(frame, column);
        if (frame->shape.job->ranks == 1 || scalars[reduction->gate] != 0)
            continue;
        memcpy(scalars + S_SUMS, totals, (size_t)reduction->sums * sizeof *totals);
        totals += reduction->sums;
        run_step(reduction->step, scalars);
        upload_scalars(frame, column, 0, S_COSINES((int32_t)scalars[S_RESTART]));
    }
}

void frame_reduce(Frame *frame, int32_t sums, Step step, int32_t gate) {
    Reduction reduction = {MPI_REQUEST_NULL, sums, step, gate};
    if (devices_add_sums(frame)) {
        add_up_on_devices(frame, &reduction, STREAM_MAIN);
        reduce_on_device(frame, 0, 0, step, gate);
        return;
    }
    const int32_t count = collect_sums(frame, &reduction);
    if (count > 0) {
        const double start = clock_seconds();
        MPI_Allreduce(MPI_IN_PLACE, frame->totals, count, MPI_DOUBLE, MPI_SUM, frame->shape.job->comm);
        profile_host(frame->device, LABEL_ALLREDUCE, start, count * (int64_t)sizeof *frame->totals);
    }
    run_steps(frame, &reduction);
}

void frame_begin_reduction(Frame *frame, int32_t sums, Step step, int32_t gate, Reduction *reduction) {
    *reduction = (Reduction){MPI_REQUEST_NULL, sums, step, gate};
    if (devices_add_sums(frame)) {
        add_up_on_devices(frame, reduction, device_side_stream(frame->device));
        device_record(frame->device, device_side_stream(frame->device), frame->sums_ready);
        return;
    }
    const int32_t count = collect_sums(frame, reduction);
    if (count > 0)
        MPI_Iallreduce(MPI_IN_PLACE, frame->totals, count, MPI_DOUBLE, MPI_SUM, frame->shape.job->comm,
                       &reduction->request);
}

void frame_end_reduction(Frame *frame, Reduction *reduction) {
    if (devices_add_sums(frame)) {
        device_stream_wait(frame->device, STREAM_MAIN, frame->sums_ready);
        reduce_on_device(frame, 0, 0, reduction->step, reduction->gate);
        return;
    }
    if (reduction->request != MPI_REQUEST_NULL) {
        const double start = clock_seconds();
        MPI_Wait(&reduction->request, MPI_STATUS_IGNORE);
        profile_host(frame->device, LABEL_ALLREDUCE, start, reduction->sums * (int64_t)sizeof *frame->totals);
    }
    run_steps(frame, reduction);
}

void frame_reset_scalars(Frame *frame, int32_t column, StopRule rule) {
    double *scalars = frame_scalars(frame, column);
    device_finish(frame->device, STREAM_MAIN);
    memset(scalars, 0, (size_t)S_COSINES(rule.restart) * sizeof *scalars);
    scalars[S_TARGET] = rule.target;
    scalars[S_MISFIT_TARGET] = rule.misfit_target;
    scalars[S_LIMIT] = (double)rule.limit;
    scalars[S_RESTART] = rule.restart;
    scalars[S_SKIP_REFINEMENT] = 1;
    upload_scalars(frame, column, 0, S_COSINES(rule.restart));
}

void frame_stop(Frame *frame, int32_t column, Stop stop) {
    device_finish(frame->device, STREAM_MAIN);
    frame_scalars(frame, column)[S_STOP] = stop;
    upload_scalars(frame, column, S_STOP, 1);
}

void frame_end_iteration(Frame *frame, int32_t column, double r_r) {
    double *scalars = frame_scalars(frame, column);
    end_iteration(scalars, sqrt(r_r));
    if (scalars[S_STOP] != STOP_NONE)
        frame_stop(frame, column, (Stop)scalars[S_STOP]);
}

/* Ranks learn of a lost device at different times, so here they agree on it, to stop after the same batch. */
void frame_read_scalars(Frame *frame) {
    const Device *device = frame->device;
    if (!frame_steps_on_device(frame))
        return;
    fetch_scalars(frame, 0, S_SUMS);
    const bool failed = frame->shape.job->ranks > 1 ? job_max(frame->shape.job, device->failed) != 0 : device->failed;
    FOR_EACH_COLUMN (column)
        if (failed)
            frame_scalars(frame, column)[S_STOP] = STOP_NOT_FINITE;
}
