/* The files that a command line names. */
#ifndef LAMINA_APP_PATHS_H
#define LAMINA_APP_PATHS_H

#include "session.h"

/* Collective. Refuses, before any long work, inputs that cannot be read and outputs that cannot or must not be written.
 */
lamina_status paths_check(Session *session);

/* Either may be NULL. */
bool paths_name_one_file(const char *one, const char *other);

/* Whether `path` is /dev/null, under any name. */
bool paths_is_null_device(const char *path);

/* The standard stream on which the summary stays out of every output, or NULL where there is none. */
FILE *paths_summary_stream(const Options *options);

#endif
