/* Writing HTML, in which only a format is markup. */
#ifndef LAMINA_APP_PAGE_HTML_H
#define LAMINA_APP_PAGE_HTML_H

#include "common/common.h"

#include <stdio.h>

/* printf, but whatever %s brings stays text, in an element or between an attribute's quotes. It must be UTF-8.
 * Characters that would not show, or would turn the text around, appear as \xNN. The only other conversions are %%,
 * and %d, %e, %f and %g with a precision in digits. A failure is left in ferror(). */
void html(FILE *out, const char *format, ...) PRINTF_LIKE(2);

#endif
