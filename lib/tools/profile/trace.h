/* The ranks' timelines as one file in Chrome's trace event format, which Perfetto opens. Both calls are collective. */
#ifndef LAMINA_TOOLS_PROFILE_TRACE_H
#define LAMINA_TOOLS_PROFILE_TRACE_H

#include "device/device.h"
#include "tools/profile/clock.h"

typedef struct lamina_trace {
    Device *device;
    ClockTie start;
    double origin; /* time 0 of the file, on rank 0's clock */
} Trace;

/* Begins an empty timeline on `device`, which is borrowed. */
Status trace_start(Device *device, Trace *trace);

/* Each rank prints and writes its own spans. */
Status trace_save(const Trace *trace, const char *path);

#endif
