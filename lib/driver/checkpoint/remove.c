#include "driver/checkpoint/file.h"

#include "base/integer.h"
#include "driver/checkpoint/format.h"
#include "io/ranges.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Another job may have written to the same path since this one began. */
static Status check_owner(const Solver *solver, RangeReader *reader) {
    Header header = {0};
    TRY(ranges_read_common(reader, &header, smaller(reader->size, sizeof header)));
    if (memcmp(header.magic, magic, sizeof magic) == 0 &&
        digest_fingerprint(solver->job, &header.fingerprint) == solver->last.checkpoint_system)
        return LAMINA_OK;
    return FAIL(&solver->job->error, LAMINA_BAD_INPUT,
                "%s: this is not a checkpoint of this system, so it is not removed", reader->path);
}

/* A link stays, so that the next run's checkpoint goes to the same place. */
static Status remove_file(Error *error, const char *path) {
    char file[PATH_MAX];
    if (realpath(path, file) != NULL && unlink(file) == 0)
        return LAMINA_OK;
    return FAIL(error, LAMINA_UNAVAILABLE, "%s: the checkpoint cannot be removed: %s", path, strerror(errno));
}

Status checkpoint_file_remove(Solver *solver) {
    Job *job = solver->job;
    const char *path = solver->checkpointing.path;
    RangeReader reader;
    Status status = ranges_open(job, path, &reader);
    const bool exists = status == LAMINA_OK && reader.size >= 0;
    if (exists)
        status = check_owner(solver, &reader);
    ranges_close(&reader);
    TRY(job_agree(job, status)); /* NFS keeps a removed file under another name while any rank has it open */
    return job_agree(job, exists && job->rank == 0 ? remove_file(&job->error, path) : LAMINA_OK);
}
