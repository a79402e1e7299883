/* Keeping a file as NAME.previous. */
#ifndef LAMINA_IO_WRITE_PREVIOUS_H
#define LAMINA_IO_WRITE_PREVIOUS_H

#include "base/status.h"

#include <limits.h>

/* Renames the regular file `path`, and sets `previous` to its new name. A file that has that name and other bytes first
 * moves to the lowest free NAME.previous.N. After a failure `path` is where it was, and `previous` is empty. */
Status previous_keep(Error *error, const char *path, char previous[PATH_MAX]);

#endif
