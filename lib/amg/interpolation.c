#include "amg/interpolation.h"

#include "base/memory.h"
#include "op/memo.h"

#include <string.h>

static void empty(void *state) {
    Interpolation *kept = state;
    for (const KeptProlongator *p = kept->levels; p < kept->levels + kept->count; p++) {
        free(p->rows.begin);
        free(p->rows.column);
        free(p->rows.value);
        free(p->ghost);
        free(p->unit_column);
    }
    *kept = (Interpolation){0};
}

Interpolation *interpolation_claim(const LinOp *op) {
    return memo_claim(op, sizeof(Interpolation), empty);
}

bool interpolation_fits(const Job *job, Interpolation *kept, const Stage *finest) {
    const bool fits = kept != NULL && kept->is_whole && kept->count > 0 &&
                      kept->levels[0].rows.count == finest->nodes.count &&
                      kept->levels[0].rows.height == finest->a.rows.height;
    if (job_max(job, !fits) == 0)
        return true;
    if (kept != NULL)
        empty(kept);
    return false;
}

/* NULL without memory. */
static void *copy_out(Engine *engine, const void *items, int64_t count, size_t item_bytes) {
    Error unused;
    void *copy = memory_allocate(&unused, count, item_bytes);
    if (copy != NULL)
        engine_read(engine, copy, items, count * (int64_t)item_bytes);
    return copy;
}

static int64_t *copy_ghosts(Error *error, const int64_t *ghost, int32_t ghosts) {
    int64_t *copy = NULL;
    if (ALLOCATE(error, copy, ghosts) == LAMINA_OK && ghosts > 0)
        memcpy(copy, ghost, (size_t)ghosts * sizeof *copy);
    return copy;
}

/* With other values a level's matrix may have other ghosts, for which the unit columns would not do. */
bool interpolation_keep(Engine *engine, const Stage *fine, const Transfers *transfers, Interpolation *kept) {
    const ParCsr *p = &transfers->p;
    const Rows rows = p->rows;
    Error unused;
    KeptProlongator *own = &kept->levels[kept->count++];
    *own = (KeptProlongator){
        .rows = {copy_out(engine, rows.begin, (int64_t)rows.count + 1, sizeof *rows.begin),
                 copy_out(engine, rows.column, p->nonzeros, sizeof *rows.column),
                 copy_out(engine, rows.value, p->nonzeros * rows.height * rows.width, sizeof *rows.value), rows.count,
                 rows.height, rows.width},
        .nonzeros = p->nonzeros,
        .ghost = copy_ghosts(&unused, p->ghost, p->ghosts),
        .ghosts = p->ghosts,
        .coarse_nodes = p->columns->count,
        .gain = transfers->gain};
    if (transfers->unit_column != NULL && engine->job->ranks == 1)
        own->unit_column = copy_out(engine, transfers->unit_column, fine->nodes.count, sizeof *own->unit_column);
    return own->rows.begin != NULL && own->rows.column != NULL && own->rows.value != NULL && own->ghost != NULL;
}

Status interpolation_apply(Engine *engine, const Interpolation *kept, int32_t index, Stage *fine, Stage *coarse,
                           Transfers *transfers) {
    if (index >= kept->count) {
        transfers->obstacle = "the last values had none";
        return LAMINA_OK;
    }
    const KeptProlongator *own = &kept->levels[index];
    TRY(layout_create(engine->job, own->coarse_nodes, &coarse->nodes));
    par_csr_borrow_columns(&transfers->p, (Columns){&coarse->nodes, own->ghost, own->ghosts});
    transfers->p.rows = rows_upload(engine, own->rows, own->nonzeros);
    transfers->p.nonzeros = own->nonzeros;
    transfers->gain = own->gain;
    if (own->unit_column != NULL)
        transfers->unit_column = transfers->aggregates.aggregate =
            engine_borrow(engine, own->unit_column, fine->nodes.count, sizeof *own->unit_column);
    TRY(engine_agree(engine));
    return transfers_coarsen(engine, fine, INT64_MAX / 2, coarse, transfers);
}
