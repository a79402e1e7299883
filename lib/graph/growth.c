#include "graph/growth.h"

#include "base/integer.h"
#include "base/random.h"
#include "base/real.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 4096, SLOTS = 4 * MOST_ROWS, MOST_EDGES = 100000, BALLS = 3, SEEDS = 9 };

typedef struct Ball {
    int32_t rows[MOST_ROWS];
    int32_t count;
    int32_t slots[SLOTS];      /* a hash table of those, counted from 1 */
    int32_t volume[MOST_ROWS]; /* at each radius */
    int32_t radius;
    int64_t edges;
    int64_t ghosts;
} Ball;

static void add_row(Ball *ball, int32_t row) {
    uint32_t slot = ((uint32_t)row * 0x9e3779b9U >> 16) % SLOTS;
    while (ball->slots[slot] != 0 && ball->slots[slot] != row + 1)
        slot = (slot + 1) % SLOTS;
    if (ball->slots[slot] == 0 && ball->count < MOST_ROWS) {
        ball->slots[slot] = row + 1;
        ball->rows[ball->count++] = row;
    }
}

/* By whole layers, and not through hubs. Returns false if it has used up its component. */
static bool grow(const DistMatrix *matrix, int32_t seed, Ball *ball) {
    const Csr *csr = &matrix->local;
    const int64_t most_rows = clamp(csr->rows / 8, 2, MOST_ROWS),
                  longest = 50 + 20 * matrix->nonzeros / matrix->rows.total;
    *ball = (Ball){.volume = {1}};
    add_row(ball, seed);
    for (int32_t head = 0; head < ball->count; head++) {
        if (csr_row_length(csr, ball->rows[head]) <= longest) {
            ball->edges += csr_row_length(csr, ball->rows[head]);
            for (int32_t k = 0; k < csr_row_length(csr, ball->rows[head]); k++) {
                const int32_t column = csr_nonzero(csr, ball->rows[head], k).column;
                if (column < csr->rows)
                    add_row(ball, column);
                else
                    ball->ghosts++;
            }
        }
        if (ball->count >= most_rows || ball->edges > MOST_EDGES)
            return true;
        if (head + 1 == ball->volume[ball->radius] && ball->count > head + 1)
            ball->volume[++ball->radius] = ball->count;
    }
    return false;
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
    bool is_dense; /* or scattered over the ranks */
    Growth growth;
} Finding;

static Finding try_seed(const DistMatrix *matrix, int32_t seed) {
    Ball ball;
    const bool goes_on = grow(matrix, (int32_t)(random_mix((uint64_t)seed) % (uint64_t)matrix->rows.count), &ball);
    const bool is_scattered = 4 * ball.ghosts > ball.edges;
    if (goes_on && !is_scattered && ball.radius >= 2)
        return (Finding){.tells = true, .growth = extrapolate(&ball, (double)matrix->rows.total)};
    return (Finding){.is_dense = goes_on || is_scattered};
}

/* Where no ball tells, the graph is dense, scattered over the ranks, or in small pieces. */
static Growth measure_own(const Job *job, const DistMatrix *matrix) {
    const double rows = (double)matrix->rows.total, row_length = (double)matrix->nonzeros / rows;
    Growth found[BALLS];
    Growth unknown = {1, row_length, 4};
    int32_t count = 0;
    for (int32_t first = 0; first < SEEDS && count < BALLS; first += BALLS) {
        Finding findings[BALLS];
#pragma omp parallel for num_threads(job->threads)
        for (int32_t k = 0; k < BALLS; k++)
            findings[k] = try_seed(matrix, first + k);
        for (const Finding *finding = findings; finding < findings + BALLS && count < BALLS; finding++) {
            if (finding->tells)
                found[count++] = finding->growth;
            else if (finding->is_dense)
                unknown = (Growth){3, fmin(pow(rows, 2.0 / 3) * cbrt(row_length / 15), rows),
                                   2 * cbrt(rows / fmax(row_length, 1))};
        }
    }
    qsort(found, (size_t)count, sizeof *found, compare_separators);
    return count > 0 ? found[count / 2] : unknown;
}

Growth growth_measure(const Job *job, const DistMatrix *matrix) {
    const int owner = matrix->rows.total > 0 ? layout_owner(&matrix->rows, matrix->rows.total / 2) : -1;
    Growth growth = job->rank == owner ? measure_own(job, matrix) : (Growth){1, 0, 0};
    MPI_Bcast(&growth, sizeof growth, MPI_BYTE, owner >= 0 ? owner : 0, job->comm);
    return growth;
}
