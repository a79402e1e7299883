/* A linear operator: something that is applied to a vector. A stored matrix, a preconditioner, a Krylov solver and a
 * factorisation are each one, and each may hold others. docs/architecture.md shows how to add a type.
 *
 * Everything is in the units of the device, which holds 2^exponent A. A function that returns a status, and `apply`,
 * are collective over the operator's context. */
#ifndef LAMINA_OP_LINOP_H
#define LAMINA_OP_LINOP_H

#include "config/schema.h"
#include "op/memory_plan.h"
#include "op/solve_task.h"
#include "sparse/matrix.h"

typedef struct LinOp LinOp;
typedef struct Matrix Matrix;
typedef struct LevelSetup LevelSetup;
typedef struct Iterate Iterate;
typedef struct Memos Memos;

/* Where an operator runs. A subdomain's solver has a `job` of its rank alone, on the same device. */
typedef struct Context {
    Job *job;
    Device *device; /* open from the first memory plan on */
    const Config *config;
    int node_ranks; /* that share the host's memory */
    Memos *memos;   /* NULL where no new values are expected */
} Context;

/* What a method requires of an approximate inverse M of a symmetric matrix. */
typedef enum Requirement {
    REQUIRE_NOTHING,
    REQUIRE_DEFINITE, /* symmetric, and definite with the request's `sign` */
    REQUIRE_POSITIVE, /* symmetric positive definite */
    REQUIRE_NORMAL    /* it stands for the inverse of A'A, and the request's `matrix` is A' */
} Requirement;

typedef struct LinOpRequest {
    const Context *context;
    OpSpec spec;
    char key[KEY_SIZE]; /* that leads to `spec` in the settings, such as "pc.0."; empty at the top */
    Matrix *matrix;     /* that it inverts; borrowed */
    Requirement requirement;
    double sign;    /* of most of the diagonal */
    bool is_root;   /* the driver runs it through its `solver` steps, and never applies it */
    bool any_scale; /* a multiple of the inverse serves as well */
    /* For a subdomain's own solver: the matrix whose rows on this rank are its first, and the only ones that are
     * wanted. */
    const DistMatrix *whole;
    const LevelSetup *level; /* only while it is being created */
    LinOp *spare;            /* only then too: a solver that is given up, whose preconditioner may be taken */
} LinOpRequest;

/* Of one application, for the cost model. */
typedef struct Work {
    double spmvs; /* with the request's matrix */
    double bytes; /* moved beside those, on this rank */
    double steps; /* launches that each wait for the last */
} Work;

typedef struct Description {
    char detail[LAMINA_NAME_SIZE];
    lamina_multigrid_info multigrid; /* without levels, unless it is one */
} Description;

/* How the driver of iterative refinement runs a solver. */
typedef struct SolverSteps {
    /* Local: takes one right-hand side from the host. */
    Status (*load)(LinOp *op, int32_t column, const double *r);
    /* Until every goal has its `stop`. */
    Status (*run)(LinOp *op, const SolveTask *task);
    /* Local: the best d that it met. */
    void (*fetch)(LinOp *op, int32_t column, double *d);
    /* Optional, in place of those three for a rectangular matrix, in the user's units: corrects the least-squares `x`,
     * and gives the y = b - A x that shows it to be one. */
    Status (*least_squares)(LinOp *op, const double *b, double *x, double *y);
    /* Optional and local, for a type that takes no `pc`: the name of its own. */
    const char *(*preconditioner)(const LinOp *op);
    const char *breakdown; /* what one means */
    /* For a linear type that takes no `pc`: turns r into M r, on the host. */
    Status (*substitute)(LinOp *op, double *vector);
    /* Optional and local: whether it has found the matrix singular to working precision. */
    bool (*has_null_pivots)(const LinOp *op);
} SolverSteps;

