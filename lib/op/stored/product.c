#include "op/stored/product.h"

#include "device/dispatch.h"
#include "device/reals.h"

#include "cpu/panels.h"
#include "portable/scalars.h"
#include "portable/spmv_operands.h"

void product_gather(Device *device, StreamId stream, Buffer to, Buffer x, Buffer index, int32_t count,
                    int32_t columns) {
    const Launch gather = {.kernel = KERNEL_GATHER,
                           .dispatch = dispatch_choose(device, KERNEL_GATHER, count),
                           .buffers = {[BUFFER_OPERANDS] = to, x, index},
                           .parameters = {.count = count},
                           .bytes = count * (reals_bytes(device, 2) + (int64_t)sizeof(int32_t))};
    if (count > 0)
        device_launch_columns(device, stream, &gather, 0, columns);
}

static int32_t gate_of(const Product *product) {
    return product->ungated ? S_NEVER : S_STOP;
}

static Launch launch_of(const DeviceMatrix *matrix, const Product *product, KernelId kernel, int32_t first,
                        int32_t count) {
    Launch launch = {.kernel = kernel,
                     .dispatch = dispatch_choose(matrix->device, kernel, count),
                     .buffers = {[BUFFER_SCALARS] = product->scalars, [BUFFER_PARTIALS] = product->partials},
                     .parameters = {.weight = product->weight,
                                    .count = count,
                                    .gate = gate_of(product),
                                    .flags = product->flags,
                                    .first = first,
                                    .items = matrix->packed->code_count,
                                    .stride = device_matrix_parts(matrix)}};
    Buffer *operands = launch.buffers + BUFFER_OPERANDS;
    operands[SPMV_X] = product->x;
    operands[SPMV_Y] = product->y;
    operands[SPMV_W] = product->w;
    operands[SPMV_DIAGONAL] = product->diagonal;
    operands[SPMV_PIECE_SUMS] = product->piece_sums;
    operands[SPMV_SLICES] = matrix->directory[DIRECTORY_SLICES].buffer;
    operands[SPMV_PATTERNS] = matrix->directory[DIRECTORY_PATTERNS].buffer;
    operands[SPMV_CODE_VALUES] = matrix->directory[DIRECTORY_CODE_VALUES].buffer;
    operands[SPMV_SPLIT_ROWS] = matrix->directory[DIRECTORY_SPLIT_ROWS].buffer;
    return launch;
}

/* The slices' payload, and their share of one pass over each vector. */
static int64_t bytes_moved(const DeviceMatrix *matrix, const Product *product, int32_t begin, int32_t end) {
    const PackedMatrix *packed = matrix->packed;
    const bool reads_w =
        product->w.handle != NULL && (product->w.handle != product->x.handle || product->w.offset != product->x.offset);
    const int64_t vectors = 2 + (reads_w ? 1 : 0) + ((product->flags & (FLAG_JACOBI | FLAG_SMOOTH)) != 0 ? 1 : 0);
    const int64_t rows = (int64_t)packed->rows * (end - begin) / packed->slice_count;
    return packed_offset(packed, end) - packed_offset(packed, begin) + (end - begin) * (int64_t)sizeof(SliceHeader) +
           reals_bytes(matrix->device, (packed->patch_reals > 0 ? 1 : product->nrhs) * vectors * rows);
}

static void take_columns(const Device *device, const Product *product, Launch *launch) {
    KernelParameters *parameters = &launch->parameters;
    if (device_is_host(device))
        launch->dispatch.work_groups = panel_groups(device, parameters->count);
    else
        launch->dispatch =
            dispatch_choose(device, launch->kernel, parameters->count * divide_up(product->nrhs, SPMM_COLUMNS));
    parameters->held = parameters->gate;
    parameters->gate = S_NEVER;
    parameters->columns = product->nrhs;
    parameters->pitch = reals_pitch(device, product->y);
    parameters->source_pitch = reals_pitch(device, product->x);
    parameters->step = reals_pitch(device, product->scalars);
    parameters->stride = reals_pitch(device, product->piece_sums);
    parameters->value = (float)reals_bytes(device, 1);
    if (product->panel.x.handle == NULL)
        return;
    launch->buffers[BUFFER_PANEL] = product->panel.x;
    launch->buffers[BUFFER_WINDOWS] = product->panel.windows;
    parameters->value = (float)product->panel.window_rows;
    parameters->flags |= FLAG_PANEL;
}

