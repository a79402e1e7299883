#include "op/frame.h"

#include "base/memory.h"
#include "device/dispatch.h"
#include "device/reals.h"

#include <string.h>

enum { MOST_KERNEL_SUMS = 3 };

static int64_t most_groups(const Device *device, FrameShape shape) {
    int64_t most = 0;
    for (KernelId kernel = KERNEL_FILL; kernel < KERNEL_COUNT; kernel++)
        most = larger(most, larger(dispatch_choose(device, kernel, shape.rows).work_groups,
                                   dispatch_choose(device, kernel, shape.unknowns).work_groups));
    return most;
}

static int64_t most_partials(const Device *device, FrameShape shape) {
    return larger(FEW_SUMS * (int64_t)packed_parts(shape.summing),
                  larger(shape.restart + 1, MOST_KERNEL_SUMS) * most_groups(device, shape));
}

static int64_t held_bytes(const Device *device, FrameShape shape) {
    return reals_bytes(device, HELD_SUMS * most_groups(device, shape));
}

static int64_t partials_bytes(const Device *device, FrameShape shape) {
    return reals_bytes(device, most_partials(device, shape) + (int64_t)FEW_SUMS * FOLDED_PARTS);
}

static int64_t grams_bytes(const Device *device, int32_t nrhs) {
    return reals_bytes(device, (int64_t)MAX_GRAMS * nrhs * nrhs);
}

static int64_t gram_partials_bytes(const Device *device, FrameShape shape, int32_t nrhs) {
    return grams_bytes(device, nrhs) * dispatch_choose(device, KERNEL_BLOCK_GRAM, shape.rows).work_groups;
}

int64_t frame_bytes(const Device *device, FrameShape shape, int32_t nrhs) {
    const int64_t grams =
        allocation_bytes(grams_bytes(device, nrhs)) + allocation_bytes(gram_partials_bytes(device, shape, nrhs));
    return (shape.has_grams ? grams : 0) +
           nrhs * (allocation_bytes(reals_bytes(device, SCALAR_COUNT(shape.restart))) +
                   allocation_bytes(partials_bytes(device, shape)) + allocation_bytes(held_bytes(device, shape)));
}

Status frame_allocate(Frame *frame, Device *device, int32_t nrhs) {
    Error *error = &device->job->error;
    const FrameShape shape = frame->shape;
    *frame = (Frame){.shape = shape,
                     .device = device,
                     .nrhs = nrhs,
                     .end_column = nrhs,
                     .folded = (int32_t)most_partials(device, shape)};
    frame->sums_ready = device_event_create(device);
    TRY(ALLOCATE_ZEROED(error, frame->mirror, (int64_t)nrhs * SCALAR_COUNT(shape.restart)));
    TRY(ALLOCATE(error, frame->totals, (int64_t)nrhs * (S_COEFFICIENTS(shape.restart) - S_SUMS)));
    TRY(device_allocate_host(device, nrhs * reals_bytes(device, S_COSINES(shape.restart)), &frame->transit));
    TRY(device_allocate_columns(device, reals_bytes(device, SCALAR_COUNT(shape.restart)), nrhs, &frame->scalars));
    TRY(device_allocate_columns(device, partials_bytes(device, shape), nrhs, &frame->partials));
    TRY(device_allocate_columns(device, held_bytes(device, shape), nrhs, &frame->held));
    if (!shape.has_grams)
        return LAMINA_OK;
    TRY(device_allocate(device, gram_partials_bytes(device, shape, nrhs), &frame->gram_partials));
    return device_allocate(device, grams_bytes(device, nrhs), &frame->grams);
}

void frame_drop_graph(Frame *frame) {
    if (frame->graph != NULL)
        device_graph_destroy(frame->device, frame->graph);
    frame->graph = NULL;
}

void frame_release(Frame *frame) {
    frame_drop_graph(frame);
    device_release(frame->device, &frame->grams);
    device_release(frame->device, &frame->gram_partials);
    device_release(frame->device, &frame->held);
    device_release(frame->device, &frame->partials);
    device_release(frame->device, &frame->scalars);
    device_release_host(frame->device, &frame->transit);
    device_event_destroy(frame->device, frame->sums_ready);
    free(frame->totals);
    free(frame->mirror);
    *frame = (Frame){.shape = frame->shape};
}

