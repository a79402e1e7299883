/* A row of a DistMatrix in the order of its global columns, which is the same on any number of ranks. */
#ifndef LAMINA_SPARSE_ROW_ORDER_H
#define LAMINA_SPARSE_ROW_ORDER_H

#include "sparse/matrix.h"

/* A row stores its owned columns in nonzeros [owned, below), the ghosts below them in [below, above), and those above
 * them in [above, end). */
typedef struct RowOrder {
    int64_t owned;
    int64_t below;
    int64_t above;
    int64_t end;
} RowOrder;

/* The first of a row's nonzeros from `begin` on that lies in a ghost column of at least this global index. */
static inline int64_t first_ghost_from(const DistMatrix *matrix, int64_t row, int64_t begin, int64_t global) {
    const Csr *csr = &matrix->local;
    int64_t end = csr->row_begin[row + 1];
    while (begin < end) {
        const int64_t middle = begin + (end - begin) / 2;
        const int32_t ghost = csr_column(csr, row, middle) - csr->owned_columns;
        if (ghost < 0 || matrix->ghost[ghost] < global)
            begin = middle + 1;
        else
            end = middle;
    }
    return end;
}

static inline RowOrder row_order(const DistMatrix *matrix, int64_t row) {
    const Csr *csr = &matrix->local;
    const int64_t begin = csr->row_begin[row], end = csr->row_begin[row + 1];
    if (begin == end || csr_column(csr, row, end - 1) < csr->owned_columns)
        return (RowOrder){begin, end, end, end};
    const int64_t below = first_ghost_from(matrix, row, begin, 0);
    return (RowOrder){begin, below, first_ghost_from(matrix, row, below, matrix->columns.first), end};
}

/* The nonzero with `place` lower global columns before it. */
static inline int64_t row_order_entry(RowOrder order, int64_t place) {
    const int64_t ghosts_below = order.above - order.below, entry = order.owned + place;
    return place < ghosts_below ? order.below + place : entry < order.above ? entry - ghosts_below : entry;
}

#endif
