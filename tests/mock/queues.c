/* Streams and events. An event is a place in a stream's sequence of operations. */
#include "context.h"

#include "base/clock.h"
#include "base/random.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { LONGEST_JITTER = 400 /* microseconds */ };

struct BackendEvent {
    BackendEvent *next;
    bool timed;
    BackendStream *stream; /* NULL until it is recorded */
    int64_t ticket;
    double seconds;
};

/* With the lock held. */
static void await(BackendStream *stream, int64_t ticket) {
    while (stream != NULL && stream->completed < ticket)
        pthread_cond_wait(&stream->has_advanced, &stream->context->lock);
}

static void perform(const BackendContext *context, const Operation *operation) {
    if (operation->delay > 0)
        usleep((useconds_t)operation->delay);
    if (operation->run != NULL && !context->lost)
        operation->run(operation);
    for (int32_t slot = 0; slot < MAX_BUFFERS; slot++)
        if (operation->blocks[slot] != NULL)
            operation->blocks[slot]->users--;
}

static void *serve(void *argument) {
    BackendStream *stream = argument;
    pthread_mutex_t *lock = &stream->context->lock;
    /* Woken, it does not take the core from the host, which runs ahead as it would of a real device. */
    (void)pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    pthread_mutex_lock(lock);
    while (stream->first != NULL || !stream->ending) {
        Operation *operation = stream->first;
        if (operation == NULL) {
            pthread_cond_wait(&stream->has_work, lock);
            continue;
        }
        await(operation->awaited, operation->ticket);
        pthread_mutex_unlock(lock);
        perform(stream->context, operation);
        pthread_mutex_lock(lock);
        if (operation->event != NULL)
            operation->event->seconds = clock_seconds();
        stream->first = operation->next;
        if (stream->first == NULL)
            stream->end = &stream->first;
        free(operation);
        stream->completed++;
        pthread_cond_broadcast(&stream->has_advanced);
    }
    pthread_mutex_unlock(lock);
    return NULL;
}

void mock_enqueue(BackendStream *stream, const Operation *operation) {
    mock_require(stream != NULL && !stream->ending, "work goes to a live stream");
    mock_require(stream->capture == NULL, "a graph holds only launches");
    const MockSetup *setup = &lamina_mock.setup;
    Operation *queued = mock_zeroed(sizeof *queued);
    *queued = *operation;
    const uint64_t bits = random_bits(setup->seed + 1000 * (uint64_t)stream->number, (uint64_t)stream->issued);
    if (setup->jitter > 0 && bits % (uint64_t)setup->jitter == 0)
        queued->delay += (int32_t)((bits >> 32) % LONGEST_JITTER);
    for (int32_t slot = 0; slot < MAX_BUFFERS; slot++)
        if (queued->blocks[slot] != NULL)
            queued->blocks[slot]->users++;
    pthread_mutex_lock(&stream->context->lock);
    *stream->end = queued;
    stream->end = &queued->next;
    stream->issued++;
    pthread_mutex_unlock(&stream->context->lock);
    pthread_cond_signal(&stream->has_work);
}

BackendResult mock_create_stream(BackendContext *context, bool urgent, BackendStream **made) {
    (void)urgent;
    if (context->lost)
        return mock_result(context);
    BackendStream *stream = *made = mock_zeroed(sizeof *stream);
    *stream = (BackendStream){
        .next = context->streams, .context = context, .number = context->streams_made++, .end = &stream->first};
    context->streams = stream;
    context->live_objects++;
    pthread_cond_init(&stream->has_work, NULL);
    pthread_cond_init(&stream->has_advanced, NULL);
    mock_require(pthread_create(&stream->thread, NULL, serve, stream) == 0, "the host can start a thread");
    return BACKEND_OK;
}

void mock_destroy_stream(BackendContext *context, BackendStream *stream) {
    pthread_mutex_lock(&context->lock);
    stream->ending = true;
    pthread_mutex_unlock(&context->lock);
    pthread_cond_signal(&stream->has_work);
    pthread_join(stream->thread, NULL);
    context->live_objects--;
}

static BackendResult wait_on_host(BackendContext *context, BackendStream *stream, int64_t ticket) {
    mock_require(stream == NULL || stream->capture == NULL, "the host does not wait while it records a graph");
    lamina_mock.counters.host_waits++;
    pthread_mutex_lock(&context->lock);
    await(stream, ticket);
    pthread_mutex_unlock(&context->lock);
    return mock_result(context);
}

BackendResult mock_finish(BackendContext *context, BackendStream *stream) {
    return stream != NULL ? wait_on_host(context, stream, stream->issued) : mock_result(context); /* a caller's */
}

BackendResult mock_create_event(BackendContext *context, bool timed, BackendEvent **made) {
    if (context->lost)
        return mock_result(context);
    *made = mock_zeroed(sizeof **made);
    **made = (BackendEvent){.next = context->events, .timed = timed};
    context->events = *made;
    context->live_objects++;
    return BACKEND_OK;
}

void mock_destroy_event(BackendContext *context, BackendEvent *event) {
    (void)event;
    context->live_objects--;
}

BackendResult mock_record(BackendContext *context, BackendStream *stream, BackendEvent *event) {
    mock_enqueue(stream, &(Operation){.event = event});
    event->stream = stream;
    event->ticket = stream->issued;
    return mock_result(context);
}

BackendResult mock_stream_wait(BackendContext *context, BackendStream *stream, BackendEvent *event) {
    mock_enqueue(stream, &(Operation){.awaited = event->stream, .ticket = event->ticket});
    return mock_result(context);
}

BackendResult mock_host_wait(BackendContext *context, BackendEvent *event) {
    return wait_on_host(context, event->stream, event->ticket);
}

bool mock_has_passed(BackendContext *context, BackendEvent *event) {
    pthread_mutex_lock(&context->lock);
    const bool passed = event->stream == NULL || event->stream->completed >= event->ticket;
    pthread_mutex_unlock(&context->lock);
    return passed;
}

double mock_seconds_between(BackendContext *context, BackendEvent *earlier, BackendEvent *later) {
    mock_require(earlier->timed && later->timed && earlier->stream != NULL && later->stream != NULL &&
                     mock_has_passed(context, earlier) && mock_has_passed(context, later),
                 "times are read only from timed events that have passed");
    return later->seconds - earlier->seconds;
}

void mock_free_queues(BackendContext *context) {
    for (BackendStream *stream = context->streams, *next = NULL; stream != NULL; stream = next) {
        next = stream->next;
        pthread_cond_destroy(&stream->has_work);
        pthread_cond_destroy(&stream->has_advanced);
        free(stream);
    }
    for (BackendEvent *event = context->events, *next = NULL; event != NULL; event = next) {
        next = event->next;
        free(event);
    }
}
