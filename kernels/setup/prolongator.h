/* The prolongator P = (I - damping D^-1 A) T U^-1. T holds each node's near-nullspace in its aggregate's column, and
 * the block-diagonal U is the Cholesky factor of T'T, which is also the coarse level's near-nullspace. */

SETUP_FUNCTION double mode_at(const double *near_nullspace, int64_t node, int32_t area, int32_t k) {
    return near_nullspace != NULL ? near_nullspace[node * area + k] : 1;
}

SETUP_KERNEL(place_near_nullspace, Prolongation) {
    const Rows t = with->rows;
    const bool is_member = with->aggregate[item] != NO_AGGREGATE;
    if (t.column == NULL) {
        t.begin[item] = is_member;
    } else if (is_member) {
        t.column[t.begin[item]] = with->aggregate[item];
        for (int32_t k = 0; k < block_area(t); k++)
            block_at(t, t.begin[item])[k] = mode_at(with->near_nullspace, item, block_area(t), k);
    }
}

/* `rows` is T'T. A vector that depends on the earlier ones within this aggregate gets zeros. */
SETUP_KERNEL(factor_gram, Prolongation) {
    const int32_t n = with->rows.width;
    const double *gram = block_at(with->rows, with->rows.begin[item]);
    double *u = with->near_nullspace + item * n * n;
    double *inverse = with->inverse_factor + item * n * n;
    for (int32_t i = 0; i < n; i++) {
        double pivot = gram[i * n + i];
        for (int32_t k = 0; k < i; k++)
            pivot -= u[k * n + i] * u[k * n + i];
        const double scale = pivot > 1e-12 * gram[i * n + i] ? 1 / sqrt(pivot) : 0;
        for (int32_t j = 0; j < n; j++) {
            double rest = gram[i * n + j];
            for (int32_t k = 0; k < i; k++)
                rest -= u[k * n + i] * u[k * n + j];
            u[i * n + j] = j >= i ? scale * rest : 0;
        }
        for (int32_t row = 0; row < n; row++) {
            double rest = row == i ? 1 : 0;
            for (int32_t k = row; k < i; k++)
                rest -= inverse[row * n + k] * u[k * n + i];
            inverse[row * n + i] = scale * rest;
        }
    }
}

/* With damping, `rows` come holding A T. */
SETUP_KERNEL(finish_prolongator, Prolongation) {
    const Rows p = with->rows;
    const int32_t n = p.width;
    FOR_EACH_BLOCK (entry, p, item) {
        const bool is_own = p.column[entry] == with->aggregate[item];
        for (int32_t i = 0; i < p.height; i++) {
            double *row = p.value + (entry * p.height + i) * n;
            const double factor = with->damping * with->inverse_diagonal[item * p.height + i];
            for (int32_t j = 0; j < n; j++)
                row[j] = (is_own ? mode_at(with->near_nullspace, item, block_area(p), i * n + j) : 0) - factor * row[j];
            for (int32_t j = n - 1; with->inverse_factor != NULL && j >= 0; j--) {
                double sum = 0;
                for (int32_t k = 0; k <= j; k++)
                    sum += row[k] * with->inverse_factor[((int64_t)p.column[entry] * n + k) * n + j];
                row[j] = sum;
            }
        }
    }
}
