#include "comm/halo/trial.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

/* The second round has new values, and so catches a path that delivers stale ones. */
enum { ROUNDS = 2, LAPS = 3, EXCHANGES_A_LAP = 4 };

typedef struct Trial {
    Transport *transport;
    Halo *halo;
    int64_t sends; /* of all columns, as are the ghosts */
    int64_t ghosts;
    Allocation target;
    double *values;
    double *received[2]; /* staged, and direct */
} Trial;

static Status agree_on_trial(Transport *transport) {
    Job *job = transport->device->job;
    Status status = device_status(transport->device);
    if (status == LAMINA_OK && transport->trouble.message[0] != '\0')
        status = FAIL(&job->error, LAMINA_UNAVAILABLE, "%s", transport->trouble.message);
    return job_agree(job, status);
}

static Status allocate(Trial *trial) {
    Device *device = trial->transport->device;
    if (!halo_has_neighbours(trial->halo))
        return LAMINA_OK;
    const HaloPlan *plan = trial->halo->plan;
    trial->sends = (int64_t)trial->halo->nrhs * plan->sends;
    trial->ghosts = (int64_t)trial->halo->nrhs * plan->ghosts;
    TRY(ALLOCATE(&device->job->error, trial->values, trial->sends + 2 * trial->ghosts));
    trial->received[0] = trial->values + trial->sends;
    trial->received[1] = trial->received[0] + trial->ghosts;
    TRY(device_allocate_extra(device, reals_bytes(device, trial->ghosts), NULL, &trial->target));
    trial->target.buffer.pitch = reals_bytes(device, plan->ghosts);
    return LAMINA_OK;
}

static void complete_exchange(const Trial *trial) {
    halo_start(trial->halo, trial->target.buffer);
    halo_await(trial->halo);
    halo_end(trial->halo);
}

static void deliver(const Trial *trial, bool direct) {
    Halo *halo = trial->halo;
    double *received = trial->received[direct];
    halo->is_direct = direct;
    for (int64_t i = 0; i < trial->ghosts; i++)
        received[i] = NAN;
    reals_write(halo->device, trial->target.buffer, received, trial->ghosts);
    reals_write(halo->device, halo_begin(halo), trial->values, trial->sends);
    complete_exchange(trial);
    reals_read(halo->device, received, trial->target.buffer, trial->ghosts);
}

static void compare(const Trial *trial) {
    const uint64_t rank = (uint64_t)trial->transport->device->job->rank;
    for (uint64_t round = 0; round < ROUNDS && trial->values != NULL; round++) {
        for (int64_t i = 0; i < trial->sends; i++)
            trial->values[i] = (double)(random_bits(ROUNDS * rank + round, (uint64_t)i) >> 11);
        deliver(trial, false);
        deliver(trial, true);
        if (memcmp(trial->received[0], trial->received[1], (size_t)trial->ghosts * sizeof(double)) != 0)
            transport_fail(trial->transport, "receive a test halo", "its values differ from the staged ones");
    }
}

static double time_lap(const Trial *trial, bool direct) {
    Device *device = trial->transport->device;
    trial->halo->is_direct = direct;
    MPI_Barrier(device->job->comm);
    const double start = clock_seconds();
    for (int32_t i = 0; i < EXCHANGES_A_LAP && trial->values != NULL; i++) {
        halo_begin(trial->halo);
        complete_exchange(trial);
        device_finish(device, STREAM_MAIN);
    }
    return job_max_real(device->job, clock_seconds() - start) / EXCHANGES_A_LAP;
}

static Status run(Trial *trial, HaloTimes *times) {
    TRY(job_agree(trial->transport->device->job, allocate(trial)));
    compare(trial);
    TRY(agree_on_trial(trial->transport));
    if (times == NULL)
        return LAMINA_OK;
    *times = (HaloTimes){INFINITY, INFINITY};
    for (int32_t lap = 0; lap < LAPS; lap++) {
        times->staged_seconds = fmin(times->staged_seconds, time_lap(trial, false));
        times->direct_seconds = fmin(times->direct_seconds, time_lap(trial, true));
    }
    return agree_on_trial(trial->transport);
}

Status trial_of_halo(Transport *transport, Halo *halo, HaloTimes *times) {
    Trial trial = {.transport = transport, .halo = halo};
    const Status status = run(&trial, times);
    device_finish_all(transport->device);
    device_release_extra(transport->device, &trial.target);
    free(trial.values);
    return status;
}

/* Small whole numbers, whose sum is exact in any order and either precision. */
Status trial_of_sums(Transport *transport) {
    enum { COUNT = 4 };
    Device *device = transport->device;
    Allocation sums = {0};
    Status status = job_agree(device->job, device_allocate_extra(device, reals_bytes(device, COUNT), NULL, &sums));
    if (status == LAMINA_OK) {
        double expected[COUNT];
        double found[COUNT] = {0};
        for (int32_t i = 0; i < COUNT; i++)
            expected[i] = 1 + (device->job->rank + 3 * i) % 13;
        reals_write(device, sums.buffer, expected, COUNT);
        MPI_Allreduce(MPI_IN_PLACE, expected, COUNT, MPI_DOUBLE, MPI_SUM, device->job->comm);
        transport->path->add_up(transport, STREAM_MAIN, sums.buffer, COUNT, 1);
        reals_read(device, found, sums.buffer, COUNT);
        for (int32_t i = 0; i < COUNT; i++)
            if (found[i] != expected[i])
                transport_fail(transport, "add up test sums", "they differ from MPI's");
        status = agree_on_trial(transport);
    }
    device_release_extra(device, &sums);
    return status;
}
