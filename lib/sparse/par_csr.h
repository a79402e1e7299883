/* The distributed sparse matrix of the set-up, on an engine. Its nonzeros are small dense blocks, often 1 by 1.
 *
 * Here and in the headers of its algebra, a function that returns a status is collective, its result begins zeroed,
 * and the caller destroys that result, also after a failure. */
#ifndef LAMINA_SPARSE_PAR_CSR_H
#define LAMINA_SPARSE_PAR_CSR_H

#include "comm/halo_plan.h"
#include "sparse/columns.h"
#include "sparse/rows.h"

/* Everything counts in blocks. A row holds a column at most once, and a ghost may be in no row. */
typedef struct ParCsr {
    Rows rows;
    int64_t nonzeros;      /* this rank's */
    const Layout *columns; /* borrowed */
    int64_t *ghost;        /* on the host, ascending; from malloc's family */
    int32_t ghosts;
    bool borrows_ghosts;
    HaloPlan plan; /* made when it is first needed */
    bool borrows_plan;
    int32_t *send_index; /* the plan's, on the engine */
} ParCsr;

void par_csr_destroy(Engine *engine, ParCsr *matrix);

static inline Columns par_csr_numbering(const ParCsr *matrix) {
    return (Columns){matrix->columns, matrix->ghost, matrix->ghosts};
}

/* Owned and ghost. */
static inline int32_t par_csr_columns(const ParCsr *matrix) {
    return matrix->columns->count + matrix->ghosts;
}

static inline int64_t par_csr_mean_row(const ParCsr *matrix) {
    return divide_up(matrix->nonzeros, larger(matrix->rows.count, 1));
}

/* Gives `matrix` the columns of another, which must last as long as it is used. */
void par_csr_borrow_columns(ParCsr *matrix, Columns columns);

/* Likewise the plan for those columns. */
void par_csr_borrow_plan(Engine *engine, ParCsr *matrix, const HaloPlan *plan);

Status par_csr_plan(Engine *engine, ParCsr *matrix);

/* Fills the ghosts' part of an array that has an item, of whole words, for each column. */
Status par_csr_share(Engine *engine, ParCsr *matrix, void *items, size_t item_bytes);

/* The same for an array of `width` reals for each owned column, which it replaces with a longer one. */
Status par_csr_extend(Engine *engine, ParCsr *matrix, double **reals, int32_t width);

/* The same into a new array, which the caller frees, from one that has an item for each owned column. */
Status par_csr_spread(Engine *engine, ParCsr *matrix, const void *owned, size_t item_bytes, void **items);

#endif
