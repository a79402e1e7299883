#include "solver/placement.h"

#include "base/clock.h"
#include "base/text.h"
#include "comm/halo/transport.h"
#include "device/profile.h"
#include "device/reals.h"
#include "precond/dispatch.h"
#include "solver/plan.h"

typedef struct Placer {
    Solver *solver;
    Needs needs;
    bool placed;
    bool refused; /* by the settings, which no other device would mend */
    char warning[LAMINA_MESSAGE_SIZE];
    char note[LAMINA_MESSAGE_SIZE];
} Placer;

/* A, and its transpose if the solver has one. */
typedef struct Side {
    HostOperator *host;
    PackedMatrix *packed;
    Operator *on_device;
    Tiers tiers;
} Side;

enum { MAX_SIDES = 2 };

static Side side_of(Solver *solver, int32_t index) {
    Transpose *transpose = &solver->transpose;
    return index == 0 ? (Side){.host = solver->host, &solver->packed, &solver->a}
                      : (Side){.host = &transpose->host, &transpose->packed, &transpose->on_device};
}

void placement_release_method(Solver *solver) {
    device_finish_all(&solver->device);
    block_space_destroy(&solver->block);
    workspace_destroy(&solver->space);
    preconditioner_release(&solver->pc, &solver->device);
}

void placement_release(Solver *solver) {
    placement_release_method(solver);
    operator_destroy(&solver->a);
    operator_destroy(&solver->transpose.on_device);
    device_pool_destroy(&solver->device);
}

/* While the preconditioner is still to be made, their room is left to its set-up. */
static Status allocate_method(Solver *solver, Needs needs) {
    if (solver->pc.is_pending)
        return LAMINA_OK;
    TRY(workspace_create(&solver->device, footprint_shape(solver, needs), &solver->space));
    if (needs.method->is_block)
        TRY(block_space_create(&solver->space, &solver->block));
    return preconditioner_upload(&solver->pc, &solver->device, needs.columns);
}

static Status allocate_all(Solver *solver, Needs needs, const Side *sides, int64_t layer_bytes) {
    Device *device = &solver->device;
    if (solver->config.memory_strategy == MEMORY_POOL && !device_is_host(device))
        TRY(device_pool_create(device, footprint_fixed_bytes(solver, needs) + layer_bytes));
    TRY(allocate_method(solver, needs));
    for (const Side *side = sides; side < sides + solver_matrices(solver); side++)
        TRY(operator_create(device, side->packed, &side->tiers, &side->host->plan, needs.columns, side->on_device));
    return LAMINA_OK;
}

static void describe_tiers(Placer *placer, const Tiers *tiers, bool shrunk) {
    const Solver *solver = placer->solver;
    const Config *config = &solver->config;
    if (shrunk)
        text_format(placer->warning, sizeof placer->warning,
                    "%s gave less memory than it had promised, so the hot tier shrinks to %s", solver->device.title,
                    text_bytes(tiers->hot_bytes).text);
    if (tiers->cold_layers == 0)
        return;
    const bool capped = config->hot_tier_bytes != BYTES_AUTO &&
                        tiers->hot_bytes + tiers->slot_bytes > config->hot_tier_bytes / solver_matrices(solver);
    text_format(placer->note, sizeof placer->note,
                "%s of the matrix's %s on a rank cross the bus in every multiplication, which sets its speed: %s",
                text_bytes(tiers->cold_bytes).text, text_bytes(solver->packed.payload_bytes).text,
                config->memory_strategy == MEMORY_STREAMING ? "memory_strategy is streaming"
                : capped                                    ? "hot_tier_bytes allows no more on the device"
                                                            : "the device has no room for them; more devices would");
}

