/* Nonblocking consensus (Hoefler, Siebert and Lumsdaine): a rank enters the barrier once its synchronous sends have
 * been received, so when the barrier completes, no message is left. */
#include "comm/counts.h"

void counts_trade(const Job *job, const int *to, int *from, MPI_Request *requests) {
    int sends = 0;
    for (int rank = 0; rank < job->ranks; rank++) {
        from[rank] = 0;
        if (to[rank] != 0)
            MPI_Issend(&to[rank], 1, MPI_INT, rank, TAG_COUNTS, job->comm, &requests[sends++]);
    }
    MPI_Request barrier = MPI_REQUEST_NULL;
    for (int delivered = 0, done = 0; !done;) {
        int waiting = 0;
        MPI_Status message;
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_COUNTS, job->comm, &waiting, &message);
        if (waiting) {
            MPI_Recv(&from[message.MPI_SOURCE], 1, MPI_INT, message.MPI_SOURCE, TAG_COUNTS, job->comm,
                     MPI_STATUS_IGNORE);
        } else if (delivered) {
            MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
        } else {
            MPI_Testall(sends, requests, &delivered, MPI_STATUSES_IGNORE);
            if (delivered)
                MPI_Ibarrier(job->comm, &barrier);
        }
    }
}
