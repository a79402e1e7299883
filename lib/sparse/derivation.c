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

Rows rows_of_csr(Engine *engine, const Csr *csr) {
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
    if (!csr_is_deferred(csr))
        return LAMINA_OK;
    const Derivation *by = csr->derivation;
    TRY(csr_complete(job, by->from));
    Engine engine;
    engine_open_host(&engine, job);
    Rows to = {csr->row_begin, by->from->column, NULL, csr->rows, 1, 1};
    if (!keeps_pattern(by))
        engine_note(&engine, ALLOCATE(&job->error, to.column, csr_nonzeros(csr)));
    engine_note(&engine, ALLOCATE(&job->error, to.value, csr_nonzeros(csr)));
    fill(&engine, csr, csr_as_rows(by->from), to);
    if (engine_works(&engine)) {
        by->own->column = to.column;
        by->own->value = to.value;
    } else {
        free(keeps_pattern(by) ? NULL : to.column);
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
