#include "op/block.h"

#include "base/clock.h"
#include "device/dispatch.h"
#include "device/profile.h"
#include "device/reals.h"

#include <math.h>

/* `auto` takes them where they were measured to win: in block products of more than a few columns, and not in block
 * Jacobi, whose blocks fill little of a unit's tile. */
MatrixUnits block_units(const Device *device, int32_t columns, bool inexact) {
    static const MatrixUnits named[] = {[TENSOR_FULL] = UNITS_FULL,
                                        [TENSOR_TF32] = UNITS_TF32,
                                        [TENSOR_HALF] = UNITS_HALF,
                                        [TENSOR_BFLOAT16] = UNITS_BFLOAT16};
    const TensorCores *setting = &device->config->tensor_cores;
    if (!setting->enabled || !device->properties.has_matrix_units || device->single || columns == 1)
        return UNITS_NONE;
    if (setting->precision == TENSOR_AUTO)
        return !inexact && columns > 4 ? UNITS_FULL : UNITS_NONE;
    return inexact ? named[setting->precision] : UNITS_FULL;
}

static Launch launch_of(const Frame *frame, KernelId kernel, BlockOperand u, int32_t passes) {
    const Device *device = frame->device;
    const FrameShape *shape = &frame->shape;
    const Dispatch dispatch = dispatch_choose(device, kernel, shape->rows);
    return (Launch){.kernel = kernel,
                    .units = block_units(device, frame->nrhs, false),
                    .dispatch = dispatch,
                    .buffers = {[BUFFER_PARTIALS] = frame->gram_partials.buffer, [BUFFER_OPERANDS + 2] = u.diagonal},
                    .parameters = {.count = shape->rows,
                                   .flags = u.diagonal.handle != NULL ? FLAG_JACOBI : 0,
                                   .stride = dispatch.work_groups,
                                   .columns = frame->nrhs,
                                   .pitch = reals_pitch(device, u.vector)},
                    .bytes = reals_bytes(device, (int64_t)shape->rows * passes * frame->nrhs)};
}

void block_gram(Frame *frame, const BlockPair *pairs, int32_t count, double *grams) {
    Device *device = frame->device;
    const int32_t items = frame->nrhs * frame->nrhs;
    const int32_t sums = count * items;
    for (int32_t i = 0; i < count; i++) {
        Launch launch = launch_of(frame, KERNEL_BLOCK_GRAM, pairs[i].u, 2);
        launch.buffers[BUFFER_OPERANDS] = pairs[i].u.vector;
        launch.buffers[BUFFER_OPERANDS + 1] = pairs[i].v;
        launch.parameters.first = i * items;
        device_launch(device, STREAM_MAIN, &launch);
    }
    const int32_t parts = dispatch_choose(device, KERNEL_BLOCK_GRAM, frame->shape.rows).work_groups;
    const Launch fold = {.kernel = KERNEL_FOLD_SUMS,
                         .dispatch = dispatch_choose(device, KERNEL_FOLD_SUMS, sums),
                         .buffers = {[BUFFER_PARTIALS] = frame->gram_partials.buffer, frame->grams.buffer},
                         .parameters = {.count = parts, .items = sums, .stride = parts, .step = 1},
                         .bytes = reals_bytes(device, (int64_t)sums * parts)};
    device_launch(device, STREAM_MAIN, &fold);
    reals_read(device, grams, frame->grams.buffer, sums);
    for (int32_t i = 0; device->failed && i < sums; i++)
        grams[i] = NAN;
    const double start = clock_seconds();
    MPI_Allreduce(MPI_IN_PLACE, grams, sums, MPI_DOUBLE, MPI_SUM, frame->shape.job->comm);
    profile_host(device, LABEL_ALLREDUCE, start, sums * (int64_t)sizeof *grams);
}

void block_combine(Frame *frame, Buffer y, int32_t flags, BlockOperand u, const double *c) {
    Device *device = frame->device;
    const int32_t columns = frame->nrhs;
    reals_write(device, frame->grams.buffer, c, (int64_t)columns * columns);
    Launch launch = launch_of(frame, KERNEL_BLOCK_COMBINE, u, flags == FLAG_ADD ? 3 : 2);
    launch.parameters.flags |= flags;
    launch.buffers[BUFFER_OPERANDS] = y;
    launch.buffers[BUFFER_OPERANDS + 1] = u.vector;
    launch.buffers[BUFFER_OPERANDS + 3] = frame->grams.buffer;
    device_launch(device, STREAM_MAIN, &launch);
}
