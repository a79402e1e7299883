#include "comm/whole_vector.h"

#include "base/integer.h"
#include "base/memory.h"

void send_bytes(const Job *job, int to, const void *from, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += INT32_MAX)
        MPI_Send((const char *)from + done, (int)smaller(bytes - done, INT32_MAX), MPI_BYTE, to, TAG_SETUP, job->comm);
}

void receive_bytes(const Job *job, int from, void *to, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += INT32_MAX)
        MPI_Recv((char *)to + done, (int)smaller(bytes - done, INT32_MAX), MPI_BYTE, from, TAG_SETUP, job->comm,
                 MPI_STATUS_IGNORE);
}

void vector_gather(const Job *job, const Layout *rows, const double *own, double *whole) {
    const int64_t size = sizeof *own;
    if (job->rank != 0) {
        send_bytes(job, 0, own, rows->count * size);
        return;
    }
    memory_copy(whole, own, rows->count * size, job->threads);
    for (int rank = 1; rank < job->ranks; rank++)
        receive_bytes(job, rank, whole + rows->begin[rank], (rows->begin[rank + 1] - rows->begin[rank]) * size);
}

void vector_scatter(const Job *job, const Layout *rows, const double *whole, double *own) {
    const int64_t size = sizeof *own;
    if (job->rank != 0) {
        receive_bytes(job, 0, own, rows->count * size);
        return;
    }
    memory_copy(own, whole, rows->count * size, job->threads);
    for (int rank = 1; rank < job->ranks; rank++)
        send_bytes(job, rank, whole + rows->begin[rank], (rows->begin[rank + 1] - rows->begin[rank]) * size);
}
