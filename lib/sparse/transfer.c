#include "sparse/transfer.h"

#include "base/memory.h"
#include "sparse/exchange.h"
#include "sparse/localize.h"

typedef struct Wish {
    const int64_t *list; /* or NULL for a range */
    int64_t first;
    int32_t count;
} Wish;

static int64_t wished(Wish wish, int32_t i) {
    return wish.list != NULL ? wish.list[i] : wish.first + i;
}

static Status number(Error *error, ColumnMap *map, Wish wish, int64_t **ghost, int32_t *ghosts, Transfer *transfer) {
    for (int32_t i = 0; i < wish.count; i++)
        column_map_add(map, wished(wish, i));
    TRY(column_map_list(error, map, ghost, ghosts));
    TRY(ALLOCATE(error, transfer->index, wish.count));
    for (int32_t i = 0; i < wish.count; i++)
        transfer->index[i] = column_map_local(map, wished(wish, i));
    return LAMINA_OK;
}

static Status create(Job *job, const Layout *layout, Wish wish, Transfer *transfer) {
    *transfer = (Transfer){.count = wish.count, .owned = layout->count};
    ColumnMap map;
    int64_t *ghost = NULL;
    int32_t ghosts = 0;
    Status status = column_map_create(&job->error, layout, &map);
    status = job_agree(job, status == LAMINA_OK ? number(&job->error, &map, wish, &ghost, &ghosts, transfer) : status);
    column_map_destroy(&map);
    if (status == LAMINA_OK)
        status = halo_plan_create(job, layout, ghost, ghosts, &transfer->plan);
    free(ghost);
    return status;
}

Status transfer_create(Job *job, const Layout *layout, const int64_t *wanted, int32_t count, Transfer *transfer) {
    return create(job, layout, (Wish){.list = wanted, .count = count}, transfer);
}

Status transfer_create_range(Job *job, const Layout *layout, int64_t first, int32_t count, Transfer *transfer) {
    return create(job, layout, (Wish){.first = first, .count = count}, transfer);
}

void transfer_destroy(Transfer *transfer) {
    halo_plan_destroy(&transfer->plan);
    free(transfer->index);
    *transfer = (Transfer){0};
}

Status transfer_items(Engine *engine, const Transfer *transfer, const void *own, void *wanted, size_t item_bytes) {
    const HaloPlan *plan = &transfer->plan;
    char *sent = engine_allocate(engine, &engine->host_arena, plan->sends, item_bytes);
    char *all = engine_allocate(engine, &engine->host_arena, (int64_t)transfer->owned + plan->ghosts, item_bytes);
    engine_gather(engine, sent, own, plan->send_index, plan->sends, item_bytes);
    engine_gather(engine, all, own, NULL, transfer->owned, item_bytes);
    TRY(exchange_items(engine, plan, sent, all != NULL ? all + (size_t)transfer->owned * item_bytes : NULL,
                       item_bytes));
    engine_gather(engine, wanted, all, transfer->index, transfer->count, item_bytes);
    ENGINE_FREE_ALL(engine, sent, all);
    return LAMINA_OK;
}
