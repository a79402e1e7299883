#include "api/objects.h"

#include "io/output.h"

static bool mpi_is_running(void) {
    int started = false, ended = false;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

/* MPI itself would end the program. */
static bool is_usable(MPI_Comm comm) {
    int joins_groups = false;
    if (!mpi_is_running() || comm == MPI_COMM_NULL)
        return false;
    return MPI_Comm_test_inter(comm, &joins_groups) == MPI_SUCCESS && !joins_groups;
}

lamina_status lamina_context_create(MPI_Comm comm, lamina_log_function log, void *user, lamina_context **context) {
    CLEAR(context);
    if (!is_usable(comm))
        return LAMINA_BAD_INPUT;
    Job job;
    TRY(job_create(&job, comm, log, user));
    lamina_context *made = NULL;
    const Status status = job_agree(&job, context != NULL ? ALLOCATE(&job.error, made, 1) : LAMINA_BAD_INPUT);
    if (status == LAMINA_OK) {
        made->job = job;
        *context = made;
        return LAMINA_OK;
    }
    free(made);
    job_destroy(&job);
    return status;
}

lamina_status lamina_context_create_fortran(MPI_Fint comm, lamina_log_function log, void *user,
                                            lamina_context **context) {
    return lamina_context_create(mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, log, user, context);
}

void lamina_context_destroy(lamina_context *context) {
    if (context != NULL)
        job_destroy(&context->job);
    free(context);
}

const char *lamina_context_message(const lamina_context *context) {
    return context != NULL ? context->job.error.message
                           : "there is no context, which needs MPI running, an intracommunicator and host memory";
}

lamina_status lamina_context_agree(lamina_context *context, lamina_status status, const char *message) {
    REQUIRE_OBJECT(context);
    if (status != LAMINA_OK)
        error_write(&context->job.error, "%s", message != NULL ? message : "the caller has failed");
    return job_agree(&context->job, status);
}

lamina_status lamina_output_check(lamina_context *context, const char *path) {
    REQUIRE_OBJECT(context);
    REQUIRE_GIVEN(&context->job, path != NULL);
    return io_check_output(&context->job, path);
}

lamina_status lamina_output_write(lamina_context *context, const char *path, const char *text, size_t length) {
    REQUIRE_OBJECT(context);
    REQUIRE_GIVEN(&context->job, path != NULL && (text != NULL || length == 0 || context->job.rank > 0));
    return io_save_text(&context->job, path, text, length);
}
