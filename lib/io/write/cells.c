#include "io/write/cells.h"

#include "base/integer.h"
#include "sparse/assembly/balance.h"
#include "sparse/row_order.h"

/* The odd row of a real equivalent reads b, a for each entry a + bi. */
void cells_list(const DistMatrix *matrix, int64_t first, int64_t count, Cell *cells) {
    const Csr *csr = &matrix->local;
    const int shift = matrix->is_complex;
    const int64_t start = first << (2 * shift);
    const int64_t near = count > 0 ? nearest_total(csr->row_begin, csr->rows, start) : 0;
    int64_t row = count > 0 ? (near - (csr->row_begin[near] > start)) >> shift : 0;
    for (int64_t cell = first; cell < first + count; row++) {
        const int64_t before = cells_before_row(matrix, row);
        const int64_t end = smaller(cells_before_row(matrix, row + 1), first + count);
        if (cell == end)
            continue;
        const int64_t last = (row << shift) + shift;
        const RowOrder order = row_order(matrix, last);
        for (; cell < end; cell++) {
            const int64_t k = row_order_entry(order, (cell - before) << shift);
            *cells++ = (Cell){(matrix->rows.first >> shift) + row,
                              dist_matrix_global_column(matrix, csr_column(csr, last, k)) >> shift,
                              csr_value(csr, last, k + shift), shift ? csr_value(csr, last, k) : 0};
        }
    }
}
