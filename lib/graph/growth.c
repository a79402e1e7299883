#include "graph/growth.h"

#include "base/integer.h"
#include "base/random.h"
#include "base/real.h"
#include "comm/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 4096, SLOTS = 4 * MOST_ROWS, MOST_EDGES = 100000, BALLS = 3, SEEDS = 9 };

/* Each layer of a ball that all ranks grow costs a few reductions. */
enum { MOST_SHARED_LAYERS = 64 };

typedef struct Ball {
    int64_t rows[MOST_ROWS];
    int32_t count;
    int16_t slots[SLOTS];      /* a hash table of their places, counted from 1 */
    int32_t volume[MOST_ROWS]; /* at each radius */
    int32_t radius;
    int64_t most_rows;
    int64_t edges;
    int64_t ghosts;
} Ball;

typedef struct Grower {
    const Job *job;
    const DistMatrix *matrix;
    int64_t *layer; /* with room for MOST_EDGES, where all ranks grow each ball together; else NULL */
} Grower;

static void add_row(Ball *ball, int64_t row) {
    uint32_t slot = ((uint32_t)row * 0x9e3779b9U >> 16) % SLOTS;
    while (ball->slots[slot] != 0 && ball->rows[ball->slots[slot] - 1] != row)
        slot = (slot + 1) % SLOTS;
    if (ball->slots[slot] == 0 && ball->count < MOST_ROWS) {
        ball->rows[ball->count++] = row;
        ball->slots[slot] = (int16_t)ball->count;
    }
}

static bool is_full(const Ball *ball) {
    return ball->count >= ball->most_rows || ball->edges > MOST_EDGES;
}

/* Not those of a hub. */
static void add_neighbours(const Grower *grower, int32_t row, Ball *ball) {
    const DistMatrix *matrix = grower->matrix;
    const Csr *csr = &matrix->local;
    if (row < 0 || csr_row_length(csr, row) > 50 + 20 * matrix->nonzeros / matrix->rows.total)
        return;
    ball->edges += csr_row_length(csr, row);
    for (int32_t k = 0; k < csr_row_length(csr, row); k++) {
        const int32_t column = csr_nonzero(csr, row, k).column;
        if (column < csr->rows || grower->layer != NULL)
            add_row(ball, dist_matrix_global_column(matrix, column));
        else
            ball->ghosts++;
    }
}

/* Gives every rank the rows that any has added to a ball that had so many edges. They are no more than the new edges.
 */
static void share_layer(const Grower *grower, int64_t edges, Ball *ball) {
    const Job *job = grower->job;
    const int32_t first = ball->volume[ball->radius], own = ball->count - first;
    int64_t added[] = {ball->edges - edges, own};
    MPI_Allreduce(MPI_IN_PLACE, added, COUNT_OF(added), MPI_INT64_T, MPI_SUM, job->comm);
    ball->edges = edges + added[0];
    if (ball->edges > MOST_EDGES)
        return;
    memset(grower->layer, 0, (size_t)added[1] * sizeof *grower->layer);
    memcpy(grower->layer + job_sum_before(job, own), ball->rows + first, (size_t)own * sizeof *grower->layer);
    MPI_Allreduce(MPI_IN_PLACE, grower->layer, (int)added[1], MPI_INT64_T, MPI_SUM, job->comm);
    for (int64_t k = 0; k < added[1]; k++)
        add_row(ball, grower->layer[k]);
}

/* By whole layers. Returns false if it has used up its component. */
static bool grow(const Grower *grower, int32_t seed, Ball *ball) {
    const Layout *rows = &grower->matrix->rows;
    const bool is_shared = grower->layer != NULL;
    const int64_t reach = is_shared ? rows->total : rows->count;
    *ball = (Ball){.volume = {1}, .most_rows = clamp(reach / 8, 2, MOST_ROWS)};
    add_row(ball, (is_shared ? 0 : rows->first) + (int64_t)(random_mix((uint64_t)seed) % (uint64_t)reach));
    for (int32_t head = 0; !is_shared || ball->radius < MOST_SHARED_LAYERS;) {
        const int64_t edges = ball->edges;
        for (; head < ball->volume[ball->radius] && !is_full(ball); head++)
            add_neighbours(grower, layout_own_index(rows, ball->rows[head]), ball);
        if (is_shared)
            share_layer(grower, edges, ball);
        if (is_full(ball) || ball->count == head)
            return is_full(ball);
        ball->volume[++ball->radius] = ball->count;
    }
    return true;
}

