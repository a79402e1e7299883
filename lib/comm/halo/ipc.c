/* Between the GPUs of one host. Each rank gathers into an outbox that its targets have mapped, and they copy from it.
 *
 * The hosts pass only a note that says where the values lie, and a receipt once they have been copied. So no device
 * ever waits for another, and one that is lost holds nobody up. One outbox serves all operators. */
#include "comm/halo/path.h"

#include "base/memory.h"
#include "device/profile.h"

enum { TAG_NOTE, TAG_RECEIPT };

typedef struct Note {
    int64_t offset; /* negative from a device that has failed */
    int64_t pitch;
} Note;

typedef struct Link {
    void *outbox; /* the peer's */
    Note sent;
    Note received;
} Link;

typedef struct Requests {
    MPI_Request *list;
    int count;
} Requests;

typedef struct Ipc {
    Allocation outbox;
    Link *links;     /* by rank */
    MemoryKey *keys; /* likewise */
    Requests notes;  /* that are awaited */
    Requests others; /* which end before the outbox is written again */
} Ipc;

static MPI_Request *add(Requests *requests) {
    return &requests->list[requests->count++];
}

static void wait_for(Requests *requests) {
    MPI_Waitall(requests->count, requests->list, MPI_STATUSES_IGNORE);
    requests->count = 0;
}

static const char *lacks(const Device *device) {
    return device->backend->allocate_shared == NULL ? "only the cuda and rocm back ends share memory between ranks"
                                                    : NULL;
}

static Status allocate_state(Transport *transport) {
    Job *job = transport->device->job;
    Ipc *ipc = NULL;
    TRY(ALLOCATE_ZEROED(&job->error, ipc, 1));
    transport->state = ipc;
    TRY(ALLOCATE_ZEROED(&job->error, ipc->links, job->ranks));
    TRY(ALLOCATE_ZEROED(&job->error, ipc->keys, job->ranks));
    ipc->notes.list = memory_allocate(&job->error, 4 * (int64_t)job->node_ranks, sizeof(MPI_Request));
    if (ipc->notes.list == NULL)
        return LAMINA_UNAVAILABLE;
    ipc->others.list = ipc->notes.list + job->node_ranks;
    return LAMINA_OK;
}

static Status open_path(Transport *transport) {
    return job_agree(transport->device->job, allocate_state(transport));
}

/* Collective, since memory must not be freed while another process has it mapped. */
static void release_outboxes(Transport *transport) {
    Device *device = transport->device;
    Ipc *ipc = transport->state;
    if (ipc != NULL && ipc->notes.list != NULL) {
        wait_for(&ipc->others);
        for (Link *link = ipc->links; link < ipc->links + device->job->ranks; link++) {
            if (link->outbox != NULL)
                device->backend->detach(device->context, link->outbox);
            link->outbox = NULL;
        }
    }
    MPI_Barrier(transport->comm);
    if (ipc != NULL)
        device_release_extra(device, &ipc->outbox);
}

static Status attach_outboxes(Transport *transport) {
    Device *device = transport->device;
    Job *job = device->job;
    Ipc *ipc = transport->state;
    for (int rank = 0; rank < job->ranks; rank++)
        if (transport->peers[rank].is_source && transport->peers[rank].is_direct && ipc->links[rank].outbox == NULL &&
            device->backend->attach(device->context, &ipc->keys[rank], &ipc->links[rank].outbox) != BACKEND_OK)
            return FAIL(&job->error, LAMINA_UNAVAILABLE, "%s of rank %d cannot map the memory of rank %d: %s",
                        device->title, job->rank, rank, device->backend->last_error(device->context));
    return LAMINA_OK;
}

