/* A stand-in for NCCL, over pipes in shared memory. As with the real one, a group runs on its stream, after the
 * communicator's earlier ones, and waits for its peers until it is aborted. The mock module bears the library's name,
 * so dlopen finds these functions. */
#include "context.h"

#include "base/integer.h"
#include "comm/halo/nccl_library.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_RANKS = 8, PIPE_BYTES = 4096, SYSTEM_ERROR = 2, JOIN_MILLISECONDS = 5000 };

typedef struct Pipe {
    atomic_llong written;
    atomic_llong read;
    char bytes[PIPE_BYTES];
} Pipe;

typedef struct Meeting {
    atomic_int joined;
    Pipe pipes[MOST_RANKS][MOST_RANKS]; /* from, to */
} Meeting;

typedef struct Transfer {
    Pipe *pipe;
    bool sends;
    char *memory;
    int64_t bytes;
    char *total; /* to which a term is added once all have come; NULL for any other message */
    int type;
    bool is_first_term;
} Transfer;

typedef struct Group {
    struct Group *next;
    NcclComm *comm;
    BackendStream *stream;
    int64_t ticket;
    Transfer *transfers;
    size_t count;
} Group;

struct NcclComm {
    NcclComm *next;
    Meeting *meeting;
    int ranks;
    int rank;
    Group *groups;
    int64_t issued;
    atomic_llong completed;
    atomic_bool aborted;
};

static Group *open_group;
static NcclComm *ended; /* queued work may still name them */

static int64_t size_of(int type) {
    mock_require(type == NCCL_FLOAT || type == NCCL_DOUBLE, "NCCL carries reals");
    return type == NCCL_FLOAT ? sizeof(float) : sizeof(double);
}

EXPORTED const char *ncclGetErrorString(int result) {
    return result == NCCL_SUCCESS ? "no error" : "unhandled system error";
}

EXPORTED int ncclGetUniqueId(NcclId *id) {
    munmap(mock_create_segment(sizeof(Meeting), id->bytes), sizeof(Meeting));
    return NCCL_SUCCESS;
}

EXPORTED int ncclCommInitRank(NcclComm **comm, int ranks, NcclId id, int rank) {
    const bool fails = lamina_mock.setup.faults.join != 0;
    int64_t bytes = 0;
    mock_require(ranks <= MOST_RANKS, "a communicator has at most MOST_RANKS");
    Meeting *meeting = mock_map_segment(id.bytes, &bytes);
    if (atomic_fetch_add(&meeting->joined, 1) + 1 == ranks)
        shm_unlink(id.bytes);
    if (fails) {
        meeting->joined += MOST_RANKS * MOST_RANKS;
        return SYSTEM_ERROR;
    }
    for (int waited = 0; meeting->joined != ranks; waited++) {
        if (waited == JOIN_MILLISECONDS)
            return SYSTEM_ERROR;
        usleep(1000);
    }
    *comm = mock_zeroed(sizeof **comm);
    **comm = (NcclComm){.meeting = meeting, .ranks = ranks, .rank = rank};
    return NCCL_SUCCESS;
}

EXPORTED int ncclCommAbort(NcclComm *comm) {
    mock_require(!atomic_exchange(&comm->aborted, true), "a communicator ends once");
    comm->next = ended;
    ended = comm;
    return NCCL_SUCCESS;
}

EXPORTED int ncclCommDestroy(NcclComm *comm) {
    mock_require(comm->completed == comm->issued, "only an idle communicator is destroyed");
    return ncclCommAbort(comm);
}

EXPORTED int ncclCommGetAsyncError(NcclComm *comm, int *result) {
    mock_require(!comm->aborted, "a communicator is not used after its end");
    *result = NCCL_SUCCESS;
    return NCCL_SUCCESS;
}

/* Returns whether any of it is left. */
static bool move_some(const Transfer *transfer, int64_t *done) {
    Pipe *pipe = transfer->pipe;
    atomic_llong *place = transfer->sends ? &pipe->written : &pipe->read;
    const int64_t held = pipe->written - pipe->read, offset = *place % PIPE_BYTES;
    const int64_t bytes =
        smaller(smaller(transfer->sends ? PIPE_BYTES - held : held, PIPE_BYTES - offset), transfer->bytes - *done);
    char *own = transfer->memory + *done;
    memcpy(transfer->sends ? pipe->bytes + offset : own, transfer->sends ? own : pipe->bytes + offset, (size_t)bytes);
    *place += bytes;
    *done += bytes;
    return *done < transfer->bytes;
}

