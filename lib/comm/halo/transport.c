#include "comm/halo/transport.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/halo/trial.h"

#include <string.h>

typedef struct Halos {
    Halo *const *list;
    int32_t count;
} Halos;

static bool is_automatic(const Transport *transport) {
    return transport->device->config->halo == HALO_AUTO;
}

static void close_path(Transport *transport) {
    if (transport->path == NULL)
        return;
    device_finish_all(transport->device);
    transport->path->close(transport);
    MPI_Comm_free(&transport->comm);
    *transport = (Transport){.device = transport->device, .peers = transport->peers};
}

void transport_close(Device *device) {
    Transport *transport = device->transport;
    if (transport == NULL)
        return;
    close_path(transport);
    free(transport->peers);
    free(transport);
    device->transport = NULL;
}

static void meet_peers(Transport *transport, bool is_able) {
    const Device *device = transport->device;
    const Job *job = device->job;
    Peer *own = &transport->peers[job->rank];
    MPI_Allreduce(&job->rank, &own->host, 1, MPI_INT, MPI_MIN, job->node);
    own->kind = device->kind;
    own->single = device->single;
    own->is_able = is_able;
    own->is_source = false;
    memcpy(own->name, device->properties.name, sizeof own->name);
    own->identity = share_identify(device->kind, &device->properties);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, transport->peers, sizeof *own, MPI_BYTE, job->comm);
}

/* Reals travel as they lie, so a path joins only like devices. */
static Status open_path(Transport *transport, const HaloPath *path) {
    Device *device = transport->device;
    Job *job = device->job;
    const char *lack = path->lacks(device);
    meet_peers(transport, lack == NULL);
    const Peer *own = &transport->peers[job->rank];
    bool has_partner = job->ranks == 1 && own->is_able;
    for (Peer *peer = transport->peers; peer < transport->peers + job->ranks; peer++) {
        peer->is_direct = own->is_able && peer->is_able && peer->kind == own->kind && peer->single == own->single &&
                          (path->crosses_hosts || peer->host == own->host);
        has_partner = has_partner || (peer->is_direct && peer != own);
    }
    if (job_max(job, has_partner) == 0) {
        TRY(job_agree(job, lack == NULL ? LAMINA_OK
                                        : FAIL(&job->error, LAMINA_UNAVAILABLE, "rank %d runs on %s, and %s", job->rank,
                                               device->title, lack)));
        return FAIL(&job->error, LAMINA_UNAVAILABLE, "no two ranks%s have the same back end and precision",
                    path->crosses_hosts ? "" : " of one host");
    }
    transport->path = path;
    transport->on_trial = true;
    MPI_Comm_dup(job->comm, &transport->comm);
    return path->open != NULL ? path->open(transport) : LAMINA_OK;
}

static Status make_room(Transport *transport, Halos halos) {
    Demand demand = {0};
    Status status = LAMINA_OK;
    for (int32_t i = 0; i < halos.count && status == LAMINA_OK; i++) {
        Halo *halo = halos.list[i];
        const HaloPlan *plan = halo->plan;
        if (plan == NULL)
            continue;
        demand.source_bytes = larger(demand.source_bytes, halo->nrhs * reals_bytes(halo->device, plan->sends));
        demand.messages = larger(demand.messages, (int64_t)halo->nrhs * (plan->source_count + plan->target_count));
        for (const Neighbour *from = plan->sources; from < plan->sources + plan->source_count; from++)
            transport->peers[from->rank].is_source = true;
        status = halo_split(halo);
    }
    TRY(job_agree(transport->device->job, status));
    return transport->path->reserve(transport, demand);
}

/* `auto` keeps the sums with MPI, so that what it times cannot change x. Each device runs the scalar step for itself,
 * and only devices of one model are sure to round it alike. */
static bool should_add_sums(const Transport *transport) {
    bool should = transport->path->add_up != NULL && !is_automatic(transport);
    for (int rank = 1; rank < transport->device->job->ranks; rank++)
        should = should && strcmp(transport->peers[rank].name, transport->peers[0].name) == 0;
    return should;
}

/* Sets `pays` by the first halo. Under `auto` each of the others takes whichever is faster for it. */
static Status try_halos(Transport *transport, Halos halos, bool *pays) {
    const Job *job = transport->device->job;
    for (int32_t i = 0; i < halos.count && *pays; i++) {
        Halo *halo = halos.list[i];
        HaloTimes times = {.staged_seconds = 1};
        if (job_max(job, halo_has_neighbours(halo)) != 0)
            TRY(trial_of_halo(transport, halo, is_automatic(transport) ? &times : NULL));
        halo->is_direct = times.direct_seconds < 0.9 * times.staged_seconds;
        *pays = i > 0 || halo->is_direct;
        if (i == 0 && times.direct_seconds > 0)
            job_log(job, LAMINA_LOG_DETAIL, "halo: an exchange takes %.0f us by %s and %.0f us staged",
                    1e6 * times.direct_seconds, halo_name(transport->path->kind), 1e6 * times.staged_seconds);
    }
    transport->adds_sums = should_add_sums(transport);
    return transport->adds_sums ? trial_of_sums(transport) : LAMINA_OK;
}

static void drop_path(Transport *transport, Halos halos) {
    close_path(transport);
    for (int32_t i = 0; i < halos.count; i++)
        halos.list[i]->is_split = halos.list[i]->is_direct = false;
}

/* A device that is lost meanwhile is no fault of the path. */
static Status give_up(Transport *transport, Halos halos, const HaloPath *path, lamina_log_level level) {
    Job *job = transport->device->job;
    const Error cause = job->error;
    drop_path(transport, halos);
    TRY(job_agree(job, device_status(transport->device)));
    job_log(job, level, "halo: %s is dropped: %s", halo_name(path->kind), cause.message);
    return LAMINA_OK;
}

