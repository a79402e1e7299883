/* A rank's entries as a file lists them: row by row, with global columns that ascend, and a complex one as one. */
#ifndef LAMINA_IO_WRITE_CELLS_H
#define LAMINA_IO_WRITE_CELLS_H

#include "sparse/matrix.h"

typedef struct Cell {
    int64_t row; /* global, from 0 */
    int64_t column;
    double real;
    double imaginary;
} Cell;

/* `row` counts this rank's rows of the user's matrix, and may be one past the last. */
static inline int64_t cells_before_row(const DistMatrix *matrix, int64_t row) {
    return matrix->is_complex ? matrix->local.row_begin[2 * row] / 4 : matrix->local.row_begin[row];
}

/* This rank's cells from number `first` on. */
void cells_list(const DistMatrix *matrix, int64_t first, int64_t count, Cell *cells);

#endif
