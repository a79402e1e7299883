/* Krylov methods. Each solves A x = b from x = 0, for a b of norm near 1, by issuing fused kernels whose scalars stay
 * on the device. Once a step sets S_STOP, the kernels already issued do nothing. Every function is collective. */
#ifndef LAMINA_KRYLOV_KRYLOV_H
#define LAMINA_KRYLOV_KRYLOV_H

#include "op/block.h"
#include "precond/dispatch.h"
#include "precond/preconditioner.h"

typedef struct Krylov Krylov;

/* The workspace's first vectors. A method may overwrite b, and numbers its own from VECTOR_METHOD. */
enum { VECTOR_B, VECTOR_BEST, VECTOR_METHOD };

/* Of one iteration, without the preconditioner or a basis. */
typedef struct KrylovWork {
    int32_t multiplications;
    int32_t passes; /* over a vector */
    int32_t reductions;
} KrylovWork;

typedef struct KrylovMethod {
    int32_t vectors; /* in all, without a basis */
    int32_t bases;   /* of `restart` vectors each; the residual then never grows, and no two iterations are alike */
    PreconditionerUse use; /* USE_NORMAL also asks for the transpose */
    bool is_block;         /* its columns share one search space, and the host finds the coefficients */
    bool is_normal;        /* it solves A'A x = b, so its b is A'r */
    bool drifts;           /* rounding alone can break it down, which a fresh start cures */
    /* For least squares in single precision: what takes its place, and its workspace, after the first round. That
     * residual never becomes small, so as floats it would hide what is left to correct. */
    const struct KrylovMethod *refiner;
    KrylovWork work;
    void (*start)(Krylov *krylov);
    void (*iterate)(Krylov *krylov);
    /* Writes the selected column's x to VECTOR_BEST; with a basis, only once and at the end. */
    void (*keep)(Krylov *krylov);
    const char *breakdown; /* what one means */
    /* For a method that, between iterations, has p = z + d with d = beta (the last p), and that calls krylov_aim():
     * downloads a running column's d. `scratch` is as long. */
    void (*carry)(Krylov *krylov, int32_t column, double *d, double *scratch);
} KrylovMethod;

#define CG_BREAKDOWN "the matrix is singular or not definite"

extern const KrylovMethod cg_method;
extern const KrylovMethod pcg_method;
extern const KrylovMethod pipecg_method;
extern const KrylovMethod block_cg_method;
extern const KrylovMethod minres_method;
extern const KrylovMethod bicgstab_method;
extern const KrylovMethod pbicgstab_method;
extern const KrylovMethod gmres_method;
extern const KrylovMethod fgmres_method;
extern const KrylovMethod lsqr_method;
extern const KrylovMethod normal_cg_method;

/* The form of `method` that takes this preconditioner. NULL for one that does not run on the devices. */
const KrylovMethod *krylov_method(Method method, PreconditionerKind pc);

static inline int32_t krylov_vectors(const KrylovMethod *method, int32_t restart) {
    return method->vectors + method->bases * restart;
}

struct Krylov {
    const KrylovMethod *method;
    Workspace *space;
    Operator *a;
    Operator *transposed;
    BlockSpace *block;
    const Preconditioner *pc;
    Buffer diagonal;    /* of `pc` */
    bool least_squares; /* the residual that counts is A'(b - A x) */
    bool single;        /* on any rank */
    int32_t restart;
    int32_t turn;                    /* of the next iteration issued: a basis's column, or a parity */
    double projections[BLOCK_ITEMS]; /* block CG: P'R */
    BackendGraph *graph;             /* one batch */
    /* Unless NULL, may change the first direction, which is M b. */
    void (*aim)(void *user, Buffer direction);
    void *aim_user;
};

/* Frees what running has added. */
void krylov_destroy(Krylov *krylov);

static inline Buffer krylov_vector(const Krylov *krylov, int32_t index) {
    return workspace_vector(krylov->space, index);
}

static inline bool krylov_has_jacobi(const Krylov *krylov) {
    return krylov->diagonal.handle != NULL;
}

/* Whether the preconditioner has kernels of its own. */
static inline bool krylov_applies(const Krylov *krylov) {
    return krylov->pc->apply != NULL;
}

static inline bool krylov_has_direction(const Krylov *krylov) {
    return krylov->method->carry != NULL;
}

static inline void krylov_aim(const Krylov *krylov, Buffer p) {
    if (krylov->aim != NULL)
        krylov->aim(krylov->aim_user, p);
}

/* z = M r */
static inline void krylov_precondition(Krylov *krylov, Buffer z, Buffer r) {
    preconditioner_apply(krylov->pc, krylov->a, krylov->space, z, r);
}

/* Parameters for a kernel that runs until the method stops. */
static inline KernelParameters while_running(const Krylov *krylov) {
    return with_flags(until_stop(), krylov_has_jacobi(krylov) ? FLAG_JACOBI : 0);
}

/* Zeroes the vectors [first, end), as far as an unknown or a row reaches. */
void krylov_clear(Krylov *krylov, int32_t first, int32_t end);

/* `keep` for a method whose x is VECTOR_METHOD. */
void krylov_keep_x(Krylov *krylov);

/* The bytes that one CG iteration moves beside the multiplication's, on this rank. */
int64_t cg_vector_bytes(const Krylov *krylov);

/* Iterations between two looks at the scalars; the same on every rank. */
int32_t krylov_batch(const Krylov *krylov);

/* For one column. One that comes with a `stop` takes no part, and its b must be zero. */
typedef struct KrylovGoal {
    double initial; /* the residual at x = 0 */
    double target;
    double misfit_target; /* least squares may also stop at this ||b - A x|| */
    Stop stop;
    bool is_ahead; /* set by krylov_run(): the latest x is better than the one kept */
} KrylovGoal;

void krylov_start(Krylov *krylov, const KrylovGoal *goals, int64_t limit);
/* Runs one batch, and reads the scalars. */
void krylov_advance(Krylov *krylov);

typedef struct KrylovTask {
    KrylovGoal *goals;
    int64_t limit;
    int64_t patience; /* the fewest iterations without progress that count as stagnation */
    /* Sees every column's residual after each iteration, and `latest` for the last of a batch. */
    void (*observe)(void *user, const double *residuals, bool latest);
    bool (*is_too_slow)(void *user);
    /* After each batch that leaves a column running. Any answer but STOP_NONE stops them all. */
    Stop (*pause)(void *user, Krylov *krylov, const KrylovGoal *goals);
    void *user;
} KrylovTask;

/* Iterates until every goal has its `stop`, and leaves the best x that each column met in VECTOR_BEST. */
void krylov_run(Krylov *krylov, const KrylovTask *task);

/* In a pause: downloads the x to go on from, and changes nothing. That is the latest x if it has a direction or is
 * ahead, and else the one kept. `scratch` is as long as `x`. */
void krylov_peek_x(Krylov *krylov, int32_t column, const KrylovGoal *goal, double *x, double *scratch);

/* A value a little above the largest eigenvalue of a symmetric A with its rows divided by `divisors`, from a few steps
 * of CG on `b`; or infinity. */
double krylov_bound_spectrum(const Krylov *krylov, Buffer divisors, const double *b);

#endif
