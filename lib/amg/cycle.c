/* The cycle. Each sweep is one multiplication, x <- x + weight D^-1 (b - A x), from one vector into another. */
#include "amg/hierarchy.h"

#include <math.h>

typedef struct Visit {
    Hierarchy *hierarchy;
    Frame *space;
    int32_t index;
    Operator *a;
    Buffer b;
    Buffer x;
    Buffer spare;
    bool is_zero; /* x, which then has not been written */
} Visit;

static void trade_places(Visit *visit) {
    const Buffer written = visit->spare;
    visit->spare = visit->x;
    visit->x = written;
}

/* The lower levels are small, and smoothing them more keeps the iterations from growing with their number. */
static int32_t sweeps_of(const Visit *visit) {
    return visit->hierarchy->definite && visit->index > 1 ? 3 : 2;
}

/* One over a root of the Chebyshev polynomial that is least over the upper part of the spectrum: a smaller part on the
 * finest level, whose errors the coarse one takes over sooner. Complex eigenvalues allow only damped Jacobi. */
static float weight_of(const Visit *visit, int32_t sweep) {
    if (!visit->hierarchy->definite)
        return 0.85F;
    const double sweeps = sweeps_of(visit), high = visit->hierarchy->levels[visit->index].top;
    const double low = high / ((visit->index == 0 ? 1 : 2.5) * sweeps * sweeps);
    return (float)(2 / (high + low + (high - low) * cos(M_PI * (sweep + 0.5) / sweeps)));
}

/* Unsmoothed prolongators on every level need a W-cycle. It ends where launches would outweigh the work. */
static bool is_visited_twice(const Visit *visit) {
    enum { DEEPEST = 3 };
    return !visit->hierarchy->definite && visit->index <= DEEPEST && !visit->hierarchy->levels[visit->index].is_solved;
}

static void smooth(Visit *visit) {
    const Level *level = &visit->hierarchy->levels[visit->index];
    const Buffer d = level->inverse_diagonal.on_device.buffer;
    for (int32_t sweep = 0; sweep < sweeps_of(visit); sweep++) {
        const float weight = weight_of(visit, sweep);
        if (visit->is_zero && level->rows > 0)
            LAUNCH_OVER(visit->space, level->rows, KERNEL_SMOOTH,
                        ((KernelParameters){.gate = S_STOP, .weight = weight}), visit->spare, visit->b, d);
        else if (!visit->is_zero)
            operator_apply(visit->a, visit->space,
                           (Product){.x = visit->x,
                                     .y = visit->spare,
                                     .w = visit->b,
                                     .diagonal = d,
                                     .weight = weight,
                                     .flags = FLAG_SMOOTH});
        visit->is_zero = false;
        trade_places(visit);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the levels */
static void improve(Visit *visit) {
    Level *level = &visit->hierarchy->levels[visit->index];
    if (level->is_solved) {
        operator_apply(visit->a, visit->space, (Product){.x = visit->b, .y = visit->x});
        return;
    }
    smooth(visit);
    if (visit->index + 1 < visit->hierarchy->info.level_count) {
        Level *next = level + 1;
        Visit coarse = {visit->hierarchy,
                        visit->space,
                        visit->index + 1,
                        &next->parts[PART_MATRIX].on_device,
                        next->vectors[LEVEL_B].buffer,
                        next->vectors[LEVEL_X].buffer,
                        next->vectors[LEVEL_SPARE].buffer,
                        true};
        operator_apply(visit->a, visit->space,
                       (Product){.x = visit->x, .y = visit->spare, .w = visit->b, .flags = FLAG_RESIDUAL});
        operator_apply(&level->parts[PART_RESTRICTION].on_device, visit->space,
                       (Product){.x = visit->spare, .y = coarse.b});
        improve(&coarse);
        if (is_visited_twice(&coarse))
            improve(&coarse);
        operator_apply(&level->parts[PART_CORRECTION].on_device, visit->space,
                       (Product){.x = coarse.x, .y = visit->spare, .w = visit->x, .flags = FLAG_RESIDUAL});
        trade_places(visit);
    }
    smooth(visit);
}

/* The vectors trade places at every sweep and at the correction, and z must be written last. */
void hierarchy_cycle(const Preconditioner *pc, Operator *a, Frame *space, Buffer z, Buffer r) {
    Visit finest = {pc->hierarchy, space, 0, a, r, z, frame_vector(space, space->shape.vectors - 1), true};
    const bool negates = pc->request.use == USE_POSITIVE && traits_sign(pc->request.traits) < 0;
    if ((pc->hierarchy->info.level_count > 1) != negates)
        trade_places(&finest);
    improve(&finest);
    if (negates)
        LAUNCH(space, KERNEL_COPY, with_flags(until_stop(), FLAG_RESIDUAL), z, finest.x);
}
