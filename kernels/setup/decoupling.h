/* A reservoir's pressure equations. An item is a cell. */

/* Quasi-IMPES: the combination of the cell's equations in which its own other unknowns cancel. The largest weight is 1,
 * so that the result is still a balance of fluxes, and close to symmetric. */
SETUP_FUNCTION void find_pressure_weights(const Decoupling *with, int64_t cell, double *weights) {
    const Rows a = with->a;
    const int32_t n = a.height;
    const int64_t own = find_column(a, a.begin[cell], a.begin[cell + 1], (int32_t)cell);
    double inverse[MAX_BLOCK_SIZE * MAX_BLOCK_SIZE];
    const bool is_regular = own < a.begin[cell + 1] && a.column[own] == cell &&
                            invert_pivot(block_at(a, own), block_at(a, own), n, 0, 1e-14, inverse);
    double largest = 0;
    for (int32_t i = 0; i < n; i++) {
        weights[i] = is_regular ? inverse[with->pressure * n + i] : 1;
        largest = fmax(largest, fabs(weights[i]));
    }
    for (int32_t i = 0; i < n; i++)
        weights[i] /= largest;
}

SETUP_KERNEL(decouple_cell, Decoupling) {
    const int32_t n = with->a.height;
    double *weights = with->restriction.value + item * n;
    find_pressure_weights(with, item, weights);
    for (int32_t i = 0; i < n; i++)
        with->prolongation.value[item * n + i] = i == with->pressure;
    with->restriction.begin[item + 1] = item + 1;
    with->restriction.column[item] = (int32_t)item;
    FOR_EACH_BLOCK (entry, with->a, item) {
        double sum = 0;
        for (int32_t i = 0; i < n; i++) {
            const double value = block_at(with->a, entry)[i * n + with->pressure];
            with->columns[entry * n + i] = value;
            sum += weights[i] * value;
        }
        with->combined[entry] = sum;
    }
}