/* The preconditioner's matrices take their part first, and the sides divide the rest equally. */
static Status plan_tiers(Solver *solver, int64_t whole, Side *sides, int64_t *bytes) {
    const int32_t count = solver_matrices(solver);
    Room room = tiers_room(&solver->device, whole);
    TRY(preconditioner_share_room(&solver->pc, &solver->packed, count, &room));
    *bytes = whole - room.bytes;
    for (Side *side = sides; side < sides + count; side++) {
        TRY(tiers_plan(&solver->device, side->packed, (Room){room.bytes / count, room.hot_bytes / count},
                       &side->tiers));
        *bytes += tiers_device_bytes(&side->tiers);
    }
    return LAMINA_OK;
}

/* The device's word on its free memory may be stale, so each failed allocation leaves the layers less room. */
static Status place_layers(Placer *placer, int64_t room) {
    Solver *solver = placer->solver;
    Device *device = &solver->device;
    const int32_t count = solver_matrices(solver);
    Side sides[MAX_SIDES] = {side_of(solver, 0), side_of(solver, 1)};
    for (bool shrunk = false;; shrunk = true) {
        int64_t bytes = 0;
        const Status planned = plan_tiers(solver, room, sides, &bytes);
        placer->refused = planned != LAMINA_OK && !solver->config.layer_streaming;
        TRY(planned);
        const Status status = allocate_all(solver, placer->needs, sides, bytes);
        if (status == LAMINA_OK) {
            describe_tiers(placer, &sides[0].tiers, shrunk);
            for (Side *side = sides; side < sides + count && !side->tiers.in_place; side++)
                packed_discard_from(side->packed, side->tiers.cold_bytes);
            return LAMINA_OK;
        }
        placement_release(solver);
        placer->refused =
            solver->config.memory_strategy == MEMORY_UNIFIED && solver->config.pinned_host_bytes != BYTES_AUTO;
        if (device->failed || bytes == 0)
            return status;
        room = bytes / 4 * 3;
    }
}

/* Keeps the matrix where it is if the rest fits beside it. */
static bool place_beside_matrix(Placer *placer) {
    Solver *solver = placer->solver;
    Room room = tiers_room(&solver->device, INT64_MAX);
    if (solver->device.pool.handle != NULL)
        return false;
    for (int32_t index = 0; index < solver_matrices(solver); index++) {
        Operator *a = side_of(solver, index).on_device;
        if (a->device == NULL ||
            (a->columns != placer->needs.columns && operator_set_columns(a, placer->needs.columns) != LAMINA_OK))
            return false;
        room.hot_bytes -= a->local.tiers.hot_bytes;
    }
    if (preconditioner_share_room(&solver->pc, &solver->packed, 0, &room) != LAMINA_OK ||
        preconditioner_streams(&solver->pc))
        return false;
    return allocate_method(solver, placer->needs) == LAMINA_OK;
}

static Status check_room(const Solver *solver, Needs needs) {
    const Device *device = &solver->device;
    const int64_t fixed = footprint_fixed_bytes(solver, needs);
    const bool factors = solver->pc.request.kind == PC_ILU;
    TRY(device_fits_a_buffer(device, footprint_vector_bytes(solver, needs)));
    if (fixed <= device->memory.cap)
        return LAMINA_OK;
    const double whole_device = (double)larger(device->memory.cap, 1) * solver->selection.sharers;
    return FAIL(
        &solver->job->error, LAMINA_UNAVAILABLE,
        "%s is out of memory: the %s need %s and this rank may use %s; %sthe job needs at least %.0f such devices",
        device->title, factors ? "factors and vectors" : "vectors alone", text_bytes(fixed).text,
        text_bytes(device->memory.cap).text, factors ? "lower --ilu-fill, or " : "",
        0.5 + 1.1 * (double)fixed * solver->job->ranks / whole_device);
}

