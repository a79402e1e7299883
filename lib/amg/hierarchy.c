#include "amg/hierarchy.h"

#include "amg/inverse.h"
#include "amg/near_nullspace.h"
#include "op/level.h"
#include "sparse/convert.h"

#include <math.h>
#include <string.h>

typedef struct Builder {
    LinOp *op;
    Hierarchy *hierarchy;
    Engine *engine;
    CoarseningRequest request;
    bool narrow;
    Stage stages[2]; /* in turn the fine and the coarse one */
    Transfers transfers;
    Interpolation *kept; /* which it follows, or else fills; NULL for neither */
    bool follows_kept;
} Builder;

/* Leaves `coarse` without a matrix where the nodes do not coarsen. */
static Status coarsen(Builder *builder, int32_t index, Stage *fine, Stage *coarse) {
    Engine *engine = builder->engine;
    const Context *context = builder->op->request.context;
    const CoarseningMethod *method = builder->hierarchy->settings.coarsening;
    Level *level = &builder->hierarchy->levels[index];
    Transfers *transfers = &builder->transfers;
    TRY(builder->follows_kept ? interpolation_apply(engine, builder->kept, index, fine, coarse, transfers)
                              : method->coarsen(method, &builder->request, index, fine, coarse, transfers));
    if (transfers->obstacle != NULL) {
        if (index == 0)
            job_log(engine->job, LAMINA_LOG_WARNING, "%s%smultigrid has no coarse level, and only smooths: %s",
                    builder->op->request.key, builder->op->request.key[0] != '\0' ? "pc: " : "", transfers->obstacle);
        return LAMINA_OK;
    }
    if (builder->kept != NULL && !builder->follows_kept && !interpolation_keep(engine, fine, transfers, builder->kept))
        builder->kept = NULL;
    TRY(transfers_finish(engine, transfers, fine, coarse));
    matrix_init(&level->restriction, context, stage_unknowns(coarse), 0);
    matrix_init(&level->correction, context, level->a->rows, 0);
    level->restriction.space = level->a->space;
    level->correction.space = &level[1].matrix.own_space;
    TRY(matrix_pack(&level->restriction, engine, &transfers->r, (Packaging){1, builder->narrow}));
    TRY(matrix_pack(&level->correction, engine, &transfers->p, (Packaging){-transfers->gain, builder->narrow}));
    transfers_destroy(engine, transfers);
    return LAMINA_OK;
}

static Level *add_level(Builder *builder, const Stage *stage) {
    const Job *job = builder->engine->job;
    lamina_multigrid_info *info = &builder->hierarchy->info;
    const int64_t block_size = stage->a.rows.height;
    const int32_t index = info->level_count++;
    info->levels[index] = (lamina_level_info){.rows = stage->nodes.total * block_size,
                                              .entries = job_sum(job, stage->a.nonzeros) * block_size * block_size,
                                              .ranks = (int32_t)job_sum(job, stage->nodes.count > 0)};
    Level *level = &builder->hierarchy->levels[index];
    if (index > 0)
        matrix_init(&level->matrix, builder->op->request.context, stage_unknowns(stage), 0);
    else if (builder->narrow)
        matrix_init_rounded(&level->matrix, builder->op->request.matrix);
    level->a = index > 0 || builder->narrow ? &level->matrix : builder->op->request.matrix;
    level->is_solved = index > 0 && stage->nodes.total <= builder->request.coarse_rows / block_size;
    return level;
}

/* Any preconditioner can be made from a copy on the host. */
static Status copy_to_host(Builder *builder, const Stage *stage, Matrix *matrix) {
    TRY(par_csr_to_dist_matrix(builder->engine, &stage->a, &matrix->copy));
    return matrix_adopt_copy(matrix);
}

static LevelSetup describe_level(const Builder *builder, int32_t index, Stage *stage) {
    const HierarchySettings *settings = &builder->hierarchy->settings;
    return (LevelSetup){.engine = builder->engine,
                        .a = &stage->a,
                        .nodes = &stage->nodes,
                        .index = index,
                        .is_definite = builder->request.is_definite,
                        .magnitude = stage->magnitude,
                        .inverse_diagonal = stage->inverse_diagonal,
                        .lambda_max = stage->lambda_max,
                        .sweeps = settings->degree != NUMBER_AUTO ? (int32_t)settings->degree : 0,
                        .damping = settings->damping != NUMBER_AUTO ? settings->damping : 0};
}

static Status add_solver(Builder *builder, int32_t index, Stage *stage) {
    Level *level = &builder->hierarchy->levels[index];
    LinOpRequest request = linop_child_request(builder->op, level->is_solved ? "coarse" : "smoother", level->a);
    const LinOpType *type = linop_type_for(&request.spec);
    const bool takes_level = level->is_solved ? type->schema.roles == ROLE_COARSE : type->smooth != NULL;
    if (!level->is_solved)
        TRY(stage_measure(builder->engine, builder->request.is_definite, stage));
    if (index > 0 && !takes_level)
        TRY(copy_to_host(builder, stage, level->a));
    else if (index > 0 && !level->is_solved)
        TRY(matrix_pack(level->a, builder->engine, &stage->a, (Packaging){1, builder->narrow}));
    const LevelSetup setup = describe_level(builder, index, stage);
    level->sweeps = setup.sweeps == 0 && type->sweeps > 0 ? type->sweeps : level_sweeps(&setup);
    level->damping = setup.damping > 0   ? setup.damping
                     : setup.is_definite ? fmin(0.8, 1.33 / fmax(setup.lambda_max, 1))
                                         : 0.8;
    request.level = takes_level ? &setup : NULL;
    request.matrix = takes_level || index > 0 ? level->a : builder->op->request.matrix; /* which is not rounded */
    request.requirement = requirement_of_part(request.requirement);
    return linop_add_child(builder->op, &request, &level->solver);
}

