/* The arguments of the SpMV, and what it does with a finished row.
 *
 * A launch multiplies `count` slices from slice `first` on. Its payload operand begins `origin` PAYLOAD_UNITs into the
 * matrix, and there are `items` value codes, in a block form so many rows, or in patches so many columns. Each slice,
 * and after them each split row, has a partial sum of its own, so that the sums do not depend on how the work is cut
 * into launches and groups.
 *
 * With FLAG_SMOOTH the diagonal operand holds inverses, the matrix is square, and y is not x.
 *
 * spmm multiplies `columns` columns, and forms no sums. Its own gate stays open: it leaves a column
 * alone unless scalar `held` of that column is zero, where the columns' scalars are `step` apart. Their piece sums are
 * `stride` apart, the columns of x are `source_pitch` apart, and `value` is the size of a real. */
#ifndef LAMINA_PORTABLE_SPMV_OPERANDS_H
#define LAMINA_PORTABLE_SPMV_OPERANDS_H

#include "portable/kernel_table.h"
#include "portable/patch_format.h"
#include "portable/tile_format.h"

enum { SPMM_COLUMNS = 8 /* that one group of a GPU takes */ };

enum SpmvOperand {
    SPMV_X,
    SPMV_Y,
    SPMV_W,
    SPMV_DIAGONAL,
    SPMV_PIECE_SUMS,
    SPMV_SLICES,
    SPMV_PATTERNS,
    SPMV_CODE_VALUES,
    SPMV_PAYLOAD,
    SPMV_SPLIT_ROWS
};

/* Of reals, or of a CPU's lanes. */
#define SMOOTHED(x, weight, d, w, product) ((x) + (real)(weight) * (d) * ((w) - (product)))

#ifdef DEVICE_FUNCTION
typedef struct RowSums {
    real w_y;
    real y_y;
} RowSums;

DEVICE_FUNCTION bool needs_w(int32_t flags) {
    return (flags & (FLAG_RESIDUAL | FLAG_SUM_W_Y | FLAG_SMOOTH)) != 0;
}

DEVICE_FUNCTION bool needs_diagonal(int32_t flags) {
    return (flags & (FLAG_JACOBI | FLAG_SMOOTH)) != 0;
}

/* Returns the row's y. */
DEVICE_FUNCTION real finish_row(int32_t flags, real product, real w, real divisor, RowSums *sums) {
    const real result = (flags & FLAG_RESIDUAL) != 0 ? w - product : product;
    sums->w_y += w * result;
    sums->y_y += result * ((flags & FLAG_JACOBI) != 0 ? result / divisor : result);
    return result;
}

#define INPUT(slot, item) OPERAND(const real, slot)[item]
#define OUTPUT(slot, item) OPERAND(real, slot)[item]

#define FINISH_ONE_ROW(parameters, row, product, sums)                                                                 \
    do {                                                                                                               \
        const int32_t flags_ = (parameters).flags;                                                                     \
        const real w_ = needs_w(flags_) ? INPUT(SPMV_W, row) : 0;                                                      \
        const real d_ = needs_diagonal(flags_) ? INPUT(SPMV_DIAGONAL, row) : 1;                                        \
        if ((flags_ & FLAG_SMOOTH) != 0)                                                                               \
            OUTPUT(SPMV_Y, row) = SMOOTHED(INPUT(SPMV_X, row), (parameters).weight, d_, w_, product);                  \
        else                                                                                                           \
            OUTPUT(SPMV_Y, row) = finish_row(flags_, product, w_, d_, sums);                                           \
    } while (0)

/* Where y.y goes: it is the second sum only if w.y is the first. */
DEVICE_FUNCTION int32_t y_y_offset(KernelParameters parameters) {
    return (parameters.flags & FLAG_SUM_W_Y) != 0 ? parameters.stride : 0;
}
#endif

#endif
