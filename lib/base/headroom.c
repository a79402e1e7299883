#include "base/headroom.h"

#include "base/host_memory.h"
#include "base/text.h"

#include <sys/mman.h>

/* OpenBLAS maps a buffer of 128 MiB on first use, and tries for ever where it cannot. */
static const int64_t ADDRESS_MARGIN = INT64_C(256) << 20;

static bool can_map(int64_t bytes) {
    void *trial = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, (size_t)bytes) == 0;
}

static Status check_rank(Job *job, int64_t bytes, int64_t on_host, const char *purpose) {
    const int64_t available = host_memory_read("").available;
    if (on_host > available)
        return FAIL(&job->error, LAMINA_UNAVAILABLE,
                    "%s needs %s of memory on the host of rank %d, which has %s; use more hosts, or another method",
                    purpose, text_bytes(on_host).text, job->rank, text_bytes(available).text);
    if (!can_map(bytes + ADDRESS_MARGIN))
        return FAIL(&job->error, LAMINA_UNAVAILABLE,
                    "%s needs %s more memory than rank %d holds, which its limit forbids; raise ulimit -v, or use more "
                    "ranks",
                    purpose, text_bytes(bytes + ADDRESS_MARGIN).text, job->rank);
    return LAMINA_OK;
}

Status headroom_check(Job *job, int64_t bytes, const char *purpose) {
    int64_t on_host = bytes;
    MPI_Allreduce(MPI_IN_PLACE, &on_host, 1, MPI_INT64_T, MPI_SUM, job->node);
    return job_agree(job, check_rank(job, bytes, on_host, purpose));
}
