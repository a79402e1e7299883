#include "amg/search.h"

#include <math.h>

static Stage *stage_at(const Search *search, int32_t index) {
    return index == 0 ? search->finest : (Stage *)&search->levels[index].stage;
}

/* With room for the ghosts of every matrix that multiplies it. */
static double *vector_at(const Search *search, int32_t index) {
    const ParCsr *a = &stage_at(search, index)->a;
    int64_t ghosts = larger(a->ghosts, search->levels[index].transfers.r.ghosts);
    if (index > 0)
        ghosts = larger(ghosts, search->levels[index - 1].transfers.p.ghosts);
    const int64_t count = (a->rows.count + ghosts) * a->rows.height;
    double *vector = NEW_ARRAY(search->engine, vector, count);
    engine_clear(search->engine, vector, count * (int64_t)sizeof *vector);
    return vector;
}

double *search_vector(const Search *search) {
    return vector_at(search, 0);
}

/* It coarsens until nothing is left to solve. */
Status search_add_levels(Search *search, const CoarseningRequest *request) {
    Engine *engine = search->engine;
    CoarseningRequest own = *request;
    const CoarseningMethod *method = coarsening_for(&(OpSpec){""}, true);
    own.coarse_rows = 0;
    for (search->count = 1; search->count < LAMINA_MOST_LEVELS; search->count++) {
        Stage *fine = stage_at(search, search->count - 1), *coarse = stage_at(search, search->count);
        Transfers *transfers = &search->levels[search->count - 1].transfers;
        TRY(method->coarsen(method, &own, search->count - 1, fine, coarse, transfers));
        if (coarse->a.rows.begin == NULL)
            break;
        TRY(transfers_finish(engine, transfers, fine, coarse));
        TRY(stage_measure(engine, true, coarse));
    }
    for (int32_t index = 0; index < search->count; index++) {
        SearchLevel *level = &search->levels[index];
        level->spare = vector_at(search, index);
        level->b = index > 0 ? vector_at(search, index) : NULL;
        level->x = index > 0 ? vector_at(search, index) : NULL;
    }
    return engine_agree(engine);
}

void search_destroy(Search *search) {
    for (SearchLevel *level = search->levels; level < search->levels + LAMINA_MOST_LEVELS; level++) {
        transfers_destroy(search->engine, &level->transfers);
        engine_free(search->engine, level->b);
        engine_free(search->engine, level->x);
        engine_free(search->engine, level->spare);
    }
    for (SearchLevel *level = search->levels; level < search->levels + LAMINA_MOST_LEVELS; level++)
        stage_destroy(search->engine, &level->stage);
}

static void relax(Engine *engine, ParCsr *a, Relaxing with) {
    with.a = a->rows;
    if (with.x != NULL)
        engine_note(engine, par_csr_share(engine, a, with.x, (size_t)a->rows.width * sizeof *with.x));
    engine_run(engine, SETUP(relax_rows, (int64_t)a->rows.count * a->rows.height, with));
}

void search_multiply(const Search *search, double *x, double *y) {
    relax(search->engine, &search->finest->a, (Relaxing){.x = x, .weight = -1, .y = y});
}

/* One sweep of damped Jacobi before and after. NOLINTNEXTLINE(misc-no-recursion): as deep as the levels */
static void cycle(Search *search, int32_t index, const double *b, double *x) {
    Engine *engine = search->engine;
    Stage *stage = stage_at(search, index);
    SearchLevel *level = &search->levels[index], *next = level + 1;
    const double *inverse = stage->inverse_diagonal, weight = 1.5 / stage->lambda_max;
    double *first = search->count > 0 ? level->spare : x;
    relax(engine, &stage->a, (Relaxing){.b = b, .inverse = inverse, .weight = weight, .y = first});
    if (index + 1 < search->count) {
        relax(engine, &stage->a, (Relaxing){.x = first, .b = b, .weight = 1, .y = x});
        relax(engine, &level->transfers.r, (Relaxing){.x = x, .weight = -1, .y = next->b});
        cycle(search, index + 1, next->b, next->x);
        relax(engine, &level->transfers.p,
              (Relaxing){.x = next->x, .weight = -level->transfers.gain, .w = first, .kept = 1, .y = first});
    }
    if (search->count > 0)
        relax(engine, &stage->a,
              (Relaxing){.x = first, .b = b, .inverse = inverse, .weight = weight, .w = first, .kept = 1, .y = x});
}

double search_dot(Engine *engine, const double *one, const double *other, int64_t count) {
    const int64_t chunks = divide_up(count, DOT_CHUNK);
    Dotting with = {one, other, count, NULL};
    double sum = 0;
    NEW_ARRAY(engine, with.sums, chunks);
    engine_run(engine, SETUP(multiply_chunks, chunks, with));
    double *sums = engine_download(engine, with.sums, chunks, sizeof *sums);
    for (int64_t chunk = 0; engine_works(engine) && chunk < chunks; chunk++)
        sum += sums[chunk];
    engine_free(engine, sums);
    engine_free(engine, with.sums);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, engine->job->comm);
    return sum;
}

/* y = kept y + weight x */
static void add_multiple(const Search *search, double *y, double kept, double weight, const double *x) {
    relax(search->engine, &search->finest->a, (Relaxing){.b = x, .weight = weight, .w = y, .kept = kept, .y = y});
}

/* A matrix that is slightly indefinite does no harm. */
double search_solve(Search *search, double *b, double *x, int32_t most_steps, double least_gain) {
    Engine *engine = search->engine;
    const int32_t rows = stage_unknowns(search->finest);
    double *p = search_vector(search), *q = search_vector(search), energy = 0, last_r_z = INFINITY;
    for (int32_t step = 0; step < most_steps; step++) {
        cycle(search, 0, b, q);
        const double r_z = search_dot(engine, b, q, rows);
        add_multiple(search, p, r_z / last_r_z, 1, q);
        search_multiply(search, p, q);
        const double alpha = r_z / search_dot(engine, p, q, rows);
        if (!isfinite(alpha * r_z))
            break;
        add_multiple(search, x, 1, alpha, p);
        add_multiple(search, b, 1, -alpha, q);
        energy += alpha * r_z;
        last_r_z = r_z;
        if (3 * step >= most_steps && fabs(alpha * r_z) < least_gain * fabs(energy))
            break;
    }
    engine_free(engine, p);
    engine_free(engine, q);
    return energy;
}
