/* Regular files that several ranks use at once. */
#ifndef LAMINA_IO_FILE_H
#define LAMINA_IO_FILE_H

#include "base/job.h"

#include <sys/stat.h>

/* Collective: whether every rank has opened the file that rank 0 has. A path on a host's own disk, or one like
 * /dev/stdin, means something else to another rank. `facts` is NULL on a rank that could not open it. */
bool file_is_common(const Job *job, const struct stat *facts);

/* Collective: whether the ranks may write neighbouring bytes of a file that each has open. NFS clients widen a write
 * to whole pages, and so can zero what another host has written. */
bool file_is_coherent(const Job *job, int file);

/* All of `count` bytes, or false with errno set: to ENODATA where the file ends too soon. */
bool file_read_fully(int file, int64_t place, char *bytes, int64_t count);
/* The same with a message. */
Status file_read_at(Error *error, const char *path, int file, int64_t place, char *bytes, int64_t count);

Status fail_input(Error *error, const char *path, const char *cause);

#endif
