/* The inverse of the coarsest matrix, by Gauss-Jordan elimination without row exchanges. */

/* `to` becomes the matrix with every entry stored, as rows of single values. */
SETUP_KERNEL(spread_dense, Elimination) {
    const int32_t n = with->to.count, block_size = with->from.height;
    double *row = with->to.value + item * n;
    for (int32_t j = 0; j < n; j++) {
        with->to.column[item * n + j] = j;
        row[j] = 0;
    }
    FOR_EACH_BLOCK (entry, with->from, item / block_size)
        for (int32_t j = 0; j < block_size; j++)
            row[with->from.column[entry] * block_size + j] =
                block_at(with->from, entry)[item % block_size * block_size + j];
    with->to.begin[item + 1] = (item + 1) * n;
}

/* One step, from `before` to `to`. A pivot that is only rounding marks a null vector: its row and column become zero,
 * which leaves a generalised inverse. */
SETUP_KERNEL(eliminate, Elimination) {
    const int32_t n = with->to.count, k = with->pivot;
    const double *pivot_row = with->before + (int64_t)k * n, *own = with->before + item * n;
    const double inverse = fabs(pivot_row[k]) > 1e-14 * n * with->magnitude[k] ? 1 / pivot_row[k] : 0;
    const double kept = item == k ? 0 : 1, factor = item == k ? inverse : -own[k] * inverse;
    double *next = with->to.value + item * n;
    FOR_EACH_LANE (j, n)
        next[j] = j == k ? factor : kept * own[j] + factor * pivot_row[j];
}
