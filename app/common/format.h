/* Numbers and names as people read them. Results come by value, so `format_count(n).text` can be an argument. */
#ifndef LAMINA_APP_COMMON_FORMAT_H
#define LAMINA_APP_COMMON_FORMAT_H

#include "common/common.h"

#include <stdarg.h>

typedef struct Phrase {
    char text[64];
} Phrase;

/* Holds any path, with a sentence around it. */
typedef struct Line {
    char text[8192];
} Line;

Phrase format_count(int64_t count);                     /* 1,234,567 */
Phrase format_counted(int64_t count, const char *noun); /* 1 rank, 2 ranks */
Phrase format_bytes(int64_t bytes);                     /* 1.18 MiB */
Phrase format_seconds(double seconds);                  /* 41.3 us, 2.50 s, 3 min 20 s */

/* printf, cut short if need be, with each control character written as \xNN: a file's name cannot move the cursor. */
Line format_line(const char *format, ...) PRINTF_LIKE(1);
Line format_line_from(const char *format, va_list arguments);

/* gmres(30) with ilu. `restart` may be 0, and `preconditioner` NULL. */
Line format_method(const char *method, int32_t restart, const char *preconditioner);

/* Writes each byte outside printable ASCII as \xNN. */
Line format_ascii(const char *text);

#endif
