/* SuiteSparse's approximate minimum degree (AMD), in its form with 64-bit indices. */
#include "graph/ordering.h"

#include "base/memory.h"
#include "graph/fill.h"

#include <amd.h>

/* `indices` has room for the nonzeros and the rows. */
static Status call_amd(Error *error, const Csr *csr, int64_t *indices, int32_t *order) {
    int64_t *pivot = indices + csr_nonzeros(csr);
    for (int64_t entry = 0; entry < csr_nonzeros(csr); entry++)
        indices[entry] = csr->column[entry];
    if (amd_l_order(csr->rows, csr->row_begin, indices, pivot, NULL, NULL) < AMD_OK)
        return FAIL(error, LAMINA_UNAVAILABLE, "out of host memory; use more nodes or ask for more memory");
    for (int32_t k = 0; k < csr->rows; k++)
        order[k] = (int32_t)pivot[k];
    return LAMINA_OK;
}

/* AMD is given the transpose, whose sorted rows save it a copy. Its own count of the fill is only a bound. */
Status ordering_by_degree(Error *error, const Csr *csr, const Csr *transposed, int32_t *order, double *triangle) {
    int64_t *indices = NULL;
    TRY(ALLOCATE(error, indices, csr_nonzeros(csr) + csr->rows));
    const Status status = call_amd(error, transposed, indices, order);
    free(indices);
    TRY(status);
    int64_t nonzeros = 0;
    TRY(fill_count(error, csr, transposed, order, &nonzeros));
    *triangle = (double)nonzeros;
    return LAMINA_OK;
}
