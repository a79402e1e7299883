/* The ranks that work together: their communicators, their threads, their log and their last error.
 *
 * A collective function returns the same status on every rank. It gets there by passing each local step that can
 * fail through job_agree() before it next communicates, so a failure never leaves another rank waiting. */
#ifndef LAMINA_BASE_JOB_H
#define LAMINA_BASE_JOB_H

#include "base/status.h"

#include <mpi.h>

typedef struct Job {
    MPI_Comm comm;
    int rank;
    int ranks;
    MPI_Comm node; /* the ranks on this host */
    int node_rank;
    int node_ranks;
    int threads; /* for the num_threads clause of every parallel region */
    Error error;
    lamina_log_function log;
    void *log_user;
} Job;

/* One tag for each kind of point-to-point message, so that no phase can take another's. */
typedef enum MessageTag {
    TAG_HALO_PLAN = 1,
    TAG_HALO,
    TAG_ENTRIES,
    TAG_TEXT,
    TAG_VECTOR,
    TAG_SETUP,
    TAG_COUNTS,
    TAG_RENUMBERING
} MessageTag;

/* Collective. `log` may be NULL. An error of MPI on the job's communicators, and on those made from them, ends the
 * program whatever handler `comm` has, so their calls need no check. A failure leaves nothing to destroy. */
Status job_create(Job *job, MPI_Comm comm, lamina_log_function log, void *log_user);
/* Collective: a job of this rank alone, with the threads of `whole` and, on its rank 0, its log. */
void job_create_local(Job *job, const Job *whole);
void job_destroy(Job *job);

/* Collective: the status of the lowest rank that failed, whose message every rank then holds. */
Status job_first_failure(Job *job, Status status);

/* job_first_failure(), in a form that shows a static analyser that a local failure never becomes a success. */
static inline Status job_agree(Job *job, Status status) {
    const Status first = job_first_failure(job, status);
    return first != LAMINA_OK ? first : status;
}

/* Collective. */
int64_t job_sum(const Job *job, int64_t value);
int64_t job_sum_before(const Job *job, int64_t value); /* over the lower ranks */
int64_t job_max(const Job *job, int64_t value);
double job_max_real(const Job *job, double value);

/* Logs rank 0's line; does nothing on other ranks. */
void job_log(const Job *job, lamina_log_level level, const char *format, ...) PRINTF_LIKE(3);

/* Collective: logs the line of the lowest rank that has one (not empty), and how many others have one too. */
void job_log_any(const Job *job, lamina_log_level level, const char *line);

#endif