static Status keep_if_sound(Transport *transport, Halos halos) {
    bool pays = true;
    if (try_halos(transport, halos, &pays) != LAMINA_OK)
        return give_up(transport, halos, transport->path, LAMINA_LOG_WARNING);
    if (!pays)
        drop_path(transport, halos);
    transport->on_trial = false;
    return LAMINA_OK;
}

static Status take_path(Transport *transport, const HaloPath *path, Halos halos) {
    Job *job = transport->device->job;
    const double start = clock_seconds(), noticeable_seconds = 5;
    if (open_path(transport, path) == LAMINA_OK && make_room(transport, halos) == LAMINA_OK)
        return keep_if_sound(transport, halos);
    if (is_automatic(transport))
        return give_up(transport, halos, path,
                       clock_seconds() - start > noticeable_seconds ? LAMINA_LOG_WARNING : LAMINA_LOG_DETAIL);
    const Error cause = job->error;
    drop_path(transport, halos);
    return FAIL(&job->error, LAMINA_UNAVAILABLE, "halo: %s is unavailable: %s; --halo auto does without",
                halo_name(path->kind), cause.message);
}

/* Collective. MPI joins the GPUs of a host by IPC too, and ends the job where that fails. */
static bool is_gpu_mpi_safe(Transport *transport, Halos halos) {
    Job *job = transport->device->job;
    if (job_max(job, !gpu_mpi_is_vouched_for()) != 0)
        return false;
    if (job_max(job, job->node_ranks) == 1)
        return true;
    bool maps = open_path(transport, &ipc_path) == LAMINA_OK;
    for (int rank = 0; rank < job->ranks; rank++)
        transport->peers[rank].is_source = rank != job->rank;
    maps = maps && make_room(transport, halos) == LAMINA_OK;
    if (!maps)
        job_log(job, LAMINA_LOG_DETAIL, "halo: gpu-mpi is not tried: %s", job->error.message);
    drop_path(transport, halos);
    return maps;
}

/* NCCL is slow to start, so it is tried only between hosts. Ranks that take turns on one GPU gain by no path. */
static Status choose_path(Transport *transport, Halos halos) {
    static const HaloPath *const named[] = {
        [HALO_IPC] = &ipc_path, [HALO_NCCL] = &nccl_path, [HALO_GPU_MPI] = &gpu_mpi_path};
    static const HaloPath *const within_a_host[] = {&ipc_path, NULL};
    static const HaloPath *const between_hosts[] = {&gpu_mpi_path, &nccl_path, &ipc_path, NULL};
    const Device *device = transport->device;
    const Job *job = device->job;
    if (!is_automatic(transport))
        return take_path(transport, named[device->config->halo], halos);
    if (job_sum(job, backend_is_gpu(device->kind)) < 2 || job_max(job, halo_has_neighbours(halos.list[0])) == 0)
        return LAMINA_OK;
    meet_peers(transport, false);
    bool shares = false;
    for (int rank = 0; rank < job->ranks; rank++)
        shares = shares ||
                 (rank != job->rank && peers_share_a_device(&transport->peers[job->rank], &transport->peers[rank]));
    if (job_max(job, shares) != 0)
        return LAMINA_OK;
    const HaloPath *const *path =
        job->node_ranks == job->ranks ? within_a_host : between_hosts + !is_gpu_mpi_safe(transport, halos);
    for (; *path != NULL && transport->path == NULL; path++)
        TRY(take_path(transport, *path, halos));
    return LAMINA_OK;
}

static Status allocate_transport(Device *device) {
    TRY(ALLOCATE_ZEROED(&device->job->error, device->transport, 1));
    device->transport->device = device;
    return ALLOCATE_ZEROED(&device->job->error, device->transport->peers, device->job->ranks);
}

static Status start(Device *device, Halos halos) {
    Status status = job_agree(device->job, allocate_transport(device));
    if (status == LAMINA_OK)
        status = choose_path(device->transport, halos);
    if (status != LAMINA_OK)
        transport_close(device);
    return status;
}

static Status admit_new_halos(Transport *transport, Halos halos) {
    bool has_new = false;
    for (int32_t i = 0; i < halos.count; i++)
        has_new = has_new || (halos.list[i]->plan != NULL && !halos.list[i]->is_split);
    if (transport->path == NULL || job_max(transport->device->job, has_new) == 0)
        return LAMINA_OK;
    transport->on_trial = true;
    return make_room(transport, halos) == LAMINA_OK ? keep_if_sound(transport, halos)
                                                    : give_up(transport, halos, transport->path, LAMINA_LOG_WARNING);
}

/* A trial is no part of the profile. */
Status transport_connect(Device *device, Halo *const *halos, int32_t count) {
    if (device->config->halo == HALO_STAGED)
        return LAMINA_OK;
    Profile *profile = device->profile;
    device->profile = NULL;
    const Halos all = {halos, count};
    const Status status = device->transport == NULL ? start(device, all) : admit_new_halos(device->transport, all);
    device->profile = profile;
    return status;
}

HaloKind transport_kind(const Halo *halo) {
    const Leg *leg = &halo->legs[LEG_DIRECT];
    return halo->is_direct && leg->plan.source_count + leg->plan.target_count > 0 ? leg->path->kind : HALO_STAGED;
}

bool transport_adds_sums(const Device *device) {
    return device->transport != NULL && device->transport->adds_sums;
}

void transport_add_up(Device *device, StreamId stream, Buffer sums, int32_t count, int32_t columns) {
    if (count > 0)
        device->transport->path->add_up(device->transport, stream, sums, count, columns);
}
