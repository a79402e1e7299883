/* Arguments of the kernels that find a matrix's traits. */
#ifndef LAMINA_SETUP_ARGUMENTS_EXAMINATION_H
#define LAMINA_SETUP_ARGUMENTS_EXAMINATION_H

#include "setup/arguments/rows.h"

enum {
    COUNT_ASYMMETRY,
    COUNT_POSITIVE,
    COUNT_NEGATIVE,
    COUNT_EMPTY,
    COUNT_OUTWEIGHED,
    COUNT_UNBALANCED,
    COUNT_HELD,
    COUNT_FAINTLY_HELD,
    COUNT_FIXED,
    COUNT_PENALTY,
    COUNT_MULTIPLIER,
    COUNT_FIXED_HASHES,
    ROW_COUNTS
};
enum { SIZE_SKEW, SIZE_COMPLEX_SKEW, SIZE_BESIDE_DIAGONAL, ROW_SIZES };
/* A least value is kept as the most of its negative. */
enum {
    MOST_NORM,
    LEAST_NORM,
    MOST_DIAGONAL,
    LEAST_DIAGONAL_VALUE,
    MOST_LENGTH,
    LEAST_LENGTH,
    MOST_LARGEST,
    LEAST_LARGEST,
    MOST_SCALE,
    LEAST_SCALE,
    MOST_REACH,
    MOST_SCALED_NORM,
    LEAST_COUPLING,
    ROW_EXTREMES
};

/* What some rows show of their matrix. */
typedef struct RowSummary {
    uint64_t counts[ROW_COUNTS];
    double sizes[ROW_SIZES];
    double extremes[ROW_EXTREMES];
} RowSummary;

/* Of the `count` rows, or summaries in `from`, an item takes every `parts`th. */
typedef struct Examination {
    Rows rows;
    int64_t first_row; /* this rank's, in the whole matrix */
    int64_t first_column;
    int32_t owned_columns;
    const int64_t *ghost;
    bool is_complex;
    double *row_scales; /* may be NULL */
    const RowSummary *from;
    RowSummary *to;
    int64_t count;
    int64_t parts;
} Examination;

#endif
