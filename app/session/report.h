/* --report: one JSON object that a command fills as it goes. --html draws the same object. Without either flag, and on
 * ranks other than 0, adding to it does nothing. A number that is not finite becomes null. */
#ifndef LAMINA_APP_SESSION_REPORT_H
#define LAMINA_APP_SESSION_REPORT_H

#include "session/session.h"

void report_begin(Session *session);

void report_text(Session *session, const char *key, const char *value); /* NULL becomes null */
void report_number(Session *session, const char *key, double value);
/* Collective: the solver's own keys, and those of its last solve. */
lamina_status report_solver(Session *session);
void report_traits(Session *session, const lamina_matrix_traits *traits);
/* `obstacle` is why there is no candidate, or NULL. */
void report_dry_run(Session *session, const lamina_preview *dry_run, const char *obstacle);
void report_bench(Session *session, const lamina_bench_result *result);
void report_profile(Session *session, const lamina_profile_row *rows, size_t count);
void report_available(Session *session, const lamina_device_info *devices, size_t count);
void report_libraries(Session *session, const lamina_library_info libraries[LAMINA_LIBRARIES]);

/* Collective. Adds what the session knows (matrix, devices, times, settings) and writes the file. */
lamina_status report_write(Session *session);

/* Collective. Writes rank 0's `file` and frees it. There, NULL stands for a text that memory did not suffice for. */
lamina_status report_save(Session *session, const char *path, char *file);

#endif
