#include "device/early_upload.h"

#include "base/integer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

typedef struct EarlyArray {
    const char *host;
    int64_t item_bytes;
    void *handle;
} EarlyArray;

typedef struct EarlyPiece {
    atomic_int offered; /* nonzeros */
    bool is_sent;
} EarlyPiece;

struct EarlyUpload {
    const Backend *_Atomic const *woken; /* only while the thread runs */
    int32_t sharers;
    int64_t nonzeros;
    EarlyArray arrays[2];
    const Backend *backend;
    BackendContext *context;
    pthread_t thread;
    atomic_bool is_stopped;
    _Atomic int64_t sent;
    EarlyPiece pieces[];
};

static void rest(void) {
    nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}

/* The solver sizes its tiers before these buffers go, so they may take only a little of the device. */
static bool allocate(EarlyUpload *early) {
    enum { SHARE_OF_MEMORY = 16 };
    const Backend *backend = early->backend;
    const int64_t bytes = early->nonzeros * (early->arrays[0].item_bytes + early->arrays[1].item_bytes);
    DeviceProperties properties;
    backend->describe(0, &properties);
    bool has_room = !properties.is_integrated &&
                    (properties.largest_buffer == 0 || bytes <= properties.largest_buffer) &&
                    bytes <= backend->free_memory(early->context) / SHARE_OF_MEMORY / early->sharers;
    for (EarlyArray *array = early->arrays; has_room && array < early->arrays + COUNT_OF(early->arrays); array++)
        has_room = backend->allocate(early->context, early->nonzeros * array->item_bytes, &array->handle) == BACKEND_OK;
    return has_room;
}

/* Returns whether the device still works. */
static bool send_if_read(EarlyUpload *early, BackendStream *stream, int64_t index) {
    EarlyPiece *piece = &early->pieces[index];
    const int64_t first = index * EARLY_PIECE_NONZEROS, count = smaller(EARLY_PIECE_NONZEROS, early->nonzeros - first);
    if (piece->is_sent || piece->offered < count)
        return true;
    bool works = true;
    for (const EarlyArray *array = early->arrays; works && array < early->arrays + COUNT_OF(early->arrays); array++) {
        const int64_t offset = first * array->item_bytes;
        works = early->backend->upload(early->context, stream, (Buffer){array->handle, offset, 0}, array->host + offset,
                                       count * array->item_bytes) == BACKEND_OK;
    }
    piece->is_sent = early->backend->finish(early->context, stream) == BACKEND_OK && works;
    early->sent += piece->is_sent ? count : 0;
    return piece->is_sent;
}

/* A failure is left for the solver to meet again. */
static void *follow_reader(void *user) {
    EarlyUpload *early = user;
    char reason[BACKEND_REASON_SIZE];
    while (!early->is_stopped && (early->backend = *early->woken) == NULL)
        rest();
    BackendStream *stream = NULL;
    early->context = early->backend != NULL ? early->backend->open(0, 1, reason) : NULL;
    if (early->context == NULL || !allocate(early) ||
        early->backend->create_stream(early->context, false, &stream) != BACKEND_OK)
        return NULL;
    const int64_t pieces = divide_up(early->nonzeros, EARLY_PIECE_NONZEROS);
    for (int64_t turn = 0; !early->is_stopped && send_if_read(early, stream, turn % pieces); turn++)
        if (turn % pieces == pieces - 1)
            rest();
    early->backend->destroy_stream(early->context, stream);
    return NULL;
}

EarlyUpload *early_upload_begin(const Backend *_Atomic const *woken, int32_t sharers, const int32_t *columns,
                                const double *values, int64_t nonzeros) {
    const int64_t pieces = divide_up(nonzeros, EARLY_PIECE_NONZEROS);
    EarlyUpload *early = calloc(1, sizeof *early + (size_t)pieces * sizeof *early->pieces);
    if (early == NULL)
        return NULL;
    early->woken = woken;
    early->sharers = sharers;
    early->nonzeros = nonzeros;
    early->arrays[0] = (EarlyArray){(const char *)columns, sizeof *columns, NULL};
    early->arrays[1] = (EarlyArray){(const char *)values, sizeof *values, NULL};
    if (pthread_create(&early->thread, NULL, follow_reader, early) == 0)
        return early;
    free(early);
    return NULL;
}

void early_upload_offer(EarlyUpload *early, int64_t first, int64_t count) {
    for (int64_t part = 0; early != NULL && count > 0; first += part, count -= part) {
        part = smaller(count, EARLY_PIECE_NONZEROS - first % EARLY_PIECE_NONZEROS);
        early->pieces[first / EARLY_PIECE_NONZEROS].offered += (int)part;
    }
}

int64_t early_upload_progress(const EarlyUpload *early) {
    return early != NULL ? early->sent : 0;
}

void early_upload_stop(EarlyUpload *early) {
    if (early != NULL && !atomic_exchange(&early->is_stopped, true))
        pthread_join(early->thread, NULL);
}

Buffer early_upload_find(const EarlyUpload *early, const Device *device, const void *array, int64_t offset,
                         int64_t *bytes) {
    if (early == NULL || early->backend != device->backend || device->ordinal != 0)
        return (Buffer){0};
    const EarlyArray *found = &early->arrays[array == early->arrays[1].host];
    if (found->host != array || offset + *bytes > early->nonzeros * found->item_bytes)
        return (Buffer){0};
    const int64_t piece_bytes = EARLY_PIECE_NONZEROS * found->item_bytes;
    const bool is_sent = early->pieces[offset / piece_bytes].is_sent;
    int64_t end = offset;
    while (end < offset + *bytes && early->pieces[end / piece_bytes].is_sent == is_sent)
        end += piece_bytes - end % piece_bytes;
    *bytes = smaller(*bytes, end - offset);
    return is_sent ? (Buffer){found->handle, offset, 0} : (Buffer){0};
}

void early_upload_destroy(EarlyUpload **early) {
    EarlyUpload *ended = *early;
    early_upload_stop(ended);
    if (ended != NULL && ended->context != NULL) {
        for (const EarlyArray *array = ended->arrays; array < ended->arrays + COUNT_OF(ended->arrays); array++)
            if (array->handle != NULL)
                ended->backend->release(ended->context, array->handle);
        ended->backend->close(ended->context);
    }
    free(ended);
    *early = NULL;
}