/* Each pipe serves its transfers in the order of the calls. */
static bool move_all(const Group *group, int64_t *done) {
    const Pipe *pipes = &group->comm->meeting->pipes[0][0];
    bool busy[2][MOST_RANKS * MOST_RANKS] = {{false}};
    bool any = false;
    for (size_t i = 0; i < group->count; i++) {
        const Transfer *transfer = &group->transfers[i];
        bool *is_busy = &busy[transfer->sends][transfer->pipe - pipes];
        *is_busy = *is_busy || move_some(transfer, &done[i]);
        any = any || *is_busy;
    }
    return any;
}

static void add_term(const Transfer *term) {
    if (term->is_first_term)
        memset(term->total, 0, (size_t)term->bytes);
    for (int64_t i = 0; i < term->bytes / size_of(term->type); i++) {
        if (term->type == NCCL_FLOAT)
            ((float *)term->total)[i] += ((const float *)term->memory)[i];
        else
            ((double *)term->total)[i] += ((const double *)term->memory)[i];
    }
}

static void run_group(const Operation *operation) {
    const Group *group = operation->from;
    NcclComm *comm = group->comm;
    int64_t *done = mock_zeroed(group->count * sizeof *done);
    while (!comm->aborted && (comm->completed < group->ticket || move_all(group, done)))
        sched_yield();
    free(done);
    for (const Transfer *transfer = group->transfers; transfer < group->transfers + group->count; transfer++)
        if (transfer->total != NULL && !comm->aborted)
            add_term(transfer);
    comm->completed++;
}

EXPORTED int ncclGroupStart(void) {
    mock_require(open_group == NULL, "groups do not nest");
    open_group = mock_zeroed(sizeof *open_group);
    return NCCL_SUCCESS;
}

EXPORTED int ncclGroupEnd(void) {
    Group *group = open_group;
    open_group = NULL;
    mock_require(group != NULL && group->comm != NULL, "a group has begun, and holds work");
    group->next = group->comm->groups;
    group->comm->groups = group;
    if (++lamina_mock.counters.nccl_groups == lamina_mock.setup.faults.nccl_group)
        return SYSTEM_ERROR;
    group->ticket = group->comm->issued++;
    mock_enqueue(group->stream, &(Operation){.run = run_group, .from = group});
    return NCCL_SUCCESS;
}

static int add_transfer(NcclComm *comm, BackendStream *stream, int peer, size_t count, Transfer transfer) {
    Group *group = open_group;
    mock_require(group != NULL && !comm->aborted, "work is in a group, and on a live communicator");
    mock_require(group->stream == NULL || group->stream == stream, "a group has one stream");
    group->comm = comm;
    group->stream = stream;
    transfer.pipe = &comm->meeting->pipes[transfer.sends ? comm->rank : peer][transfer.sends ? peer : comm->rank];
    transfer.bytes = (int64_t)count * size_of(transfer.type);
    Transfer *grown = realloc(group->transfers, (group->count + 1) * sizeof transfer);
    mock_require(grown != NULL, "the host can hold the group");
    group->transfers = grown;
    group->transfers[group->count++] = transfer;
    return NCCL_SUCCESS;
}

EXPORTED int ncclSend(const void *from, size_t count, int type, int peer, NcclComm *comm, BackendStream *stream) {
    return add_transfer(comm, stream, peer, count, (Transfer){.sends = true, .memory = (char *)from, .type = type});
}

EXPORTED int ncclRecv(void *to, size_t count, int type, int peer, NcclComm *comm, BackendStream *stream) {
    return add_transfer(comm, stream, peer, count, (Transfer){.memory = to, .type = type});
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the group keeps each term */
EXPORTED int ncclAllReduce(const void *from, void *to, size_t count, int type, int operation, NcclComm *comm,
                           BackendStream *stream) {
    mock_require(operation == NCCL_SUM, "NCCL adds");
    for (int peer = 0; peer < comm->ranks; peer++) {
        const bool is_first = peer == 0 && lamina_mock.setup.faults.garble == 0;
        ncclSend(from, count, type, peer, comm, stream);
        add_transfer(
            comm, stream, peer, count,
            (Transfer){
                .memory = mock_zeroed(count * sizeof(double)), .total = to, .type = type, .is_first_term = is_first});
    }
    return NCCL_SUCCESS;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
