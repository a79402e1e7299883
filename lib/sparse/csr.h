/* A rank's rows in compressed sparse row form. */
#ifndef LAMINA_SPARSE_CSR_H
#define LAMINA_SPARSE_CSR_H

#include "comm/layout.h"

/* Columns [0, owned_columns) are the rank's own part of x; the rest are ghosts, which the halo exchange fills.
 * Within a row the columns ascend strictly. The arrays are owned and come from malloc's family. */
typedef struct Csr {
    int32_t rows;
    int32_t columns; /* owned and ghost */
    int32_t owned_columns;
    int64_t *row_begin; /* rows + 1 */
    int32_t *column;
    double *value;
} Csr;

/* With row_begin zeroed. The caller destroys `csr`, also after a failure, as with the next. */
Status csr_create(Error *error, int32_t rows, int32_t columns, int64_t entries, Csr *csr);
/* The rows of `csr` need not be sorted; those of the result are. */
Status csr_transpose(Error *error, const Csr *csr, Csr *transposed);
void csr_destroy(Csr *csr);

static inline int64_t csr_nonzeros(const Csr *csr) {
    return csr->row_begin[csr->rows];
}

#define FOR_EACH_ENTRY(entry, csr, row)                                                                                \
    for (int64_t entry = (csr)->row_begin[row]; (entry) < (csr)->row_begin[(row) + 1]; (entry)++)

static inline int32_t csr_row_length(const Csr *csr, int32_t row) {
    return (int32_t)(csr->row_begin[row + 1] - csr->row_begin[row]);
}

/* Of the row with nonzeros [begin, end); `end` if it has no ghost. */
static inline int64_t csr_first_ghost(const Csr *csr, int64_t begin, int64_t end) {
    while (end > begin && csr->column[end - 1] >= csr->owned_columns)
        end--;
    return end;
}

static inline double csr_value_at(const Csr *csr, int32_t row, int32_t column) {
    FOR_EACH_ENTRY (entry, csr, row)
        if (csr->column[entry] == column)
            return csr->value[entry];
    return 0;
}

static inline double csr_diagonal(const Csr *csr, int32_t row) {
    return csr_value_at(csr, row, row);
}

#endif
