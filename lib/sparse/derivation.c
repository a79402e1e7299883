/* Every function here that calls itself does so once for each derivation. NOLINTBEGIN(misc-no-recursion) */
#include "sparse/derivation.h"

#include "base/memory.h"

void rows_permute(Engine *engine, Permuting with, int64_t nonzeros) {
    enum { LEAST_LANES = 16 }; /* whose scratch still fits a GPU's local memory */
    SetupLaunch fill = in_teams(SETUP(fill_permuted_row, with.to.count, with),
                                larger(nonzeros / larger(with.to.count, 1), LEAST_LANES));
    fill.scratch_bytes = sizeof(RankedRow);
    engine_run(engine, fill);
    if (with.node_rows > 1)
        engine_run(engine, SETUP(fill_padding_row, with.to.count, with));
}

static bool keeps_pattern(const Derivation *by) {
    return by->source == NULL && by->amendment == NULL;
}

static void fill_amended(Engine *engine, const Csr *csr, Rows from, Rows to) {
    const Derivation *by = csr->derivation;
    Amending with = {from, csr->rows,
                     engine_borrow(engine, by->ghost_place, by->from->columns - csr->rows, sizeof *by->ghost_place),
                     rows_of_csr(engine, by->amendment), to};
    engine_run(engine, in_teams(SETUP(amend_row, csr->rows, with), csr_nonzeros(csr) / larger(csr->rows, 1)));
    engine_free(engine, with.ghost_place);
    rows_free(engine, &with.amendment);
}

static void fill_field(Engine *engine, const Csr *csr, Rows from, Rows to) {
    const Derivation *by = csr->derivation;
    int32_t *place = NEW_HOST_ARRAY(engine, place, by->from->columns);
    for (int32_t column = 0; place != NULL && column < by->from->columns; column++)
        place[column] = by->field[column] == by->chosen ? by->place[column] + 1 : 0;
    const RowChoice choice = {.from = from,
                              .list = engine_borrow(engine, by->source, csr->rows, sizeof *by->source),
                              .place = engine_borrow(engine, place, by->from->columns, sizeof *place),
                              .to = to};
    engine_run(engine, SETUP(select_rows, csr->rows, choice));
    ENGINE_FREE_ALL(engine, choice.list, choice.place, place);
}

/* `to` has its beginnings and its room. */
static void fill(Engine *engine, const Csr *csr, Rows from, Rows to) {
    const Derivation *by = csr->derivation;
    if (by->field != NULL) {
        fill_field(engine, csr, from, to);
        return;
    }
    if (by->source != NULL) {
        const Permuting with = {.from = from,
                                .source = engine_borrow(engine, by->source, csr->rows, sizeof *by->source),
                                .place = engine_borrow(engine, by->place, by->from->columns, sizeof *by->place),
                                .to = to,
                                .node_rows = by->node_rows};
        rows_permute(engine, with, csr_nonzeros(csr));
        engine_free(engine, with.source);
        engine_free(engine, with.place);
        return;
    }
    if (by->amendment != NULL) {
        fill_amended(engine, csr, from, to);
        return;
    }
    if (by->is_cleared != NULL) {
        const Clearing with = {from, engine_borrow(engine, by->is_cleared, csr->columns, sizeof *by->is_cleared),
                               by->diagonal, to.value};
        engine_run(engine,
                   in_teams(SETUP(clear_couplings, csr->rows, with), csr_nonzeros(csr) / larger(csr->rows, 1) / 2));
        engine_free(engine, with.is_cleared);
        return;
    }
    Scaling with = {from, engine_borrow(engine, by->row_divisors, csr->rows, sizeof(double)), .to = to.value};
    if (by->column_divisors != NULL)
        with.column_divisors = engine_borrow(engine, by->column_divisors, csr->columns, sizeof(double));
    engine_run(engine, in_teams(SETUP(divide_values, csr->rows, with), csr_nonzeros(csr) / larger(csr->rows, 1)));
    engine_free(engine, with.row_divisors);
    engine_free(engine, with.column_divisors);
}

