#include "sparse/csr.h"

#include "base/memory.h"

#include <string.h>

Status csr_create(Error *error, int32_t rows, int32_t columns, int64_t entries, Csr *csr) {
    *csr = (Csr){.rows = rows, .columns = columns, .owned_columns = columns};
    TRY(ALLOCATE_ZEROED(error, csr->row_begin, (int64_t)rows + 1));
    TRY(ALLOCATE(error, csr->column, entries));
    return ALLOCATE(error, csr->value, entries);
}

Status csr_transpose(Error *error, const Csr *csr, Csr *transposed) {
    TRY(csr_create(error, csr->columns, csr->rows, csr_nonzeros(csr), transposed));
    int64_t *next = transposed->row_begin;
    for (int64_t entry = 0; entry < csr_nonzeros(csr); entry++)
        next[csr->column[entry] + 1]++;
    for (int32_t row = 0; row < transposed->rows; row++)
        next[row + 1] += next[row];
    for (int32_t row = 0; row < csr->rows; row++) {
        FOR_EACH_ENTRY (entry, csr, row) {
            const int64_t place = next[csr->column[entry]]++;
            transposed->column[place] = row;
            transposed->value[place] = csr->value[entry];
        }
    }
    memmove(next + 1, next, (size_t)transposed->rows * sizeof *next);
    next[0] = 0;
    return LAMINA_OK;
}

void csr_destroy(Csr *csr) {
    free(csr->row_begin);
    free(csr->column);
    free(csr->value);
    *csr = (Csr){0};
}
