/* From aggregates to the prolongator. setup/prolongator.h gives its formula. */
#include "amg/stage.h"

#include "sparse/product.h"
#include "sparse/transpose.h"

static void make_tentative(Engine *engine, const Stage *fine, const Aggregates *aggregates, ParCsr *t) {
    Prolongation with = {.rows = rows_begin(engine, fine->nodes.count, fine->a.rows.height, fine->near_nullspace_size),
                         .aggregate = aggregates->aggregate,
                         .near_nullspace = fine->near_nullspace};
    par_csr_borrow_columns(t, par_csr_numbering(&aggregates->frame));
    engine_run(engine, SETUP(place_near_nullspace, fine->nodes.count, with));
    t->nonzeros = rows_make_room(engine, &with.rows);
    engine_run(engine, SETUP(place_near_nullspace, fine->nodes.count, with));
    t->rows = with.rows;
}

typedef struct Gram {
    ParCsr t;
    ParCsr transposed;
    ParCsr product;
} Gram;

static Status factor_near_nullspace(Engine *engine, const Stage *fine, Gram *gram, Stage *coarse,
                                    double **inverse_factor) {
    const int64_t values = (int64_t)coarse->nodes.count * fine->near_nullspace_size * fine->near_nullspace_size;
    TRY(par_csr_transpose(engine, &gram->t, &fine->nodes, &gram->transposed));
    TRY(par_csr_multiply(engine, &gram->transposed, &gram->t, (ProductLimits){.most_terms = INT64_MAX},
                         &gram->product));
    engine_free(engine, coarse->near_nullspace);
    const Prolongation with = {.rows = gram->product.rows,
                               .near_nullspace = NEW_ARRAY(engine, coarse->near_nullspace, values),
                               .inverse_factor = NEW_ARRAY(engine, *inverse_factor, values)};
    engine_run(engine, SETUP(factor_gram, coarse->nodes.count, with));
    return LAMINA_OK;
}

static Status orthonormalize(Engine *engine, const Stage *fine, const Aggregates *aggregates, Stage *coarse,
                             double **inverse_factor) {
    Gram gram = {0};
    make_tentative(engine, fine, aggregates, &gram.t);
    const Status status = factor_near_nullspace(engine, fine, &gram, coarse, inverse_factor);
    par_csr_destroy(engine, &gram.t);
    par_csr_destroy(engine, &gram.transposed);
    par_csr_destroy(engine, &gram.product);
    return status;
}

bool aggregates_are_prolongator(const Stage *fine, double damping) {
    return fine->near_nullspace == NULL && damping == 0;
}

Status stage_prolongator(Engine *engine, Stage *fine, const Aggregates *aggregates, double damping, Stage *coarse,
                         ParCsr *p) {
    const int32_t count = coarse->near_nullspace_size = fine->near_nullspace_size;
    const bool has_near_nullspace = fine->near_nullspace != NULL;
    double *inverse_factor = NULL;
    if (aggregates_are_prolongator(fine, damping)) {
        make_tentative(engine, fine, aggregates, p);
        return engine_agree(engine);
    }
    if (has_near_nullspace) {
        TRY(orthonormalize(engine, fine, aggregates, coarse, &inverse_factor));
        TRY(par_csr_extend(engine, &fine->a, &fine->near_nullspace, fine->a.rows.height * count));
    }
    if (damping > 0) {
        const SparseProduct factors = {.left = fine->a.rows,
                                       .aggregate = aggregates->aggregate,
                                       .link = aggregates->link,
                                       .near_nullspace = fine->near_nullspace,
                                       .sorted = true};
        par_csr_borrow_columns(p, par_csr_numbering(&aggregates->frame));
        par_csr_form_rows(engine, factors, 1, count, p);
    } else {
        make_tentative(engine, fine, aggregates, p);
    }
    if (has_near_nullspace)
        TRY(par_csr_extend(engine, p, &inverse_factor, count * count));
    engine_run(engine, SETUP(finish_prolongator, fine->nodes.count,
                             {p->rows, aggregates->aggregate, fine->near_nullspace, inverse_factor,
                              fine->inverse_diagonal, damping}));
    engine_free(engine, inverse_factor);
    return engine_agree(engine);
}
