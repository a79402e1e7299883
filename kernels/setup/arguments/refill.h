/* Arguments of the kernels that bring new values to where the old ones lay. */
#ifndef LAMINA_SETUP_ARGUMENTS_REFILL_H
#define LAMINA_SETUP_ARGUMENTS_REFILL_H

#include "portable/tile_format.h"
#include "setup/arguments/rows.h"

/* A tag stands for the number of a nonzero, and passes through any code that only moves values, as a float or as a
 * double. It is a negative normal float, so zero and whatever else is not negative stand for no nonzero. */
#define FIRST_TAG_BITS 0x80800000U
enum { MAX_TAGS = 0x7f000000 };

typedef struct Tagging {
    Rows rows;
    const int32_t *is_cleared;  /* for each column, or NULL */
    const int32_t *source;      /* of each row: PADDING_ROW for one that shares another's tag; or NULL */
    const double *row_divisors; /* or NULL, as are the next two then */
    const double *column_divisors;
    double *factors; /* by the tags' numbers */
} Tagging;

typedef struct Refilling {
    const SliceHeader *slices;
    int32_t planes;
    bool single;
    void *to;    /* the payload, or an array of doubles */
    float *tags; /* one for each real that `to` has room for */
    const double *from;
    const double *factors; /* or NULL */
    double scale;
} Refilling;

/* The caller's rows, with local columns in any order, and the same rows as they are stored. */
typedef struct Placing {
    Rows caller;
    Rows to;
    bool is_complex;
} Placing;

#endif
