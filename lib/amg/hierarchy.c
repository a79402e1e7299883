/* Aggregation, level by level. */
#include "amg/hierarchy.h"

#include "base/memory.h"
#include "device/reals.h"
#include "amg/stage.h"
#include "sparse/product.h"
#include "sparse/transpose.h"

#include <math.h>

typedef struct Builder {
    Engine *engine;
    Hierarchy *hierarchy;
    bool narrow;
    int64_t finest_blocks; /* over all ranks */
    int64_t dense_rows;    /* a level of at most so many is inverted */
    int64_t rank_rows;     /* a level gathers until its ranks have so many */
    Stage stages[2];       /* in turn the fine and the coarse one */
    Aggregates aggregates;
    ParCsr p;
    ParCsr r;
} Builder;

static void stage_destroy(Engine *engine, Stage *stage) {
    par_csr_destroy(engine, &stage->a);
    layout_destroy(&stage->nodes);
    engine_free(engine, stage->modes);
    engine_free(engine, stage->magnitude);
    engine_free(engine, stage->inverse_diagonal);
    *stage = (Stage){0};
}

static void drop_transfers(Builder *builder) {
    par_csr_destroy(builder->engine, &builder->p);
    par_csr_destroy(builder->engine, &builder->r);
}

/* The coarse matrix R A P, unless it would take more than so many products of blocks. */
static Status form_galerkin(Builder *builder, Stage *fine, double damping, int64_t most_terms, Stage *coarse) {
    Engine *engine = builder->engine;
    drop_transfers(builder);
    par_csr_destroy(engine, &coarse->a);
    const Aggregates *aggregates = &builder->aggregates;
    TRY(stage_prolongator(engine, fine, aggregates, damping, coarse, &builder->p));
    TRY(par_csr_transpose(engine, &builder->p, &fine->nodes, &builder->r));
    const Galerkin factors = {.r = &builder->r,
                              .a = &fine->a,
                              .p = &builder->p,
                              .unit_column =
                                  aggregates_are_prolongator(fine, aggregates, damping) ? aggregates->aggregate : NULL,
                              .most_terms = most_terms};
    return par_csr_galerkin(engine, &factors, &coarse->a);
}

/* Smoothing the finest prolongator would treble the set-up, and save no time in the solve. Under convection it makes
 * the coarse matrices unstable, and in a graph with hubs it fills them. An unsmoothed one gives too small a correction,
 * so `*gain` enlarges that. */
static Status form_coarse_matrix(Builder *builder, Stage *fine, bool is_finest, Stage *coarse, double *gain) {
    enum { TERMS_PER_BLOCK = 16 };
    const Job *job = builder->engine->job;
    const bool definite = builder->hierarchy->definite;
    const int64_t blocks = larger(job_sum(job, fine->a.entries), builder->finest_blocks / 4);
    *gain = 1;
    if (definite && !is_finest)
        TRY(form_galerkin(builder, fine, 1.45 / fine->top, TERMS_PER_BLOCK * blocks, coarse));
    if (coarse->a.rows.begin != NULL && job_sum(job, coarse->a.entries) <= 2 * blocks)
        return LAMINA_OK;
    *gain = definite && is_finest ? 1.8 : 1.45;
    return form_galerkin(builder, fine, 0, INT64_MAX / 2, coarse);
}

static Status carry_magnitudes(Builder *builder, Stage *fine, Stage *coarse) {
    Engine *engine = builder->engine;
    TRY(par_csr_extend(engine, &builder->r, &fine->magnitude, fine->a.rows.height));
    NEW_ARRAY(engine, coarse->magnitude, stage_unknowns(coarse));
    engine_run(engine,
               SETUP(carry_magnitudes, stage_unknowns(coarse), {builder->r.rows, fine->magnitude, coarse->magnitude}));
    return LAMINA_OK;
}

/* Leaves `coarse` without a matrix where the nodes do not coarsen. */
static Status coarsen(Builder *builder, Stage *fine, Level *level, Stage *coarse) {
    Engine *engine = builder->engine;

    const AggregateRequest request = {fine->a.rows.height > 1 ? 0.1F : 0.2F, builder->rank_rows / fine->mode_count,
                                      builder->dense_rows / fine->mode_count};
    TRY(stage_aggregate(engine, fine, request, &coarse->nodes, &builder->aggregates));
    const int64_t rows = coarse->nodes.total * fine->mode_count;
    if (rows == 0 || (rows > builder->dense_rows && 5 * rows > 4 * fine->nodes.total * fine->a.rows.height)) {
        if (level == builder->hierarchy->levels)
            job_log(engine->job, LAMINA_LOG_WARNING, "multigrid has no coarse level, and only smooths: %s",
                    rows == 0 ? "no row has a strong entry that opposes its diagonal"
                              : "the aggregates are too small, or have too many near-null vectors each");
        return LAMINA_OK;
    }
    double gain = 1;
    TRY(form_coarse_matrix(builder, fine, level == builder->hierarchy->levels, coarse, &gain));
    aggregates_free_arrays(engine, &builder->aggregates);
    TRY(carry_magnitudes(builder, fine, coarse));
    TRY(level_matrix_pack(engine, &builder->r, (Packaging){1, builder->narrow}, &level->parts[PART_RESTRICTION]));
    TRY(level_matrix_pack(engine, &builder->p, (Packaging){-gain, builder->narrow}, &level->parts[PART_CORRECTION]));
    drop_transfers(builder);
    aggregates_destroy(engine, &builder->aggregates);
    return LAMINA_OK;
}

