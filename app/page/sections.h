/* The sections of the page, each in a file of its own. */
#ifndef LAMINA_APP_PAGE_SECTIONS_H
#define LAMINA_APP_PAGE_SECTIONS_H

#include "common/pattern.h"
#include "page/html.h"
#include "page/values.h"

extern const char page_style[];

void page_convergence(FILE *out, const json_t *report);
void page_matrix(FILE *out, const json_t *report, const Pattern *given, const Pattern *permuted);
void page_times(FILE *out, const json_t *report);
bool page_devices(FILE *out, const json_t *report); /* false without memory */

#endif