/* Entries [begin, end) of x, if there is a panel. */
static void interleave(const DeviceMatrix *matrix, const Product *product, int32_t begin, int32_t end) {
    if (product->panel.x.handle == NULL || begin == end)
        return;
    Launch launch = launch_of(matrix, product, KERNEL_SPMM, begin, end - begin);
    take_columns(matrix->device, product, &launch);
    launch.dispatch.work_groups = panel_groups(matrix->device, (end - begin) / SLICE_ROWS);
    launch.parameters.flags = FLAG_INTERLEAVE;
    launch.bytes = reals_bytes(matrix->device, (int64_t)2 * product->nrhs * (end - begin));
    device_launch(matrix->device, STREAM_MAIN, &launch);
}

/* `without` has the flags of the optimisations that are off, and that of rounding. */
static KernelId kernel_for(const PackedMatrix *packed, int32_t nrhs, int32_t without, bool narrow) {
    if (packed->patch_reals > 0)
        return PATCH_KERNEL(packed->form, narrow);
    if (packed->form != FORM_SCALAR)
        return nrhs > 1                                ? KERNEL_SPMM_BLOCKS
               : (without & ~FLAG_TABLE_IN_PLACE) != 0 ? KERNEL_SPMV_BLOCKS_PLAIN
                                                       : KERNEL_SPMV_BLOCKS;
    return nrhs > 1                 ? KERNEL_SPMM
           : without != 0           ? KERNEL_SPMV_PLAIN
           : packed->code_count > 0 ? KERNEL_SPMV_CODED
           : narrow                 ? KERNEL_SPMV_NARROW
                                    : KERNEL_SPMV;
}

/* `payload` holds the matrix from byte `origin` on. */
static void multiply_slices(const DeviceMatrix *matrix, const Product *product, StreamId stream, Buffer payload,
                            int64_t origin, int32_t begin, int32_t end) {
    const KernelOptimizations *optimizations = &matrix->device->config->kernel_optimizations;
    const PackedMatrix *packed = matrix->packed;
    const bool splits_numbers = packed->form == FORM_COMPLEX && product->x.offset % reals_bytes(matrix->device, 2) != 0;
    const bool rounds = product->rounds && packed_has_doubles(packed, matrix->device->single);
    const int32_t without = (rounds ? FLAG_ROUND_VALUES : 0) |
                            (optimizations->vectorized_loads && !splits_numbers ? 0 : FLAG_NARROW_LOADS) |
                            (optimizations->loop_unrolling ? 0 : FLAG_NOT_UNROLLED) |
                            (optimizations->shared_memory_tiling ? 0 : FLAG_TABLE_IN_PLACE);
    const bool narrow = packed->narrow && !matrix->device->single;
    Launch launch = launch_of(matrix, product, kernel_for(packed, product->nrhs, without, narrow), begin, end - begin);
    launch.buffers[BUFFER_OPERANDS + SPMV_PAYLOAD] = payload;
    launch.parameters.origin = (uint32_t)(origin / PAYLOAD_UNIT);
    launch.parameters.flags |= without | (narrow ? FLAG_FLOAT_VALUES : 0) | packed->form * FLAG_FORM;
    launch.bytes = bytes_moved(matrix, product, begin, end);
    if (packed->patch_reals > 0) {
        launch.parameters.items = packed->columns;
        launch.patch_bytes = (int32_t)reals_bytes(matrix->device, packed->patch_reals);
        device_launch_columns(matrix->device, stream, &launch, 0, product->nrhs);
        return;
    }
    if (packed->form != FORM_SCALAR)
        launch.parameters.items = packed->rows;
    if (product->nrhs > 1)
        take_columns(matrix->device, product, &launch);
    device_launch(matrix->device, stream, &launch);
}

