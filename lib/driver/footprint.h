/* What a method takes of a rank's device. */
#ifndef LAMINA_SOLVER_FOOTPRINT_H
#define LAMINA_SOLVER_FOOTPRINT_H

#include "driver/solver.h"

typedef struct Needs {
    const KrylovMethod *method;
    int32_t restart;
    int32_t columns;
} Needs;

FrameShape footprint_shape(const Solver *solver, Needs needs);

/* All that the device holds beside the layers. */
int64_t footprint_fixed_bytes(const Solver *solver, Needs needs);
/* One vector, with all its columns. */
int64_t footprint_vector_bytes(const Solver *solver, Needs needs);

/* Collective: the most, up to what `needs` asks for, whose vectors fit on every rank. */
int32_t footprint_longest_restart(const Solver *solver, Needs needs);
int32_t footprint_most_columns(const Solver *solver, Needs needs);

#endif
