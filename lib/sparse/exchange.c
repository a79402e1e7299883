#include "sparse/exchange.h"

Status exchange_items(Engine *engine, const HaloPlan *plan, const void *outgoing, void *incoming, size_t item_bytes) {
    MPI_Comm comm = engine->job->comm;
    const int count = plan->target_count + plan->source_count;
    MPI_Request *requests = engine_allocate(engine, &engine->host_arena, count, sizeof(MPI_Request));
    TRY(engine_agree(engine));
    MPI_Datatype item = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Request *next = requests;
    for (const Neighbour *from = plan->sources; from < plan->sources + plan->source_count; from++)
        MPI_Irecv((char *)incoming + (size_t)from->first * item_bytes, from->count, item, from->rank, TAG_SETUP, comm,
                  next++);
    for (const Neighbour *to = plan->targets; to < plan->targets + plan->target_count; to++)
        MPI_Isend((const char *)outgoing + (size_t)to->first * item_bytes, to->count, item, to->rank, TAG_SETUP, comm,
                  next++);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&item);
    engine_free(engine, requests);
    return LAMINA_OK;
}
