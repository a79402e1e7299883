/* --html: the report of a solve as one page that needs no other file and runs no script. */
#ifndef LAMINA_APP_PAGE_PAGE_H
#define LAMINA_APP_PAGE_PAGE_H

#include "common/pattern.h"

#include <jansson.h>

/* Every page ends with this, the version and the closing tags. */
#define PAGE_SIGNATURE "<footer class=\"note\">Lamina "

/* Along the short side of a pattern, so that a thin matrix is more than a line. */
enum { PAGE_LEAST_CELLS = PATTERN_MOST_CELLS / 4 };

/* `permuted` is the pattern in the solver's order, or NULL if that is the file's. Returns a text that the caller frees,
 * or NULL without memory. */
char *page_render(const json_t *report, const Pattern *given, const Pattern *permuted);

#endif
