/* Grouping rows into slices, and sorting them where that pays. */
#include "sparse/tiles/packer.h"

#include <string.h>

/* A trial window is sorted only if it is padded by more than the first share, and a whole window only if it still is by
 * the second. Padding in blocks costs more, and scattering whole nodes less, so they have only the first. */
static const double trial_padding_limit = 0.04;
static const double window_padding_limit = 0.20;
static const double least_saving = 0.03;

static SetupLaunch ordering(const Tiling *with, int64_t windows) {
    SetupLaunch launch = SETUP(order_window, windows, *with);
    launch.scratch_bytes =
        round_up((with->window + 2 * with->slicing.length_classes + 1) * (int64_t)sizeof(uint16_t), sizeof(int64_t));
    return launch.scratch_bytes * (SETUP_GROUP_SIZE / MAX_LANES) > SETUP_LOCAL_BYTES ? in_groups(launch)
                                                                                     : in_teams(launch, MAX_LANES);
}

/* Leaves the slices of these windows on the host. The engine's stay in with.slices. */
static PlannedSlice *slice_windows(Packer *packer, int64_t windows, bool sorted, int64_t *count) {
    Engine *engine = packer->engine;
    Tiling *with = &packer->with;
    const int64_t entries = windows * with->window * divide_up(packer->nonzeros, larger(packer_rows(packer), 1));
    engine_free(engine, with->slices);
    with->slices = NULL;
    const int64_t items = sorted ? windows : windows * (with->window / with->slicing.trial_window);
    const int64_t runs = sorted ? items : 2 * items;
    NEW_ARRAY(engine, with->first_slice, runs + 1);
    NEW_ARRAY(engine, with->first_pattern, items + 1);
    SetupLaunch launch = sorted ? ordering(with, windows) : SETUP(cut_window, items, *with);
    engine_run(engine, visiting(packer, entries, launch));
    *count = engine_scan(engine, with->first_slice, runs);
    NEW_ARRAY(engine, with->slices, *count);
    if (!sorted) {
        packer->pattern_room = engine_scan(engine, with->first_pattern, items);
        NEW_ARRAY(engine, with->patterns, packer->pattern_room);
    }
    launch = sorted ? SETUP(cut_ordered_window, windows, *with) : SETUP(cut_window, items, *with);
    engine_run(engine, visiting(packer, entries, launch));
    /* One lane seeks a pattern, which sorted rows do not have. */
    launch = in_teams(SETUP(measure_slice, *count, *with), sorted ? MAX_LANES : 1);
    launch.scratch_bytes = sizeof(SliceExtent);
    engine_run(engine, visiting(packer, entries, launch));
    engine_free(engine, with->first_slice);
    engine_free(engine, with->first_pattern);
    return engine_download(engine, with->slices, *count, sizeof(PlannedSlice));
}

/* The slices of one window's short rows, or a single one of a long row, which belongs to no window. */
typedef struct Run {
    int32_t window;
    int64_t slices;
    int64_t bytes;
    int64_t slots;
    int64_t padding;
} Run;

enum { NO_WINDOW = -1 };

static Run run_at(const Packer *packer, const PlannedSlice *first, const PlannedSlice *end) {
    if (first == end || SLICE_ROW_KIND(first->header) >= ROWS_ONE)
        return (Run){.window = NO_WINDOW, .slices = 1};
    Run run = {.window = first->header.first_row / packer->with.window};
    const int32_t end_row = (run.window + 1) * packer->with.window;
    for (const PlannedSlice *slice = first;
         slice < end && slice->header.first_row < end_row && SLICE_ROW_KIND(slice->header) < ROWS_ONE; slice++) {
        run.slices++;
        run.bytes += slice_bytes(packer, slice->header) + (int64_t)sizeof(SliceHeader);
        run.slots += (int64_t)slice->header.length * SLICE_ROWS;
        run.padding += slice->padding;
    }
    return run;
}

/* Returns their number. */
static int64_t list_padded_windows(const Packer *packer, double padding_limit, int32_t *windows) {
    const PlannedSlice *end = packer->slices + packer->slice_count;
    int64_t count = 0;
    for (const PlannedSlice *slice = packer->slices; slice < end;) {
        const Run run = run_at(packer, slice, end);
        if ((double)run.slots > (1 + padding_limit) * (double)(run.slots - run.padding))
            windows[count++] = run.window;
        slice += run.slices;
    }
    return count;
}

/* In place, since sorted rows never take more slices. */
static void adopt_smaller(Packer *packer, const PlannedSlice *sorted, int64_t sorted_count) {
    const PlannedSlice *end = packer->slices + packer->slice_count, *sorted_end = sorted + sorted_count;
    Run trial = run_at(packer, sorted, sorted_end);
    packer->slice_count = 0;
    for (const PlannedSlice *slice = packer->slices; slice < end;) {
        const Run run = run_at(packer, slice, end);
        const bool tried = run.window != NO_WINDOW && run.window == trial.window;
        const bool adopted = tried && (double)trial.bytes < (1 - least_saving) * (double)run.bytes;
        const int64_t kept = adopted ? trial.slices : run.slices;
        memmove(packer->slices + packer->slice_count, adopted ? sorted : slice, (size_t)kept * sizeof *slice);
        packer->slice_count += kept;
        slice += run.slices;
        if (tried) {
            sorted += trial.slices;
            trial = run_at(packer, sorted, sorted_end);
        }
    }
}

static void try_sorting(Packer *packer, int32_t window, double padding_limit) {
    Engine *engine = packer->engine;
    Tiling *with = &packer->with;
    with->window = window;
    int32_t *padded = NEW_HOST_ARRAY(engine, padded, divide_up(packer_rows(packer), window));
    const int64_t windows = engine_works(engine) ? list_padded_windows(packer, padding_limit, padded) : 0;
    if (windows > 0) {
        int64_t count = 0;
        with->resorted = engine_upload(engine, padded, windows, sizeof *padded);
        const PlannedSlice *sorted = slice_windows(packer, windows, true, &count);
        if (engine_works(engine))
            adopt_smaller(packer, sorted, count);
        with->order_start += windows * window;
        engine_free(engine, sorted);
        engine_free(engine, with->resorted);
    }
    engine_free(engine, padded);
}

void packer_plan_slices(Packer *packer) {
    Tiling *with = &packer->with;
    const Slicing slicing = with->slicing;
    const int64_t windows = divide_up(packer_rows(packer), slicing.window);
    const bool always_sorted = slicing.trial_window == 0;
    with->window = slicing.window;
    NEW_ARRAY(packer->engine, with->order, (always_sorted ? 1 : 2) * windows * slicing.window);
    packer->slices = slice_windows(packer, windows, always_sorted, &packer->slice_count);
    if (always_sorted)
        return;
    try_sorting(packer, slicing.trial_window, trial_padding_limit);
    try_sorting(packer, slicing.window, with->form == FORM_SCALAR ? window_padding_limit : trial_padding_limit);
}
