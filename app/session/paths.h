/* The files that a command line names. */
#ifndef LAMINA_APP_SESSION_PATHS_H
#define LAMINA_APP_SESSION_PATHS_H

#include "session/session.h"

/* Collective. Refuses, before any long work, inputs that cannot be read and outputs that cannot or must not be written.
 */
lamina_status paths_check(Session *session);

/* Whether -o names the file of -x, which resumes a solve. */
bool paths_output_is_guess(const Options *options);

/* Whether `path` is /dev/null, under any name. */
bool paths_is_null_device(const char *path);

/* The standard stream on which the summary stays out of every output, or NULL where there is none. */
FILE *paths_summary_stream(const Options *options);

#endif
