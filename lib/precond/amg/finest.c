/* The user's matrix on the engine, in blocks of one node each. */
#include "precond/amg/stage.h"

#include "graph/nodes.h"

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

/* The host reads the user's own arrays, which nothing changes. */
static int64_t copy_rows(Engine *engine, const Csr *csr, int32_t exponent, Rows *rows) {
    const int64_t entries = csr_entries(csr);
    *rows = (Rows){csr->row_begin, csr->column, csr->value, csr->rows, 1, 1};
    if (!engine_is_host(engine)) {
        rows->begin = engine_upload(engine, csr->row_begin, (int64_t)csr->rows + 1, sizeof *rows->begin);
        rows->column = engine_upload(engine, csr->column, entries, sizeof *rows->column);
        rows->value = engine_upload(engine, csr->value, entries, sizeof *rows->value);
    }
    if (exponent != 0) {
        double *unscaled = rows->value;
        engine_run(engine, SETUP(store_reals, entries,
                                 {NEW_ARRAY(engine, rows->value, entries), unscaled, ldexp(1, exponent), false}));
        engine_free(engine, unscaled);
    }
    return entries;
}

static void merge_into_nodes(Engine *engine, int32_t side, ParCsr *a) {
    const int32_t ghosts = a->ghosts, nodes = a->columns->count;
    int32_t *place = NEW_HOST_ARRAY(engine, place, ghosts);
    a->ghosts = 0;
    for (int32_t i = 0; i < ghosts && engine_works(engine); i++) {
        const int64_t unknown = a->ghost[i];
        if (i == 0 || a->ghost[a->ghosts - 1] != unknown / side)
            a->ghost[a->ghosts++] = unknown / side;
        place[i] = (nodes + a->ghosts - 1) * side + (int32_t)(unknown % side);
    }
    NodeMerge with = {a->rows, nodes * side, engine_upload(engine, place, ghosts, sizeof *place),
                      rows_begin(engine, nodes, side, side)};
    engine_run(engine, SETUP(merge_nodes, nodes, with));
    a->entries = rows_make_room(engine, &with.to);
    engine_run(engine, SETUP(merge_nodes, nodes, with));
    engine_free(engine, place);
    engine_free(engine, with.ghost_place);
    rows_free(engine, &a->rows);
    a->rows = with.to;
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
    ParCsr *a = &stage->a;
    TRY(layout_create(engine->job, matrix->rows.count / side, &stage->nodes));
    par_csr_take_columns(engine, a, &stage->nodes, matrix->ghost, dist_matrix_ghosts(matrix));
    a->entries = can_unpack(engine, resident) ? unpack(engine, resident, &a->rows)
                                              : copy_rows(engine, &matrix->local, request->exponent, &a->rows);
    if (side > 1)
        merge_into_nodes(engine, side, a);
    load_modes(engine, matrix, side, stage);
    return engine_agree(engine);
}
