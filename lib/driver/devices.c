#include "driver/devices.h"

#include "base/text.h"
#include "op/allocation.h"

typedef struct Placer {
    Solver *solver;
    const Placement *placement;
    bool is_placed;
    AllocationOutcome outcome;
} Placer;

static Status allocate(Placer *placer) {
    const Placement *placement = placer->placement;
    Solver *solver = placer->solver;
    placement->declare(placement->user);
    return memory_plan_allocate(
        &solver->tree.plan, (AllocationRequest){placement->nrhs, placement->only_matrices, solver->selection.sharers},
        &placer->outcome);
}

/* Collective over the host: every rank that shares a device looks at its free memory after all have started it, and
 * before any has allocated. */
static Status open_devices(Solver *solver, bool opens) {
    const Status status =
        opens ? device_open(solver->job, &solver->config, solver->selection.choice, &solver->device) : LAMINA_OK;
    MPI_Barrier(solver->job->node);
    if (opens && status == LAMINA_OK)
        tiers_set_caps(&solver->device, solver->selection.sharers);
    MPI_Barrier(solver->job->node);
    return status;
}

/* Gives up this rank's device. LAMINA_OK if it may try another. */
static Status fall_back(Placer *placer, Status failure) {
    Solver *solver = placer->solver;
    const Config *config = &solver->config;
    memory_plan_release(&solver->tree.plan, false);
    device_close(&solver->device);
    if (config->backend != BACKEND_AUTO || !config->auto_fallback || placer->outcome.is_refused ||
        !backend_is_gpu(solver->selection.choice.kind))
        return failure;
    text_format(placer->outcome.warning, sizeof placer->outcome.warning, "%s; trying the next choice",
                solver->job->error.message);
    selection_reject(&solver->selection);
    return LAMINA_OK;
}

static Status conclude(Placer *placer, Status status) {
    Job *job = placer->solver->job;
    TRY(job_agree(job, status));
    job_log_any(job, LAMINA_LOG_WARNING, placer->outcome.warning);
    job_log_any(job, LAMINA_LOG_INFO, placer->outcome.note);
    return LAMINA_OK;
}

static Status try_next_devices(Placer *placer) {
    Solver *solver = placer->solver;
    placer->outcome = (AllocationOutcome){0};
    TRY(select_devices(solver->job, &solver->config, solver->system.host->matrix->rows.total, &solver->selection));
    Status status = open_devices(solver, solver->device.context == NULL);
    if (status == LAMINA_OK && !placer->is_placed)
        status = allocate(placer);
    placer->is_placed = status == LAMINA_OK;
    return conclude(placer, placer->is_placed ? status : fall_back(placer, status));
}

Status devices_place(Solver *solver, const Placement *placement) {
    Placer placer = {.solver = solver, .placement = placement};
    if (solver->device.context != NULL)
        TRY(conclude(&placer, allocate(&placer)));
    else
        while (job_sum(solver->job, !placer.is_placed) > 0)
            TRY(try_next_devices(&placer));
    return memory_plan_connect(&solver->tree.plan);
}