static Rows take_step(Engine *engine, const Csr *csr, Rows from) {
    const bool moves = !keeps_pattern(csr->derivation);
    Rows to = from;
    NEW_ARRAY(engine, to.value, csr_nonzeros(csr));
    if (moves) {
        to.count = csr->rows;
        to.begin = engine_borrow(engine, csr->row_begin, (int64_t)csr->rows + 1, sizeof *to.begin);
        NEW_ARRAY(engine, to.column, csr_nonzeros(csr));
    }
    fill(engine, csr, from, to);
    if (moves)
        rows_free(engine, &from);
    else
        engine_free(engine, from.value);
    return to;
}

void rows_expand(Engine *engine, const Csr *csr, ComplexNumbers numbers, Rows to) {
    const int64_t count = csr_nonzeros(csr) / 4;
    Rows from = {to.begin,  NULL, engine_borrow(engine, numbers.value, count, 2 * sizeof *numbers.value),
                 csr->rows, 1,    COMPLEX_WIDTH};
    if (numbers.column != NULL)
        from.column = engine_borrow(engine, numbers.column, count, sizeof *numbers.column);
    else
        to.column = NULL;
    engine_run(engine,
               in_teams(SETUP(expand_complex_row, csr->rows, {from, to}), csr_nonzeros(csr) / larger(csr->rows, 1)));
    ENGINE_FREE_ALL(engine, from.column, from.value);
}

static Rows real_equivalent(Engine *engine, const Csr *csr) {
    Rows rows = {engine_borrow(engine, csr->row_begin, (int64_t)csr->rows + 1, sizeof *csr->row_begin),
                 NULL,
                 NULL,
                 csr->rows,
                 1,
                 1};
    NEW_ARRAY(engine, rows.value, csr_nonzeros(csr));
    NEW_ARRAY(engine, rows.column, csr_nonzeros(csr));
    rows_expand(engine, csr, csr->numbers, rows);
    return rows;
}

Rows rows_of_csr(Engine *engine, const Csr *csr) {
    if (csr_is_complex(csr))
        return real_equivalent(engine, csr);
    return csr_is_deferred(csr) ? take_step(engine, csr, rows_of_csr(engine, csr->derivation->from))
                                : rows_upload(engine, csr_as_rows(csr), csr_nonzeros(csr));
}

bool csr_follows_from(const Csr *csr, const Csr *ancestor) {
    while (csr != ancestor && csr_is_derived(csr))
        csr = csr->derivation->from;
    return csr == ancestor;
}

Rows rows_derive(Engine *engine, const Csr *csr, const Csr *ancestor, Rows rows) {
    return csr == ancestor ? rows : take_step(engine, csr, rows_derive(engine, csr->derivation->from, ancestor, rows));
}

Status csr_complete(Job *job, const Csr *csr) {
    if (!csr_is_deferred(csr) && !csr_is_complex(csr))
        return LAMINA_OK;
    const Derivation *by = csr->derivation;
    const bool has_columns = by != NULL && keeps_pattern(by);
    if (by != NULL)
        TRY(csr_complete(job, by->from));
    Engine engine;
    engine_open_host(&engine, job);
    Rows to = {csr->row_begin, has_columns ? by->from->column : NULL, NULL, csr->rows, 1, 1};
    if (!has_columns)
        engine_note(&engine, ALLOCATE(&job->error, to.column, csr_nonzeros(csr)));
    engine_note(&engine, ALLOCATE(&job->error, to.value, csr_nonzeros(csr)));
    if (by != NULL)
        fill(&engine, csr, csr_as_rows(by->from), to);
    else
        rows_expand(&engine, csr, csr->numbers, to);
    if (engine_works(&engine)) {
        Csr *own = by != NULL ? by->own : (Csr *)csr; /* which stays the same matrix */
        free(own->numbers.column);
        free(own->numbers.value);
        own->numbers = (ComplexNumbers){0};
        own->column = to.column;
        own->value = to.value;
    } else {
        free(has_columns ? NULL : to.column);
        free(to.value);
    }
    return engine_end(&engine);
}
/* NOLINTEND(misc-no-recursion) */

void derivation_apply(const Job *job, const Derivation *by, const double *old, double *own) {
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < by->own->rows; row++)
        own[row] = by->source[row] != PADDING_ROW ? old[by->source[row]] : 0;
}

void derivation_undo(const Job *job, const Derivation *by, const double *own, double *old) {
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < by->from->rows; row++)
        old[row] = own[by->place[row]];
}
