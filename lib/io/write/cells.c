#include "io/write/cells.h"

#include "base/integer.h"
#include "sparse/assembly/balance.h"

/* How many of a row's columns, which ascend, are less than `bound`. */
static int64_t count_below(const int32_t *column, int64_t length, int64_t bound) {
    if (column[length - 1] < bound)
        return length;
    int64_t low = 0;
    for (int64_t high = length; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (column[middle] < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The local number of the first ghost to the right of the owned columns. */
static int64_t first_right_ghost(const DistMatrix *matrix) {
    const int64_t ghosts = dist_matrix_ghosts(matrix);
    const int64_t first = matrix->columns.first;
    int64_t left = 0;
    for (int64_t step = INT64_C(1) << 30; step > 0; step /= 2)
        if (left + step <= ghosts && matrix->ghost[left + step - 1] < first)
            left += step;
    return matrix->local.owned_columns + left;
}

/* A row stores its owned columns, then the ghosts to their left, then those to their right. The odd row of a real
 * equivalent reads b, a for each entry a + bi. */
void cells_list(const DistMatrix *matrix, int64_t first, int64_t count, Cell *cells) {
    const Csr *csr = &matrix->local;
    const int shift = matrix->is_complex;
    const int64_t right = first_right_ghost(matrix);
    const int64_t start = first << (2 * shift);
    const int64_t near = count > 0 ? nearest_total(csr->row_begin, csr->rows, start) : 0;
    int64_t row = count > 0 ? (near - (csr->row_begin[near] > start)) >> shift : 0;
    for (int64_t cell = first; cell < first + count; row++) {
        const int64_t before = cells_before_row(matrix, row);
        const int64_t end = smaller(cells_before_row(matrix, row + 1), first + count);
        if (cell == end)
            continue;
        const int64_t *bounds = csr->row_begin + (row << shift) + shift;
        const int32_t *column = csr->column + bounds[0];
        const double *value = csr->value + bounds[0];
        const int64_t owned = count_below(column, bounds[1] - bounds[0], csr->owned_columns);
        const int64_t left = count_below(column, bounds[1] - bounds[0], right) - owned;
        for (; cell < end; cell++) {
            const int64_t place = (cell - before) << shift;
            const int64_t k = place < left ? owned + place : place < left + owned ? place - left : place;
            *cells++ =
                (Cell){(matrix->rows.first >> shift) + row, dist_matrix_global_column(matrix, column[k]) >> shift,
                       value[k + shift], shift ? value[k] : 0};
        }
    }
}
