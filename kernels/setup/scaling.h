/* Equilibration. An item is a row. */

/* The magnitudes outside the columns of the row's own unknown. */
SETUP_KERNEL(sum_couplings, Scaling) {
    const int32_t first = (int32_t)(item - item % with->block_size);
    double sum = 0;
    FOR_EACH_BLOCK (entry, with->rows, item)
        sum += (uint32_t)(with->rows.column[entry] - first) >= (uint32_t)with->block_size
                   ? fabs(with->rows.value[entry])
                   : 0;
    with->to[item] = sum;
}

SETUP_FUNCTION double divided_value(const Scaling *with, int64_t row, int64_t entry) {
    const double *columns = with->column_divisors;
    return with->rows.value[entry] / with->row_divisors[row] /
           (columns != NULL ? columns[with->rows.column[entry]] : 1);
}

/* Ruiz's step: the divisor times about the root of the scaled row's largest magnitude. The tally counts the changes. */
SETUP_KERNEL(improve_divisor, Scaling) {
    double largest = 0;
    FOR_EACH_BLOCK (entry, with->rows, item)
        largest = fmax(largest, fabs(divided_value(with, item, entry)));
    const int exponent = largest > 0 ? ilogb(largest) / 2 : 0;
    with->to[item] = ldexp(with->row_divisors[item], exponent);
    team->tally.sum += exponent != 0;
}

SETUP_KERNEL(divide_values, Scaling) {
    const int64_t first = with->rows.begin[item];
    FOR_EACH_LANE (k, row_length(with->rows, item))
        with->to[first + k] = divided_value(with, item, first + k);
}