void frame_upload(Frame *frame, Buffer vector, const double *values) {
    reals_write(frame->device, vector, values, frame->shape.rows);
}

void frame_download(Frame *frame, double *values, Buffer vector) {
    reals_read(frame->device, values, vector, frame->shape.unknowns);
}

void frame_select(Frame *frame, int32_t column) {
    frame->first_column = column == ALL_RHS ? 0 : column;
    frame->end_column = column == ALL_RHS ? frame->nrhs : column + 1;
}

/* How many times a kernel reads or writes a vector, on average. */
static int64_t passes_of(KernelId kernel, KernelParameters parameters) {
    static const int8_t plain_and_jacobi[KERNEL_COUNT][2] = {[KERNEL_FILL] = {1, 1},
                                                             [KERNEL_COPY] = {2, 2},
                                                             [KERNEL_GATHER] = {3, 3},
                                                             [KERNEL_DOT] = {2, 2},
                                                             [KERNEL_DOT_PAIR] = {3, 3},
                                                             [KERNEL_JACOBI] = {3, 3},
                                                             [KERNEL_CHEBYSHEV_STEP] = {3, 3},
                                                             [KERNEL_SMOOTH] = {4, 4},
                                                             [KERNEL_PCG_UPDATE] = {6, 6},
                                                             [KERNEL_PCG_DIRECTION] = {3, 3},
                                                             [KERNEL_COCG_DOT] = {4, 4},
                                                             [KERNEL_COCG_UPDATE] = {12, 12},
                                                             [KERNEL_COCG_DIRECTION] = {6, 6},
                                                             [KERNEL_PIPECG_UPDATE] = {18, 18},
                                                             [KERNEL_MINRES_LANCZOS] = {5, 6},
                                                             [KERNEL_MINRES_UPDATE] = {9, 9},
                                                             [KERNEL_LSQR_LEFT] = {3, 3},
                                                             [KERNEL_LSQR_RIGHT] = {9, 10},
                                                             [KERNEL_PRODUCT_SUMS] = {2, 3},
                                                             [KERNEL_CG_START] = {4, 5},
                                                             [KERNEL_CG_UPDATE] = {5, 6},
                                                             [KERNEL_CG_SOLUTION] = {3, 3},
                                                             [KERNEL_BICGSTAB_DIRECTION] = {4, 5},
                                                             [KERNEL_BICGSTAB_HALF_STEP] = {3, 5},
                                                             [KERNEL_BICGSTAB_UPDATE] = {7, 8},
                                                             [KERNEL_GMRES_NORMALIZE] = {2, 4},
                                                             [KERNEL_GMRES_PROJECT] = {1, 1},
                                                             [KERNEL_GMRES_SUBTRACT] = {2, 3}};
    const bool adds_x = kernel == KERNEL_COPY && (parameters.flags & FLAG_ADD) != 0;
    return plain_and_jacobi[kernel][(parameters.flags & FLAG_JACOBI) != 0] + parameters.items + adds_x;
}

void frame_launch(Frame *frame, KernelId kernel, int32_t count, KernelParameters parameters, const Buffer *operands,
                  size_t operand_count) {
    const bool holds = (parameters.flags & FLAG_HOLD_SUMS) != 0;
    Launch launch = {.kernel = kernel,
                     .dispatch = dispatch_choose(frame->device, kernel, count),
                     .buffers = {[BUFFER_SCALARS] = frame->scalars.buffer,
                                 [BUFFER_PARTIALS] = holds ? frame->held.buffer : frame->partials.buffer},
                     .parameters = parameters,
                     .bytes = passes_of(kernel, parameters) * reals_bytes(frame->device, count)};
    launch.parameters.count = count;
    launch.parameters.stride = frame->parts = launch.dispatch.work_groups;
    if (holds)
        frame->held_parts = frame->parts;
    memcpy(launch.buffers + BUFFER_OPERANDS, operands, operand_count * sizeof *operands);
    device_launch_columns(frame->device, STREAM_MAIN, &launch, frame->first_column, frame->end_column);
}
