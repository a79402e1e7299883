/* A rank's rows in compressed sparse row form. */
#ifndef LAMINA_SPARSE_CSR_H
#define LAMINA_SPARSE_CSR_H

#include "comm/layout.h"

#include <stddef.h>

typedef struct Derivation Derivation;

/* Columns [0, owned_columns) are the rank's own part of x; the rest are ghosts, which the halo exchange fills.
 * Within a row the columns ascend strictly. The arrays are owned and come from malloc's family. */
typedef struct Csr {
    int32_t rows;
    int32_t columns; /* owned and ghost */
    int32_t owned_columns;
    int64_t *row_begin; /* rows + 1 */
    int32_t *column;
    double *value;
    const Derivation *derivation; /* or NULL. With one, `column` and `value` are NULL until csr_complete(). */
} Csr;

/* How a square matrix follows from another on the same rank: by a permutation, as the diagonal block of a field, by an
 * amendment, by clearing rows and columns, or else by dividing its values. */
struct Derivation {
    const Csr *from;
    Csr *own;
    const int32_t *source; /* the old row of each new one, or PADDING_ROW; NULL without a permutation */
    const int32_t *place;  /* the new number of each old column */
    int32_t node_rows;     /* within which a padding row finds its diagonal */
    const int32_t *field;  /* of each old column, where only those of the field `chosen` are kept; or NULL */
    int32_t chosen;
    const Csr *amendment;       /* whose rows replace the old ones, unless they are empty; or NULL */
    const int32_t *ghost_place; /* with that, the new column of each old ghost */
    const int32_t *is_cleared;  /* for each column: whether it and its row hold zeros, but for `diagonal`; or NULL */
    double diagonal;
    const double *row_divisors;
    const double *column_divisors; /* also of the ghosts; NULL for none */
};

/* A copy of the structure, which may have been given other values, is not. */
static inline bool csr_is_derived(const Csr *csr) {
    return csr->derivation != NULL && csr->derivation->own == csr;
}

/* Such a matrix is read by csr_nonzero(), csr_value_at() and rows_of_csr(), and never through its arrays. */
static inline bool csr_is_deferred(const Csr *csr) {
    return csr->value == NULL && csr->derivation != NULL;
}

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

typedef struct Nonzero {
    int32_t column;
    double value;
} Nonzero;

Nonzero csr_deferred_nonzero(const Csr *csr, int32_t row, int32_t k);
double csr_deferred_value_at(const Csr *csr, int32_t row, int32_t column);

/* NOLINTBEGIN(misc-no-recursion): as deep as the derivations */
/* One of the row's csr_row_length() nonzeros, which in a deferred matrix come in no order. */
static inline Nonzero csr_nonzero(const Csr *csr, int32_t row, int32_t k) {
    const int64_t entry = csr->row_begin[row] + k;
    return csr_is_deferred(csr) ? csr_deferred_nonzero(csr, row, k) : (Nonzero){csr->column[entry], csr->value[entry]};
}

/* In an owned column. */
static inline double csr_value_at(const Csr *csr, int32_t row, int32_t column) {
    if (csr_is_deferred(csr))
        return csr_deferred_value_at(csr, row, column);
    FOR_EACH_ENTRY (entry, csr, row)
        if (csr->column[entry] == column)
            return csr->value[entry];
    return 0;
}

static inline double csr_diagonal(const Csr *csr, int32_t row) {
    return csr_value_at(csr, row, row);
}
/* NOLINTEND(misc-no-recursion) */

#endif
