/* Arguments of the kernels that find the rows which fix or tie unknowns, and take them out. */
#ifndef LAMINA_SETUP_ARGUMENTS_CONSTRAINTS_H
#define LAMINA_SETUP_ARGUMENTS_CONSTRAINTS_H

#include "setup/arguments/rows.h"

/* An identity or penalty row fixes its unknown. A multiplier's row is short and has no diagonal. A positive role is one
 * more than the number of the tie that the unknown is the slave of. */
enum { ROW_FREE = 0, ROW_FIXED = -1, ROW_MULTIPLIER = -2, MAX_TIE_NONZEROS = 32 };

typedef struct RowRoles {
    Rows rows;
    bool has_multipliers;
    double least_penalty; /* a row with couplings and a smaller diagonal is free */
    int32_t *role;        /* for each column */
    int64_t *marks;
} RowRoles;

/* A row that `amendment` has nonzeros in takes those. */
typedef struct Amending {
    Rows from;
    int32_t owned_columns;
    const int32_t *ghost_place; /* the new column of each of from's ghosts */
    Rows amendment;
    Rows to;
} Amending;

typedef struct Clearing {
    Rows rows;
    const int32_t *is_cleared; /* for each column */
    double diagonal;
    double *to;
} Clearing;

#define CLEARED_VALUE(is_cleared, diagonal, row, column, value)                                                        \
    (((is_cleared)[row] | (is_cleared)[column]) == 0 ? (value) : (row) == (column) ? (diagonal) : 0)

#endif
