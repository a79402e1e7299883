/* The beginning and the end of a stage. The finest is the user's matrix on the engine, in blocks of one node each. */
#include "amg/stage.h"

#include "graph/components.h"

Status stage_load_finest(Engine *engine, const Matrix *finest, Stage *stage) {
    return matrix_in_nodes(finest, engine, components_count_by_sums(engine->job, finest->host->matrix), &stage->nodes,
                           &stage->a);
}

void stage_destroy(Engine *engine, Stage *stage) {
    par_csr_destroy(engine, &stage->a);
    layout_destroy(&stage->nodes);
    engine_free(engine, stage->near_nullspace);
    engine_free(engine, stage->magnitude);
    engine_free(engine, stage->inverse_diagonal);
    *stage = (Stage){0};
}
