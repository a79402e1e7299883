/* Sparse rows, and the arguments of the kernels on plain arrays. */
#ifndef LAMINA_SETUP_ARGUMENTS_ROWS_H
#define LAMINA_SETUP_ARGUMENTS_ROWS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_BLOCK_SIZE = 8, SCAN_CHUNK = 64, NO_AGGREGATE = -1 };

/* Block rows. Nonzero e is `height` by `width` values, row by row, in block column column[e]. A kernel that makes rows
 * runs twice: without `column` it leaves each row's length in `begin`, and after a scan of those it fills them. */
typedef struct Rows {
    int64_t *begin;
    int32_t *column;
    double *value;
    int32_t count;
    int32_t height;
    int32_t width;
} Rows;

/* Rows of this width, and of height 1, are the real equivalent of a complex matrix in `count` and `begin` alone.
 * `value` has each complex number once, and `column` the column of its real part. Only what reads through
 * complex_rows.h or strands takes them. */
enum { COMPLEX_WIDTH = 0 };

typedef struct ComplexExpansion {
    Rows from;
    Rows to; /* without `column` where only the values are new */
} ComplexExpansion;

/* A rank's own rows, and then those that it has from other ranks. */
typedef struct StackedRows {
    Rows own;
    Rows received;
} StackedRows;

typedef struct Words {
    uint32_t *to;
    const uint32_t *from;
    const int32_t *index;
    int32_t item_words;
} Words;

typedef struct Reals {
    void *to;
    const double *from;
    double scale;
    bool single;
} Reals;

typedef struct Scan {
    int64_t *items;
    int64_t count;
    int64_t *chunks;
} Scan;

#endif
