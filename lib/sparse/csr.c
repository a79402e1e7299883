#include "sparse/csr.h"

#include "base/memory.h"

#include "setup/arguments/algebra.h"
#include "setup/arguments/constraints.h"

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
    free(csr->numbers.column);
    free(csr->numbers.value);
    *csr = (Csr){0};
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the derivations */
static double padding_value(const Derivation *by, int32_t row) {
    int32_t other = row - row % by->node_rows;
    while (by->source[other] == PADDING_ROW)
        other++;
    return PADDING_VALUE(csr_diagonal(by->from, by->source[other]));
}

static double revalued(const Derivation *by, int32_t row, int32_t column, double value) {
    if (by->is_cleared != NULL)
        return CLEARED_VALUE(by->is_cleared, by->diagonal, row, column, value);
    return value / by->row_divisors[row] / (by->column_divisors != NULL ? by->column_divisors[column] : 1);
}

static Nonzero nonzero_of_field(const Derivation *by, int32_t row, int32_t k) {
    for (int32_t old = 0;; old++) {
        const Nonzero at = csr_nonzero(by->from, by->source[row], old);
        if (by->field[at.column] == by->chosen && k-- == 0)
            return (Nonzero){by->place[at.column], at.value};
    }
}

Nonzero csr_deferred_nonzero(const Csr *csr, int32_t row, int32_t k) {
    const Derivation *by = csr->derivation;
    if (by->field != NULL)
        return nonzero_of_field(by, row, k);
    if (by->source != NULL && by->source[row] == PADDING_ROW)
        return (Nonzero){row, padding_value(by, row)};
    if (by->amendment != NULL && csr_row_length(by->amendment, row) > 0)
        return csr_nonzero(by->amendment, row, k);
    const Nonzero old = csr_nonzero(by->from, by->source != NULL ? by->source[row] : row, k);
    if (by->amendment != NULL)
        return (Nonzero){old.column < csr->rows ? old.column : by->ghost_place[old.column - csr->rows], old.value};
    return by->source != NULL ? (Nonzero){by->place[old.column], old.value}
                              : (Nonzero){old.column, revalued(by, row, old.column, old.value)};
}

double csr_deferred_value_at(const Csr *csr, int32_t row, int32_t column) {
    const Derivation *by = csr->derivation;
    if (by->amendment != NULL)
        return csr_value_at(csr_row_length(by->amendment, row) > 0 ? by->amendment : by->from, row, column);
    if (by->source == NULL)
        return revalued(by, row, column, csr_value_at(by->from, row, column));
    if (by->source[row] == PADDING_ROW || by->source[column] == PADDING_ROW)
        return row == column ? padding_value(by, row) : 0;
    return csr_value_at(by->from, by->source[row], by->source[column]);
}
/* NOLINTEND(misc-no-recursion) */
