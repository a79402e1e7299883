/* A rank's rows in compressed sparse row form. */
#ifndef LAMINA_SPARSE_CSR_H
#define LAMINA_SPARSE_CSR_H

#include "comm/layout.h"

#include <stddef.h>

#define SETUP_FUNCTION static inline
#include "setup/complex_rows.h"
#undef SETUP_FUNCTION

typedef struct Derivation Derivation;

/* The nonzeros of a complex matrix, one for every four of its real equivalent. */
typedef struct ComplexNumbers {
    int32_t *column; /* of the real part */
    double *value;   /* two for each */
} ComplexNumbers;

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
    ComplexNumbers numbers; /* or NULL. Likewise, and csr_complete() frees them. All else is of the real equivalent. */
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

/* Such a matrix is read as a deferred one is, or by csr_column() and csr_value(). */
static inline bool csr_is_complex(const Csr *csr) {
    return csr->numbers.value != NULL;
}

/* On the host, borrowing its arrays, which are of COMPLEX_WIDTH if it is complex. */
static inline Rows csr_as_rows(const Csr *csr) {
    return csr_is_complex(csr)
               ? (Rows){csr->row_begin, csr->numbers.column, csr->numbers.value, csr->rows, 1, COMPLEX_WIDTH}
               : (Rows){csr->row_begin, csr->column, csr->value, csr->rows, 1, 1};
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

static inline int32_t csr_column(const Csr *csr, int64_t row, int64_t entry) {
    return entry_column(csr_as_rows(csr), row, entry);
}

static inline double csr_value(const Csr *csr, int64_t row, int64_t entry) {
    return entry_value(csr_as_rows(csr), row, entry);
}

typedef struct StoredColumns {
    const int32_t *begin;
    const int32_t *end;
} StoredColumns;

/* Those of a row; of complex numbers, the columns of their real parts. */
static inline StoredColumns csr_stored_columns(const Csr *csr, int32_t row) {
    const int64_t *begin = csr->row_begin + row;
    if (!csr_is_complex(csr))
        return (StoredColumns){csr->column + begin[0], csr->column + begin[1]};
    const int32_t *first = csr->numbers.column + number_of_entry(csr_as_rows(csr), row, begin[0]);
    return (StoredColumns){first, first + (begin[1] - begin[0]) / 2};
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
    if (csr->value != NULL)
        return (Nonzero){csr->column[entry], csr->value[entry]};
    return csr_is_complex(csr) ? (Nonzero){csr_column(csr, row, entry), csr_value(csr, row, entry)}
                               : csr_deferred_nonzero(csr, row, k);
}

/* In an owned column. */
static inline double csr_value_at(const Csr *csr, int32_t row, int32_t column) {
    if (csr_is_deferred(csr))
        return csr_deferred_value_at(csr, row, column);
    for (int32_t k = 0; k < csr_row_length(csr, row); k++) {
        const Nonzero at = csr_nonzero(csr, row, k);
        if (at.column == column)
            return at.value;
    }
    return 0;
}

static inline double csr_diagonal(const Csr *csr, int32_t row) {
    return csr_value_at(csr, row, row);
}
/* NOLINTEND(misc-no-recursion) */

#endif
