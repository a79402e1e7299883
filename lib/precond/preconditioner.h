/* An approximate inverse M of the matrix on the devices. Most are made on the host, as a few arrays that stay there,
 * so that they can follow the matrix to another device. */
#ifndef LAMINA_PRECOND_PRECONDITIONER_H
#define LAMINA_PRECOND_PRECONDITIONER_H

#include "op/operator.h"
#include "sparse/host_operator.h"
#include "sparse/traits.h"

/* What a method needs of M. */
typedef enum PreconditionerUse {
    USE_GENERAL,
    USE_DEFINITE, /* symmetric, and definite of either sign */
    USE_POSITIVE, /* symmetric positive definite */
    USE_NORMAL    /* an approximate inverse of A'A, where `a` is the transpose */
} PreconditionerUse;

typedef struct PreconditionerRequest {
    PreconditionerKind kind;
    PreconditionerUse use;
    HostOperator *a;
    const Traits *traits;
    int32_t exponent; /* the devices hold 2^exponent A */
    const Config *config;
} PreconditionerRequest;

/* Either of the two pointers is set. */
typedef struct MirroredArray {
    double *reals;
    int32_t *indices;
    int64_t count;
    Allocation on_device;
} MirroredArray;

enum { MAX_MIRRORED_ARRAYS = 5, ARRAY_DIVISORS = 0 /* of Jacobi and Chebyshev */ };
enum { MAX_PRECONDITIONER_HALOS = 3 * LAMINA_MOST_LEVELS };

typedef struct Hierarchy Hierarchy;
typedef struct Preconditioner Preconditioner;
struct Preconditioner {
    PreconditionerRequest request;
    MirroredArray arrays[MAX_MIRRORED_ARRAYS];
    /* z = M r. NULL where the methods do the work themselves: for none, and for Jacobi. */
    void (*apply)(const Preconditioner *pc, Operator *a, Workspace *space, Buffer z, Buffer r);
    /* Optional and local: rearranges the arrays for this device. */
    Status (*adapt)(Preconditioner *pc, const Device *device);
    int32_t scratch_vectors; /* the workspace's last ones */
    int64_t work_length;     /* of one more vector, which is its own */
    Allocation work;
    int32_t vector_length; /* that the workspace needs for it, where that is more than the matrix needs */
    Hierarchy *hierarchy;  /* multigrid's, as amg/amg.h describes */
    bool is_pending;       /* it is still to be made, once the matrix is on the devices */

    /* What one application takes beside reading the arrays. */
    int32_t multiplications;
    int64_t dependent_steps;

    int32_t block_rows;        /* block Jacobi: of the largest block */
    double largest_eigenvalue; /* Chebyshev: of A with its rows divided, or a bound on it */
    bool overlaps;             /* ILU: it reads r's ghosts */
    bool leveled;              /* ILU: its tasks are sorted for a GPU */
};

/* What a method's own kernels divide by. It has no handle unless M is that division. */
static inline Buffer preconditioner_diagonal(const Preconditioner *pc) {
    return pc->apply == NULL ? pc->arrays[ARRAY_DIVISORS].on_device.buffer : (Buffer){0};
}

/* The kinds, for preconditioner_create(). */
Status jacobi_create(Preconditioner *pc);
Status block_jacobi_create(Preconditioner *pc);
Status chebyshev_create(Preconditioner *pc);
Status ilu_create(Preconditioner *pc);
Status amg_create(Preconditioner *pc);

#endif