typedef struct LinOpType {
    OpSchema schema;
    size_t state_size;
    const void *variant; /* for types that share their functions */
    bool takes_deferred; /* its matrix need not have `column` and `value` arrays: it reads none, or asks for them */
    /* Fills the zeroed `state`, and makes the children. It sets `is_pending` if it needs its matrix on the device. */
    Status (*create)(LinOp *op);
    /* For one that is pending, once the matrix is there. */
    Status (*finish)(LinOp *op);
    /* Optional: takes the matrix's new values, before the children do. Without it the operator is created again. */
    Status (*update)(LinOp *op);
    /* Optional and local: all that it needs on the device, apart from its children. The plan allocates and frees that.
     */
    void (*declare)(LinOp *op, MemoryPlan *plan);
    /* z = M r, in the columns of `frame` that have not stopped. It may fill the ghosts of both. */
    void (*apply)(LinOp *op, Frame *frame, Buffer z, Buffer r);
    Work (*work)(LinOp *op);
    /* Optional, and collective, once it is on the device. */
    void (*describe)(LinOp *op, Description *description);
    /* Optional and local: frees what `state` points to, also after a failure to create it. */
    void (*destroy)(LinOp *op);

    /* The rest is optional, and lets the caller fuse kernels. `apply` with a residual, dot products or smoothing: */
    void (*multiply)(LinOp *op, Frame *frame, Product product);
    /* With PROPERTY_DIAGONAL, what `apply` divides by; without a handle for the identity. */
    Buffer (*divisors)(const LinOp *op);
    /* Improves an iterate as multigrid's smoother, for a type that is then created from the request's `level`. */
    void (*smooth)(LinOp *op, Frame *frame, Iterate *iterate);
    int32_t sweeps; /* of that, unless the user says otherwise; 0 for as many as Jacobi's */

    /* Optional and local: makes do with less memory, and returns whether it could. */
    bool (*shrink)(LinOp *op);
    /* Of a Matrix: gives it those arrays, if it is deferred. */
    Status (*complete)(LinOp *op);
    const SolverSteps *solver; /* with ROLE_METHOD */
} LinOpType;

struct LinOp {
    const LinOpType *type;
    LinOpRequest request;
    unsigned properties; /* with the PROPERTIES_OF_TREES of all below it */
    bool is_pending;
    void *state;
    LinOp **children;
    int32_t child_count;
};

/* The type that a schema belongs to. */
static inline const LinOpType *linop_type_of(const OpSchema *schema) {
    return (const LinOpType *)schema;
}

/* The type that a node is at its top: its method, or without one its preconditioner. */
const LinOpType *linop_type_for(const OpSpec *node);

/* `*op` is NULL after a failure. */
Status linop_create(const LinOpRequest *request, LinOp **op);

/* Local. Its memory plan must have been released. Accepts NULL. */
void linop_destroy(LinOp *op);

/* Local: the request for the child of this name, for `matrix`, with the context and the requirement of `parent`. */
LinOpRequest linop_child_request(const LinOp *parent, const char *name, Matrix *matrix);

/* Creates a child, which the parent then owns. Where the request has another context, it is collective only over that.
 */
Status linop_add_child(LinOp *parent, const LinOpRequest *request, LinOp **child);

/* The same for a method: its node's `pc`. */
Status linop_add_preconditioner(LinOp *method, Matrix *matrix, Requirement requirement, LinOp **child);

/* Local. */
void linop_destroy_children(LinOp *op);

/* Local: whether any operator of the tree is pending. */
bool linop_is_pending(const LinOp *op);

/* Finishes those. They may make new ones. */
Status linop_finish(LinOp *op);

/* Once the matrix has new values, and the memory plan has been released. After a failure, only destroying is left. */
Status linop_update(LinOp *op);

/* Local: the needs of the whole tree. */
void linop_declare(LinOp *op, MemoryPlan *plan);

/* Local: what they come to for one right-hand side, beside the layers of matrices. */
double linop_declared_bytes(LinOp *op);

static inline void linop_apply(LinOp *op, Frame *frame, Buffer z, Buffer r) {
    op->type->apply(op, frame, z, r);
}

static inline void linop_multiply(LinOp *op, Frame *frame, Product product) {
    op->type->multiply(op, frame, product);
}

static inline Work linop_work(LinOp *op) {
    return op->type->work(op);
}

static inline bool linop_has(const LinOp *op, unsigned any_property) {
    return (op->properties & any_property) != 0;
}

/* What an inverse is multiplied by to meet the request. */
static inline double linop_output_sign(const LinOp *op) {
    return op->request.requirement == REQUIRE_POSITIVE ? op->request.sign : 1;
}

/* The same for a positive definite stand-in for it. */
static inline double linop_sign_of_positive(const LinOp *op) {
    return op->request.requirement == REQUIRE_DEFINITE ? op->request.sign : 1;
}

/* For a part of an operator that applies that sign itself. */
static inline Requirement requirement_of_part(Requirement requirement) {
    return requirement == REQUIRE_POSITIVE ? REQUIRE_DEFINITE : requirement;
}

static inline Job *linop_job(const LinOp *op) {
    return op->request.context->job;
}

static inline Device *linop_device(const LinOp *op) {
    return op->request.context->device;
}

#endif
