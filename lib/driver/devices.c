#include "driver/devices.h"

#include "base/text.h"
#include "op/allocation.h"

typedef struct Planner {
    Solver *solver;
    const PlanRequest *request;
    bool is_placed;
    AllocationOutcome outcome;
} Planner;

static Status allocate(Planner *planner) {
    const PlanRequest *request = planner->request;
    Solver *solver = planner->solver;
    request->declare(request->user);
    return memory_plan_allocate(
        &solver->tree.plan,
        (AllocationRequest){request->nrhs, request->only_matrices, solver->selection.sharers, &solver->tree.upload},
        &planner->outcome);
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
static Status fall_back(Planner *planner, Status failure) {
    Solver *solver = planner->solver;
    const Config *config = &solver->config;
    upload_close(&solver->tree.upload);
    memory_plan_release(&solver->tree.plan, false);
    device_close(&solver->device);
    if (config->backend != BACKEND_AUTO || !config->auto_fallback || planner->outcome.is_refused ||
        !backend_is_gpu(solver->selection.choice.kind))
        return failure;
    text_format(planner->outcome.warning, sizeof planner->outcome.warning, "%s; trying the next choice",
                solver->job->error.message);
    selection_reject(&solver->selection);
    return LAMINA_OK;
}

static Status conclude(Planner *planner, Status status) {
    Job *job = planner->solver->job;
    TRY(job_agree(job, status));
    job_log_any(job, LAMINA_LOG_WARNING, planner->outcome.warning);
    job_log_any(job, LAMINA_LOG_INFO, planner->outcome.note);
    return LAMINA_OK;
}

static Status try_next_devices(Planner *planner) {
    Solver *solver = planner->solver;
    planner->outcome = (AllocationOutcome){0};
    TRY(select_devices(solver->job, &solver->config, solver->system.host->matrix->rows.total, &solver->selection));
    Status status = open_devices(solver, solver->device.context == NULL);
    if (status == LAMINA_OK && !planner->is_placed)
        status = allocate(planner);
    planner->is_placed = status == LAMINA_OK;
    return conclude(planner, planner->is_placed ? status : fall_back(planner, status));
}

Status devices_plan_memory(Solver *solver, const PlanRequest *request) {
    Planner planner = {.solver = solver, .request = request};
    if (solver->tree.has_devices)
        TRY(conclude(&planner, allocate(&planner)));
    else
        while (job_sum(solver->job, !planner.is_placed) > 0)
            TRY(try_next_devices(&planner));
    solver->tree.has_devices = true;
    return memory_plan_connect(&solver->tree.plan);
}

Status devices_upload(Solver *solver, const EarlyUpload *early) {
    const DistMatrix *matrix = solver->system.given->matrix;
    if (job_max(solver->job, upload_pays(solver->job, csr_nonzeros(&matrix->local))) == 0)
        return LAMINA_OK;
    TRY(select_devices(solver->job, &solver->config, matrix->rows.total, &solver->selection));
    if (open_devices(solver, true) != LAMINA_OK)
        return LAMINA_OK;
    Device *device = &solver->device;
    device->early = early;
    upload_open(&solver->tree.upload, device, &matrix->local, usage_left(&device->memory));
    device->early = NULL;
    if (early != NULL)
        device_finish(device, STREAM_MAIN);
    return LAMINA_OK;
}
