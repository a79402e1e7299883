/* Algebraic multigrid as an operator. Its levels are made once the matrix is on the devices: on each rank's device
 * where that can, and else on its host. */
#include "amg/amg.h"

#include "amg/cycle.h"
#include "amg/hierarchy.h"
#include "amg/inverse.h"
#include "base/clock.h"
#include "base/text.h"

#include <math.h>

static const Setting threshold = {.key = "pc.threshold",
                                  REAL_OR_AUTO(0, 1),
                                  .help = "amg: a strong link's least weight, over the heaviest of its row"};
static const Setting degree = {
    .key = "pc.degree", INTEGER_OR_AUTO(1, 16), .help = "amg: sweeps of the smoother before and after each correction"};
static const Setting damping = {.key = "pc.damping", REAL_OR_AUTO(0.01, 2), .help = "amg: the weight of each sweep"};
static const Setting cycle = {
    .key = "pc.cycle", ONE_OF("auto|v|w"), .initial = "auto", .help = "amg: a V-cycle or a W-cycle"};
static const Setting coarse_rows = {
    .key = "pc.coarse_rows", INTEGER_OR_AUTO(1, 1000000000), .help = "amg: the most rows of the coarsest level"};

static const Setting adaptive = {.key = "pc.adaptive",
                                 ONE_OF("auto|never"),
                                 .initial = "auto",
                                 .help = "amg: whether to search the matrix for near-null vectors"};

/* Unsmoothed prolongators on every level need a W-cycle. */
static Status create(LinOp *op) {
    const OpSpec *spec = &op->request.spec;
    const Traits *traits = &op->request.matrix->traits;
    const bool may_be_definite = traits_have_one_sign(traits) && (traits->nearly_symmetric || traits->mostly_symmetric);
    const CoarseningMethod *coarsening = coarsening_for(spec, may_be_definite);
    const bool is_unsmoothed = coarsening->first_smoothed == LAMINA_MOST_LEVELS;
    ((Hierarchy *)op->state)->settings = (HierarchySettings){
        .coarsening = coarsening,
        .is_definite = may_be_definite && (traits->nearly_symmetric || !is_unsmoothed),
        .threshold = setting_in(spec, &threshold).real,
        .degree = setting_in(spec, &degree).real,
        .damping = setting_in(spec, &damping).real,
        .coarse_rows = setting_in(spec, &coarse_rows).real,
        .is_adaptive = !spec_is(spec, adaptive.key, "never"),
        .is_w_cycle = spec_is(spec, cycle.key, "w") || (!spec_is(spec, cycle.key, "v") && is_unsmoothed)};
    op->is_pending = true;
    return LAMINA_OK;
}

static Status build(LinOp *op, Engine *engine) {
    Hierarchy *hierarchy = op->state;
    linop_destroy_children(op);
    hierarchy_clear(hierarchy);
    const Status status = hierarchy_build(op, engine);
    hierarchy->info.built_on_device = job_max(engine->job, engine_is_host(engine)) == 0;
    return status;
}

static Status finish(LinOp *op) {
    Hierarchy *hierarchy = op->state;
    hierarchy->began = clock_seconds();
    hierarchy->kept = interpolation_claim(op);
    return linop_set_up(op, build);
}

/* Four SpMVs on the finest level. The transfers and the coarse levels go with its rows. */
Work amg_typical_work(bool is_symmetric, int32_t rows) {
    enum { BYTES_PER_ROW = 100, LAUNCHES = 30 };
    const double visits = is_symmetric ? 1 : 2;
    return (Work){.spmvs = 4, .bytes = visits * BYTES_PER_ROW * rows, .steps = visits * visits * LAUNCHES};
}

/* Over that of a typical cycle, which passes over at most twice the finest level's nonzeros. */
static double weight_of_cycle(const Hierarchy *hierarchy) {
    const lamina_multigrid_info *info = &hierarchy->info;
    double nonzeros = 0;
    for (int32_t index = 0; index < info->level_count; index++)
        nonzeros += ldexp((double)info->levels[index].entries,
                          hierarchy->settings.is_w_cycle ? (int)smaller(index, DEEPEST_REVISIT) : 0);
    return fmax(nonzeros / fmax(2 * (double)info->levels[0].entries, 1), 1);
}

