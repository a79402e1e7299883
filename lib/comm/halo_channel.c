#include "comm/halo_channel.h"

#include "base/memory.h"

/* One neighbour's part of every column. */
static MPI_Datatype part_of(const Neighbour *neighbour, int32_t columns, int32_t length) {
    MPI_Datatype part = MPI_DATATYPE_NULL;
    MPI_Type_vector(columns, neighbour->count, length, MPI_DOUBLE, &part);
    MPI_Type_commit(&part);
    return part;
}

Status halo_channel_create(Job *job, const HaloPlan *plan, int32_t columns, const double *outgoing, double *incoming,
                           HaloChannel *channel) {
    channel->plan = plan;
    channel->requests = memory_allocate(&job->error, plan->source_count + plan->target_count, sizeof(MPI_Request));
    if (channel->requests == NULL)
        return LAMINA_UNAVAILABLE;
    MPI_Request *request = channel->requests;
    for (const Neighbour *from = plan->sources; from < plan->sources + plan->source_count; from++) {
        MPI_Datatype part = part_of(from, columns, plan->ghosts);
        MPI_Recv_init(incoming + from->first, 1, part, from->rank, TAG_HALO, job->comm, request++);
        MPI_Type_free(&part);
    }
    for (const Neighbour *to = plan->targets; to < plan->targets + plan->target_count; to++) {
        MPI_Datatype part = part_of(to, columns, plan->sends);
        MPI_Send_init(outgoing + to->first, 1, part, to->rank, TAG_HALO, job->comm, request++);
        MPI_Type_free(&part);
    }
    return LAMINA_OK;
}

void halo_channel_destroy(HaloChannel *channel) {
    if (channel->requests == NULL)
        return;
    for (int i = 0; i < channel->plan->source_count + channel->plan->target_count; i++)
        MPI_Request_free(&channel->requests[i]);
    free(channel->requests);
    *channel = (HaloChannel){0};
}

void halo_channel_start_receives(HaloChannel *channel) {
    MPI_Startall(channel->plan->source_count, channel->requests);
}

void halo_channel_start_sends(HaloChannel *channel) {
    MPI_Startall(channel->plan->target_count, channel->requests + channel->plan->source_count);
}

void halo_channel_progress(HaloChannel *channel) {
    int done = 0;
    MPI_Testall(channel->plan->source_count + channel->plan->target_count, channel->requests, &done,
                MPI_STATUSES_IGNORE);
}

void halo_channel_wait_receives(HaloChannel *channel) {
    MPI_Waitall(channel->plan->source_count, channel->requests, MPI_STATUSES_IGNORE);
}

void halo_channel_wait_sends(HaloChannel *channel) {
    MPI_Waitall(channel->plan->target_count, channel->requests + channel->plan->source_count, MPI_STATUSES_IGNORE);
}
