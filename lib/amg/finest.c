/* The user's matrix on the engine, in blocks of one node each. */
#include "amg/stage.h"

#include "graph/nodes.h"
#include "sparse/convert.h"

/* Without the user's, each of a node's unknowns has a near-null vector that is constant in it, and 0 where the unknown
 * is fixed or is padding. */
static void load_near_nullspace(Engine *engine, const DistMatrix *matrix, int32_t side, Stage *stage) {
    const int32_t rows = matrix->rows.count,
                  count = matrix->near_nullspace_size > 0 ? matrix->near_nullspace_size : side;
    stage->near_nullspace_size = count;
    if (matrix->near_nullspace_size == 0 && side == 1)
        return;
    double *by_rows = NEW_HOST_ARRAY(engine, by_rows, (int64_t)rows * count);
    if (!engine_works(engine))
        return;
#pragma omp parallel for num_threads(engine->job->threads)
    for (int64_t row = 0; row < rows; row++)
        for (int64_t k = 0; k < count; k++)
            by_rows[row * count + k] = matrix->near_nullspace_size > 0
                                           ? matrix->near_nullspace[k * rows + row]
                                           : row % side == k && csr_row_length(&matrix->local, (int32_t)row) > 1;
    stage->near_nullspace = engine_upload(engine, by_rows, (int64_t)rows * count, sizeof *by_rows);
    engine_free(engine, by_rows);
}

Status stage_load_finest(Engine *engine, const Matrix *finest, Stage *stage) {
    const DistMatrix *matrix = finest->host->matrix;
    const int32_t side = block_size_find(engine->job, matrix);
    TRY(layout_create(engine->job, matrix->rows.count / side, &stage->nodes));
    stage->a = matrix_on_engine(finest, engine);
    if (side > 1) {
        ParCsr unknowns = stage->a;
        stage->a = par_csr_in_blocks(engine, &unknowns, side, &stage->nodes);
        par_csr_destroy(engine, &unknowns);
    }
    load_near_nullspace(engine, matrix, side, stage);
    return engine_agree(engine);
}
