/* How a level's matrix is packed: in small windows that are all sorted, which a GPU does in one pass. */
#include "amg/hierarchy.h"

#include "sparse/tiles/pack.h"

/* A GPU needs thousands of slices, so a matrix of few rows deals them round a slice each sooner. */
static int32_t long_row_of(const Engine *engine, const ParCsr *matrix) {
    enum { FEW_ROWS = 1 << 17, SOONER = 96 };
    const Rows *rows = &matrix->rows;
    if (engine->target->properties.group_size > 1 && (int64_t)rows->count * rows->height < FEW_ROWS)
        return SOONER;
    return (int32_t)clamp(4 * par_csr_mean_row(matrix) * rows->width, SLICE_ROWS, MAX_LONG_ROW);
}

Status level_matrix_pack(Engine *engine, ParCsr *matrix, Packaging packaging, LevelMatrix *packed) {
    const int32_t width = matrix->rows.width;
    const PackSource source = {.rows = matrix->rows,
                               .entries = matrix->entries * matrix->rows.height * width,
                               .columns = par_csr_columns(matrix) * width,
                               .owned_columns = matrix->columns->count * width};
    const Slicing slicing = {.window = 256,
                             .length_classes = FEW_LENGTH_CLASSES,
                             .long_row = long_row_of(engine, matrix),
                             .piece_entries = UINT16_MAX * SLICE_ROWS};
    PackOptions options = pack_options_for(engine->target, packaging.scale);
    options.narrow = packaging.narrow;
    options.value_compression = options.hubs = false;
    TRY(par_csr_plan(engine, matrix));
    engine_note(engine, halo_plan_widen(&engine->job->error, &matrix->plan, width, &packed->plan));
    packed_create_on(engine, &source, slicing, &options, &packed->packed, &packed->payload);
    return engine_agree(engine);
}
