#include "solver/preview.h"

#include "base/integer.h"
#include "device/stand_in.h"
#include "solver/arrangement.h"
#include "solver/plan.h"
#include "solver/setup.h"

/* A login node lacks the GPU that the job's settings require. */
static Status choose_devices(Solver *solver, Backend *stand_in) {
    const Config *config = &solver->config;
    const int64_t rows = solver->given->matrix->rows.total;
    const Status status = select_devices(solver->job, config, rows, &solver->selection);
    if (status != LAMINA_UNAVAILABLE)
        return status;
    solver->selection = stand_in_select(config, stand_in);
    return select_devices(solver->job, config, rows, &solver->selection);
}

static Status pack(Solver *solver, Backend *stand_in, lamina_preview *preview) {
    Job *job = solver->job;
    TRY(choose_devices(solver, stand_in));
    TRY(arrangement_choose(solver));
    device_describe(job, &solver->config, solver->selection.choice, &solver->device);
    const Device *device = &solver->device;
    TRY(job_agree(job, device_matrix_pack(device, &solver->host->matrix->local, solver->exponent, &solver->packed)));
    preview->packed_bytes = job_sum(job, solver->packed.payload_bytes);
    preview->backend = backend_name((BackendKind)job_max(job, job->rank == 0 ? device->kind : 0));
    preview->on_gpu = job_max(job, backend_is_gpu(device->kind)) != 0;
    preview->gpu_assumed = job_max(job, device->backend == stand_in) != 0;
    return LAMINA_OK;
}

static Status take_first_step(const Solver *solver, int32_t columns, lamina_preview *preview) {
    Plan plan;
    TRY(plan_create(solver, (int32_t)smaller(columns, MAX_COLUMNS), &plan));
    const PlanStep step = plan.entries[0].step;
    preview->method = method_name(step.method);
    preview->preconditioner = krylov_method(step.method, step.pc) != NULL ? preconditioner_name(step.pc) : NULL;
    preview->restart = step.restart;
    preview->why = plan.why;
    preview->depends_on_device = plan_weighs_multigrid(solver);
    return LAMINA_OK;
}

Status preview_create(HostOperator *host, const Traits *traits, const Config *config, int32_t columns,
                      lamina_preview *preview) {
    Solver solver;
    Backend stand_in;
    Status status = solver_begin(host, traits, config, &solver);
    if (status == LAMINA_OK)
        status = pack(&solver, &stand_in, preview);
    if (status == LAMINA_OK)
        status = take_first_step(&solver, columns, preview);
    solver.device = (Device){0};
    solver_destroy(&solver);
    return status;
}
