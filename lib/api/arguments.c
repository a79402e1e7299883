/* Checks of what a caller passes. */
#include "api/objects.h"

Status require(Job *job, bool holds, const char *function, const char *what) {
    return job_agree(job, holds ? LAMINA_OK : FAIL(&job->error, LAMINA_BAD_INPUT, "%s: %s", function, what));
}

bool ranks_agree_on(const Job *job, int64_t value) {
    int64_t bits[2] = {value, ~value};
    MPI_Allreduce(MPI_IN_PLACE, bits, 2, MPI_INT64_T, MPI_BOR, job->comm);
    return (bits[0] & bits[1]) == 0;
}

bool arrays_overlap(const double *one, int64_t one_count, const double *other, int64_t other_count) {
    const uintptr_t first = (uintptr_t)one, second = (uintptr_t)other;
    return one_count > 0 && other_count > 0 && first < second + (uintptr_t)other_count * sizeof *other &&
           second < first + (uintptr_t)one_count * sizeof *one;
}
