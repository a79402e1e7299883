/* Halos and sums in the order of the device's streams, so that the host waits for neither.
 *
 * Here a device does wait for others, and would wait for ever for one that is lost. So a rank that fails sends every
 * other an alarm through MPI. They listen for it whenever they wait for their device, and abort the communicator. */
#include "comm/halo/path.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/halo/nccl_library.h"
#include "device/profile.h"
#include "device/vendor.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* The host stays within a few operations of the device: in a launch into a full queue it would hear no alarm. */
enum { TAG_ALARM, MOST_AHEAD = 8, PATIENCE_SECONDS = 60 };

/* Joining blocks until all ranks have come, so it has a thread of its own, which is left behind if one never does. */
typedef struct Joining {
    NcclLibrary library;
    void (*make_current)(BackendContext *context);
    BackendContext *context;
    NcclId id;
    int ranks;
    int rank;
    NcclComm *comm;
    int result;
    atomic_bool has_context;
    atomic_bool is_over; /* set by either side; the second to do so frees this */
} Joining;

typedef struct Nccl {
    NcclLibrary library;
    NcclComm *comm;
    bool is_broken;
    double deadline; /* of a trial */
    Error alarm;
    MPI_Request *alarms_sent; /* by rank */
    bool has_raised;
    int64_t alarms_heard;
    BackendEvent *passed[MOST_AHEAD];
    int64_t operations;
} Nccl;

static const char *lacks(const Device *device) {
    return device->backend->make_current == NULL ? "it serves only the cuda and rocm back ends" : NULL;
}

static void receive_alarm(Transport *transport, Error *alarm) {
    MPI_Recv(alarm, sizeof *alarm, MPI_BYTE, MPI_ANY_SOURCE, TAG_ALARM, transport->comm, MPI_STATUS_IGNORE);
    ((Nccl *)transport->state)->alarms_heard++;
}

/* Takes over the other rank's message, so that the job ends with the first cause. */
static bool hears_alarm(Transport *transport) {
    Device *device = transport->device;
    int has_come = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, TAG_ALARM, transport->comm, &has_come, MPI_STATUS_IGNORE);
    if (has_come) {
        receive_alarm(transport, transport->on_trial ? &transport->trouble : &device->failure);
        device->failed = device->failed || !transport->on_trial;
    }
    return has_come != 0;
}

static void raise_alarm(Transport *transport) {
    const Device *device = transport->device;
    Nccl *nccl = transport->state;
    nccl->alarm = device->failed ? device->failure : transport->trouble;
    nccl->has_raised = true;
    for (int rank = 0; rank < device->job->ranks; rank++)
        MPI_Isend(&nccl->alarm, sizeof nccl->alarm, MPI_BYTE, rank == device->job->rank ? MPI_PROC_NULL : rank,
                  TAG_ALARM, transport->comm, &nccl->alarms_sent[rank]);
}

/* Ends the communicator, and with it the kernels that wait, unless all is well. `cause` is this rank's, or NULL. */
static void review(Transport *transport, const char *cause) {
    Nccl *nccl = transport->state;
    if (nccl->is_broken)
        return;
    const bool has_failed = transport->device->failed;
    const bool has_heard = !has_failed && hears_alarm(transport);
    if (!has_failed && !has_heard && cause == NULL)
        return;
    nccl->is_broken = true;
    if (!has_failed && !has_heard)
        transport_fail(transport, "communicate through NCCL", cause);
    if (!has_heard)
        raise_alarm(transport);
    if (nccl->comm != NULL)
        nccl->library.abort(nccl->comm);
    nccl->comm = NULL;
}

static void check(Transport *transport, int result) {
    if (result != NCCL_SUCCESS)
        review(transport, ((Nccl *)transport->state)->library.error_string(result));
}

static void watch(Device *device) {
    Transport *transport = device->transport;
    Nccl *nccl = transport->state;
    int result = NCCL_SUCCESS;
    if (nccl->comm != NULL)
        nccl->library.get_async_error(nccl->comm, &result);
    check(transport, result);
    review(transport, transport->on_trial && clock_seconds() > nccl->deadline ? "no answer within a minute" : NULL);
}

