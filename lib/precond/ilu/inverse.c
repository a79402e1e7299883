#include "precond/ilu/inverse.h"

#include "base/memory.h"
#include "graph/matching.h"
#include "graph/ordering.h"
#include "precond/ilu/factor.h"

#include <float.h>

typedef struct Builder {
    Error *error;
    const InverseRequest *request;
    Csr *matrix;
    Csr transposed;
    Matching matching;
    int32_t *order; /* the column of each pivot */
    int32_t *place; /* and the reverse */
    Factors factors;
    Csr lower;
} Builder;

/* Row k of the new matrix is row rows[k] of the old, and column j becomes places[j], or stays if that is NULL. */
static Status rearrange(Builder *b, const int32_t *rows, const int32_t *places) {
    Csr *old = b->matrix;
    Csr made = {0};
    csr_destroy(&b->transposed);
    const Status status = csr_create(b->error, old->rows, old->rows, csr_nonzeros(old), &made);
    for (int32_t k = 0; status == LAMINA_OK && k < old->rows; k++) {
        int64_t next = made.row_begin[k];
        FOR_EACH_ENTRY (entry, old, rows[k]) {
            made.column[next] = places != NULL ? places[old->column[entry]] : old->column[entry];
            made.value[next++] = old->value[entry];
        }
        made.row_begin[k + 1] = next;
    }
    csr_destroy(old);
    *old = made;
    return status == LAMINA_OK ? csr_transpose(b->error, old, &b->transposed) : status;
}

static bool has_full_diagonal(const Csr *matrix) {
    for (int32_t row = 0; row < matrix->rows; row++)
        if (csr_diagonal(matrix, row) == 0)
            return false;
    return true;
}

static bool moves_rows(const Builder *b) {
    for (int32_t row = 0; row < b->matrix->rows; row++)
        if (b->matching.row_of[row] != row)
            return true;
    return false;
}

/* Scales and permutes the matrix by b->matching, orders it and factorises it. */
static Status factorise(Builder *b, bool has_alternative) {
    Csr *matrix = b->matrix;
    const int32_t rows = matrix->rows;
    FactorRequest request = {.rows = matrix,
                             .columns = &b->transposed,
                             .is_symmetric = b->request->symmetric,
                             .threads = b->request->threads,
                             .epsilon = b->request->single ? FLT_EPSILON : DBL_EPSILON,
                             .budget = b->request->budget,
                             .has_alternative = has_alternative};
    for (int32_t row = 0; row < rows; row++)
        FOR_EACH_ENTRY (entry, matrix, row)
            matrix->value[entry] =
                b->matching.row_scale[row] * matrix->value[entry] * b->matching.column_scale[matrix->column[entry]];
    TRY(rearrange(b, b->matching.row_of, NULL));
    TRY(ordering_by_degree(b->error, matrix, &b->transposed, b->order, &request.triangle));
    for (int32_t k = 0; k < rows; k++)
        b->place[b->order[k]] = k;
    TRY(rearrange(b, b->order, b->place));
    return factors_create(b->error, &request, &b->factors);
}

/* Undoes the matching and factorise(). */
static Status restore_matrix(Builder *b) {
    Csr *matrix = b->matrix;
    factors_destroy(&b->factors);
    for (int32_t k = 0; k < matrix->rows; k++)
        b->place[b->matching.row_of[b->order[k]]] = k;
    TRY(rearrange(b, b->place, b->order));
    for (int32_t row = 0; row < matrix->rows; row++)
        FOR_EACH_ENTRY (entry, matrix, row)
            matrix->value[entry] =
                matrix->value[entry] / b->matching.column_scale[matrix->column[entry]] / b->matching.row_scale[row];
    matching_destroy(&b->matching);
    return LAMINA_OK;
}

static Status factorise_unmatched(Builder *b, bool has_alternative) {
    TRY(matching_create_symmetric(b->error, b->matrix, b->request->symmetric ? b->request->sign : 1, &b->matching));
    return factorise(b, has_alternative);
}

