#include "op/refill.h"

#include "device/reals.h"
#include "sparse/derivation.h"
#include "sparse/tiles/pack.h"

#include <math.h>
#include <string.h>

/* The rows of `a` with a tag for each value. Without a permutation they borrow the pattern. */
static Rows tag_rows(const RefillRequest *request) {
    const Upload *from = request->from;
    Engine *engine = &request->from->engine;
    const Csr *csr = &request->a->matrix->local;
    const int64_t nonzeros = csr_nonzeros(from->source);
    Rows rows = csr == from->source ? from->rows : rows_copy(engine, from->rows, nonzeros, 1);
    if (csr == from->source)
        NEW_ARRAY(engine, rows.value, nonzeros);
    engine_run(engine, SETUP(tag_nonzero, nonzeros, {.rows = rows}));
    return rows_derive(engine, csr, from->source, rows);
}

static void tag_changed_rows(Engine *engine, const Constraints *constraints, Rows tagged, Refilling *with) {
    const int32_t count = constraints->before.rows;
    const RowChoice choice = {.from = tagged,
                              .list = engine_borrow(engine, constraints->changed, count, sizeof *constraints->changed)};
    Rows selected;
    const int64_t nonzeros = rows_select(engine, choice, count, &selected);
    *with = (Refilling){.scale = 1};
    engine_run(engine,
               SETUP(store_reals, nonzeros, {NEW_ARRAY(engine, with->tags, nonzeros), selected.value, 1, true}));
    rows_free(engine, &selected);
    engine_free(engine, choice.list);
}

/* For each column. */
static Status mark_eliminated(Engine *engine, const Constraints *constraints, const int32_t **marks) {
    ParCsr view = {0};
    par_csr_borrow_columns(&view, dist_matrix_numbering(constraints->a->matrix));
    const int32_t columns = par_csr_columns(&view);
    int32_t *own = NEW_HOST_ARRAY(engine, own, columns);
    if (own != NULL) {
        memset(own, 0, (size_t)columns * sizeof *own);
        for (int32_t k = 0; k < constraints->before.rows; k++)
            own[constraints->changed[k]] = constraints->role[k];
    }
    int32_t *shared = engine_upload(engine, own, columns, sizeof *own);
    const Status status = par_csr_share(engine, &view, shared, sizeof *shared);
    *marks = shared;
    engine_free(engine, own);
    par_csr_destroy(engine, &view);
    return status;
}

static Status condition(const RefillRequest *request, Rows tagged, Refill *refill) {
    Engine *engine = &request->from->engine;
    const Csr *csr = &request->a->matrix->local;
    const Equilibration *scaled = request->equilibration;
    Tagging with = {.rows = tagged};
    if (request->constraints->a != NULL) {
        tag_changed_rows(engine, request->constraints, tagged, &refill->changed_rows);
        TRY(mark_eliminated(engine, request->constraints, &with.is_cleared));
    }
    if (scaled->row_divisors != NULL) {
        refill->tiles.factors = NEW_ARRAY(engine, with.factors, csr_nonzeros(request->from->source));
        with.row_divisors = engine_borrow(engine, scaled->row_divisors, csr->rows, sizeof(double));
        if (scaled->column_divisors != NULL)
            with.column_divisors = engine_borrow(engine, scaled->column_divisors, csr->columns, sizeof(double));
        if (csr != request->from->source)
            with.source = engine_borrow(engine, csr->derivation->source, csr->rows, sizeof *with.source);
    }
    if (with.is_cleared != NULL || with.factors != NULL)
        engine_run(engine, SETUP(condition_tags, csr->rows, with));
    ENGINE_FREE_ALL(engine, with.is_cleared, with.row_divisors, with.column_divisors, with.source);
    return LAMINA_OK;
}

static SetupLaunch over_slices(SetupLaunch launch) {
    return in_teams(launch, MAX_LANES);
}

