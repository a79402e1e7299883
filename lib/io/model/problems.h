/* What the files of the model problems share. */
#ifndef LAMINA_IO_MODEL_PROBLEMS_H
#define LAMINA_IO_MODEL_PROBLEMS_H

#include "base/integer.h"
#include "base/random.h"
#include "sparse/assembly/build.h"

/* Collective. `size` is the M or N of the problem's name. */
typedef Status ModelBuilder(Job *job, int64_t size, DistMatrix *matrix);

ModelBuilder model_poisson7, model_poisson27, model_diffusion7, model_diffusion27, model_anisotropic, model_jumps,
    model_convection, model_elasticity, model_darcy, model_geometric, model_shuffled, model_powerlaw;

/* Negative, so that none is the seed of a vertex's edges. */
typedef enum ModelSeed {
    SEED_MODULUS = -16,
    SEED_SHIFT,
    SEED_CELL,
    SEED_POSITION,
    SEED_NUMBERING,
    SEED_PAIRING
} ModelSeed;

/* In [0.5, 1.5], and the same from both ends. */
static inline double edge_weight(int64_t a, int64_t b) {
    return 0.5 + random_unit((uint64_t)smaller(a, b), (uint64_t)larger(a, b));
}

/* Uniform in [0, 1), for a vertex's shift. */
static inline double row_draw(int64_t vertex) {
    return random_unit((uint64_t)SEED_SHIFT, (uint64_t)vertex);
}

/* Gives values to a row whose columns are `vertex` and its neighbours. */
static inline void weigh_laplacian_row(RowEntry *entries, int64_t length, int64_t vertex, double shift) {
    int64_t diagonal = 0;
    double sum = 0.0;
    for (int64_t k = 0; k < length; k++) {
        const bool own = entries[k].column == vertex;
        entries[k].value = own ? 0.0 : -edge_weight(vertex, entries[k].column);
        sum -= entries[k].value;
        diagonal = own ? k : diagonal;
    }
    entries[diagonal].value = sum + shift;
}

/* A point of an M^3 grid, numbered with x fastest. */
typedef struct GridPoint {
    int64_t x, y, z;
} GridPoint;

static inline GridPoint grid_point(int64_t index, int64_t side) {
    return (GridPoint){index % side, index / side % side, index / side / side};
}

static inline int64_t grid_index(GridPoint point, int64_t side) {
    return (point.z * side + point.y) * side + point.x;
}

static inline bool grid_holds(GridPoint point, int64_t side) {
    return (uint64_t)point.x < (uint64_t)side && (uint64_t)point.y < (uint64_t)side &&
           (uint64_t)point.z < (uint64_t)side;
}

#endif
