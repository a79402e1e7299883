/* Where an output goes, as one rank sees it.
 *
 * A regular file is written as a draft beside it, which then takes its name. A device, a pipe or the process's own
 * standard output cannot be replaced, and is written directly. */
#ifndef LAMINA_IO_WRITE_TARGET_H
#define LAMINA_IO_WRITE_TARGET_H

#include "base/status.h"

#include <limits.h>

typedef struct Target {
    const char *path; /* as the user gave it */
    int file;         /* open for writing, or -1 */
    int standard;     /* the standard stream that `path` leads to, or -1 */
    bool direct;
    int mode;             /* of the file to replace, or -1 */
    char final[PATH_MAX]; /* with the symbolic links followed */
    char draft[PATH_MAX]; /* empty unless one exists */
} Target;

/* Finds out what `path` is and whether it may be written. Opens nothing. */
Status target_find(Error *error, const char *path, Target *target);

/* Removes the drafts of this file that killed jobs have left. */
void target_sweep(const Target *target);

Status target_open(Error *error, Target *target);

/* Closes the file, and gives a draft its final name once it is on the disk. Unless `previous` is NULL, a file that this
 * replaces is kept, and `previous` gets its name; an empty file is not. */
Status target_commit(Error *error, Target *target, char *previous);

/* Keeps the file that `path` leads to as target_commit() would, and puts nothing in its place. */
Status target_set_aside(Error *error, const char *path, char previous[PATH_MAX]);

/* Closes what is still open and removes a draft that was not committed. */
void target_discard(Target *target);

/* Writes the message for errno. */
Status fail_output(Error *error, const char *path);

#endif
