/* Products and transposes of block matrices. Functions that return a status are collective, and the caller destroys
 * their result, also after a failure. */
#ifndef LAMINA_SPARSE_ALGEBRA_H
#define LAMINA_SPARSE_ALGEBRA_H

#include "sparse/block_matrix.h"

typedef struct ProductLimits {
    bool sorted;        /* the result's rows */
    int64_t most_terms; /* products of blocks, over all ranks; past that the result is left without rows */
} ProductLimits;

Status algebra_multiply(Engine *engine, BlockMatrix *left, const BlockMatrix *right, ProductLimits limits,
                        BlockMatrix *product);

/* Local: counts and fills the rows of a product whose factors are set, and whose right rows have about `right_length`
 * entries, of that `width`. */
void algebra_form_rows(Engine *engine, SparseProduct factors, int64_t right_length, int32_t width,
                       BlockMatrix *product);

/* `rows` is the layout of matrix's rows. */
Status algebra_transpose(Engine *engine, BlockMatrix *matrix, const Layout *rows, BlockMatrix *transposed);

#endif
