#include "base/job.h"

#include "base/text.h"
#include "base/threads.h"

#include <stdarg.h>
#include <stdio.h>

Status job_create(Job *job, MPI_Comm comm, lamina_log_function log, void *log_user) {
    *job = (Job){.log = log, .log_user = log_user};
    if (MPI_Comm_dup(comm, &job->comm) != MPI_SUCCESS)
        return FAIL(&job->error, LAMINA_UNAVAILABLE, "MPI cannot make another communicator");
    MPI_Comm_set_errhandler(job->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(job->comm, &job->rank);
    MPI_Comm_size(job->comm, &job->ranks);
    MPI_Comm_split_type(job->comm, MPI_COMM_TYPE_SHARED, job->rank, MPI_INFO_NULL, &job->node);
    MPI_Comm_rank(job->node, &job->node_rank);
    MPI_Comm_size(job->node, &job->node_ranks);

    char hint[LAMINA_MESSAGE_SIZE];
    job->threads = threads_choose(job->node, hint, sizeof hint);
    job_log_any(job, LAMINA_LOG_HINT, hint);
    return LAMINA_OK;
}

void job_create_local(Job *job, const Job *whole) {
    *job = (Job){.ranks = 1,
                 .node_ranks = 1,
                 .threads = whole->threads,
                 .log = whole->rank == 0 ? whole->log : NULL,
                 .log_user = whole->log_user};
    MPI_Comm_split(whole->node, whole->node_rank, 0, &job->comm);
    MPI_Comm_dup(job->comm, &job->node);
}

void job_destroy(Job *job) {
    MPI_Comm_free(&job->node);
    MPI_Comm_free(&job->comm);
}

/* The lowest rank for which `condition` holds, or the number of ranks. */
static int lowest_rank_where(const Job *job, bool condition) {
    int lowest = condition ? job->rank : job->ranks;
    MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, job->comm);
    return lowest;
}

Status job_first_failure(Job *job, Status status) {
    const int first = lowest_rank_where(job, status != LAMINA_OK);
    if (first == job->ranks)
        return LAMINA_OK;
    int code = (int)status;
    MPI_Bcast(&code, 1, MPI_INT, first, job->comm);
    MPI_Bcast(job->error.message, sizeof job->error.message, MPI_CHAR, first, job->comm);
    return (Status)code;
}

int64_t job_sum(const Job *job, int64_t value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, job->comm);
    return value;
}

int64_t job_sum_before(const Job *job, int64_t value) {
    int64_t through_own = 0;
    MPI_Scan(&value, &through_own, 1, MPI_INT64_T, MPI_SUM, job->comm);
    return through_own - value;
}

int64_t job_max(const Job *job, int64_t value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, job->comm);
    return value;
}

double job_max_real(const Job *job, double value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, job->comm);
    return value;
}

void job_log(const Job *job, lamina_log_level level, const char *format, ...) {
    if (job->rank != 0 || job->log == NULL)
        return;
    char raw[LAMINA_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    char line[LAMINA_MESSAGE_SIZE];
    text_escape(line, sizeof line, raw);
    job->log(job->log_user, level, line);
}

void job_log_any(const Job *job, lamina_log_level level, const char *line) {
    const bool speaks = line[0] != '\0';
    const int64_t speakers = job_sum(job, speaks);
    if (speakers == 0)
        return;
    const int first = lowest_rank_where(job, speaks);
    char shared[LAMINA_MESSAGE_SIZE] = {0};
    text_format(shared, sizeof shared, "%s", line);
    MPI_Bcast(shared, sizeof shared, MPI_CHAR, first, job->comm);
    if (speakers == job->ranks)
        job_log(job, level, "%s", shared);
    else if (speakers == 1)
        job_log(job, level, "rank %d: %s", first, shared);
    else
        job_log(job, level, "rank %d and %s more: %s", first, text_count(speakers - 1).text, shared);
}
