#include "api/objects.h"

#include "driver/solver.h"
#include "tools/profile/summary.h"
#include "tools/profile/trace.h"

lamina_status lamina_solver_profile(lamina_solver *solver, lamina_profile_row **rows, size_t *count) {
    CLEAR(rows);
    REQUIRE_OBJECT(solver);
    REQUIRE_GIVEN(solver->job, rows != NULL && count != NULL);
    static const LabelTotal nothing[LABEL_COUNT];
    Job *job = solver->job;
    Device *device = &solver->device;
    /* A trace alone also gives the device a profile. */
    const bool profiles = solver->config.enable_profiling && device->profile != NULL;
    if (profiles)
        profile_collect(device);
    *count = 0;
    TRY(job_agree(job, device_status(device)));
    const Status status = job_agree(job, ALLOCATE(&job->error, *rows, LABEL_COUNT));
    if (status == LAMINA_OK) {
        *count = profile_summarize(job, profiles ? device->profile->totals : nothing, *rows);
    } else {
        free(*rows);
        *rows = NULL;
    }
    return status;
}

lamina_status lamina_trace_create(lamina_solver *solver, lamina_trace **trace) {
    CLEAR(trace);
    REQUIRE_OBJECT(solver);
    REQUIRE_GIVEN(solver->job, trace != NULL);
    Status status = job_agree(solver->job, ALLOCATE(&solver->job->error, *trace, 1));
    if (status == LAMINA_OK)
        status = trace_start(&solver->device, *trace);
    if (status != LAMINA_OK) {
        lamina_trace_destroy(*trace);
        *trace = NULL;
    }
    return status;
}

void lamina_trace_destroy(lamina_trace *trace) {
    free(trace);
}

lamina_status lamina_trace_save(const lamina_trace *trace, const char *path) {
    REQUIRE_OBJECT(trace);
    REQUIRE_GIVEN(trace->device->job, path != NULL);
    return trace_save(trace, path);
}
