/* Tiling a level's matrix on the engine. Only the slices' headers visit the host, which gives them their places. */
#include "precond/amg/hierarchy.h"

#include "base/memory.h"

enum { WINDOW_ROWS = 256 };

/* A GPU needs thousands of slices, so a matrix of few rows deals them round a slice each sooner. */
static int32_t long_row_of(const Engine *engine, const ParCsr *matrix) {
    enum { FEW_ROWS = 1 << 17, SOONER = 96, MOST = 1024 };
    const Rows *rows = &matrix->rows;
    if (engine->target->properties.group_size > 1 && (int64_t)rows->count * rows->height < FEW_ROWS)
        return SOONER;
    return (int32_t)clamp(4 * par_csr_mean_row(matrix) * rows->width, SLICE_ROWS, MOST);
}

static int64_t slice_bytes(const Tiling *with, SliceHeader header) {
    const int64_t entry_bytes = (int64_t)(with->floats ? sizeof(float) : sizeof(double)) + SLICE_INDEX_WIDTH(header);
    return SLICE_LIST_BYTES(header) + entry_bytes * SLICE_ROWS * header.length;
}

/* Interior slices first. The headers keep the engine's order, in which it then writes the payloads. */
static Status place_slices(Error *error, const Tiling *with, SliceHeader *headers, int64_t count,
                           PackedMatrix *packed) {
    TRY(ALLOCATE(error, packed->slices, count));
    int64_t interior_bytes = 0;
    for (int64_t i = 0; i < count; i++) {
        packed->interior_slices += headers[i].payload == 0;
        interior_bytes += headers[i].payload == 0 ? slice_bytes(with, headers[i]) : 0;
    }
    int32_t next[2] = {0, packed->interior_slices};
    int64_t offset[2] = {0, interior_bytes};
    for (SliceHeader *header = headers; header < headers + count; header++) {
        const bool boundary = header->payload != 0;
        header->payload = (uint32_t)(offset[boundary] / PAYLOAD_UNIT);
        offset[boundary] += slice_bytes(with, *header);
        packed->slices[next[boundary]++] = *header;
    }
    packed->slice_count = (int32_t)count;
    packed->payload_bytes = offset[1];
    return packed_cut_layers(error, packed, INT64_MAX);
}

static void pack(Engine *engine, Tiling *with, LevelMatrix *matrix) {
    Error *error = &engine->job->error;
    PackedMatrix *packed = &matrix->packed;
    const int64_t windows = divide_up(packed->rows, with->window);
    NEW_ARRAY(engine, with->order, packed->rows);
    NEW_ARRAY(engine, with->first_slice, windows + 1);
    engine_run(engine, SETUP(order_window, windows, *with));
    const int64_t slices = engine_scan(engine, with->first_slice, windows);
    NEW_ARRAY(engine, with->slices, slices);
    NEW_ARRAY(engine, with->first_listed, slices);
    engine_run(engine, SETUP(start_slices, windows, *with));
    const uint64_t longest = engine_tally(engine, SETUP(measure_slice, slices, *with)).most;
    SliceHeader *headers = engine_download(engine, with->slices, slices, sizeof *headers);
    if (engine_works(engine))
        engine_note(engine, place_slices(error, with, headers, slices, packed));
    if (longest > UINT16_MAX || packed->payload_bytes / PAYLOAD_UNIT > UINT32_MAX)
        engine_note(engine,
                    FAIL(error, LAMINA_UNAVAILABLE, "a level of multigrid is too large to pack; use another pc"));
    engine_write(engine, with->slices, headers, slices * (int64_t)sizeof *headers);
    with->payload = engine_keep(engine, packed->payload_bytes, &matrix->payload);
    packed->payload = matrix->payload.host;
    engine_run(engine, SETUP(write_position, slices * SLICE_ROWS, *with));
    engine_free(engine, headers);
}

Status level_matrix_pack(Engine *engine, ParCsr *matrix, Packaging packaging, LevelMatrix *packed) {
    const Device *target = engine->target;
    const Rows rows = matrix->rows;
    const int32_t side = rows.width;
    Tiling with = {.from = rows,
                   .owned_columns = matrix->columns->count * side,
                   .window = WINDOW_ROWS,
                   .long_row = long_row_of(engine, matrix),
                   .paired = target->properties.group_size > 1,
                   .floats = target->single || packaging.narrow,
                   .index_compression = target->config->kernel_optimizations.index_compression,
                   .scale = packaging.scale};
    packed->packed = (PackedMatrix){.rows = rows.count * rows.height,
                                    .columns = par_csr_columns(matrix) * side,
                                    .owned_columns = with.owned_columns,
                                    .narrow = packaging.narrow};
    TRY(par_csr_plan(engine, matrix));
    engine_note(engine, halo_plan_widen(&engine->job->error, &matrix->plan, side, &packed->plan));
    pack(engine, &with, packed);
    engine_free(engine, with.order);
    engine_free(engine, with.first_slice);
    engine_free(engine, with.slices);
    engine_free(engine, with.first_listed);
    return engine_agree(engine);
}
