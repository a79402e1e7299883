/* Products of ParCsr matrices. */
#ifndef LAMINA_SPARSE_PRODUCT_H
#define LAMINA_SPARSE_PRODUCT_H

#include "sparse/par_csr.h"

typedef struct ProductLimits {
    bool sorted;        /* the result's rows */
    int64_t most_terms; /* products of blocks, over all ranks; past that the result is left without rows */
} ProductLimits;

Status par_csr_multiply(Engine *engine, ParCsr *left, const ParCsr *right, ProductLimits limits, ParCsr *product);

/* Local: counts and fills the rows of a product whose factors are set, and whose right rows have about `right_length`
 * nonzeros, of that `width`. */
void par_csr_form_rows(Engine *engine, SparseProduct factors, int64_t right_length, int32_t width, ParCsr *product);

typedef struct Galerkin {
    ParCsr *r;
    ParCsr *a;
    const ParCsr *p;
    /* Optional, where the blocks are 1 by 1 and each row of P is a single one or empty: on the engine, P's column for
     * each column of A, ghosts included, or NO_AGGREGATE. It saves forming A P. */
    const int32_t *unit_column;
    /* Optional: the result is left without rows if A P takes more products of blocks, or R (A P) twice as many. */
    int64_t most_terms;
} Galerkin;

/* R A P, with sorted rows. */
Status par_csr_galerkin(Engine *engine, const Galerkin *factors, ParCsr *product);

#endif
