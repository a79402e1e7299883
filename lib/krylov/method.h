/* What a Krylov method is written with. Each solves A x = b from x = 0 by issuing fused kernels whose scalars stay on
 * the device. Once a step sets S_STOP, the kernels already issued do nothing. Every function is collective. */
#ifndef LAMINA_KRYLOV_METHOD_H
#define LAMINA_KRYLOV_METHOD_H

#include "op/block.h"
#include "op/matrix.h"
#include "op/reduction.h"

typedef struct Krylov Krylov;

/* The first vectors. A method may overwrite b, and numbers its own from VECTOR_METHOD. */
enum { VECTOR_B, VECTOR_BEST, VECTOR_METHOD };

/* Of one iteration, without the preconditioner or a basis. */
typedef struct KrylovWork {
    int32_t spmvs;
    int32_t passes; /* over a vector */
    int32_t reductions;
} KrylovWork;

typedef struct KrylovMethod {
    int32_t vectors; /* in all, without a basis */
    int32_t bases;   /* of `restart` vectors each; the residual then never grows, and no two iterations are alike */
    Requirement requirement; /* REQUIRE_NORMAL also asks for the transpose */
    bool is_block;           /* its right-hand sides share one search space, and the host finds the coefficients */
    bool is_normal;          /* it solves A'A x = b, so its b is A'r */
    bool drifts;             /* rounding alone can break it down, which a restart cures */
    /* For least squares in single precision: what takes its place, and its vectors, after the first correction. That
     * residual never becomes small, so as floats it would hide what is left to correct. */
    const struct KrylovMethod *refiner;
    KrylovWork work;
    void (*start)(Krylov *krylov);
    void (*iterate)(Krylov *krylov);
    /* Writes the selected right-hand side's x to VECTOR_BEST; with a basis, only once and at the end. */
    void (*keep)(Krylov *krylov);
    /* For a method that, between iterations, has p = z + d with d = beta (the last p), and that calls krylov_aim():
     * downloads a running right-hand side's d. `scratch` is as long. */
    void (*carry)(Krylov *krylov, int32_t column, double *d, double *scratch);
} KrylovMethod;

struct Krylov {
    const KrylovMethod *method;
    Frame frame;
    Vec *vectors;
    Matrix *a;
    LinOp *stand_in; /* multiplies on the host in place of `a`, or NULL */
    LinOp *pc;
    int32_t restart;
    bool least_squares; /* the residual that counts is A'(b - A x) */
    bool is_inner;      /* it is applied by another operator */

    const SolveTask *task;           /* while it runs; the rest is set as it starts */
    Buffer diagonal;                 /* of `pc` */
    int32_t turn;                    /* of the next iteration issued: a basis's column, or a parity */
    bool single;                     /* block CG: on any rank */
    double projections[BLOCK_ITEMS]; /* block CG: P'R */
};

static inline int32_t krylov_vector_count(const Krylov *krylov) {
    return krylov->method->vectors + krylov->method->bases * krylov->restart;
}

static inline Buffer krylov_vector(const Krylov *krylov, int32_t index) {
    return vec_buffer(&krylov->vectors[index]);
}

static inline bool krylov_has_jacobi(const Krylov *krylov) {
    return krylov->diagonal.handle != NULL;
}

/* Whether the preconditioner has kernels of its own. */
static inline bool krylov_applies(const Krylov *krylov) {
    return !linop_has(krylov->pc, PROPERTY_DIAGONAL);
}

static inline bool krylov_has_direction(const Krylov *krylov) {
    return krylov->method->carry != NULL;
}

static inline void krylov_aim(const Krylov *krylov, Buffer p) {
    if (krylov->task != NULL && krylov->task->aim != NULL)
        krylov->task->aim(krylov->task->user, p);
}

static inline void krylov_multiply(Krylov *krylov, Product product) {
    linop_multiply(krylov->stand_in != NULL ? krylov->stand_in : &krylov->a->op, &krylov->frame, product);
}

static inline void krylov_multiply_transposed(Krylov *krylov, Buffer y, Buffer x) {
    linop_apply(&krylov->a->transposed->op, &krylov->frame, y, x);
}

/* z = M r */
static inline void krylov_precondition(Krylov *krylov, Buffer z, Buffer r) {
    linop_apply(krylov->pc, &krylov->frame, z, r);
}

/* Parameters for a kernel that runs until the method stops. */
static inline KernelParameters while_running(const Krylov *krylov) {
    return with_flags(until_stop(), krylov_has_jacobi(krylov) ? FLAG_JACOBI : 0);
}

/* Zeroes the vectors [first, end), as far as an unknown or a row reaches. */
void krylov_clear(Krylov *krylov, int32_t first, int32_t end);

/* `keep` for a method whose x is VECTOR_METHOD. */
void krylov_keep_x(Krylov *krylov);

#endif
