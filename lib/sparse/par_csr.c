#include "sparse/par_csr.h"

#include "base/memory.h"

#include <string.h>

Rows rows_begin(Engine *engine, int32_t count, int32_t height, int32_t width) {
    Rows rows = {.count = count, .height = height, .width = width};
    NEW_ARRAY(engine, rows.begin, (int64_t)count + 1);
    return rows;
}

int64_t rows_make_room(Engine *engine, Rows *rows) {
    const int64_t entries = engine_scan(engine, rows->begin, rows->count);
    NEW_ARRAY(engine, rows->value, entries * rows->height * rows->width);
    NEW_ARRAY(engine, rows->column, entries);
    return entries;
}

void rows_free(Engine *engine, Rows *rows) {
    engine_free(engine, rows->begin);
    engine_free(engine, rows->column);
    engine_free(engine, rows->value);
    *rows = (Rows){0};
}

void par_csr_destroy(Engine *engine, ParCsr *matrix) {
    if (matrix->is_renamed)
        engine_free(engine, matrix->rows.column);
    else
        rows_free(engine, &matrix->rows);
    engine_free(engine, matrix->send_index);
    halo_plan_destroy(&matrix->plan);
    free(matrix->ghost);
    *matrix = (ParCsr){0};
}

void par_csr_take_columns(Engine *engine, ParCsr *matrix, const Layout *columns, const int64_t *ghost, int32_t ghosts) {
    matrix->columns = columns;
    if (engine_note(engine, ALLOCATE(&engine->job->error, matrix->ghost, ghosts)) && ghosts > 0) {
        memcpy(matrix->ghost, ghost, (size_t)ghosts * sizeof *ghost);
        matrix->ghosts = ghosts;
    }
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

Status posts_trade(Engine *engine, Post outgoing, Post incoming, size_t item_bytes) {
    MPI_Comm comm = engine->job->comm;
    const int count = outgoing.count + incoming.count;
    MPI_Request *requests = engine_allocate(engine, &engine->host_arena, count, sizeof(MPI_Request));
    TRY(engine_agree(engine));
    MPI_Datatype item = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Request *next = requests;
    for (const Neighbour *from = incoming.parts; from < incoming.parts + incoming.count; from++)
        MPI_Irecv((char *)incoming.items + (size_t)from->first * item_bytes, from->count, item, from->rank, TAG_SETUP,
                  comm, next++);
    for (const Neighbour *to = outgoing.parts; to < outgoing.parts + outgoing.count; to++)
        MPI_Isend((char *)outgoing.items + (size_t)to->first * item_bytes, to->count, item, to->rank, TAG_SETUP, comm,
                  next++);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&item);
    engine_free(engine, requests);
    return LAMINA_OK;
}

Status par_csr_share(Engine *engine, ParCsr *matrix, void *items, size_t item_bytes) {
    const HaloPlan *plan = &matrix->plan;
    if (engine->job->ranks == 1)
        return LAMINA_OK;
    TRY(par_csr_plan(engine, matrix));
    void *gathered = engine_allocate(engine, &engine->arena, plan->sends, item_bytes);
    engine_gather(engine, gathered, items, matrix->send_index, plan->sends, item_bytes);
    const Post outgoing = {plan->targets, plan->target_count,
                           engine_download(engine, gathered, plan->sends, item_bytes)};
    const Post incoming = {plan->sources, plan->source_count,
                           engine_allocate(engine, &engine->host_arena, plan->ghosts, item_bytes)};
    TRY(posts_trade(engine, outgoing, incoming, item_bytes));
    engine_write(engine, (char *)items + (size_t)matrix->columns->count * item_bytes, incoming.items,
                 plan->ghosts * (int64_t)item_bytes);
    engine_free(engine, gathered);
    engine_free(engine, outgoing.items);
    engine_free(engine, incoming.items);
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
