#include "op/workspace.h"

#include "base/memory.h"
#include "device/dispatch.h"
#include "device/reals.h"

#include <string.h>

enum { MOST_KERNEL_SUMS = 3 };

static int64_t most_groups(const Device *device, WorkspaceShape shape) {
    int64_t most = 0;
    for (KernelId kernel = KERNEL_FILL; kernel < KERNEL_COUNT; kernel++)
        most = larger(most, larger(dispatch_choose(device, kernel, shape.rows).work_groups,
                                   dispatch_choose(device, kernel, shape.unknowns).work_groups));
    return most;
}

static int64_t most_partials(const Device *device, WorkspaceShape shape) {
    return larger(FEW_SUMS * (int64_t)shape.product_parts,
                  larger(shape.restart + 1, MOST_KERNEL_SUMS) * most_groups(device, shape));
}

static int64_t held_bytes(const Device *device, WorkspaceShape shape) {
    return reals_bytes(device, HELD_SUMS * most_groups(device, shape));
}

static int64_t partials_bytes(const Device *device, WorkspaceShape shape) {
    return reals_bytes(device, most_partials(device, shape) + (int64_t)FEW_SUMS * FOLDED_PARTS);
}

int64_t workspace_bytes(const Device *device, WorkspaceShape shape) {
    return shape.columns *
           (allocation_bytes(reals_bytes(device, SCALAR_COUNT(shape.restart))) +
            allocation_bytes(partials_bytes(device, shape)) + allocation_bytes(held_bytes(device, shape)) +
            shape.vectors * allocation_bytes(reals_bytes(device, shape.length)));
}

Status workspace_create(Device *device, WorkspaceShape shape, Workspace *space) {
    Error *error = &device->job->error;
    const int32_t columns = shape.columns;
    *space = (Workspace){
        .device = device, .shape = shape, .end_column = columns, .folded = (int32_t)most_partials(device, shape)};
    space->sums_ready = device_event_create(device);
    TRY(ALLOCATE_ZEROED(error, space->mirror, (int64_t)columns * SCALAR_COUNT(shape.restart)));
    TRY(ALLOCATE(error, space->totals, (int64_t)columns * (S_COEFFICIENTS(shape.restart) - S_SUMS)));
    TRY(device_allocate_host(device, columns * reals_bytes(device, S_COSINES(shape.restart)), &space->transit));
    TRY(device_allocate_columns(device, reals_bytes(device, SCALAR_COUNT(shape.restart)), columns, &space->scalars));
    TRY(device_allocate_columns(device, partials_bytes(device, shape), columns, &space->partials));
    TRY(device_allocate_columns(device, held_bytes(device, shape), columns, &space->held));
    TRY(ALLOCATE_ZEROED(error, space->vectors, shape.vectors));
    for (int32_t i = 0; i < shape.vectors; i++)
        TRY(device_allocate_columns(device, reals_bytes(device, shape.length), columns, &space->vectors[i]));
    return LAMINA_OK;
}

void workspace_destroy(Workspace *space) {
    for (int32_t i = 0; space->vectors != NULL && i < space->shape.vectors; i++)
        device_release(space->device, &space->vectors[i]);
    free(space->vectors);
    device_release(space->device, &space->held);
    device_release(space->device, &space->partials);
    device_release(space->device, &space->scalars);
    device_release_host(space->device, &space->transit);
    device_event_destroy(space->device, space->sums_ready);
    free(space->totals);
    free(space->mirror);
    *space = (Workspace){0};
}

void workspace_upload(Workspace *space, Buffer vector, const double *values) {
    reals_write(space->device, vector, values, space->shape.rows);
}

void workspace_download(Workspace *space, double *values, Buffer vector) {
    reals_read(space->device, values, vector, space->shape.unknowns);
}

void workspace_select(Workspace *space, int32_t column) {
    space->first_column = column == ALL_COLUMNS ? 0 : column;
    space->end_column = column == ALL_COLUMNS ? space->shape.columns : column + 1;
}

/* How many times a kernel reads or writes a vector, on average. */
static int64_t passes_of(KernelId kernel, KernelParameters parameters) {
    static const int8_t plain_and_jacobi[KERNEL_COUNT][2] = {[KERNEL_FILL] = {1, 1},
                                                             [KERNEL_COPY] = {2, 2},
                                                             [KERNEL_GATHER] = {3, 3},
                                                             [KERNEL_DOT] = {2, 2},
                                                             [KERNEL_DOT_PAIR] = {3, 3},
                                                             [KERNEL_JACOBI] = {3, 3},
                                                             [KERNEL_CHEBYSHEV_STEP] = {6, 6},
                                                             [KERNEL_SMOOTH] = {3, 3},
                                                             [KERNEL_PCG_UPDATE] = {6, 6},
                                                             [KERNEL_PCG_DIRECTION] = {3, 3},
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
    const bool adds_x = kernel == KERNEL_SMOOTH && (parameters.flags & FLAG_ADD) != 0;
    return plain_and_jacobi[kernel][(parameters.flags & FLAG_JACOBI) != 0] + parameters.items + adds_x;
}

void workspace_launch(Workspace *space, KernelId kernel, int32_t count, KernelParameters parameters,
                      const Buffer *operands, size_t operand_count) {
    const bool holds = (parameters.flags & FLAG_HOLD_SUMS) != 0;
    Launch launch = {.kernel = kernel,
                     .dispatch = dispatch_choose(space->device, kernel, count),
                     .buffers = {[BUFFER_SCALARS] = space->scalars.buffer,
                                 [BUFFER_PARTIALS] = holds ? space->held.buffer : space->partials.buffer},
                     .parameters = parameters,
                     .bytes = passes_of(kernel, parameters) * reals_bytes(space->device, count)};
    launch.parameters.count = count;
    launch.parameters.stride = space->parts = launch.dispatch.work_groups;
    if (holds)
        space->held_parts = space->parts;
    memcpy(launch.buffers + BUFFER_OPERANDS, operands, operand_count * sizeof *operands);
    device_launch_columns(space->device, STREAM_MAIN, &launch, space->first_column, space->end_column);
}
