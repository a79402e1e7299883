/* Timing every launch, copy and exchange of one rank. Device work is timed by events around it, which are read later,
 * so the streams still overlap. */
#ifndef LAMINA_DEVICE_PROFILE_H
#define LAMINA_DEVICE_PROFILE_H

#include "device/handle.h"

/* Labels are numbered alike on all ranks: first the kernels', by KernelId, where kernels that share a label count
 * under the first of them, and then these. */
typedef enum Label {
    LABEL_UPLOAD = KERNEL_COUNT,
    LABEL_DOWNLOAD,
    LABEL_LAYER_UPLOAD,
    LABEL_MULTIGRID_SETUP,
    LABEL_PEER_COPY,
    LABEL_STAGING,   /* the host's copy into the pinned ring; this one and the rest are on LANE_HOST, but for NCCL's */
    LABEL_HALO,      /* from starting the sends until the ghosts have arrived */
    LABEL_HALO_WAIT, /* the end of that, which the interior did not hide */
    LABEL_ALLREDUCE,
    LABEL_COUNT
} Label;

const char *label_name(Label label);

/* A lane is a StreamId, or this. */
enum { LANE_HOST = MAX_STREAMS };

typedef struct TimedSpan {
    double begin; /* on clock_seconds() */
    double end;
    int64_t bytes;
    Label label;
    int32_t lane;
} TimedSpan;

typedef struct LabelTotal {
    int64_t calls;
    int64_t bytes;
    double seconds;
} LabelTotal;

enum { MAX_TIMELINE_SPANS = 200000, PENDING_SPANS = 1024 };

typedef struct PendingSpan {
    TimedSpan span;
    BackendEvent *begin;
    BackendEvent *end;
} PendingSpan;

struct Profile {
    LabelTotal totals[LABEL_COUNT];
    TimedSpan *timeline; /* NULL unless asked for; it keeps the first MAX_TIMELINE_SPANS */
    int64_t timeline_length;
    int64_t dropped_spans;
    PendingSpan pending[PENDING_SPANS];
    int32_t pending_count;
    BackendEvent *anchor; /* passed at anchor_seconds: it ties the device's clock to the host's */
    double anchor_seconds;
};

/* Local: sets device->profile, or adds a timeline to it. device_close() frees it. */
Status profile_start(Device *device, bool timeline);
void profile_destroy(Device *device);

/* Waits for the device, and brings the totals and the timeline up to date. */
void profile_collect(Device *device);

/* Called before and after one operation on a stream. They do nothing without a profile. */
void profile_begin(Device *device, StreamId stream, Label label);
void profile_end(Device *device, StreamId stream, int64_t bytes);
/* Host work from `begin` until now. Does nothing without a profile. */
void profile_host(Device *device, Label label, double begin, int64_t bytes);

#endif
