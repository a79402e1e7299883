/* MPI's messages from and to device memory, where the library says that it can do that. A column is a message of its
 * own, since libraries are slow over a strided type on a GPU. */
#include "comm/halo/path.h"

#include "base/memory.h"
#include "device/vendor.h"

#include <string.h>

/* With this variable, Cray's library does not start unless its layer for GPUs is linked. */
bool gpu_mpi_is_vouched_for(void) {
    const char *enabled = getenv("MPICH_GPU_SUPPORT_ENABLED");
    if (enabled == NULL || strcmp(enabled, "1") != 0)
        return false;
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(version, &length);
    return strstr(version, "CRAY MPICH") != NULL;
}

static const char *lacks(const Device *device) {
    if (device->backend->make_current == NULL)
        return "MPI reaches only the memory of the cuda and rocm back ends";
    return vendor_mpi_reaches(device) ? NULL : "the MPI library does not say that it reaches this GPU's memory";
}

/* The state is the requests: the receives, then the sends. */
static Status reserve(Transport *transport, Demand demand) {
    Job *job = transport->device->job;
    free(transport->state);
    transport->state = memory_allocate(&job->error, demand.messages, sizeof(MPI_Request));
    return job_agree(job, transport->state != NULL ? LAMINA_OK : LAMINA_UNAVAILABLE);
}

static void close_path(Transport *transport) {
    free(transport->state);
}

/* MPI would abort over the memory of a device that has failed, so the staged path's takes its place. */
static void *address_of(const Halo *halo, bool sends, int32_t column, const Neighbour *neighbour) {
    const Device *device = halo->device;
    if (!device->failed)
        return device->backend->address(halo_part(halo, sends ? halo->source : halo->ghosts, column, neighbour));
    double *spare = sends ? halo->outgoing.memory : halo->incoming.memory;
    return spare + (int64_t)column * (sends ? halo->plan->sends : halo->plan->ghosts) + neighbour->first;
}

/* MPI knows no streams, so even the receives wait until the device has done with the old ghosts. */
static void post_messages(Halo *halo, Leg *leg) {
    const Device *device = halo->device;
    const Transport *transport = device->transport;
    MPI_Datatype type = device->single ? MPI_FLOAT : MPI_DOUBLE;
    MPI_Request *request = transport->state;
    device->backend->make_current(device->context);
    FOR_EACH_SOURCE (from, leg)
        for (int32_t column = 0; column < halo->nrhs; column++)
            MPI_Irecv(address_of(halo, false, column, from), from->count, type, from->rank, column, transport->comm,
                      request++);
    FOR_EACH_TARGET (to, leg)
        for (int32_t column = 0; column < halo->nrhs; column++)
            MPI_Isend(address_of(halo, true, column, to), to->count, type, to->rank, column, transport->comm,
                      request++);
}

static int all_messages(const Halo *halo, const Leg *leg) {
    return halo->nrhs * (leg->plan.source_count + leg->plan.target_count);
}

static void progress(Halo *halo, Leg *leg) {
    int done = 0;
    MPI_Testall(all_messages(halo, leg), halo->device->transport->state, &done, MPI_STATUSES_IGNORE);
}

static void wait_for_receives(Halo *halo, Leg *leg) {
    MPI_Waitall(halo->nrhs * leg->plan.source_count, halo->device->transport->state, MPI_STATUSES_IGNORE);
}

static void wait_for_all(Halo *halo, Leg *leg) {
    MPI_Waitall(all_messages(halo, leg), halo->device->transport->state, MPI_STATUSES_IGNORE);
}

const HaloPath gpu_mpi_path = {.kind = HALO_GPU_MPI,
                               .crosses_hosts = true,
                               .lacks = lacks,
                               .reserve = reserve,
                               .close = close_path,
                               .phases = {[PHASE_SEND] = post_messages,
                                          [PHASE_PROGRESS] = progress,
                                          [PHASE_WAIT] = wait_for_receives,
                                          [PHASE_END] = wait_for_all}};