static Status build_levels(Builder *builder) {
    for (int32_t index = 0;; index++) {
        Stage *fine = &builder->stages[index % 2], *coarse = &builder->stages[1 - index % 2];
        const Level *level = add_level(builder, fine);
        TRY(add_solver(builder, index, fine));
        if (!level->is_solved && index + 1 < LAMINA_MOST_LEVELS)
            TRY(coarsen(builder, index, fine, coarse));
        if (coarse->a.rows.begin == NULL)
            return engine_agree(builder->engine);
        stage_destroy(builder->engine, fine);
    }
}

/* Inverting takes the cube of the rows, which should stay a small part of the whole. Between GPUs a level's six or
 * more exchanges take about 200 microseconds, in which the residual of the level above could reach one rank. */
static CoarseningRequest request_for(const LinOp *op, Engine *engine) {
    enum {
        LEAST_DENSE = 100,
        MOST_DENSE = 1000,
        CPU_RANK_ROWS = 500,
        GPU_RANK_ROWS = 5000,
        GPU_LAST_SHARED_ROWS = 400000
    };
    const HierarchySettings *settings = &((const Hierarchy *)op->state)->settings;
    const Matrix *finest = op->request.matrix;
    const int64_t coarse_rows =
        settings->coarse_rows != NUMBER_AUTO
            ? (int64_t)settings->coarse_rows
            : clamp((int64_t)cbrt(4 * (double)finest->host->matrix->nonzeros), LEAST_DENSE, MOST_DENSE);
    return (CoarseningRequest){
        .engine = engine,
        .is_definite = settings->is_definite,
        .is_dominant = finest->traits.dominant,
        .threshold = settings->threshold,
        .coarse_rows = coarse_rows,
        .gathered_rows = smaller(coarse_rows, MAX_INVERTED_ROWS),
        .last_shared_rows = job_max(engine->job, device_is_host(engine->target) ? 0 : GPU_LAST_SHARED_ROWS),
        .rank_rows = job_max(engine->job, device_is_host(engine->target) ? CPU_RANK_ROWS : GPU_RANK_ROWS)};
}

static Status begin_finest(Builder *builder) {
    Stage *finest = builder->stages;
    Hierarchy *hierarchy = builder->hierarchy;
    const Matrix *matrix = builder->op->request.matrix;
    const Job *job = builder->engine->job;
    TRY(stage_load_finest(builder->engine, matrix, finest));
    builder->request.finest_blocks = job_sum(job, finest->a.nonzeros);
    builder->follows_kept =
        builder->op->request.context->memos != NULL && interpolation_fits(job, builder->kept, finest);
    if (!builder->follows_kept)
        return stage_find_near_nullspace(&builder->request, matrix->host->matrix, hierarchy->settings.is_adaptive,
                                         finest, &hierarchy->origin);
    finest->near_nullspace_size = builder->kept->levels[0].rows.width;
    hierarchy->origin = "in the prolongators of earlier values";
    return LAMINA_OK;
}

Status hierarchy_build(LinOp *op, Engine *engine) {
    Hierarchy *hierarchy = op->state;
    Builder builder = {.op = op,
                       .hierarchy = hierarchy,
                       .engine = engine,
                       .request = request_for(op, engine),
                       .narrow = matrix_may_be_rounded(op->request.matrix),
                       .kept = hierarchy->kept};
    Status status = begin_finest(&builder);
    if (status == LAMINA_OK) {
        hierarchy->info.node_unknowns = builder.stages[0].a.rows.height;
        hierarchy->info.modes = builder.stages[0].near_nullspace_size;
        hierarchy->info.single_precision = job_max(engine->job, builder.narrow || engine->target->single) != 0;
        status = build_levels(&builder);
    }
    if (builder.kept != NULL && status == LAMINA_OK)
        builder.kept->is_whole = true;
    transfers_destroy(engine, &builder.transfers);
    stage_destroy(engine, &builder.stages[0]);
    stage_destroy(engine, &builder.stages[1]);
    return status == LAMINA_OK && builder.narrow ? matrix_pack_rounded(&hierarchy->levels[0].matrix, engine) : status;
}

void hierarchy_clear(Hierarchy *hierarchy) {
    for (Level *level = hierarchy->levels; level < hierarchy->levels + hierarchy->info.level_count; level++) {
        matrix_destroy(&level->matrix);
        matrix_destroy(&level->restriction);
        matrix_destroy(&level->correction);
    }
    memset(hierarchy->levels, 0, sizeof hierarchy->levels);
    hierarchy->info = (lamina_multigrid_info){0};
}