static Level *add_level(Builder *builder, const Stage *stage) {
    const Job *job = builder->engine->job;
    lamina_multigrid_info *info = &builder->hierarchy->info;
    const int64_t side = stage->a.rows.height;
    info->levels[info->level_count] = (lamina_level_info){.rows = stage->nodes.total * side,
                                                          .entries = job_sum(job, stage->a.entries) * side * side,
                                                          .ranks = (int32_t)job_sum(job, stage->nodes.count > 0)};
    Level *level = &builder->hierarchy->levels[info->level_count++];
    level->rows = stage_unknowns(stage);
    return level;
}

static Status prepare_smoother(Builder *builder, Stage *stage, Level *level) {
    Engine *engine = builder->engine;
    TRY(stage_measure(engine, builder->hierarchy->definite, stage));
    level->top = stage->top;
    void *kept = engine_keep(engine, reals_bytes(engine->target, level->rows), &level->inverse_diagonal);
    engine_run(engine, SETUP(store_reals, level->rows, {kept, stage->inverse_diagonal, 1, engine->target->single}));
    if (level == builder->hierarchy->levels)
        return LAMINA_OK;
    return level_matrix_pack(engine, &stage->a, (Packaging){1, builder->narrow}, &level->parts[PART_MATRIX]);
}

static Status build_levels(Builder *builder) {
    Engine *engine = builder->engine;
    for (int32_t index = 0;; index++) {
        Stage *fine = &builder->stages[index % 2], *coarse = &builder->stages[1 - index % 2];
        Level *level = add_level(builder, fine);
        level->is_solved = index > 0 && fine->nodes.total <= builder->dense_rows / fine->a.rows.height;
        if (level->is_solved) {
            stage_invert(engine, fine);
            return level_matrix_pack(engine, &fine->a, (Packaging){1, false}, &level->parts[PART_MATRIX]);
        }
        TRY(prepare_smoother(builder, fine, level));
        if (index + 1 < LAMINA_MOST_LEVELS)
            TRY(coarsen(builder, fine, level, coarse));
        if (coarse->a.rows.begin == NULL)
            return engine_agree(engine);
        stage_destroy(engine, fine);
    }
}

/* Rounding a level's values adds noise of a float's precision to x, whose energy counts beside that of the smooth
 * errors once the coefficients differ by about its square. */
static bool floats_suffice(const PreconditionerRequest *request) {
    const Traits *traits = request->traits;
    return request->config->kernel_optimizations.value_compression && traits->norm < 1e13 * traits->least_row_norm &&
           fabs(log2(traits->norm) + request->exponent) < 64;
}

Status hierarchy_build(Engine *engine, const PreconditionerRequest *request, const DeviceMatrix *resident,
                       Hierarchy *hierarchy) {
    enum { LEAST_DENSE = 100, MOST_DENSE = 1000, CPU_RANK_ROWS = 500, GPU_RANK_ROWS = 5000 };
    const DistMatrix *matrix = request->a->matrix;
    /* Inverting takes the cube of the rows, which should stay a small part of the whole. */
    Builder builder = {.engine = engine,
                       .hierarchy = hierarchy,
                       .narrow = floats_suffice(request),
                       .dense_rows = clamp((int64_t)cbrt(4 * (double)matrix->entries), LEAST_DENSE, MOST_DENSE),
                       .rank_rows =
                           job_max(engine->job, device_is_host(engine->target) ? CPU_RANK_ROWS : GPU_RANK_ROWS)};
    Status status = stage_load_finest(engine, request, resident, &builder.stages[0]);
    if (status == LAMINA_OK) {
        hierarchy->info.node_unknowns = builder.stages[0].a.rows.height;
        hierarchy->info.modes = builder.stages[0].mode_count;
        hierarchy->info.single_precision = job_max(engine->job, builder.narrow || engine->target->single) != 0;
        builder.finest_blocks = job_sum(engine->job, builder.stages[0].a.entries);
        status = build_levels(&builder);
    }
    drop_transfers(&builder);
    aggregates_destroy(engine, &builder.aggregates);
    stage_destroy(engine, &builder.stages[0]);
    stage_destroy(engine, &builder.stages[1]);
    return status;
}