static Status factorise_matched(Builder *b, bool may_give_up) {
    TRY(matching_create(b->error, b->request->threads, b->matrix, &b->matching));
    return factorise(b, may_give_up && moves_rows(b) && has_full_diagonal(b->matrix));
}

/* The matching can turn a chain of constraints into a recurrence that grows at each link. A quasi-definite matrix, in
 * which that is common, has factors in any order of its own diagonal. So has a saddle point once its zero pivots are
 * replaced, if the factors are about complete. */
static Status match_and_factorise(Builder *b) {
    const Factors *factors = &b->factors;
    TRY(ALLOCATE(b->error, b->order, b->matrix->rows));
    TRY(ALLOCATE(b->error, b->place, b->matrix->rows));
    if (b->request->symmetric)
        return factorise_unmatched(b, false);
    TRY(factorise_matched(b, true));
    const bool is_usable = !factors->unstable;
    const double amplification = factors->amplification;
    if (is_usable && (factors->drop > 1e-6 || amplification < 2 || !moves_rows(b)))
        return LAMINA_OK;
    TRY(restore_matrix(b));
    TRY(factorise_unmatched(b, is_usable));
    if (!is_usable || (!factors->unstable && factors->amplification < amplification))
        return LAMINA_OK;
    TRY(restore_matrix(b));
    return factorise_matched(b, false);
}

/* With n rows, the forward solve fills slots [n, 2n) and the backward one, from the last row up, [2n, 3n). Those hold
 * the unknowns with their scaling undone. */
static void write_tasks(const Builder *b, Substitution *list) {
    const Csr *upper = &b->factors.upper, *lower = &b->lower;
    const Matching *matching = &b->matching;
    const int32_t n = upper->rows;
    for (int32_t k = 0; k < n; k++) {
        const int32_t row = matching->row_of[b->order[k]];
        substitution_begin_task(list);
        substitution_add_term(list, row,
                              b->request->symmetric ? matching->column_scale[row] : matching->row_scale[row]);
        FOR_EACH_ENTRY (entry, lower, k)
            substitution_add_term(list, n + lower->column[entry], -lower->value[entry]);
    }
    for (int32_t k = n - 1; k >= 0; k--) {
        const double scale = matching->column_scale[b->order[k]];
        const int32_t slot = substitution_begin_task(list);
        substitution_add_term(list, n + k, scale / b->factors.pivots[k]);
        for (int64_t entry = upper->row_begin[k + 1] - 1; entry >= upper->row_begin[k]; entry--) {
            const int32_t j = upper->column[entry];
            substitution_add_term(list, slot - (j - k),
                                  -upper->value[entry] * (scale / matching->column_scale[b->order[j]]));
        }
        if (b->order[k] < list->outputs)
            list->output_slot[b->order[k]] = slot;
    }
}

static Status build(Builder *b, Substitution *list, InverseSummary *summary) {
    const bool symmetric = b->request->symmetric;
    TRY(match_and_factorise(b));
    Factors *factors = &b->factors;
    csr_destroy(b->matrix);
    csr_destroy(&b->transposed);
    TRY(csr_transpose(b->error, symmetric ? &factors->upper : &factors->lower_transposed, &b->lower));
    csr_destroy(&factors->lower_transposed);
    const int32_t rows = b->lower.rows;
    *summary =
        (InverseSummary){rows + csr_nonzeros(&b->lower) + csr_nonzeros(&factors->upper), factors->drop, factors->shift};
    TRY(substitution_create(b->error, rows, b->request->outputs, 2 * (int64_t)rows, summary->nonzeros + rows, list));
    write_tasks(b, list);
    return LAMINA_OK;
}

Status inverse_create(Error *error, Csr *matrix, const InverseRequest *request, Substitution *list,
                      InverseSummary *summary) {
    Builder builder = {.error = error, .request = request, .matrix = matrix};
    *list = (Substitution){0};
    const Status status = build(&builder, list, summary);
    csr_destroy(&builder.transposed);
    matching_destroy(&builder.matching);
    free(builder.order);
    free(builder.place);
    factors_destroy(&builder.factors);
    csr_destroy(&builder.lower);
    return status;
}
