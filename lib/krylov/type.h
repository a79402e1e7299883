/* A Krylov method as a linear operator, whose one child is its preconditioner. */
#ifndef LAMINA_KRYLOV_TYPE_H
#define LAMINA_KRYLOV_TYPE_H

#include "krylov/method.h"

enum { SHORTEST_RESTART = 5, MAX_RESTART = 1000 };

extern const Setting restart_setting;
extern const Setting *const krylov_settings[];
extern const Setting *const krylov_settings_with_restart[];

typedef struct KrylovForms {
    const KrylovMethod *fused;   /* for a preconditioner with PROPERTY_DIAGONAL */
    const KrylovMethod *general; /* for any other */
} KrylovForms;

/* The members of every method's type; LinOpType says what each does. */
Status krylov_create(LinOp *op);
Status krylov_update(LinOp *op);
void krylov_declare(LinOp *op, MemoryPlan *plan);
void krylov_apply(LinOp *op, Frame *outer, Buffer z, Buffer r);
Work krylov_work(LinOp *op);
void krylov_describe(LinOp *op, Description *description);
void krylov_destroy(LinOp *op);
bool krylov_shrink(LinOp *op);
Status krylov_load(LinOp *op, int32_t column, const double *r);
Status krylov_solve(LinOp *op, const SolveTask *task);
void krylov_fetch(LinOp *op, int32_t column, double *d);

#define KRYLOV_TYPE(type_name, own_properties, own_settings, fused, general, breakdown_means)                          \
    {                                                                                                                  \
        .schema = {.name = (type_name),                                                                                \
                   .roles = ROLE_METHOD,                                                                               \
                   .properties = PROPERTY_NONLINEAR | PROPERTY_NEEDS_HOST | (own_properties),                          \
                   .settings = (own_settings)},                                                                        \
        .state_size = sizeof(Krylov), .variant = &(const KrylovForms){fused, general}, .create = krylov_create,        \
        .update = krylov_update, .declare = krylov_declare, .apply = krylov_apply, .work = krylov_work,                \
        .describe = krylov_describe, .destroy = krylov_destroy, .shrink = krylov_shrink, .takes_deferred = true,       \
        .solver = &(const SolverSteps) {                                                                               \
            .load = krylov_load, .run = krylov_solve, .fetch = krylov_fetch, .breakdown = (breakdown_means)            \
        }                                                                                                              \
    }

/* The rest is local. */

/* The form of a node's method that takes its preconditioner. NULL unless it has a Krylov method. */
const KrylovMethod *krylov_method_for(const OpSpec *node);

/* The length of its cycle in a system of so many rows; 0 for a method without a basis. */
int32_t krylov_restart_for(const OpSpec *node, int64_t rows);

/* NULL for an operator of another type. */
static inline Krylov *krylov_of(const LinOp *op) {
    return op->type->create == krylov_create ? op->state : NULL;
}

/* Makes it multiply by a matrix that shares the vectors of its own, and leaves the preconditioner as it is. Its memory
 * plan must have been released. */
void krylov_multiply_by(LinOp *op, Matrix *a);

/* Undoes what a run has left: a `refiner`, and the recorded launches. */
void krylov_reset(LinOp *op);

/* For a dry run: the method of `node`, which declares its needs but has no preconditioner. The caller frees its
 * `vectors`, also after a failure. */
Status krylov_init(Krylov *krylov, const OpSpec *node, Matrix *a);
void krylov_declare_own(Krylov *krylov, MemoryPlan *plan);

#endif
