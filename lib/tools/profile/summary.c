#include "tools/profile/summary.h"

#include <math.h>
#include <stdlib.h>

/* MPI_DOUBLE_INT. */
typedef struct RankSeconds {
    double seconds;
    int rank;
} RankSeconds;

enum { SUM_RANKS, SUM_CALLS, SUM_BYTES, SUMS };

static int longest_first(const void *one, const void *other) {
    const double a = ((const lamina_profile_row *)one)->most_seconds;
    const double b = ((const lamina_profile_row *)other)->most_seconds;
    return (a < b) - (a > b);
}

size_t profile_summarize(const Job *job, const LabelTotal *totals, lamina_profile_row rows[LABEL_COUNT]) {
    int64_t sums[LABEL_COUNT][SUMS];
    double seconds[LABEL_COUNT];
    double least[LABEL_COUNT];
    RankSeconds most[LABEL_COUNT];
    for (int label = 0; label < LABEL_COUNT; label++) {
        const LabelTotal *own = &totals[label];
        sums[label][SUM_RANKS] = own->calls > 0;
        sums[label][SUM_CALLS] = own->calls;
        sums[label][SUM_BYTES] = own->bytes;
        seconds[label] = own->seconds;
        least[label] = own->calls > 0 ? own->seconds : INFINITY;
        most[label] = (RankSeconds){own->calls > 0 ? own->seconds : -INFINITY, job->rank};
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, LABEL_COUNT * SUMS, MPI_INT64_T, MPI_SUM, job->comm);
    MPI_Allreduce(MPI_IN_PLACE, seconds, LABEL_COUNT, MPI_DOUBLE, MPI_SUM, job->comm);
    MPI_Allreduce(MPI_IN_PLACE, least, LABEL_COUNT, MPI_DOUBLE, MPI_MIN, job->comm);
    MPI_Allreduce(MPI_IN_PLACE, most, LABEL_COUNT, MPI_DOUBLE_INT, MPI_MAXLOC, job->comm);

    size_t count = 0;
    for (int label = 0; label < LABEL_COUNT; label++) {
        const int64_t *sum = sums[label];
        if (sum[SUM_RANKS] > 0)
            rows[count++] = (lamina_profile_row){.label = label_name((Label)label),
                                                 .ranks = (int32_t)sum[SUM_RANKS],
                                                 .slowest_rank = most[label].rank,
                                                 .calls = sum[SUM_CALLS],
                                                 .bytes = sum[SUM_BYTES],
                                                 .mean_seconds = seconds[label] / (double)sum[SUM_RANKS],
                                                 .least_seconds = least[label],
                                                 .most_seconds = most[label].seconds,
                                                 .bytes_per_second =
                                                     seconds[label] > 0 ? (double)sum[SUM_BYTES] / seconds[label] : 0};
    }
    qsort(rows, count, sizeof *rows, longest_first);
    return count;
}
