#include "tools/profile/trace.h"

#include "base/clock.h"
#include "base/integer.h"
#include "base/text.h"
#include "device/profile.h"
#include "io/output.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A viewer drops spans that partly overlap on a track. A halo is in flight, and layers are staged, while the host
 * waits or reduces, so those two leave the host's lane for tracks of their own. */
enum { TRACK_HALO = LANE_HOST + 1, TRACK_STAGING, TRACK_COUNT };

typedef struct Printer {
    const Trace *trace;
    ClockTie end;
    FILE *text;
    int pid;
    int first_tid;
    bool named[TRACK_COUNT];
    int64_t busy_until[TRACK_COUNT]; /* nanoseconds */
} Printer;

static int track_of(const TimedSpan *span) {
    if (span->label == LABEL_HALO)
        return TRACK_HALO;
    return span->label == LABEL_STAGING ? TRACK_STAGING : span->lane;
}

static ShortText track_name(int track) {
    static const char *const host_names[] = {"host", "halo in flight", "host staging"};
    ShortText name;
    if (track >= LANE_HOST)
        text_format(name.text, sizeof name.text, "%s", host_names[track - LANE_HOST]);
    else if (track >= STREAM_TRANSFER)
        text_format(name.text, sizeof name.text, "transfer stream %d", track - STREAM_TRANSFER);
    else if (track >= STREAM_COMPUTE)
        text_format(name.text, sizeof name.text, "compute stream %d", track - STREAM_COMPUTE);
    else
        text_format(name.text, sizeof name.text, "%s stream", track == STREAM_MAIN ? "main" : "halo");
    return name;
}

/* A rank's first event. Every later one brings the comma before it. */
static void print_process(const Printer *printer) {
    const Device *device = printer->trace->device;
    const int rank = device->job->rank;
    char host[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    MPI_Get_processor_name(host, &length);
    json_t *name = json_sprintf("rank %d: %s %d on %s", rank, backend_name(device->kind), device->ordinal, host);
    (void)fprintf(printer->text, "%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":",
                  rank == 0 ? "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[" : ",", printer->pid);
    if (json_dumpf(name, printer->text, JSON_ENCODE_ANY) != 0) /* the host's name is not UTF-8 */
        (void)fprintf(printer->text, "\"rank %d\"", rank);
    json_decref(name);
    (void)fprintf(printer->text,
                  "}},\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":%d,\"args\":{\"sort_index\":%d}}",
                  printer->pid, rank);
}

static int64_t nanoseconds(const Printer *printer, double seconds) {
    return llround(1e9 * (clock_translate(printer->trace->start, printer->end, seconds) - printer->trace->origin));
}

/* Microseconds are printed from integers, which no locale changes. */
static void print_span(Printer *printer, const TimedSpan *span) {
    const int track = track_of(span);
    const int tid = printer->first_tid + track;
    if (!printer->named[track])
        (void)fprintf(printer->text,
                      ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":\"%s\"}}",
                      printer->pid, tid, track_name(track).text);
    printer->named[track] = true;
    /* A track runs in order, but the rounding of a device's timer can make neighbours overlap. */
    const int64_t begin = larger(nanoseconds(printer, span->begin), printer->busy_until[track]);
    const int64_t duration = larger(nanoseconds(printer, span->end) - begin, 0);
    printer->busy_until[track] = begin + duration;
    (void)fprintf(printer->text,
                  ",\n{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ".%03" PRId64
                  ",\"dur\":%" PRId64 ".%03" PRId64 ",\"args\":{\"bytes\":%" PRId64 "}}",
                  label_name(span->label), printer->pid, tid, begin / 1000, begin % 1000, duration / 1000,
                  duration % 1000, span->bytes);
}

/* The caller frees `*text`, also after a failure. */
static Status print_rank(const Trace *trace, ClockTie end, char **text, size_t *length) {
    Job *job = trace->device->job;
    const Profile *profile = trace->device->profile;
    /* As in an operating system, no process or thread has the number 0 or the number of another. */
    Printer printer = {.trace = trace,
                       .end = end,
                       .text = open_memstream(text, length),
                       .pid = job->rank + 1,
                       .first_tid = job->ranks + 1 + job->rank * TRACK_COUNT};
    bool whole = printer.text != NULL;
    if (whole) {
        print_process(&printer);
        for (int64_t i = 0; profile != NULL && i < profile->timeline_length; i++)
            print_span(&printer, &profile->timeline[i]);
        (void)fputs(job->rank == job->ranks - 1 ? "\n]}\n" : "", printer.text);
        whole = !ferror(printer.text);
        whole &= fclose(printer.text) == 0;
    }
    return whole ? LAMINA_OK : FAIL(&job->error, LAMINA_UNAVAILABLE, "out of memory for the trace's text");
}

Status trace_start(Device *device, Trace *trace) {
    Job *job = device->job;
    TRY(job_agree(job, profile_start(device, true)));
    device->profile->timeline_length = 0;
    device->profile->dropped_spans = 0;
    *trace = (Trace){.device = device, .origin = clock_seconds()};
    trace->start = clock_tie(job, clock_seconds);
    MPI_Bcast(&trace->origin, 1, MPI_DOUBLE, 0, job->comm);
    return LAMINA_OK;
}

Status trace_save(const Trace *trace, const char *path) {
    Device *device = trace->device;
    Job *job = device->job;
    if (device->profile != NULL)
        profile_collect(device);
    TRY(job_agree(job, device_status(device)));
    const int64_t dropped = job_sum(job, device->profile != NULL ? device->profile->dropped_spans : 0);
    const bool moved = device->profile == NULL || device->profile->timeline == NULL;
    job_log_any(job, LAMINA_LOG_WARNING,
                moved ? "a rank moved to another device during the run, so the trace lacks its spans" : "");
    const ClockTie end = clock_tie(job, clock_seconds);

    char *text = NULL;
    size_t length = 0;
    Status status = job_agree(job, print_rank(trace, end, &text, &length));
    if (status == LAMINA_OK)
        status = output_save(job, path, &(Slice){text, text + length}, 1);
    free(text);
    if (status == LAMINA_OK && dropped > 0)
        job_log(
            job, LAMINA_LOG_WARNING,
            "the trace keeps each rank's first %s spans and lacks %s later ones; for a whole run, lower max_iterations",
            text_count(MAX_TIMELINE_SPANS).text, text_count(dropped).text);
    return status;
}
