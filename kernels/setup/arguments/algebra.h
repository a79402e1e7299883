/* Arguments of the kernels that select, permute, multiply and transpose rows. */
#ifndef LAMINA_SETUP_ARGUMENTS_ALGEBRA_H
#define LAMINA_SETUP_ARGUMENTS_ALGEBRA_H

#include "setup/arguments/rows.h"

typedef struct RowChoice {
    Rows from;
    int32_t owned_columns;
    int64_t *marks;
    int32_t *list;
    int32_t *place; /* for each column: one more than its new number, or 0 where it is dropped */
    Rows to;
} RowChoice;

typedef struct NodeMerge {
    Rows from;
    int32_t owned_columns;
    const int32_t
        *ghost_place; /* of each ghost column: its node's column times the block size, plus its place in the node */
    Rows to;
} NodeMerge;

enum { PADDING_ROW = -1, MAX_RANKED_ROW = 512, RANKED_AT_ONCE = 16 };

typedef struct Permuting {
    Rows from;
    const int32_t *source; /* of each new row, or PADDING_ROW */
    const int32_t *place;  /* the new number of each column */
    const int32_t *target; /* or else the new row of each old one, where its new columns lie already */
    Rows to;
    int32_t node_rows; /* of `to`, if it has padding */
} Permuting;

/* A padding row takes the diagonal of a row of its node, and so brings no new scale or sign. */
#define PADDING_VALUE(diagonal) ((diagonal) != 0 ? (diagonal) : 1)

typedef struct Scaling {
    Rows rows;
    const double *row_divisors;
    const double *column_divisors; /* or NULL */
    int32_t block_size;            /* the rows of one unknown */
    double *to;
} Scaling;

/* A row's new columns in their old order, and where each of them goes. */
typedef struct RankedRow {
    int32_t key[MAX_RANKED_ROW];
    int32_t rank[MAX_RANKED_ROW];
    int64_t length;
} RankedRow;

/* out = left right. With `aggregate`, the right factor is the tentative prolongator, which then has no rows. */
typedef struct SparseProduct {
    Rows left;
    StackedRows right;
    int32_t owned_columns;
    const int32_t *ghost_column; /* in `out`, of each ghost column of right.own */
    const int32_t *aggregate;
    const uint8_t *link;
    const double *near_nullspace;
    Rows out;
    bool repeats; /* a right row may hold a column more than once; only between single values */
    bool sorted;
    int32_t least; /* a launch takes the rows of `out` with more nonzeros than this, and at most `most` */
    int32_t most;
    int32_t slot_bits;
} SparseProduct;

typedef struct Renaming {
    Rows from;
    const int32_t *name; /* of each column, or NO_AGGREGATE */
    Rows to;
} Renaming;

/* The count of a row that has more nonzeros than a launch could hold. */
enum { ROW_OVERFLOWED = -1, MAX_LANES = 32 };

typedef struct LaneTerm {
    double value;
    uint32_t slot;
    uint32_t unused;
} LaneTerm;

/* A team's scratch: a count, a list, a LaneTerm for each lane, and for each slot a key and so many values. */
static inline int64_t row_table_bytes(const SparseProduct *product, int32_t lanes, int32_t values) {
    return 8 * (1 + (int64_t)product->most + lanes) + lanes * (int64_t)sizeof(LaneTerm) +
           ((4 + 8 * (int64_t)values) << product->slot_bits);
}

typedef struct Transposition {
    StackedRows from;
    int32_t *dealt;
    int64_t *source;
    Rows to;
} Transposition;

#endif