/* Those of slices [begin, end) that are not cold. */
static void multiply_hot(const DeviceMatrix *matrix, const Product *product, int32_t begin, int32_t end) {
    for (int32_t i = 0; i < matrix->hot_blocks; i++) {
        const HotBlock *block = &matrix->hot[i];
        const int32_t first = (int32_t)larger(begin, block->begin), last = (int32_t)smaller(end, block->end);
        if (first < last)
            multiply_slices(matrix, product, STREAM_MAIN,
                            matrix->tiers.in_place ? matrix->in_place.mapped : block->memory.buffer,
                            packed_offset(matrix->packed, block->begin), first, last);
    }
}

static void multiply_next_cold(DeviceMatrix *matrix, const Product *product) {
    const RingTurn turn = ring_take(&matrix->ring);
    multiply_slices(matrix, product, turn.stream, turn.payload, turn.layer->offset, turn.layer->first_slice,
                    turn.layer->first_slice + turn.layer->slices);
    ring_refill(&matrix->ring);
}

void product_issue_interior(DeviceMatrix *matrix, const Product *product, void (*meanwhile)(void *user), void *user) {
    enum { HOST_RUNS = 4, LEAST_RUN = 256 };
    const PackedMatrix *packed = matrix->packed;
    product_gather(matrix->device, STREAM_MAIN, reals_at(matrix->device, product->x, packed->columns), product->x,
                   matrix->directory[DIRECTORY_HUBS].buffer, packed->hubs.count, product->nrhs);
    interleave(matrix, product, 0, packed->owned_columns);
    interleave(matrix, product, packed->columns, packed_x_length(packed));
    const int64_t cold = smaller(matrix->tiers.cold_layers, packed->interior_layers);
    if (cold > 0)
        ring_fork(&matrix->ring);

    const int32_t end = packed->interior_slices;
    const bool pauses = meanwhile != NULL && device_is_host(matrix->device);
    const int32_t run = pauses ? (int32_t)larger(divide_up(end, HOST_RUNS), LEAST_RUN) : end;
    for (int32_t begin = 0; begin < end; begin += run) {
        multiply_hot(matrix, product, begin, (int32_t)smaller(begin + run, end));
        if (pauses)
            meanwhile(user);
    }
    for (int64_t layer = 0; layer < cold; layer++) {
        multiply_next_cold(matrix, product);
        if (meanwhile != NULL)
            meanwhile(user);
    }
}

void product_issue_boundary(DeviceMatrix *matrix, const Product *product) {
    const PackedMatrix *packed = matrix->packed;
    interleave(matrix, product, packed->owned_columns, packed->columns);
    if (matrix->tiers.cold_layers > packed->interior_layers)
        ring_fork(&matrix->ring);
    multiply_hot(matrix, product, packed->interior_slices, packed->slice_count);
    for (int32_t layer = packed->interior_layers; layer < matrix->tiers.cold_layers; layer++)
        multiply_next_cold(matrix, product);
    ring_join(&matrix->ring);
    if (packed->split_row_count > 0) {
        Launch launch =
            launch_of(matrix, product, KERNEL_SPMV_SPLIT_ROWS, packed->slice_count, packed->split_row_count);
        launch.bytes = reals_bytes(matrix->device, packed->piece_count);
        device_launch_columns(matrix->device, STREAM_MAIN, &launch, 0, product->nrhs);
    }
}

void product_issue_smoothing(const DeviceMatrix *matrix, const Product *product) {
    const int32_t rows = matrix->packed->rows;
    const Launch launch = {
        .kernel = KERNEL_SMOOTH,
        .dispatch = dispatch_choose(matrix->device, KERNEL_SMOOTH, rows),
        .buffers = {[BUFFER_SCALARS] = product->scalars, [BUFFER_OPERANDS] = product->y, product->diagonal, product->x},
        .parameters = {.weight = product->weight, .count = rows, .gate = gate_of(product)},
        .bytes = 4 * reals_bytes(matrix->device, rows)};
    device_launch_columns(matrix->device, STREAM_MAIN, &launch, 0, product->nrhs);
}
