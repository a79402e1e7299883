#include "driver/choices.h"

#include "base/text.h"
#include "device/dispatch.h"
#include "amg/amg.h"

static void log_precision(const Solver *solver) {
    const Device *device = &solver->device;
    const bool asked = solver->config.precision == PRECISION_MIXED;
    char line[LAMINA_MESSAGE_SIZE] = "";
    if (device->single)
        text_format(line, sizeof line, "%s iterates in single precision, and the host refines x in double: %s",
                    device->title, asked ? "precision is mixed" : "it has no double precision");
    job_log_any(solver->job, LAMINA_LOG_INFO, line);
    job_log_any(solver->job, LAMINA_LOG_WARNING,
                asked && !device->single ? "precision: mixed is unused on the CPU, which works in double" : "");
}

static void log_groups(const Solver *solver) {
    const Device *device = &solver->device;
    const PackedMatrix *packed = &solver->packed;
    const Dispatch multiply =
        dispatch_choose(device, packed->code_count > 0 ? KERNEL_SPMV_CODED : KERNEL_SPMV, packed->slice_count);
    const Dispatch update = dispatch_choose(device, KERNEL_CG_UPDATE, packed->rows);
    job_log(
        solver->job, LAMINA_LOG_DETAIL,
        "work groups on rank 0: %s of %d threads for the multiplication and %s of %d for the vectors, from %s rows, "
        "%d compute units and a limit of %d threads",
        text_count(multiply.work_groups).text, multiply.group_size, text_count(update.work_groups).text,
        update.group_size, text_count(packed->rows).text, device->properties.compute_units,
        device->properties.group_size);
}

/* Each slice has the loads that its own rows allow. */
static void log_loads(const Solver *solver) {
    const PackedMatrix *packed = &solver->packed;
    double columns[INDEX_FULL + 1] = {0};
    double all = 0;
    double across = 0;
    for (const SliceHeader *slice = packed->slices; slice < packed->slices + packed->slice_count; slice++) {
        columns[SLICE_INDEX_WIDTH(*slice)] += slice->length;
        across += SLICE_ROW_KIND(*slice) >= ROWS_ONE ? slice->length : 0;
        all += slice->length;
    }
    const double percent = all > 0 ? 100 / all : 0;
    const int values = (packed->code_count > 0 ? 2 * BYTE_COLUMNS : 2) /
                       (solver->config.kernel_optimizations.vectorized_loads ? 1 : 2);
    job_log(solver->job, LAMINA_LOG_DETAIL,
            "vector loads on rank 0: %d %s a load, from slices %.1f entries long, %.0f%% of them dealt round for a "
            "long row; "
            "indices of 0, 1, 2 and 4 bytes serve %.0f%%, %.0f%%, %.0f%% and %.0f%%",
            values,
            packed->code_count > 0 ? "value codes"
            : values > 1           ? "values"
                                   : "value",
            all / (double)larger(packed->slice_count, 1), percent * across, percent * columns[INDEX_DIAGONAL],
            percent * columns[INDEX_NEAR], percent * columns[INDEX_STEP], percent * columns[INDEX_FULL]);
}

static void log_matrix_units(const Solver *solver) {
    const TensorCores *setting = &solver->config.tensor_cores;
    const bool has_units = solver->device.properties.has_matrix_units && !solver->device.single;
    const char *line = setting->enabled && !has_units
                           ? "tensor_cores: unused, since they need double precision on an NVIDIA GPU from Ampere on"
                           : "";
    const bool named = setting->precision != TENSOR_AUTO;
    job_log_any(solver->job, LAMINA_LOG_WARNING, named ? line : "");
    job_log_any(solver->job, LAMINA_LOG_DETAIL, named ? "" : line);
}

void choices_log(const Solver *solver) {
    log_matrix_units(solver);
    log_precision(solver);
    if (solver->device.properties.group_size > 1) {
        log_groups(solver);
        log_loads(solver);
    }
}

static void log_multigrid(const Solver *solver) {
    const lamina_multigrid_info *info = &solver->multigrid;
    job_log(solver->job, LAMINA_LOG_DETAIL,
            "multigrid: operator complexity %.2f, %d unknown%s a node, %d near-null vector%s, values in %s precision, "
            "set up on the %s in %.3f s",
            info->operator_complexity, info->node_unknowns, info->node_unknowns > 1 ? "s" : "", info->modes,
            info->modes > 1 ? "s" : "", info->single_precision ? "single" : "double",
            info->built_on_device ? "device" : "host", info->setup_seconds);
    for (const lamina_level_info *level = info->levels; level < info->levels + info->level_count; level++)
        job_log(solver->job, LAMINA_LOG_DETAIL, "level %d: %s rows, %s entries, on %d rank%s; %s packed%s%s",
                (int)(level - info->levels), text_count(level->rows).text, text_count(level->entries).text,
                level->ranks, level->ranks > 1 ? "s" : "", text_bytes(level->packed_bytes).text,
                level->streamed_bytes > 0 ? ", streaming " : "",
                level->streamed_bytes > 0 ? text_bytes(level->streamed_bytes).text : "");
}

void choices_note_preconditioner(Solver *solver, bool is_new) {
    if (solver->pc.hierarchy == NULL)
        return;
    solver->multigrid = amg_describe(solver->pc.hierarchy);
    if (is_new)
        log_multigrid(solver);
}
