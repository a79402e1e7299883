/* Words as numbers, in all the ways that C and Fortran print one. */
#ifndef LAMINA_IO_TEXT_VALUES_H
#define LAMINA_IO_TEXT_VALUES_H

#include "io/text/place.h"
#include "io/text/words.h"

/* Digits with an optional sign. A number too large for 64 bits reads as the largest. */
bool word_to_integer(Slice word, int64_t *value);

/* The same, or a whole number printed as a real one with all its digits: 12.0 or 1.20e+01, but not 1.2e+02. */
bool word_to_whole(Slice word, int64_t *value);

/* It may be NaN or infinite. A comma may stand for the point. */
bool word_to_real(Slice word, double *value);

/* Whether it could be one number with its thousands set off, such as 1,234.5 where `group` is a comma. */
bool word_is_grouped(Slice word, char group, char point);

/* Refuses all but a finite number. */
Status value_read(Place place, Slice word, double *value);

/* The indices that a file may give for a row or a column. */
typedef struct IndexRule {
    const char *name;
    int64_t size;
    int64_t base;
    const char *cure; /* for one that is out of range, or NULL for the usual */
} IndexRule;

/* `index` counts from 0. */
Status index_read(Place place, IndexRule rule, Slice word, int64_t *index);

#endif
