/* One row of a matrix while it is being put in order. */
#ifndef LAMINA_SPARSE_ASSEMBLY_ROW_H
#define LAMINA_SPARSE_ASSEMBLY_ROW_H

#include <stdint.h>

typedef struct RowEntry {
    int64_t column; /* not negative */
    double value;
} RowEntry;

/* Sorts by column and sums the entries of each column, those of each sign in ascending order of magnitude. So a sum
 * does not depend on the order they came in, and negating them negates it exactly. `row` has room for 2 * length
 * entries. Returns the new length. */
int64_t row_sort_and_sum(RowEntry *row, int64_t length);

#endif
