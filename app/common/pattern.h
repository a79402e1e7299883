/* Where a matrix's nonzeros lie, on a grid that is small enough to draw. */
#ifndef LAMINA_APP_COMMON_PATTERN_H
#define LAMINA_APP_COMMON_PATTERN_H

#include "common/common.h"

enum { PATTERN_MOST_CELLS = 128, PATTERN_SHADES = 4 };

typedef struct Pattern {
    int32_t height;
    int32_t width;
    int64_t cell_rows, cell_columns;                         /* the most that a cell covers */
    int64_t counts[PATTERN_MOST_CELLS * PATTERN_MOST_CELLS]; /* as from lamina_matrix_pattern() */
} Pattern;

/* An empty grid in the matrix's proportions, with `least` to `most` cells a side, but none smaller than a matrix
 * element. */
void pattern_shape(Pattern *pattern, const lamina_matrix_info *info, int32_t most, int32_t least);

int64_t pattern_fullest(const Pattern *pattern);

/* 0 for an empty cell, up to PATTERN_SHADES. Each shade is for a quarter of the nonzeros of the one above, and a single
 * nonzero still shows. */
int pattern_shade(int64_t count, int64_t fullest);

#endif
