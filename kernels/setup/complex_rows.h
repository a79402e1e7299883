/* Reading rows of single values, which may be stored as complex numbers. The library's own loops include this too. */
#ifndef LAMINA_SETUP_COMPLEX_ROWS_H
#define LAMINA_SETUP_COMPLEX_ROWS_H

#include "setup/arguments/rows.h"

SETUP_FUNCTION bool has_complex_numbers(Rows rows) {
    return rows.width == COMPLEX_WIDTH;
}

/* The complex number that a nonzero of this row is a part of. */
SETUP_FUNCTION int64_t number_of_entry(Rows rows, int64_t row, int64_t entry) {
    return (rows.begin[row & ~(int64_t)1] >> 2) + ((entry - rows.begin[row]) >> 1);
}

/* a + bi is [a -b; b a], with no negative zero made. Only the parities of `row` and `column` count. */
SETUP_FUNCTION double part_of_number(const double *number, int64_t row, int64_t column) {
    return ((row ^ column) & 1) == 0 ? number[0] : (row & 1) != 0 ? number[1] : 0 - number[1];
}

SETUP_FUNCTION int32_t entry_column(Rows rows, int64_t row, int64_t entry) {
    return has_complex_numbers(rows) ? rows.column[number_of_entry(rows, row, entry)] + (int32_t)(entry & 1)
                                     : rows.column[entry];
}

SETUP_FUNCTION double entry_value(Rows rows, int64_t row, int64_t entry) {
    return has_complex_numbers(rows) ? part_of_number(rows.value + 2 * number_of_entry(rows, row, entry), row, entry)
                                     : rows.value[entry];
}

#endif
