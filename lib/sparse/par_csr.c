#include "sparse/par_csr.h"

#include "sparse/exchange.h"

#include <stdlib.h>

void par_csr_destroy(Engine *engine, ParCsr *matrix) {
    rows_free(engine, &matrix->rows);
    engine_free(engine, matrix->send_index);
    if (!matrix->borrows_plan)
        halo_plan_destroy(&matrix->plan);
    if (!matrix->borrows_ghosts)
        free(matrix->ghost);
    *matrix = (ParCsr){0};
}

void par_csr_borrow_columns(ParCsr *matrix, Columns columns) {
    matrix->columns = columns.layout;
    matrix->ghost = (int64_t *)columns.ghost;
    matrix->ghosts = columns.ghosts;
    matrix->borrows_ghosts = true;
}

void par_csr_borrow_plan(Engine *engine, ParCsr *matrix, const HaloPlan *plan) {
    matrix->plan = *plan;
    matrix->borrows_plan = true;
    matrix->send_index = engine_borrow(engine, plan->send_index, plan->sends, sizeof *plan->send_index);
}

Status par_csr_plan(Engine *engine, ParCsr *matrix) {
    HaloPlan *plan = &matrix->plan;
    if (plan->send_index != NULL)
        return LAMINA_OK;
    TRY(engine_agree(engine));
    TRY(halo_plan_create(engine->job, matrix->columns, matrix->ghost, matrix->ghosts, plan));
    matrix->send_index = engine_upload(engine, plan->send_index, plan->sends, sizeof *plan->send_index);
    return LAMINA_OK;
}

Status par_csr_share(Engine *engine, ParCsr *matrix, void *items, size_t item_bytes) {
    const HaloPlan *plan = &matrix->plan;
    if (engine->job->ranks == 1)
        return LAMINA_OK;
    TRY(par_csr_plan(engine, matrix));
    void *gathered = engine_allocate(engine, &engine->arena, plan->sends, item_bytes);
    engine_gather(engine, gathered, items, matrix->send_index, plan->sends, item_bytes);
    const void *outgoing = engine_download(engine, gathered, plan->sends, item_bytes);
    void *incoming = engine_allocate(engine, &engine->host_arena, plan->ghosts, item_bytes);
    TRY(exchange_items(engine, plan, outgoing, incoming, item_bytes));
    engine_write(engine, (char *)items + (size_t)matrix->columns->count * item_bytes, incoming,
                 plan->ghosts * (int64_t)item_bytes);
    engine_free(engine, gathered);
    engine_free(engine, outgoing);
    engine_free(engine, incoming);
    return LAMINA_OK;
}

Status par_csr_extend(Engine *engine, ParCsr *matrix, double **reals, int32_t width) {
    if (matrix->ghosts > 0) {
        double *longer = NEW_ARRAY(engine, longer, (int64_t)par_csr_columns(matrix) * width);
        engine_gather(engine, longer, *reals, NULL, (int64_t)matrix->columns->count * width, sizeof *longer);
        engine_free(engine, *reals);
        *reals = longer;
    }
    return par_csr_share(engine, matrix, *reals, (size_t)width * sizeof **reals);
}

Status par_csr_spread(Engine *engine, ParCsr *matrix, const void *owned, size_t item_bytes, void **items) {
    *items = engine_allocate(engine, &engine->arena, par_csr_columns(matrix), item_bytes);
    engine_gather(engine, *items, owned, NULL, matrix->columns->count, item_bytes);
    return par_csr_share(engine, matrix, *items, item_bytes);
}
