#include "comm/halo/halo.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/halo/path.h"
#include "device/profile.h"
#include "device/reals.h"

static Status open_channel(Halo *halo, Leg *leg) {
    leg->path = &staged_path;
    return halo_channel_create(halo->device->job, &leg->plan, halo->nrhs, halo->outgoing.memory, halo->incoming.memory,
                               &leg->channel);
}

Status halo_create(Device *device, const HaloPlan *plan, int32_t columns, Halo *halo) {
    *halo = (Halo){.device = device,
                   .plan = plan,
                   .nrhs = columns,
                   .legs[LEG_WHOLE].plan = *plan,
                   .stream = device_side_stream(device)};
    TRY(device_allocate_host(device, (int64_t)sizeof(double) * columns * plan->sends, &halo->outgoing));
    TRY(device_allocate_host(device, (int64_t)sizeof(double) * columns * plan->ghosts, &halo->incoming));
    TRY(open_channel(halo, &halo->legs[LEG_WHOLE]));
    halo->x_ready = device_event_create(device);
    halo->outgoing_ready = device_event_create(device);
    halo->ghosts_ready = device_event_create(device);
    return device_allocate(device, columns * reals_bytes(device, plan->sends), &halo->gathered);
}

void halo_destroy(Halo *halo) {
    for (Leg *leg = halo->legs; leg < halo->legs + LEG_COUNT; leg++)
        halo_channel_destroy(&leg->channel);
    free(halo->sorted);
    device_release(halo->device, &halo->gathered);
    device_event_destroy(halo->device, halo->x_ready);
    device_event_destroy(halo->device, halo->outgoing_ready);
    device_event_destroy(halo->device, halo->ghosts_ready);
    device_release_host(halo->device, &halo->incoming);
    device_release_host(halo->device, &halo->outgoing);
    *halo = (Halo){0};
}

/* Copies those of `list` that are direct, or those that are not, to `*next`. */
static int take(const Transport *transport, bool direct, const Neighbour *list, int count, Neighbour **next) {
    int taken = 0;
    for (int i = 0; i < count; i++)
        if (transport->peers[list[i].rank].is_direct == direct)
            (*next)[taken++] = list[i];
    *next += taken;
    return taken;
}

Status halo_split(Halo *halo) {
    const Transport *transport = halo->device->transport;
    const HaloPlan *plan = halo->plan;
    if (halo->sorted == NULL)
        TRY(ALLOCATE(&halo->device->job->error, halo->sorted, plan->source_count + plan->target_count));
    halo_channel_destroy(&halo->legs[LEG_REST].channel);
    Neighbour *next = halo->sorted;
    for (LegId id = LEG_DIRECT; id < LEG_COUNT; id++) {
        HaloPlan *part = &halo->legs[id].plan;
        *part = *plan;
        part->sources = next;
        part->source_count = take(transport, id == LEG_DIRECT, plan->sources, plan->source_count, &next);
        part->targets = next;
        part->target_count = take(transport, id == LEG_DIRECT, plan->targets, plan->target_count, &next);
    }
    halo->legs[LEG_DIRECT].path = transport->path;
    TRY(open_channel(halo, &halo->legs[LEG_REST]));
    halo->is_split = true;
    return LAMINA_OK;
}

static bool has_phase(const Halo *halo, LegId id, Phase phase) {
    const Leg *leg = &halo->legs[id];
    return (id != LEG_WHOLE) == halo->is_direct && leg->plan.source_count + leg->plan.target_count > 0 &&
           leg->path->phases[phase] != NULL;
}

static void run_phase(Halo *halo, Phase phase) {
    for (LegId id = 0; id < LEG_COUNT; id++)
        if (has_phase(halo, id, phase))
            halo->legs[id].path->phases[phase](halo, &halo->legs[id]);
}

static bool needs_the_host(const Halo *halo) {
    bool needs = false;
    for (LegId id = 0; id < LEG_COUNT; id++)
        needs = needs || has_phase(halo, id, PHASE_SEND);
    return needs;
}

/* The halo's stream starts from x_ready, so what writes the ghosts also follows every earlier reader of them. */
Buffer halo_begin(Halo *halo) {
    Device *device = halo->device;
    halo->sent = false;
    halo->source = halo->gathered.buffer;
    run_phase(halo, PHASE_PREPARE);
    halo->source.pitch = reals_bytes(device, halo->plan->sends);
    device_record(device, STREAM_MAIN, halo->x_ready);
    device_stream_wait(device, halo->stream, halo->x_ready);
    return halo->source;
}

void halo_start(Halo *halo, Buffer ghosts) {
    halo->ghosts = ghosts;
    run_phase(halo, PHASE_ISSUE);
    device_record(halo->device, halo->stream, halo->outgoing_ready);
    halo_advance(halo);
}

static void send_values(Halo *halo) {
    device_host_wait(halo->device, halo->outgoing_ready);
    halo->start = clock_seconds();
    halo->sent = true;
    run_phase(halo, PHASE_SEND);
}

void halo_advance(void *halo) {
    Halo *self = halo;
    if (self->sent)
        run_phase(self, PHASE_PROGRESS);
    else if (needs_the_host(self) && device_has_passed(self->device, self->outgoing_ready))
        send_values(self);
}

void halo_await(Halo *halo) {
    Device *device = halo->device;
    if (needs_the_host(halo)) {
        if (!halo->sent)
            send_values(halo);
        const double waiting = clock_seconds();
        run_phase(halo, PHASE_WAIT);
        profile_host(device, LABEL_HALO_WAIT, waiting, 0);
        profile_host(device, LABEL_HALO, halo->start, (int64_t)sizeof(double) * halo->nrhs * halo->plan->ghosts);
    }
    run_phase(halo, PHASE_DELIVER);
    device_record(device, halo->stream, halo->ghosts_ready);
    device_stream_wait(device, STREAM_MAIN, halo->ghosts_ready);
}

void halo_end(Halo *halo) {
    run_phase(halo, PHASE_END);
}
