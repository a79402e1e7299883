/* The V- or W-cycle. */
#include "amg/cycle.h"

#include "amg/hierarchy.h"
#include "op/iterate.h"

static bool has_next(const Hierarchy *hierarchy, const Level *level) {
    return level + 1 < hierarchy->levels + hierarchy->info.level_count;
}

void cycle_declare(LinOp *op, MemoryPlan *plan) {
    Hierarchy *hierarchy = op->state;
    declare_matrix(plan, op->request.matrix);
    for (Level *level = hierarchy->levels; level < hierarchy->levels + hierarchy->info.level_count; level++) {
        if (level > hierarchy->levels) {
            declare_vector(plan, &level->b, level->a->space);
            declare_vector(plan, &level->x, level->a->space);
        }
        if (level->is_solved)
            return;
        declare_matrix(plan, level->a);
        declare_vector(plan, &level->spare, level->a->space);
        if (level->solver->type->smooth == NULL)
            declare_vector(plan, &level->change, level->a->space);
        if (has_next(hierarchy, level)) {
            declare_matrix(plan, &level->restriction);
            declare_matrix(plan, &level->correction);
        }
    }
}

static void smooth(Level *level, Frame *frame, Iterate *iterate) {
    if (level->solver->type->smooth != NULL)
        level->solver->type->smooth(level->solver, frame, iterate);
    else
        for (int32_t i = 0; i < level->sweeps; i++)
            iterate_sweep(iterate, level->a, frame, level->solver, vec_buffer(&level->change), level->damping);
}

static bool is_visited_twice(const Hierarchy *hierarchy, const Level *level) {
    return hierarchy->settings.is_w_cycle && level <= hierarchy->levels + DEEPEST_REVISIT && !level->is_solved;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the levels */
static void improve(Hierarchy *hierarchy, Level *level, Frame *frame, Iterate *iterate) {
    if (level->is_solved) {
        linop_apply(level->solver, frame, iterate->x, iterate->b);
        return;
    }
    smooth(level, frame, iterate);
    if (has_next(hierarchy, level)) {
        Level *next = level + 1;
        Iterate coarse = {vec_buffer(&next->b), vec_buffer(&next->x), vec_buffer(&next->spare), true};
        iterate_form_residual(iterate, level->a, frame);
        linop_apply(&level->restriction.op, frame, coarse.b, iterate->spare);
        improve(hierarchy, next, frame, &coarse);
        if (is_visited_twice(hierarchy, next))
            improve(hierarchy, next, frame, &coarse);
        linop_multiply(&level->correction.op, frame,
                       (Product){.x = coarse.x, .y = iterate->spare, .w = iterate->x, .flags = FLAG_RESIDUAL});
        iterate_trade(iterate);
    }
    smooth(level, frame, iterate);
}

/* The two smoothings trade the vectors equally often, and the correction once. */
void cycle_apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    Hierarchy *hierarchy = op->state;
    Level *finest = hierarchy->levels;
    Iterate iterate = iterate_begin(op, z, r, vec_buffer(&finest->spare), has_next(hierarchy, finest));
    improve(hierarchy, finest, frame, &iterate);
    iterate_end(op, frame, &iterate, z);
}