static Work work(LinOp *op) {
    const Level *finest = ((const Hierarchy *)op->state)->levels;
    Work sum = amg_typical_work(op->request.matrix->traits.nearly_symmetric, op->request.matrix->rows);
    const double sweeps = 2.0 * finest->sweeps * weight_of_cycle(op->state);
    const Work own = finest->solver->type->smooth == NULL || finest->solver->type->sweeps > 0
                         ? linop_work(finest->solver)
                         : (Work){0};
    return (Work){sweeps * (1 + own.spmvs), sum.bytes + sweeps * own.bytes, sum.steps + sweeps * own.steps};
}

static void add_bytes(const Matrix *matrix, lamina_level_info *info) {
    if (matrix == NULL || !stored_is_placed(&matrix->stored))
        return;
    info->packed_bytes += matrix->stored.packed.payload_bytes;
    info->streamed_bytes += device_matrix_streamed_bytes(&matrix->stored.local);
}

static void log_levels(const Job *job, const lamina_multigrid_info *info, const char *origin) {
    job_log(
        job, LAMINA_LOG_DETAIL,
        "multigrid: operator complexity %.2f, %d unknown%s a node, %d near-null vector%s (%s), values in %s precision, "
        "set up on the %s in %.3f s",
        info->operator_complexity, info->node_unknowns, info->node_unknowns > 1 ? "s" : "", info->modes,
        info->modes > 1 ? "s" : "", origin, info->single_precision ? "single" : "double",
        info->built_on_device ? "device" : "host", info->setup_seconds);
    for (const lamina_level_info *level = info->levels; level < info->levels + info->level_count; level++)
        job_log(job, LAMINA_LOG_DETAIL, "level %d: %s rows, %s nonzeros, on %d rank%s; %s packed%s%s",
                (int)(level - info->levels), text_count(level->rows).text, text_count(level->entries).text,
                level->ranks, level->ranks > 1 ? "s" : "", text_bytes(level->packed_bytes).text,
                level->streamed_bytes > 0 ? ", streaming " : "",
                level->streamed_bytes > 0 ? text_bytes(level->streamed_bytes).text : "");
}

static void describe(LinOp *op, Description *description) {
    const Job *job = linop_job(op);
    Hierarchy *hierarchy = op->state;
    lamina_multigrid_info *info = &description->multigrid;
    if (hierarchy->began > 0)
        hierarchy->info.setup_seconds = job_max_real(job, clock_seconds() - hierarchy->began);
    *info = hierarchy->info;
    for (int32_t index = 0; index < info->level_count; index++) {
        const Level *level = &hierarchy->levels[index];
        lamina_level_info *shown = &info->levels[index];
        add_bytes(&level->matrix, shown);
        add_bytes(&level->restriction, shown);
        add_bytes(&level->correction, shown);
        add_bytes(inverse_matrix(level->solver), shown);
        shown->packed_bytes = job_sum(job, shown->packed_bytes);
        shown->streamed_bytes = job_sum(job, shown->streamed_bytes);
        info->operator_complexity += (double)shown->entries / (double)larger(info->levels[0].entries, 1);
    }
    if (hierarchy->began > 0)
        log_levels(job, info, hierarchy->origin);
    hierarchy->began = 0;
    const int32_t sweeps = hierarchy->levels[0].sweeps;
    text_format(description->detail, sizeof description->detail,
                "%s, %d level%s, %s-cycle, %d sweep%s, operator complexity %.2f", hierarchy->settings.coarsening->name,
                info->level_count, info->level_count > 1 ? "s" : "", hierarchy->settings.is_w_cycle ? "W" : "V", sweeps,
                sweeps == 1 ? "" : "s", info->operator_complexity);
}

static void destroy(LinOp *op) {
    hierarchy_clear(op->state);
}

const LinOpType amg_type = {
    .schema = {.name = "amg",
               .roles = ROLE_PC,
               .properties =
                   PROPERTY_STRONG | PROPERTY_LOWERS_ERROR | PROPERTY_KEEPS_UNITS | PROPERTY_TAKES_NEAR_NULLSPACE,
               .settings = (const Setting *const[]){&coarsening_setting, &threshold, &degree, &damping, &cycle,
                                                    &coarse_rows, &adaptive, NULL},
               .children = (const ChildSlot[]){{.name = "smoother", .initial = "chebyshev"},
                                               {"coarse", "inverse", ROLE_COARSE},
                                               {0}}},
    .state_size = sizeof(Hierarchy),
    .takes_deferred = true,
    .create = create,
    .finish = finish,
    .declare = cycle_declare,
    .apply = cycle_apply,
    .work = work,
    .describe = describe,
    .destroy = destroy};
