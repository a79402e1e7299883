/* What stands for the Schur complement C - B K^-1 G of a matrix [K G; B C], where C belongs to the last field. */
#ifndef LAMINA_PRECOND_FIELDSPLIT_SCHUR_H
#define LAMINA_PRECOND_FIELDSPLIT_SCHUR_H

#include "precond/fieldsplit/fields.h"

/* In the order of the setting's names. */
typedef enum SchurKind {
    SCHUR_AUTO,
    SCHUR_NONE,
    SCHUR_DIAGONAL,
    SCHUR_SIMPLE,
    SCHUR_CAHOUET_CHABARD,
    SCHUR_PCD
} SchurKind;

extern const Setting schur_setting;

typedef struct Schur {
    SchurKind kind;
    Kept mass; /* the device's reals, as is the next */
    Kept summed_weights;
    Matrix convection[2]; /* whose sum is the negative of N */
    Vec work[2];
} Schur;

SchurKind schur_kind_in(const OpSpec *node);
const char *schur_name(SchurKind kind);

/* Collective: from the whole matrix `a` and its block `own`, the matrix that the last field's solver inverts. That may
 * borrow the columns of `own`. The caller destroys it and `schur`, also after a failure. */
Status schur_create(LinOp *op, Engine *engine, const Fields *fields, ParCsr *a, ParCsr *own, Schur *schur,
                    ParCsr *matrix);
void schur_destroy(Device *device, Schur *schur);

void schur_declare(Schur *schur, const Field *field, MemoryPlan *plan);

/* The last field's x. */
void schur_solve(Schur *schur, const Field *field, Frame *frame, Buffer r);

#endif
