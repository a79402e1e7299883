/* The entries that a product or a transpose needs from other ranks. They travel through the host, with global numbers.
 * Both functions are collective. */
#ifndef LAMINA_SPARSE_BORDER_H
#define LAMINA_SPARSE_BORDER_H

#include "sparse/par_csr.h"

/* Gets the rows of `right` that belong to the ghosts of `left`. `product` is given its columns, which are those of
 * `right` and of these rows; `*ghost_column` says where right's own ghosts lie among them. */
Status border_fetch_rows(Engine *engine, ParCsr *left, const ParCsr *right, ParCsr *product, Rows *received,
                         int32_t **ghost_column);

/* Sends each entry in a ghost column to that column's owner. `transposed`, whose `columns` are the layout of matrix's
 * rows, is given a ghost for each row that arrives. */
Status border_return_columns(Engine *engine, ParCsr *matrix, ParCsr *transposed, Rows *received);

#endif