static void *join_communicator(void *argument) {
    Joining *joining = argument;
    joining->make_current(joining->context);
    joining->has_context = true;
    joining->result = joining->library.init_rank(&joining->comm, joining->ranks, joining->id, joining->rank);
    if (atomic_exchange(&joining->is_over, true))
        free(joining);
    return NULL;
}

static void join_or_give_up(Transport *transport, NcclId id) {
    Device *device = transport->device;
    Nccl *nccl = transport->state;
    Joining *joining = malloc(sizeof *joining);
    pthread_t thread; /* NOLINT(cppcoreguidelines-init-variables): an opaque type */
    if (joining != NULL)
        *joining = (Joining){.library = nccl->library,
                             .make_current = device->backend->make_current,
                             .context = device->context,
                             .id = id,
                             .ranks = device->job->ranks,
                             .rank = device->job->rank};
    if (joining == NULL || pthread_create(&thread, NULL, join_communicator, joining) != 0) {
        free(joining);
        review(transport, "no thread can be started");
        return;
    }
    pthread_detach(thread);
    while (!joining->has_context || (!joining->is_over && !nccl->is_broken)) {
        usleep(500);
        watch(device);
    }
    if (!atomic_exchange(&joining->is_over, true))
        return;
    nccl->comm = joining->result == NCCL_SUCCESS ? joining->comm : NULL;
    check(transport, joining->result);
    free(joining);
}

static Status check_peers(const Transport *transport) {
    Job *job = transport->device->job;
    for (int rank = 0; rank < job->ranks; rank++) {
        if (!transport->peers[rank].is_direct)
            return FAIL(&job->error, LAMINA_UNAVAILABLE,
                        "it needs all ranks on the cuda back end, or all on rocm, and in one precision");
        if (rank != job->rank && peers_share_a_device(&transport->peers[job->rank], &transport->peers[rank]))
            return FAIL(&job->error, LAMINA_UNAVAILABLE, "it needs a GPU for each rank, and ranks %d and %d share one",
                        job->rank, rank);
    }
    return LAMINA_OK;
}

static Status prepare_to_join(Transport *transport, NcclId *id) {
    Device *device = transport->device;
    Job *job = device->job;
    TRY(check_peers(transport));
    Nccl *nccl = NULL;
    TRY(ALLOCATE_ZEROED(&job->error, nccl, 1));
    transport->state = nccl;
    nccl->alarms_sent = memory_allocate(&job->error, job->ranks, sizeof(MPI_Request));
    if (nccl->alarms_sent == NULL)
        return LAMINA_UNAVAILABLE;
    for (int32_t i = 0; i < MOST_AHEAD; i++)
        nccl->passed[i] = device_event_create(device);
    char reason[BACKEND_REASON_SIZE];
    if (!nccl_library_load(vendor_collectives_library(device), &nccl->library, reason))
        return FAIL(&job->error, LAMINA_UNAVAILABLE, "%s", reason);
    device->backend->make_current(device->context);
    const int result = job->rank == 0 ? nccl->library.get_unique_id(id) : NCCL_SUCCESS;
    if (result != NCCL_SUCCESS)
        return FAIL(&job->error, LAMINA_UNAVAILABLE, "NCCL does not start: %s", nccl->library.error_string(result));
    return device_status(device);
}

static Status renew_deadline(Transport *transport, Demand demand) {
    (void)demand;
    ((Nccl *)transport->state)->deadline = clock_seconds() + PATIENCE_SECONDS;
    return LAMINA_OK;
}

static Status open_path(Transport *transport) {
    Job *job = transport->device->job;
    NcclId id = {{0}};
    TRY(job_agree(job, prepare_to_join(transport, &id)));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, transport->comm);
    renew_deadline(transport, (Demand){0});
    join_or_give_up(transport, id);
    device_set_watch(transport->device, watch);
    const bool is_broken = ((Nccl *)transport->state)->is_broken;
    return job_agree(job,
                     is_broken ? FAIL(&job->error, LAMINA_UNAVAILABLE, "%s", transport->trouble.message) : LAMINA_OK);
}

