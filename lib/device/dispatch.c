#include "device/dispatch.h"

#include "base/integer.h"
#include "device/profile.h"

#include "portable/tile_format.h"

/* Enough to dwarf the cost of a call and of waking a thread. It does not depend on the number of threads, so the
 * order of a sum does not either. */
enum { CPU_GROUP_ROWS = 8192, CPU_BLOCK_ROWS = 2048 /* of many columns, which must stay in the cache */ };

/* Resident threads on a compute unit. One wave of them sweeps the rows in order, which keeps the cache useful from one
 * kernel to the next; and a coded SpMV loads its table once, not once a tile. */
enum {
    VECTOR_THREADS = 2048,
    CODED_THREADS = 1280,
    CODED_SHADER_THREADS = 768,
    CG_THREADS = 1024,
    BLOCK_THREADS = 1024
};

/* A shader cannot cap its registers, and NVIDIA's driver gives this one so many that fewer threads fit. */
static int64_t coded_threads(const Device *device) {
    return device->kind == BACKEND_VULKAN ? CODED_SHADER_THREADS : CODED_THREADS;
}

static int64_t own_group_size(const Device *device, KernelId kernel, int64_t items) {
    int64_t size = device->properties.group_size;
    if (kernel_first_with_label(kernel) == KERNEL_SPMV)
        return smaller(device->config->tile_size / SLICE_ROWS * SLICE_LANES, size);
    if (kernel_first_with_label(kernel) == KERNEL_SPMM)
        return smaller(SLICE_ROWS, size);
    /* Smaller groups spread a short vector over more compute units. */
    while (kernel >= KERNEL_FILL && size / 2 % SLICE_ROWS == 0 && size > 1 &&
           2 * items < size * device->properties.compute_units)
        size /= 2;
    return size;
}

static int64_t own_groups(const Device *device, KernelId kernel, int64_t items, int64_t size) {
    const bool cpu = device->properties.group_size == 1;
    const int64_t units = device->properties.compute_units;
    const int64_t tiles = divide_up(items * SLICE_ROWS, device->config->tile_size);
    switch (kernel) {
    case KERNEL_SPMV:
    case KERNEL_SPMV_CODED:
    case KERNEL_SPMV_NARROW:
    case KERNEL_SPMV_BLOCKS:
    case KERNEL_SPMV_BLOCKS_PLAIN:
    case KERNEL_SPMV_PLAIN:
    case KERNEL_SPMM:
    case KERNEL_SPMM_BLOCKS:
        if (cpu)
            return items * SLICE_ROWS < CPU_GROUP_ROWS ? 1 : tiles;
        if (kernel_first_with_label(kernel) == KERNEL_SPMM)
            return items;
        return kernel == KERNEL_SPMV_CODED ? smaller(tiles, coded_threads(device) / size * units) : tiles;
    case KERNEL_SPMV_SPLIT_ROWS:
        return cpu ? 1 : divide_up(items * SLICE_LANES, size);
    case KERNEL_BLOCK_GRAM:
    case KERNEL_BLOCK_COMBINE:
        return cpu ? divide_up(items, CPU_BLOCK_ROWS) : smaller(divide_up(items, size), BLOCK_THREADS / size * units);
    case KERNEL_FOLD_SUMS:
        return items;
    default:
        return cpu ? divide_up(items, CPU_GROUP_ROWS)
                   : smaller(divide_up(items, size),
                             (kernel == KERNEL_CG_UPDATE ? CG_THREADS : VECTOR_THREADS) / size * units);
    }
}

Dispatch dispatch_choose(const Device *device, KernelId kernel, int64_t items) {
    if (kernel >= KERNEL_SPMV_PATCHES && kernel <= PATCH_KERNEL(FORM_3X3, true)) /* the packing has shaped those */
        return (Dispatch){(int32_t)items, device->properties.group_size > 1 ? PATCH_LANES : 1, kernel_label(kernel)};
    const DispatchOverride *asked = &device->config->dispatch[kernel_first_with_label(kernel)];
    const int64_t size = asked->group_size > 0 ? smaller(asked->group_size, device->properties.group_size)
                                               : own_group_size(device, kernel, items);
    const int64_t groups = asked->work_groups > 0 ? asked->work_groups : own_groups(device, kernel, items, size);
    return (Dispatch){(int32_t)larger(groups, 1), (int32_t)size, kernel_label(kernel)};
}

void device_launch(Device *device, StreamId stream, const Launch *launch) {
    BackendStream *queue = device_stream(device, stream);
    profile_begin(device, stream, (Label)kernel_first_with_label(launch->kernel));
    Launch typed = *launch;
    typed.single = device->single;
    if (!device->failed)
        device_check(device, device->backend->launch(device->context, queue, &typed), "launch a kernel");
    device_issued(device, stream, launch->bytes);
}

void device_launch_columns(Device *device, StreamId stream, const Launch *launch, int32_t first, int32_t end) {
    for (int32_t column = first; column < end; column++) {
        Launch own = *launch;
        for (int32_t slot = 0; slot < MAX_BUFFERS; slot++)
            own.buffers[slot] = buffer_column(own.buffers[slot], column);
        device_launch(device, stream, &own);
    }
}
