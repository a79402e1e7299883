/* Running any method: its iterations are issued in batches, between which the host watches the residuals. Every
 * function is collective. */
#ifndef LAMINA_KRYLOV_ITERATION_H
#define LAMINA_KRYLOV_ITERATION_H

#include "krylov/method.h"

/* Iterations between two looks at the scalars; the same on every rank. */
int32_t krylov_batch(const Krylov *krylov);

void krylov_start(Krylov *krylov, const Goal *goals, int64_t limit);
/* Runs one batch, and reads the scalars. */
void krylov_advance(Krylov *krylov);

/* Iterates until every goal has its `stop`, and leaves the best x that each right-hand side met in VECTOR_BEST. */
void krylov_run(Krylov *krylov, const SolveTask *task);

/* In a pause: downloads the x to resume from, and changes nothing. That is the latest x if it has a direction or is
 * ahead, and else the one kept. `scratch` is as long as `x`. */
void krylov_peek_x(Krylov *krylov, int32_t column, const Goal *goal, double *x, double *scratch);

#endif
