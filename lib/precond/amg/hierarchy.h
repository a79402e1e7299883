/* The finished levels, from the finest down. */
#ifndef LAMINA_PRECOND_AMG_HIERARCHY_H
#define LAMINA_PRECOND_AMG_HIERARCHY_H

#include "precond/preconditioner.h"
#include "sparse/par_csr.h"

typedef struct LevelMatrix {
    PackedMatrix packed; /* its payload is borrowed from `payload` */
    Kept payload;
    HaloPlan plan;
    Tiers tiers;
    Operator on_device;
} LevelMatrix;

/* The finest level multiplies by the solver's own matrix, and the coarsest has no transfers. */
typedef enum LevelPart {
    PART_MATRIX,      /* or, on a level that is solved, its inverse */
    PART_RESTRICTION, /* to the next level */
    PART_CORRECTION,  /* minus the prolongator, so that a residual's kernel adds its product */
    LEVEL_PARTS
} LevelPart;

enum { LEVEL_B, LEVEL_X, LEVEL_SPARE, LEVEL_VECTORS };

typedef struct Level {
    LevelMatrix parts[LEVEL_PARTS];
    Kept inverse_diagonal; /* of the device's reals */
    Allocation vectors[LEVEL_VECTORS];
    int32_t rows;
    bool is_solved;
    double top; /* of the spectrum of D^-1 A */
} Level;

struct Hierarchy {
    Device *device; /* NULL until it is built */
    Level levels[LAMINA_MOST_LEVELS];
    bool definite; /* the matrix is symmetric, and its diagonal has one sign */
    lamina_multigrid_info info;
};

static inline bool level_matrix_exists(const LevelMatrix *matrix) {
    return matrix->packed.slices != NULL;
}

/* Frees every level, after amg_release(). */
void hierarchy_clear(Hierarchy *hierarchy);

/* Collective: makes all levels. */
Status hierarchy_build(Engine *engine, const PreconditionerRequest *request, const DeviceMatrix *resident,
                       Hierarchy *hierarchy);

typedef struct Packaging {
    double scale;
    bool narrow; /* floats, also on a device that works in double */
} Packaging;

/* Collective: packs a matrix for the engine's target. */
Status level_matrix_pack(Engine *engine, ParCsr *matrix, Packaging packaging, LevelMatrix *packed);

/* The preconditioner's `apply`. */
void hierarchy_cycle(const Preconditioner *pc, Operator *a, Workspace *space, Buffer z, Buffer r);

#endif
