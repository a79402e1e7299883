/* Looking into a solver that is set up. */
#include "api/objects.h"

#include "device/profile.h"
#include "driver/solver.h"
#include "sparse/pattern.h"

lamina_status lamina_solver_pattern(lamina_solver *solver, int32_t height, int32_t width, int64_t *counts) {
    REQUIRE_OBJECT(solver);
    REQUIRE_GIVEN(solver->job, counts != NULL);
    if (csr_is_deferred(&solver->system.host->matrix->local))
        TRY(host_operator_complete(solver->system.host));
    return pattern_count(solver->job, solver->system.host->matrix, height, width, counts);
}

lamina_status lamina_solver_profile_cpus(lamina_solver *solver) {
    REQUIRE_OBJECT(solver);
    const bool on_cpu = device_is_host(&solver->device);
    solver->config.enable_profiling |= on_cpu;
    return job_agree(solver->job, on_cpu ? profile_start(&solver->device, false) : LAMINA_OK);
}