/* Codes, floats and patches all rest on the values. */
static void pack_tags(Engine *engine, const Csr *csr, Rows tagged, Refill *refill) {
    StoredMatrix *stored = &refill->matrix.stored;
    const PackedMatrix *packed = &stored->packed;
    Refilling *with = &refill->tiles;
    PackOptions options = pack_options_for(engine->target, 1);
    options.value_compression = false;
    options.patch_bytes = 0;
    packed_create_from_csr(engine, csr, tagged, &options, &stored->packed, &stored->payload);
    if (!engine_works(engine))
        return;
    with->slices = engine_borrow(engine, packed->slices, packed->slice_count, sizeof *packed->slices);
    with->planes = FORM_PLANES(packed->form);
    with->single = options.single;
    with->to = engine_is_host(engine) ? stored->payload.host
                                      : engine->device->backend->address(stored->payload.on_device.buffer);
    NEW_ARRAY(engine, with->tags, packed->payload_bytes / reals_bytes(engine->target, 1));
    engine_run(engine, over_slices(SETUP(collect_tags, packed->slice_count, *with)));
}

Status refill_create(const RefillRequest *request, Refill *refill) {
    Engine *engine = &request->from->engine;
    const Csr *csr = &request->a->matrix->local;
    Matrix *like = request->like, *matrix = &refill->matrix;
    *refill = (Refill){.from = request->from, .tiles.scale = ldexp(1, like->exponent)};
    matrix_init(matrix, like->op.request.context, like->rows, like->exponent);
    matrix->host = like->host;
    matrix->traits = like->traits;
    matrix->space = like->space;
    matrix->stored.exchange.plan = &request->a->plan;
    Rows tagged = tag_rows(request);
    const Status status = condition(request, tagged, refill);
    pack_tags(engine, csr, tagged, refill);
    if (csr == request->from->source)
        tagged = (Rows){.value = tagged.value};
    rows_free(engine, &tagged);
    arena_trim(&engine->arena);
    return status == LAMINA_OK ? engine_agree(engine) : status;
}

bool refill_can_reach_tiles(const Refill *refill) {
    const StoredMatrix *stored = &refill->matrix.stored;
    return stored->tiers.cold_layers == 0 && (engine_is_host(&refill->from->engine) || stored->payload.host == NULL);
}

void refill_tiles(Refill *refill) {
    Engine *engine = &refill->from->engine;
    const DeviceMatrix *placed = &refill->matrix.stored.local;
    const PackedMatrix *packed = placed->packed;
    refill->tiles.from = refill->from->rows.value;
    device_finish_all(placed->device);
    engine_run(engine, over_slices(SETUP(refill_slice, packed->slice_count, refill->tiles)));
    for (int32_t i = 0; engine_is_host(engine) && !placed->tiers.in_place && i < placed->hot_blocks; i++) {
        const HotBlock *block = &placed->hot[i];
        const int64_t offset = packed_offset(packed, block->begin);
        device_send(placed->device, block->memory.buffer, packed->payload + offset,
                    packed_offset(packed, block->end) - offset);
    }
    device_finish_all(placed->device);
}

void refill_constraints(const Refill *refill, Constraints *constraints) {
    Engine *engine = &refill->from->engine;
    const int64_t nonzeros = constraints->a != NULL ? csr_nonzeros(&constraints->before) : 0;
    Refilling with = refill->changed_rows;
    double *values = NEW_ARRAY(engine, values, nonzeros);
    with.from = refill->from->rows.value;
    with.to = values;
    engine_run(engine, SETUP(refill_value, nonzeros, with));
    engine_read(engine, constraints->before.value, values, nonzeros * (int64_t)sizeof *values);
    engine_free(engine, values);
}

void refill_destroy(Refill *refill) {
    if (refill->from != NULL)
        ENGINE_FREE_ALL(&refill->from->engine, refill->tiles.slices, refill->tiles.tags, refill->tiles.factors,
                        refill->changed_rows.tags);
    matrix_destroy(&refill->matrix);
    *refill = (Refill){0};
}
