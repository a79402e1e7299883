#include "device/profile.h"

#include "base/clock.h"
#include "base/memory.h"

const char *label_name(Label label) {
    static const char *const names[] = {"upload",  "download", "layer_upload", "multigrid_setup", "peer_copy",
                                        "staging", "halo",     "halo_wait",    "allreduce"};
    return label < LABEL_UPLOAD ? kernel_label((KernelId)label) : names[label - LABEL_UPLOAD];
}

static BackendEvent *timed_event(Device *device) {
    BackendEvent *event = NULL;
    if (!device->failed)
        device_check(device, device->backend->create_event(device->context, true, &event), "make an event");
    return event;
}

/* Set anew for each batch of spans, because devices give the time between events in single precision. */
static void set_anchor(Device *device) {
    device_record(device, STREAM_MAIN, device->profile->anchor);
    device_host_wait(device, device->profile->anchor);
    device->profile->anchor_seconds = clock_seconds();
}

Status profile_start(Device *device, bool timeline) {
    if (device->profile == NULL) {
        TRY(ALLOCATE_ZEROED(&device->job->error, device->profile, 1));
        device->profile->anchor = timed_event(device);
        set_anchor(device);
    }
    profile_collect(device);
    if (timeline && device->profile->timeline == NULL)
        TRY(ALLOCATE(&device->job->error, device->profile->timeline, MAX_TIMELINE_SPANS));
    return device_status(device);
}

void profile_destroy(Device *device) {
    Profile *profile = device->profile;
    if (profile == NULL)
        return;
    for (int32_t i = 0; i < PENDING_SPANS; i++) {
        device_event_destroy(device, profile->pending[i].begin);
        device_event_destroy(device, profile->pending[i].end);
    }
    device_event_destroy(device, profile->anchor);
    free(profile->timeline);
    free(profile);
    device->profile = NULL;
}

static void add_span(Profile *profile, TimedSpan span) {
    LabelTotal *total = &profile->totals[span.label];
    *total = (LabelTotal){total->calls + 1, total->bytes + span.bytes, total->seconds + (span.end - span.begin)};
    if (profile->timeline != NULL && profile->timeline_length < MAX_TIMELINE_SPANS)
        profile->timeline[profile->timeline_length++] = span;
    else if (profile->timeline != NULL)
        profile->dropped_spans++;
}

void profile_collect(Device *device) {
    Profile *profile = device->profile;
    device_finish_all(device);
    for (int32_t i = 0; i < profile->pending_count && !device->failed; i++) {
        const PendingSpan *pending = &profile->pending[i];
        TimedSpan span = pending->span;
        span.begin = profile->anchor_seconds +
                     device->backend->seconds_between(device->context, profile->anchor, pending->begin);
        span.end = span.begin + device->backend->seconds_between(device->context, pending->begin, pending->end);
        add_span(profile, span);
    }
    profile->pending_count = 0;
    set_anchor(device);
}

void profile_begin(Device *device, StreamId stream, Label label) {
    Profile *profile = device->profile;
    if (profile == NULL)
        return;
    if (profile->pending_count == PENDING_SPANS)
        profile_collect(device);
    PendingSpan *pending = &profile->pending[profile->pending_count];
    if (pending->begin == NULL) {
        pending->begin = timed_event(device);
        pending->end = timed_event(device);
    }
    pending->span = (TimedSpan){.label = label, .lane = (int32_t)stream};
    if (device->backend->push_range != NULL)
        device->backend->push_range(label_name(label));
    device_record(device, stream, pending->begin);
}

void profile_end(Device *device, StreamId stream, int64_t bytes) {
    Profile *profile = device->profile;
    if (profile == NULL)
        return;
    PendingSpan *pending = &profile->pending[profile->pending_count++];
    pending->span.bytes = bytes;
    device_record(device, stream, pending->end);
    if (device->backend->pop_range != NULL)
        device->backend->pop_range();
}

void profile_host(Device *device, Label label, double begin, int64_t bytes) {
    if (device->profile != NULL)
        add_span(device->profile, (TimedSpan){begin, clock_seconds(), bytes, label, LANE_HOST});
}