static Status reserve(Transport *transport, Demand demand) {
    Device *device = transport->device;
    Job *job = device->job;
    Ipc *ipc = transport->state;
    const bool is_able = transport->peers[job->rank].is_able;
    if (job_max(job, is_able && allocation_bytes(demand.source_bytes) > ipc->outbox.bytes) == 0)
        return job_agree(job, attach_outboxes(transport));
    release_outboxes(transport);
    TRY(job_agree(job, is_able ? device_allocate_extra(device, demand.source_bytes, &ipc->keys[job->rank], &ipc->outbox)
                               : LAMINA_OK));
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, ipc->keys, sizeof *ipc->keys, MPI_BYTE, transport->comm);
    return job_agree(job, attach_outboxes(transport));
}

static void close_path(Transport *transport) {
    Ipc *ipc = transport->state;
    release_outboxes(transport);
    if (ipc == NULL)
        return;
    free(ipc->notes.list);
    free(ipc->keys);
    free(ipc->links);
    free(ipc);
}

static void prepare(Halo *halo, Leg *leg) {
    const Transport *transport = halo->device->transport;
    Ipc *ipc = transport->state;
    wait_for(&ipc->others);
    halo->source = ipc->outbox.buffer;
    FOR_EACH_SOURCE (from, leg)
        MPI_Irecv(&ipc->links[from->rank].received, sizeof(Note), MPI_BYTE, from->rank, TAG_NOTE, transport->comm,
                  add(&ipc->notes));
}

static void send_notes(Halo *halo, Leg *leg) {
    const Device *device = halo->device;
    const Transport *transport = device->transport;
    Ipc *ipc = transport->state;
    FOR_EACH_TARGET (to, leg) {
        Note *note = &ipc->links[to->rank].sent;
        *note = (Note){device->failed ? -1 : reals_bytes(device, to->first), halo->source.pitch};
        MPI_Isend(note, sizeof *note, MPI_BYTE, to->rank, TAG_NOTE, transport->comm, add(&ipc->others));
        MPI_Irecv(NULL, 0, MPI_BYTE, to->rank, TAG_RECEIPT, transport->comm, add(&ipc->others));
    }
}

static void wait_for_notes(Halo *halo, Leg *leg) {
    (void)leg;
    wait_for(&((Ipc *)halo->device->transport->state)->notes);
}

static void copy_ghosts(Halo *halo, Leg *leg) {
    Device *device = halo->device;
    const Ipc *ipc = device->transport->state;
    BackendStream *queue = device_stream(device, halo->stream);
    FOR_EACH_SOURCE (from, leg) {
        const Link *link = &ipc->links[from->rank];
        const Buffer values = {link->outbox, link->received.offset, link->received.pitch};
        const int64_t bytes = reals_bytes(device, from->count);
        profile_begin(device, halo->stream, LABEL_PEER_COPY);
        for (int32_t column = 0; column < halo->nrhs && values.offset >= 0 && !device->failed; column++)
            if (device->backend->copy(device->context, queue, halo_part(halo, halo->ghosts, column, from),
                                      buffer_column(values, column), bytes) != BACKEND_OK)
                transport_fail(device->transport, "copy from a neighbour",
                               device->backend->last_error(device->context));
        device_issued(device, halo->stream, halo->nrhs * bytes);
    }
}

/* A receipt cannot wait for the next exchange, in which this rank may have no part. */
static void send_receipts(Halo *halo, Leg *leg) {
    const Transport *transport = halo->device->transport;
    Ipc *ipc = transport->state;
    if (leg->plan.source_count > 0)
        device_host_wait(halo->device, halo->ghosts_ready);
    FOR_EACH_SOURCE (from, leg)
        MPI_Isend(NULL, 0, MPI_BYTE, from->rank, TAG_RECEIPT, transport->comm, add(&ipc->others));
}

const HaloPath ipc_path = {.kind = HALO_IPC,
                           .lacks = lacks,
                           .open = open_path,
                           .reserve = reserve,
                           .close = close_path,
                           .phases = {[PHASE_PREPARE] = prepare,
                                      [PHASE_SEND] = send_notes,
                                      [PHASE_WAIT] = wait_for_notes,
                                      [PHASE_DELIVER] = copy_ghosts,
                                      [PHASE_END] = send_receipts}};
