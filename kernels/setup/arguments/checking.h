/* Arguments of the kernels of a residual check on the device, and of the corrections round it. */
#ifndef LAMINA_SETUP_ARGUMENTS_CHECKING_H
#define LAMINA_SETUP_ARGUMENTS_CHECKING_H

#include "setup/arguments/rows.h"

typedef struct Checking {
    Rows a;
    const double *b;
    double *x; /* with its ghosts */
    double *r;
    double *bound;        /* on the magnitude of each row's residual, whether it is rounded or not */
    const int32_t *fixed; /* the rows that fix their unknowns */
} Checking;

/* Of some items of a vector, as it stands and divided by the rows' scales. */
typedef struct VectorSummary {
    double squares[2];
    double largest[2];
} VectorSummary;

/* Of the `count` values an item takes every `parts`th. */
typedef struct Measuring {
    const double *values;
    const double *scales; /* or NULL */
    int64_t count;
    int64_t parts;
    VectorSummary *to;
} Measuring;

/* Between a vector in the caller's order and one that a method works on. */
typedef struct Conveying {
    double *given;
    double *own;
    const int32_t *source;  /* the given row of each own one; negative for padding and for an eliminated unknown */
    const double *divisors; /* for each own row, or NULL */
    double factor;
} Conveying;

typedef enum ContrastKind {
    CONTRAST_MOST_INTERIOR,
    CONTRAST_LEAST_INTERIOR,
    CONTRAST_JUMP,
    CONTRAST_SCALED_JUMP,
    CONTRAST_GROUP,
    CONTRAST_STEP_GROUP,
    CONTRAST_CUT_GROUP
} ContrastKind;

/* Where the coefficients differ by less, a residual does not hide an error. */
enum { LEAST_CONTRAST = 1000, LEAST_GROUP_CONTRAST = 10000 };

typedef struct ContrastSearch {
    Rows rows;
    const double *scales; /* of the rows, or NULL where all have the next */
    double level;
    double sign; /* of the diagonal in the rows that count, or 0 */
    int32_t block_size;
    ContrastKind kind;
    int32_t stride;      /* between sampled rows */
    int32_t wide_stride; /* between those of them whose groups may be large */
    bool rows_differ;    /* in their scales, by LEAST_CONTRAST */
    bool hides_steps;    /* the rows may have been scaled, so a stiff zone is to be told by its couplings */
} ContrastSearch;

#endif
