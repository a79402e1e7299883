/* Text for messages. */
#ifndef LAMINA_BASE_TEXT_H
#define LAMINA_BASE_TEXT_H

#include "base/macros.h"

#include <stddef.h>
#include <stdint.h>

/* Returned by value, so that `text_count(n).text` can stand in an argument list. */
typedef struct ShortText {
    char text[32];
} ShortText;

ShortText text_count(int64_t count); /* 1,234,567 */
ShortText text_bytes(int64_t bytes); /* 1.18 MiB */

/* snprintf for text that may be cut short. */
void text_format(char *out, size_t size, const char *format, ...) PRINTF_LIKE(3);

/* Copies `text`, writing each control character as \xNN. */
void text_escape(char *out, size_t size, const char *text);
/* The same for each byte outside printable ASCII. */
void text_escape_to_ascii(char *out, size_t size, const char *text);

#endif