/* A cut through a cube is about a fifth of the surface of a ball of its volume, and likewise in fewer dimensions. */
static Growth extrapolate(const Ball *ball, double rows) {
    static const double cut_over_surface[] = {0, 0.5, 0.28, 0.2, 0.2};
    const int32_t radius = ball->radius, half = (radius + 1) / 2;
    const double volume = ball->volume[radius], surface = volume - ball->volume[radius - 1];
    const double power = log(volume / ball->volume[half]) / log((radius + 0.5) / (half + 0.5));
    const int32_t dimensions = power < 1.4 ? 1 : power < 2.45 ? 2 : power < 4.5 ? 3 : 4;
    return (Growth){dimensions,
                    fmin(cut_over_surface[dimensions] * surface * pow(rows / volume, 1 - 1.0 / dimensions), rows / 2),
                    2 * radius * pow(rows / volume, 1.0 / dimensions)};
}

static int compare_separators(const void *one, const void *other) {
    return compare_reals(&((const Growth *)one)->separator, &((const Growth *)other)->separator);
}

typedef struct Finding {
    bool tells;
    bool is_dense;
    bool is_scattered; /* over the ranks */
    Growth growth;
} Finding;

static Finding try_seed(const Grower *grower, int32_t seed) {
    Ball ball;
    const bool goes_on = grow(grower, seed, &ball), is_scattered = 4 * ball.ghosts > ball.edges;
    if (goes_on && !is_scattered && ball.radius >= 2)
        return (Finding){.tells = true, .growth = extrapolate(&ball, (double)grower->matrix->rows.total)};
    return (Finding){.is_dense = goes_on, .is_scattered = is_scattered};
}

/* Where no ball tells, the graph is dense, scattered over the ranks, or in small pieces. */
static Finding measure(const Grower *grower) {
    const double rows = (double)grower->matrix->rows.total, row_length = (double)grower->matrix->nonzeros / rows;
    Growth found[BALLS];
    Finding all = {.growth = {1, row_length, 4}};
    int32_t count = 0;
    for (int32_t first = 0; first < SEEDS && count < BALLS; first += BALLS) {
        Finding findings[BALLS];
#pragma omp parallel for if (grower->layer == NULL) num_threads(grower->job->threads)
        for (int32_t k = 0; k < BALLS; k++)
            findings[k] = try_seed(grower, first + k);
        for (const Finding *finding = findings; finding < findings + BALLS && count < BALLS; finding++) {
            all.is_scattered = all.is_scattered || finding->is_scattered;
            if (finding->tells)
                found[count++] = finding->growth;
            else if (finding->is_dense || finding->is_scattered)
                all.growth = (Growth){3, fmin(pow(rows, 2.0 / 3) * cbrt(row_length / 15), rows),
                                      2 * cbrt(rows / fmax(row_length, 1))};
        }
    }
    qsort(found, (size_t)count, sizeof *found, compare_separators);
    all.growth = count > 0 ? found[count / 2] : all.growth;
    return all;
}

Growth growth_measure(const Job *job, const DistMatrix *matrix) {
    const int owner = matrix->rows.total > 0 ? layout_owner(&matrix->rows, matrix->rows.total / 2) : -1;
    Grower grower = {job, matrix, NULL};
    Finding found = job->rank == owner ? measure(&grower) : (Finding){.growth = {1, 0, 0}};
    MPI_Bcast(&found, sizeof found, MPI_BYTE, owner >= 0 ? owner : 0, job->comm);
    if (!found.is_scattered)
        return found.growth;
    grower.layer = malloc(MOST_EDGES * sizeof *grower.layer);
    if (job_max(job, grower.layer == NULL) == 0 && grower.layer != NULL)
        found = measure(&grower);
    free(grower.layer);
    return found.growth;
}
