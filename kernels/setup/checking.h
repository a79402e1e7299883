/* The residual check on a device. It reads the caller's rows as plain CSR, and shares nothing with the tiles. */

/* An item is a row. What each product and each sum lose to rounding is summed apart, as `lost`. */
SETUP_KERNEL(check_row, Checking) {
    double sum = with->b[item];
    double lost = 0;
    double size = fabs(sum);
    FOR_EACH_BLOCK (entry, with->a, item) {
        const double value = -with->a.value[entry], factor = with->x[with->a.column[entry]];
        const double term = value * factor, next = sum + term, taken = next - sum;
        lost += fma(value, factor, -term) + ((sum - (next - taken)) + (term - taken));
        size += fabs(term);
        sum = next;
    }
    const double growth = DBL_EPSILON * (row_length(with->a, item) + 1);
    with->r[item] = sum + lost;
    with->bound[item] = raised_to(fabs(sum + lost), fabs(sum)) + growth * growth * size;
}

/* An item is a fixed row. The unknown that meets it waits in r, since other rows may be reading x. */
SETUP_KERNEL(solve_fixed_row, Checking) {
    const int32_t row = with->fixed[item];
    double rest = with->b[row];
    double diagonal = 0;
    FOR_EACH_BLOCK (entry, with->a, row) {
        const int32_t column = with->a.column[entry];
        diagonal = column == row ? with->a.value[entry] : diagonal;
        rest -= column == row ? 0 : with->a.value[entry] * with->x[column];
    }
    with->r[row] = rest / diagonal;
}

SETUP_KERNEL(take_fixed_row, Checking) {
    with->x[with->fixed[item]] = with->r[with->fixed[item]];
}

SETUP_KERNEL(measure_vector, Measuring) {
    VectorSummary own = {{0, 0}, {0, 0}};
    for (int64_t i = item; i < with->count; i += with->parts) {
        const double plain = fabs(with->values[i]);
        const double sizes[2] = {plain, with->scales != NULL ? plain / with->scales[i] : plain};
        for (int32_t k = 0; k < 2; k++) {
            own.squares[k] += sizes[k] * sizes[k];
            own.largest[k] = raised_to(own.largest[k], sizes[k]);
        }
    }
    with->to[item] = own;
}

SETUP_FUNCTION double conveyed(const Conveying *with, int64_t row, double value) {
    return with->factor * (with->divisors != NULL ? value / with->divisors[row] : value);
}

SETUP_KERNEL(load_residual, Conveying) {
    with->own[item] = with->source[item] < 0 ? 0 : conveyed(with, item, with->given[with->source[item]]);
}

SETUP_KERNEL(add_correction, Conveying) {
    if (with->source[item] >= 0)
        with->given[with->source[item]] += conveyed(with, item, with->own[item]);
}
