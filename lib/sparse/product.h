/* Products and transposes of block matrices. Functions that return a status are collective, and the caller destroys
 * their result, also after a failure. */
#ifndef LAMINA_SPARSE_PRODUCT_H
#define LAMINA_SPARSE_PRODUCT_H

#include "sparse/par_csr.h"

typedef struct ProductLimits {
    bool sorted;        /* the result's rows */
    int64_t most_terms; /* products of blocks, over all ranks; past that the result is left without rows */
} ProductLimits;

Status par_csr_multiply(Engine *engine, ParCsr *left, const ParCsr *right, ProductLimits limits, ParCsr *product);

/* Local: counts and fills the rows of a product whose factors are set, and whose right rows have about `right_length`
 * entries, of that `width`. */
void par_csr_form_rows(Engine *engine, SparseProduct factors, int64_t right_length, int32_t width, ParCsr *product);

/* `rows` is the layout of matrix's rows. */
Status par_csr_transpose(Engine *engine, ParCsr *matrix, const Layout *rows, ParCsr *transposed);

#endif
