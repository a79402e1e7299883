/* The stored matrix as an operator, with what preconditioners need to know of it. */
#ifndef LAMINA_OP_MATRIX_H
#define LAMINA_OP_MATRIX_H

#include "op/linop.h"
#include "sparse/host_operator.h"
#include "sparse/par_csr.h"
#include "sparse/traits.h"

/* It is never moved. */
struct Matrix {
    LinOp op;
    HostOperator *host; /* NULL for one that a set-up has packed, unless it was given a copy too */
    Traits traits;      /* of `host` */
    int32_t exponent;   /* the device holds 2^exponent times `host` */
    int32_t rows;       /* this rank's */
    VecSpace own_space;
    VecSpace *space; /* of x: its own, unless it multiplies another's vectors */
    StoredMatrix stored;
    Matrix *transposed; /* NULL until it is asked for */
    Matrix *exact;    /* whose values it rounds to floats, or NULL. Until it has tiles of its own it uses that one's. */
    bool has_patches; /* among those, on some rank. For many right-hand sides `exact`, which is declared too, then
                         serves. */

    DistMatrix copy; /* these four where it owns them */
    Derivation derivation;
    HostOperator copy_host;
    HaloPlan plan;
};

/* Local: an empty matrix of so many rows, which is then borrowed, adopted or packed. The caller destroys it. */
void matrix_init(Matrix *matrix, const Context *context, int32_t rows, int32_t exponent);

/* Local. */
void matrix_borrow(Matrix *matrix, HostOperator *host, const Traits *traits);

/* Collective: takes `copy`, which the caller has filled, as its `host`. */
Status matrix_adopt_copy(Matrix *matrix);
/* The same where its traits are known, or of no interest. */
Status matrix_adopt_copy_as(Matrix *matrix, const Traits *traits);

/* COCG requires of a complex symmetric matrix's approximate inverse only that it be complex symmetric too. */
static inline bool linop_keeps_phases(const LinOp *op) {
    const Traits *traits = &op->request.matrix->traits;
    return op->request.requirement == REQUIRE_DEFINITE && traits->complex_symmetric && !traits->nearly_symmetric;
}

typedef struct Packaging {
    double scale;
    bool narrow; /* floats, also on a device that works in double */
} Packaging;

/* Collective: packs a matrix of the set-up where it lies, for the engine's target. */
Status matrix_pack(Matrix *matrix, Engine *engine, ParCsr *from, Packaging packaging);

/* Local: whether a preconditioner may keep its values, and those that follow from them, as floats. */
bool matrix_may_be_rounded(const Matrix *matrix);
/* Local: `exact` with its doubles rounded to floats, for a preconditioner. It shares that one's vectors, and its
 * `host`, which is not rounded. */
void matrix_init_rounded(Matrix *matrix, Matrix *exact);
/* Collective, while `exact` is on the devices: gives it tiles of floats where those are faster, which changes no bit of
 * a product. The engine is the host, unless all of `exact` stays on its device. */
Status matrix_pack_rounded(Matrix *matrix, Engine *engine);

/* Collective: makes `transposed`, unless it is there. It shares the matrix's vectors. */
Status matrix_make_transposed(Matrix *matrix);

/* Local: 2^exponent times `host` on an engine, in blocks of 1 by 1. The caller destroys the result. */
ParCsr matrix_on_engine(const Matrix *matrix, Engine *engine);

/* The same with the very rows of `host`, its stored zeros included. */
ParCsr matrix_source_on_engine(const Matrix *matrix, Engine *engine);

/* Local: frees the rows that a set-up has left on the GPU for it. */
void matrix_drop_upload(Matrix *matrix);

/* Local. Accepts a zeroed one. */
void matrix_destroy(Matrix *matrix);

/* What so many passes over one of its vectors move. */
static inline double matrix_vector_bytes(const Matrix *matrix, double passes) {
    return passes * (double)sizeof(double) * matrix->rows;
}

static inline void declare_matrix(MemoryPlan *plan, Matrix *matrix) {
    linop_declare(&matrix->op, plan);
}

#endif
