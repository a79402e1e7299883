/* From aggregates to the prolongator. setup/prolongator.h gives its formula. */
#include "precond/amg/stage.h"

#include "sparse/product.h"

static void take_columns(Engine *engine, const Aggregates *aggregates, ParCsr *matrix) {
    const ParCsr *frame = &aggregates->frame;
    par_csr_take_columns(engine, matrix, frame->columns, frame->ghost, frame->ghosts);
}

static void make_tentative(Engine *engine, const Stage *fine, const Aggregates *aggregates, ParCsr *t) {
    Prolongation with = {.rows = rows_begin(engine, fine->nodes.count, fine->a.rows.height, fine->mode_count),
                         .aggregate = aggregates->aggregate,
                         .modes = fine->modes};
    take_columns(engine, aggregates, t);
    engine_run(engine, SETUP(place_modes, fine->nodes.count, with));
    t->entries = rows_make_room(engine, &with.rows);
    engine_run(engine, SETUP(place_modes, fine->nodes.count, with));
    t->rows = with.rows;
}

typedef struct Gram {
    ParCsr t;
    ParCsr transposed;
    ParCsr product;
} Gram;

static Status factor_modes(Engine *engine, const Stage *fine, Gram *gram, Stage *coarse, double **inverse_factor) {
    const int64_t values = (int64_t)coarse->nodes.count * fine->mode_count * fine->mode_count;
    TRY(par_csr_transpose(engine, &gram->t, &fine->nodes, &gram->transposed));
    TRY(par_csr_multiply(engine, &gram->transposed, &gram->t, (ProductLimits){.most_terms = INT64_MAX},
                         &gram->product));
    engine_free(engine, coarse->modes);
    const Prolongation with = {.rows = gram->product.rows,
                               .modes = NEW_ARRAY(engine, coarse->modes, values),
                               .inverse_factor = NEW_ARRAY(engine, *inverse_factor, values)};
    engine_run(engine, SETUP(factor_gram, coarse->nodes.count, with));
    return LAMINA_OK;
}

static Status orthonormalize(Engine *engine, const Stage *fine, const Aggregates *aggregates, Stage *coarse,
                             double **inverse_factor) {
    Gram gram = {0};
    make_tentative(engine, fine, aggregates, &gram.t);
    const Status status = factor_modes(engine, fine, &gram, coarse, inverse_factor);
    par_csr_destroy(engine, &gram.t);
    par_csr_destroy(engine, &gram.transposed);
    par_csr_destroy(engine, &gram.product);
    return status;
}

/* With one constant mode, A T is A with each column renamed to its aggregate. */
static void rename_columns(Engine *engine, const ParCsr *a, const Aggregates *aggregates, ParCsr *a_t) {
    *a_t = (ParCsr){.rows = a->rows, .entries = a->entries, .is_renamed = true};
    take_columns(engine, aggregates, a_t);
    NEW_ARRAY(engine, a_t->rows.column, a->entries);
    engine_gather(engine, a_t->rows.column, aggregates->aggregate, a->rows.column, a->entries, sizeof *a->rows.column);
}

Status stage_prolongator(Engine *engine, Stage *fine, const Aggregates *aggregates, double damping, int64_t most_terms,
                         Stage *coarse, ParCsr *p, ParCsr *a_p) {
    const int32_t count = coarse->mode_count = fine->mode_count;
    const bool has_modes = fine->modes != NULL;
    double *inverse_factor = NULL;
    if (!has_modes && damping == 0 && aggregates->hold_all) {
        make_tentative(engine, fine, aggregates, p);
        rename_columns(engine, &fine->a, aggregates, a_p);
        return engine_agree(engine);
    }
    if (has_modes) {
        TRY(orthonormalize(engine, fine, aggregates, coarse, &inverse_factor));
        TRY(par_csr_extend(engine, &fine->a, &fine->modes, fine->a.rows.height * count));
    }
    if (damping > 0) {
        const SparseProduct factors = {.left = fine->a.rows,
                                       .aggregate = aggregates->aggregate,
                                       .link = aggregates->link,
                                       .modes = fine->modes,
                                       .sorted = true};
        take_columns(engine, aggregates, p);
        par_csr_form_rows(engine, factors, 1, count, p);
    } else {
        make_tentative(engine, fine, aggregates, p);
    }
    if (has_modes)
        TRY(par_csr_extend(engine, p, &inverse_factor, count * count));
    engine_run(engine,
               SETUP(finish_prolongator, fine->nodes.count,
                     {p->rows, aggregates->aggregate, fine->modes, inverse_factor, fine->inverse_diagonal, damping}));
    engine_free(engine, inverse_factor);
    return par_csr_multiply(engine, &fine->a, p, (ProductLimits){false, most_terms}, a_p);
}
