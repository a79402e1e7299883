#include "io/file.h"

#include "base/integer.h"
#include "base/platform.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Hosts number the devices and inodes of a shared file system differently, so the size and the time must tell. */
bool file_is_common(const Job *job, const struct stat *facts) {
    const bool is_regular = facts != NULL && S_ISREG(facts->st_mode);
    const int64_t own[] = {is_regular ? facts->st_size : -1, is_regular ? facts->st_mtim.tv_sec : 0,
                           is_regular ? facts->st_mtim.tv_nsec : 0};
    int64_t first[COUNT_OF(own)];
    MPI_Bcast(memcpy(first, own, sizeof own), COUNT_OF(own), MPI_INT64_T, 0, job->comm);
    return job_sum(job, is_regular && memcmp(own, first, sizeof own) == 0) == job->ranks;
}

bool file_is_coherent(const Job *job, int file) {
    return job->node_ranks == job->ranks || job_sum(job, platform_is_on_parallel_file_system(file)) == job->ranks;
}

bool file_read_fully(int file, int64_t place, char *bytes, int64_t count) {
    for (int64_t done = 0; done < count;) {
        const ssize_t got = pread(file, bytes + done, (size_t)(count - done), place + done);
        if (got == 0)
            errno = ENODATA;
        if (got <= 0 && errno != EINTR)
            return false;
        done += larger(got, 0);
    }
    return true;
}

Status file_read_at(Error *error, const char *path, int file, int64_t place, char *bytes, int64_t count) {
    if (file_read_fully(file, place, bytes, count))
        return LAMINA_OK;
    return fail_input(error, path, errno == ENODATA ? "it ends too soon" : strerror(errno));
}

Status fail_input(Error *error, const char *path, const char *cause) {
    return FAIL(error, LAMINA_BAD_INPUT, "%s: cannot be read: %s", path, cause);
}
