/* The user's matrix on the engine, in blocks of one node each. */
#include "amg/stage.h"

#include "graph/nodes.h"
#include "sparse/convert.h"

#include <math.h>
#include <string.h>

static bool can_unpack(const Engine *engine, const DeviceMatrix *resident) {
    const PackedMatrix *packed = resident->packed;
    if (engine_is_host(engine) || engine->device->single || resident->hot_blocks != 1 ||
        resident->tiers.hot_bytes < packed->payload_bytes || packed->hubs.count > 0)
        return false;
    for (int32_t slice = 0; slice < packed->slice_count; slice++)
        if (SLICE_ROW_KIND(packed->slices[slice]) >= ROWS_ONE)
            return false;
    return true;
}

/* Many times as fast as sending the rows over the bus. */
static int64_t unpack(Engine *engine, const DeviceMatrix *resident, Rows *rows) {
    const PackedMatrix *packed = resident->packed;
    char *(*address)(Buffer) = engine->device->backend->address;
    const Allocation *directory = resident->directory;
    Unpacking with = {
        .slices = (const SliceHeader *)address(directory[DIRECTORY_SLICES].buffer),
        .patterns = (const int32_t *)address(directory[DIRECTORY_PATTERNS].buffer),
        .code_values = packed->code_count > 0 ? (const double *)address(directory[DIRECTORY_CODE_VALUES].buffer) : NULL,
        .payload = (const uint8_t *)address(resident->hot[0].memory.buffer),
        .paired = engine->device->properties.group_size > 1,
        .narrow = packed->narrow,
        .to = rows_begin(engine, packed->rows, 1, 1)};
    const int64_t positions = (int64_t)packed->slice_count * SLICE_ROWS;
    engine_run(engine, SETUP(unpack_rows, positions, with));
    const int64_t entries = rows_make_room(engine, &with.to);
    engine_run(engine, SETUP(unpack_rows, positions, with));
    *rows = with.to;
    return entries;
}

static ParCsr load_unknowns(Engine *engine, const PreconditionerRequest *request, const DeviceMatrix *resident) {
    const DistMatrix *matrix = request->a->matrix;
    ParCsr a = {0};
    if (can_unpack(engine, resident)) {
        par_csr_borrow_columns(&a, dist_matrix_numbering(matrix));
        a.entries = unpack(engine, resident, &a.rows);
        return a;
    }
    a = par_csr_view(engine, matrix);
    if (request->exponent != 0) {
        double *unscaled = a.rows.value;
        NEW_ARRAY(engine, a.rows.value, a.entries);
        engine_run(engine, SETUP(store_reals, a.entries, {a.rows.value, unscaled, ldexp(1, request->exponent), false}));
        engine_free(engine, unscaled);
    }
    return a;
}

/* Without the user's, each of a node's unknowns has a mode that is constant in it. */
static void load_modes(Engine *engine, const DistMatrix *matrix, int32_t side, Stage *stage) {
    const int32_t rows = matrix->rows.count, count = matrix->mode_count > 0 ? matrix->mode_count : side;
    stage->mode_count = count;
    if (matrix->mode_count == 0 && side == 1)
        return;
    double *by_rows = NEW_HOST_ARRAY(engine, by_rows, (int64_t)rows * count);
    if (!engine_works(engine))
        return;
#pragma omp parallel for num_threads(engine->job->threads)
    for (int64_t row = 0; row < rows; row++)
        for (int64_t k = 0; k < count; k++)
            by_rows[row * count + k] = matrix->mode_count > 0 ? matrix->modes[k * rows + row] : row % side == k;
    stage->modes = engine_upload(engine, by_rows, (int64_t)rows * count, sizeof *by_rows);
    engine_free(engine, by_rows);
}

Status stage_load_finest(Engine *engine, const PreconditionerRequest *request, const DeviceMatrix *resident,
                         Stage *stage) {
    const DistMatrix *matrix = request->a->matrix;
    const int32_t side = blocks_node_side(engine->job, matrix);
    TRY(layout_create(engine->job, matrix->rows.count / side, &stage->nodes));
    stage->a = load_unknowns(engine, request, resident);
    if (side > 1) {
        ParCsr unknowns = stage->a;
        stage->a = par_csr_in_blocks(engine, &unknowns, side, &stage->nodes);
        par_csr_destroy(engine, &unknowns);
    }
    load_modes(engine, matrix, side, stage);
    return engine_agree(engine);
}
