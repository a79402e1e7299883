#include "io/read/store.h"

#include "base/integer.h"
#include "base/memory.h"
#include "io/file.h"

#include <string.h>

enum { BLOCK_BYTES = 1 << 20 };

void store_destroy(Store *store) {
    for (int64_t k = 0; k < store->blocks; k++)
        free(store->block[k]);
    free((void *)store->block);
}

static Status add_block(Store *store) {
    Error *error = &store->job->error;
    char **block = (char **)memory_make_room(error, (void *)store->block, store->blocks, &store->room, sizeof(char *));
    if (block == NULL)
        return LAMINA_UNAVAILABLE;
    store->block = block;
    TRY(ALLOCATE(error, store->block[store->blocks], BLOCK_BYTES));
    store->blocks++;
    return LAMINA_OK;
}

static int holder_of(const Store *store, int64_t offset) {
    return store->on_first_rank ? 0 : (int)(offset / BLOCK_BYTES % store->job->ranks);
}

static char *held_at(const Store *store, int64_t offset) {
    return store->block[offset / BLOCK_BYTES / store->job->ranks] + offset % BLOCK_BYTES;
}

static Status deal_block(Store *store) {
    Job *job = store->job;
    Stream *stream = &store->input->stream;
    const int holder = holder_of(store, store->dealt);
    Status status = job->rank == 0 ? stream_look(&job->error, stream, BLOCK_BYTES) : LAMINA_OK;
    if (status == LAMINA_OK && job->rank == holder)
        status = add_block(store);
    TRY(job_agree(job, status));
    const int bytes = (int)job_max(job, job->rank == 0 ? smaller(slice_length(stream->window), BLOCK_BYTES) : 0);
    if (job->rank == 0 && holder == 0)
        memcpy(held_at(store, store->dealt), stream->window.begin, (size_t)bytes);
    else if (job->rank == 0)
        MPI_Send(stream->window.begin, bytes, MPI_CHAR, holder, TAG_TEXT, job->comm);
    else if (job->rank == holder)
        MPI_Recv(held_at(store, store->dealt), bytes, MPI_CHAR, 0, TAG_TEXT, job->comm, MPI_STATUS_IGNORE);
    if (job->rank == 0)
        stream_skip(stream, bytes);
    store->dealt += bytes;
    store->ended = bytes < BLOCK_BYTES;
    return LAMINA_OK;
}

Status store_reach(Store *store, int64_t wanted, int64_t *reached) {
    const Input *input = store->input;
    while (!input->in_place && !store->ended && store->dealt < wanted)
        TRY(deal_block(store));
    *reached = smaller(wanted, input->in_place ? input->file_bytes : store->dealt);
    return LAMINA_OK;
}

/* How much of [at, end) lies in the block of `at`. */
static int piece_bytes(int64_t at, int64_t end) {
    return (int)smaller(end - at, BLOCK_BYTES - at % BLOCK_BYTES);
}

/* Every receive is posted before any send, so the sends may block. */
static void exchange(const Store *store, const Range *range, int64_t end, int64_t *wishes, MPI_Request *requests) {
    const Job *job = store->job;
    int pending = 0;
    for (int64_t at = range->offset; at < end; at += piece_bytes(at, end))
        MPI_Irecv(range->copy + (at - range->offset), piece_bytes(at, end), MPI_CHAR, holder_of(store, at), TAG_TEXT,
                  job->comm, &requests[pending++]);
    const int64_t own[] = {range->offset, end};
    MPI_Allgather(own, 2, MPI_INT64_T, wishes, 2, MPI_INT64_T, job->comm);
    for (int turn = 0; turn < job->ranks; turn++) {
        const int rank = (job->rank + turn) % job->ranks;
        const int64_t *wish = wishes + 2 * (int64_t)rank;
        for (int64_t at = wish[0]; at < wish[1]; at += piece_bytes(at, wish[1]))
            if (holder_of(store, at) == job->rank)
                MPI_Send(store->on_first_rank ? store->whole + at : held_at(store, at), piece_bytes(at, wish[1]),
                         MPI_CHAR, rank, TAG_TEXT, job->comm);
    }
    for (int k = 0; k < pending; k++)
        MPI_Wait(&requests[k], MPI_STATUS_IGNORE);
}

Status store_fetch(const Store *store, int64_t offset, int64_t bytes, Range *range) {
    Job *job = store->job;
    *range = (Range){store->input, offset, NULL};
    if (store->input->in_place && !store->on_first_rank)
        return LAMINA_OK;
    int64_t *wishes = NULL;
    MPI_Request *requests = (MPI_Request *)memory_allocate(&job->error, bytes / BLOCK_BYTES + 2, sizeof(MPI_Request));
    Status status = requests != NULL ? ALLOCATE(&job->error, wishes, 2 * (int64_t)job->ranks) : LAMINA_UNAVAILABLE;
    if (status == LAMINA_OK)
        status = ALLOCATE(&job->error, range->copy, bytes);
    status = job_agree(job, status);
    if (status == LAMINA_OK)
        exchange(store, range, offset + bytes, wishes, requests);
    free(wishes);
    free((void *)requests);
    return status;
}

Status store_read(const Store *store, int64_t offset, int64_t bytes, char *out) {
    Job *job = store->job;
    Range range;
    Status status = store_fetch(store, offset, job->rank == 0 ? bytes : 0, &range);
    if (status == LAMINA_OK && job->rank == 0)
        status = range_read(&job->error, &range, 0, bytes, out);
    free(range.copy);
    TRY(job_agree(job, status));
    MPI_Bcast(out, (int)bytes, MPI_CHAR, 0, job->comm);
    return LAMINA_OK;
}

Status range_read(Error *error, const Range *range, int64_t at, int64_t bytes, char *out) {
    if (range->copy == NULL)
        return file_read_at(error, range->input->path, range->input->file, range->offset + at, out, bytes);
    memcpy(out, range->copy + at, (size_t)bytes);
    return LAMINA_OK;
}
