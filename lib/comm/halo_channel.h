/* Persistent messages for a halo plan, between two buffers in host memory. */
#ifndef LAMINA_COMM_HALO_CHANNEL_H
#define LAMINA_COMM_HALO_CHANNEL_H

#include "comm/halo_plan.h"

typedef struct HaloChannel {
    const HaloPlan *plan;
    MPI_Request *requests; /* the receives, then the sends */
} HaloChannel;

/* Local. Each buffer holds its columns one after the other. */
Status halo_channel_create(Job *job, const HaloPlan *plan, int32_t columns, const double *outgoing, double *incoming,
                           HaloChannel *channel);
void halo_channel_destroy(HaloChannel *channel);

void halo_channel_start_receives(HaloChannel *channel);
void halo_channel_start_sends(HaloChannel *channel);
/* Lets MPI move the messages on: most libraries do nothing between calls. */
void halo_channel_progress(HaloChannel *channel);
void halo_channel_wait_receives(HaloChannel *channel);
void halo_channel_wait_sends(HaloChannel *channel);

#endif
