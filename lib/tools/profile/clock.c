#include "tools/profile/clock.h"

#include <math.h>

enum { ROUND_TRIPS = 8 };

static void tell_time(MPI_Comm comm, int rank, double (*read_clock)(void)) {
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        MPI_Recv(NULL, 0, MPI_BYTE, rank, 0, comm, MPI_STATUS_IGNORE);
        const double now = read_clock();
        MPI_Send(&now, 1, MPI_DOUBLE, rank, 0, comm);
    }
}

/* Rank 0 reads its clock between the question and the answer, so each trip bounds the offset on both sides. */
static double ask_offset(MPI_Comm comm, double (*read_clock)(void)) {
    double low = -INFINITY;
    double high = INFINITY;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        double told = 0;
        const double asked = read_clock();
        MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, 0, &told, 1, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);
        low = fmax(low, told - read_clock());
        high = fmin(high, told - asked);
    }
    return low <= 0 && high >= 0 ? 0 : (low + high) / 2;
}

ClockTie clock_tie(const Job *job, double (*read_clock)(void)) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(job->comm, &comm);
    for (int rank = 1; job->rank == 0 && rank < job->ranks; rank++)
        tell_time(comm, rank, read_clock);
    const double offset = job->rank == 0 ? 0 : ask_offset(comm, read_clock);
    const ClockTie tie = {read_clock(), offset};
    MPI_Comm_free(&comm);
    return tie;
}

double clock_translate(ClockTie first, ClockTie last, double seconds) {
    const double share = last.seconds > first.seconds ? (seconds - first.seconds) / (last.seconds - first.seconds) : 0;
    return seconds + first.offset + share * (last.offset - first.offset);
}