/* Every alarm is received, so that none outlives its communicator. */
static void close_path(Transport *transport) {
    Device *device = transport->device;
    Nccl *nccl = transport->state;
    device_set_watch(device, NULL);
    const int64_t raised = job_sum(device->job, nccl != NULL && nccl->has_raised);
    if (nccl == NULL)
        return;
    Error ignored;
    while (nccl->alarms_heard < raised - nccl->has_raised)
        receive_alarm(transport, &ignored);
    if (nccl->has_raised)
        MPI_Waitall(device->job->ranks, nccl->alarms_sent, MPI_STATUSES_IGNORE);
    if (nccl->comm != NULL)
        (raised > 0 ? nccl->library.abort : nccl->library.destroy)(nccl->comm);
    for (int32_t i = 0; i < MOST_AHEAD; i++)
        device_event_destroy(device, nccl->passed[i]);
    free(nccl->alarms_sent);
    free(nccl);
}

/* One fused operation on a stream. */
typedef struct Group {
    Transport *transport;
    Nccl *nccl;
    StreamId stream;
    BackendStream *queue;
    int type;
    bool is_open;
    int result; /* the first failure */
    int64_t bytes;
} Group;

static void note_result(Group *group, int result) {
    group->result = group->result != NCCL_SUCCESS ? group->result : result;
}

static Group begin_group(Transport *transport, StreamId stream, Label label) {
    Device *device = transport->device;
    Nccl *nccl = transport->state;
    Group group = {transport, nccl, stream, device_stream(device, stream),
                   .type = device->single ? NCCL_FLOAT : NCCL_DOUBLE};
    device_host_wait(device, nccl->passed[nccl->operations % MOST_AHEAD]);
    profile_begin(device, stream, label);
    group.is_open = !nccl->is_broken;
    if (group.is_open) {
        device->backend->make_current(device->context);
        note_result(&group, nccl->library.group_start());
    }
    return group;
}

static void end_group(Group *group) {
    Device *device = group->transport->device;
    if (group->is_open)
        note_result(group, group->nccl->library.group_end());
    check(group->transport, group->result);
    device_record(device, group->stream, group->nccl->passed[group->nccl->operations++ % MOST_AHEAD]);
    device_issued(device, group->stream, group->bytes);
}

static void exchange(Halo *halo, Leg *leg) {
    const Device *device = halo->device;
    char *(*address)(Buffer) = device->backend->address;
    Group group = begin_group(device->transport, halo->stream, LABEL_HALO);
    const Nccl *nccl = group.nccl;
    for (int32_t column = 0; group.is_open && column < halo->nrhs; column++) {
        FOR_EACH_TARGET (to, leg)
            note_result(&group, nccl->library.send(address(halo_part(halo, halo->source, column, to)),
                                                   (size_t)to->count, group.type, to->rank, nccl->comm, group.queue));
        FOR_EACH_SOURCE (from, leg)
            note_result(&group,
                        nccl->library.receive(address(halo_part(halo, halo->ghosts, column, from)), (size_t)from->count,
                                              group.type, from->rank, nccl->comm, group.queue));
    }
    group.bytes = halo->nrhs * reals_bytes(device, leg->plan.ghosts);
    end_group(&group);
}

static void add_up(Transport *transport, StreamId stream, Buffer sums, int32_t count, int32_t columns) {
    const Device *device = transport->device;
    Group group = begin_group(transport, stream, LABEL_ALLREDUCE);
    for (int32_t column = 0; group.is_open && column < columns; column++) {
        char *address = device->backend->address(buffer_column(sums, column));
        note_result(&group, group.nccl->library.all_reduce(address, address, (size_t)count, group.type, NCCL_SUM,
                                                           group.nccl->comm, group.queue));
    }
    group.bytes = columns * reals_bytes(device, count);
    end_group(&group);
}

const HaloPath nccl_path = {.kind = HALO_NCCL,
                            .crosses_hosts = true,
                            .lacks = lacks,
                            .open = open_path,
                            .reserve = renew_deadline,
                            .close = close_path,
                            .phases = {[PHASE_ISSUE] = exchange},
                            .add_up = add_up};
