#include "op/stored/panel.h"

#include "device/reals.h"

#include "cpu/panels.h"

#include <math.h>

/* It forms no sums, so the groups may follow the threads. Each is long enough to hold whole windows. */
int32_t panel_groups(const Device *device, int32_t slices) {
    enum { LEAST_SLICES = 64 };
    return (int32_t)clamp(slices / LEAST_SLICES, 1, device->job->threads);
}

static int64_t width_for(int32_t nrhs) {
    return round_up(nrhs, PANEL_UNIT);
}

/* In nanoseconds. A diagonal meets consecutive entries of x, and gains nothing. */
static bool pays(const PackedMatrix *packed, int32_t nrhs) {
    double gathered = 0;
    double in_turn = 0;
    double interleaved = 0.5 * packed_x_length(packed) + 0.2 * packed->rows;
    for (const SliceHeader *slice = packed->slices; slice < packed->slices + packed->slice_count; slice++) {
        const double values = (double)SLICE_SLOTS(*slice) * FORM_SIZE(packed->form) * FORM_SIZE(packed->form);
        gathered += SLICE_INDEX_WIDTH(*slice) == INDEX_DIAGONAL ? 0 : values;
        in_turn += values * (SLICE_INDEX_WIDTH(*slice) == INDEX_DIAGONAL ? 0.1 : 0.5);
        interleaved += values * 0.14;
    }
    in_turn += fmin(gathered, packed->columns); /* the first read of each entry of x waits for memory */
    return nrhs * in_turn > (double)width_for(nrhs) * interleaved;
}

static int64_t x_bytes(const Device *device, const PackedMatrix *packed, int32_t nrhs) {
    return allocation_bytes(reals_bytes(device, width_for(nrhs) * packed_x_length(packed)));
}

static int32_t window_rows(const PackedMatrix *packed) {
    return (int32_t)smaller((int64_t)MOST_WINDOW * FORM_SIZE(packed->form), round_up(packed->rows, SLICE_ROWS));
}

int64_t panel_bytes(const Device *device, const PackedMatrix *packed, int32_t nrhs) {
    if (!device_is_host(device) || nrhs < LEAST_PANEL_COLUMNS || packed->patch_reals > 0 ||
        width_for(nrhs) * packed_x_length(packed) > INT32_MAX || !pays(packed, nrhs))
        return 0;
    const int64_t windows = width_for(nrhs) * window_rows(packed) * panel_groups(device, packed->slice_count);
    return x_bytes(device, packed, nrhs) + allocation_bytes(reals_bytes(device, windows));
}

Panel panel_in(Buffer room, const Device *device, const PackedMatrix *packed, int32_t nrhs) {
    if (panel_bytes(device, packed, nrhs) == 0)
        return (Panel){0};
    Panel panel = {room, room, window_rows(packed)};
    panel.windows.offset += x_bytes(device, packed, nrhs);
    return panel;
}
