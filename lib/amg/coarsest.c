/* The inverse of the coarsest matrix, which stands for all smaller levels in one multiplication. */
#include "amg/stage.h"

void stage_invert(Engine *engine, Stage *stage) {
    const int32_t n = stage_unknowns(stage), side = stage->a.rows.height;
    const int64_t entries = (int64_t)n * n;
    Elimination with = {.from = stage->a.rows, .magnitude = stage->magnitude, .to = rows_begin(engine, n, 1, 1)};
    double *spare = NEW_ARRAY(engine, spare, entries);
    NEW_ARRAY(engine, with.to.column, entries);
    NEW_ARRAY(engine, with.to.value, entries);
    engine_clear(engine, with.to.begin, sizeof *with.to.begin);
    engine_run(engine, SETUP(spread_dense, n, with));
    for (with.pivot = 0; with.pivot < n; with.pivot++) {
        double *before = with.to.value;
        with.before = before;
        with.to.value = spare;
        spare = before;
        engine_run(engine, in_teams(SETUP(eliminate, n, with), n));
    }
    engine_free(engine, spare);
    par_csr_destroy(engine, &stage->a);
    for (int rank = 0; rank <= stage->nodes.ranks; rank++)
        stage->nodes.begin[rank] *= side;
    stage->nodes.total *= side;
    stage->nodes.first *= side;
    stage->nodes.count *= side;
    stage->a = (ParCsr){.rows = with.to, .entries = entries, .columns = &stage->nodes};
}
