#include "op/set_up.h"

#include "sparse/convert.h"

#include <string.h>

/* A matrix that does not itself stay on the device leaves no room for this. */
static bool can_build_on(const Device *device, const Tiers *tiers) {
    return device_is_host(device) || (engine_runs_on_gpu(device) && !tiers->in_place && tiers->cold_layers == 0);
}

static Status build_with(LinOp *op, BuildFunction *build, bool on_device) {
    Engine engine;
    engine_open(&engine, linop_job(op), linop_device(op), on_device,
                csr_nonzeros(&op->request.matrix->host->matrix->local));
    const Status status = build(op, &engine);
    engine_close(&engine);
    return status;
}

Status linop_set_up(LinOp *op, BuildFunction *build) {
    Device *device = linop_device(op);
    Job *job = linop_job(op);
    const bool on_device = can_build_on(device, &op->request.matrix->stored.local.tiers);
    const Status status = build_with(op, build, on_device);
    if (status == LAMINA_OK || status == LAMINA_BAD_INPUT || job_max(job, on_device && !device_is_host(device)) == 0)
        return status;
    TRY(job_agree(job, device_status(device)));
    const char *why = job->error.message[0] != '\0' ? job->error.message : device->job->error.message;
    job_log(job, LAMINA_LOG_INFO, "%s is set up on the host: %.*s", op->type->schema.name, (int)strcspn(why, ";"), why);
    return build_with(op, build, device_is_host(device));
}

static Status isolate_hubs(Engine *engine, int32_t longest, ParCsr *a) {
    Isolating with = {.from = a->rows, .longest = longest, .to = rows_begin(engine, a->rows.count, 1, 1)};
    NEW_ARRAY(engine, with.is_hub, par_csr_columns(a));
    engine_run(engine, SETUP(mark_hubs, a->rows.count, with));
    TRY(par_csr_share(engine, a, with.is_hub, sizeof *with.is_hub));
    engine_run(engine, SETUP(isolate_hubs, a->rows.count, with));
    a->nonzeros = rows_make_room(engine, &with.to);
    engine_run(engine, SETUP(isolate_hubs, a->rows.count, with));
    engine_free(engine, with.is_hub);
    rows_free(engine, &a->rows);
    a->rows = with.to;
    return LAMINA_OK;
}

Status matrix_in_nodes(const Matrix *matrix, Engine *engine, int32_t block_size, Layout *nodes, ParCsr *a) {
    TRY(layout_create(engine->job, matrix->rows / block_size, nodes));
    *a = matrix_on_engine(matrix, engine);
    if (matrix->traits.shown.longest_row > hub_length(matrix->host->matrix))
        TRY(isolate_hubs(engine, hub_length(matrix->host->matrix), a));
    if (block_size > 1) {
        ParCsr unknowns = *a;
        *a = par_csr_in_blocks(engine, &unknowns, block_size, nodes);
        par_csr_destroy(engine, &unknowns);
    }
    return engine_agree(engine);
}
