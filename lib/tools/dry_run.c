#include "tools/dry_run.h"

#include "auto/candidates.h"
#include "base/integer.h"
#include "device/stand_in.h"
#include "driver/permutation.h"
#include "driver/setup.h"
#include "krylov/type.h"

/* A login node lacks the GPU that the job's settings require. */
static Status choose_devices(Solver *solver, Backend *stand_in) {
    const Config *config = &solver->config;
    const int64_t rows = solver->system.given->matrix->rows.total;
    const Status status = select_devices(solver->job, config, rows, &solver->selection);
    if (status != LAMINA_UNAVAILABLE)
        return status;
    solver->selection = stand_in_select(config, stand_in);
    return select_devices(solver->job, config, rows, &solver->selection);
}

static Status pack(Solver *solver, Backend *stand_in, lamina_preview *dry_run) {
    Job *job = solver->job;
    TRY(choose_devices(solver, stand_in));
    TRY(permutation_choose(solver));
    device_describe(job, &solver->config, solver->selection.choice, &solver->device);
    const Device *device = &solver->device;
    PackedMatrix packed = {0};
    const Status status = job_agree(
        job, device_matrix_pack(device, &solver->system.host->matrix->local, solver->system.exponent, &packed));
    solver->tree.packed_bytes = packed.payload_bytes;
    packed_destroy(&packed);
    TRY(status);
    dry_run->packed_bytes = job_sum(job, solver->tree.packed_bytes);
    dry_run->backend = backend_name((BackendKind)job_max(job, job->rank == 0 ? device->kind : 0));
    dry_run->on_gpu = job_max(job, backend_is_gpu(device->kind)) != 0;
    dry_run->gpu_assumed = job_max(job, device->backend == stand_in) != 0;
    return LAMINA_OK;
}

static Status take_first_candidate(const Solver *solver, int32_t nrhs, lamina_preview *dry_run) {
    Candidates candidates;
    TRY(candidates_create(PROBLEM_OF(solver), (int32_t)smaller(nrhs, MAX_RHS), &candidates));
    const OpSpec *spec = &candidates.items[0].spec;
    dry_run->method = schema_of_method(spec)->name;
    dry_run->preconditioner = spec_has(spec, "pc") ? schema_of_pc(spec)->name : NULL;
    dry_run->restart = krylov_restart_for(spec, solver->system.host->matrix->rows.total);
    dry_run->why = candidates.why;
    dry_run->depends_on_device = candidates_weigh_multigrid(PROBLEM_OF(solver));
    return LAMINA_OK;
}

Status dry_run_create(HostOperator *host, const Traits *traits, const Config *config, int32_t columns,
                      lamina_preview *dry_run) {
    Solver solver;
    Backend stand_in;
    Status status = solver_begin(host, config, &solver);
    solver_take_traits(&solver, traits);
    if (status == LAMINA_OK)
        status = pack(&solver, &stand_in, dry_run);
    if (status == LAMINA_OK)
        status = take_first_candidate(&solver, columns, dry_run);
    solver.device = (Device){0};
    solver_destroy(&solver);
    return status;
}
