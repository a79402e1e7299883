/* Through pinned host memory, as doubles: the path that joins any two devices. */
#include "comm/halo/path.h"

static void prepare(Halo *halo, Leg *leg) {
    device_host_wait(halo->device, halo->ghosts_ready); /* the last upload has left `incoming` */
    halo_channel_start_receives(&leg->channel);
}

static void download(Halo *halo, Leg *leg) {
    if (leg->plan.target_count > 0)
        device_download(halo->device, halo->stream, halo->outgoing.memory, halo->source,
                        halo->nrhs * halo->source.pitch);
}

static void send_values(Halo *halo, Leg *leg) {
    reals_to_doubles(halo->device, halo->outgoing.memory, halo->outgoing.memory, (int64_t)halo->nrhs * leg->plan.sends);
    halo_channel_start_sends(&leg->channel);
}

static void progress(Halo *halo, Leg *leg) {
    (void)halo;
    halo_channel_progress(&leg->channel);
}

static void wait_for_values(Halo *halo, Leg *leg) {
    (void)halo;
    halo_channel_wait_receives(&leg->channel);
}

/* Sources whose ghosts adjoin share a copy. */
static void upload(Halo *halo, Leg *leg) {
    Device *device = halo->device;
    const HaloPlan *plan = &leg->plan;
    const int64_t ghosts = plan->ghosts;
    const char *incoming = halo->incoming.memory;
    reals_from_doubles(device, halo->incoming.memory, halo->incoming.memory, halo->nrhs * ghosts);
    for (int next = 0; next < plan->source_count;) {
        Neighbour run = plan->sources[next++];
        while (next < plan->source_count && plan->sources[next].first == run.first + run.count)
            run.count += plan->sources[next++].count;
        for (int32_t column = 0; column < halo->nrhs; column++)
            device_upload(device, halo->stream, halo_part(halo, halo->ghosts, column, &run),
                          incoming + reals_bytes(device, column * ghosts + run.first), reals_bytes(device, run.count));
    }
}

static void end(Halo *halo, Leg *leg) {
    (void)halo;
    halo_channel_wait_sends(&leg->channel);
}

const HaloPath staged_path = {.kind = HALO_STAGED,
                              .crosses_hosts = true,
                              .phases = {[PHASE_PREPARE] = prepare,
                                         [PHASE_ISSUE] = download,
                                         [PHASE_SEND] = send_values,
                                         [PHASE_PROGRESS] = progress,
                                         [PHASE_WAIT] = wait_for_values,
                                         [PHASE_DELIVER] = upload,
                                         [PHASE_END] = end}};