static Status place(Placer *placer) {
    Solver *solver = placer->solver;
    Device *device = &solver->device;
    placement_release_method(solver);
    if (solver->pc.adapt != NULL)
        TRY(solver->pc.adapt(&solver->pc, device));
    if (solver->a.device != NULL) /* before the matrix is given up */
        TRY(check_room(solver, placer->needs));
    if (place_beside_matrix(placer))
        return LAMINA_OK;
    placement_release(solver);
    TRY(preconditioner_evict(&solver->pc));
    const double start = clock_seconds();
    for (int32_t index = 0; index < solver_matrices(solver); index++) {
        const Side side = side_of(solver, index);
        packed_destroy(side.packed);
        TRY(device_matrix_pack(device, &side.host->matrix->local, solver->exponent, side.packed));
    }
    solver->pack_seconds = clock_seconds() - start;

    TRY(check_room(solver, placer->needs));
    TRY(place_layers(placer, device->memory.cap - footprint_fixed_bytes(solver, placer->needs)));
    return solver->config.enable_profiling ? profile_start(device, false) : LAMINA_OK;
}

/* Collective over the host: every rank that shares a device looks at its free memory after all have started it, and
 * before any has allocated. */
static Status open_devices(Solver *solver, bool opens) {
    const Status status =
        opens ? device_open(solver->job, &solver->config, solver->selection.choice, &solver->device) : LAMINA_OK;
    MPI_Barrier(solver->job->node);
    if (opens && status == LAMINA_OK)
        tiers_set_caps(&solver->device, solver->selection.sharers);
    MPI_Barrier(solver->job->node);
    return status;
}

/* Gives up this rank's device. LAMINA_OK if it may try another. */
static Status fall_back(Placer *placer, Status failure) {
    Solver *solver = placer->solver;
    const Config *config = &solver->config;
    placement_release(solver);
    device_close(&solver->device);
    if (config->backend != BACKEND_AUTO || !config->auto_fallback || placer->refused ||
        !backend_is_gpu(solver->selection.choice.kind))
        return failure;
    text_format(placer->warning, sizeof placer->warning, "%s; trying the next choice", solver->job->error.message);
    selection_reject(&solver->selection);
    return LAMINA_OK;
}

static void log_notes(const Placer *placer) {
    job_log_any(placer->solver->job, LAMINA_LOG_WARNING, placer->warning);
    job_log_any(placer->solver->job, LAMINA_LOG_INFO, placer->note);
}

static Status try_next_devices(Placer *placer) {
    Solver *solver = placer->solver;
    Job *job = solver->job;
    placer->warning[0] = placer->note[0] = '\0';
    TRY(select_devices(job, &solver->config, solver->host->matrix->rows.total, &solver->selection));
    Status status = open_devices(solver, solver->device.context == NULL);
    if (status == LAMINA_OK && !placer->placed)
        status = place(placer);
    placer->placed = status == LAMINA_OK;
    if (!placer->placed)
        status = fall_back(placer, status);
    TRY(job_agree(job, status));
    log_notes(placer);
    return LAMINA_OK;
}

static Status connect_devices(Solver *solver) {
    if (solver->job->ranks == 1)
        return LAMINA_OK;
    Halo *halos[MAX_SIDES + MAX_PRECONDITIONER_HALOS] = {&solver->a.halo, &solver->transpose.on_device.halo};
    const int32_t count = MAX_SIDES + preconditioner_list_halos(&solver->pc, halos + MAX_SIDES);
    return transport_connect(&solver->device, halos, count);
}

Status placement_settle(Solver *solver, Needs needs) {
    const bool is_first = solver->device.context == NULL;
    const WorkspaceShape *shape = &solver->space.shape, wanted = footprint_shape(solver, needs);
    Placer placer = {.solver = solver,
                     .needs = needs,
                     .placed = shape->vectors >= wanted.vectors && shape->restart >= wanted.restart &&
                               shape->columns == wanted.columns &&
                               (!needs.method->is_block || solver->block.space != NULL)};
    while (is_first && job_sum(solver->job, !placer.placed) > 0)
        TRY(try_next_devices(&placer));
    if (is_first)
        return connect_devices(solver);
    const Status status = job_agree(solver->job, placer.placed ? LAMINA_OK : place(&placer));
    if (status != LAMINA_OK)
        placement_release_method(solver);
    TRY(status);
    log_notes(&placer);
    return connect_devices(solver);
}
