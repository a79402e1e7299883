/* A matrix's unknowns, field by field. */
#ifndef LAMINA_PRECOND_FIELDSPLIT_FIELDS_H
#define LAMINA_PRECOND_FIELDSPLIT_FIELDS_H

#include "op/matrix.h"
#include "sparse/submatrix.h"

typedef struct Field {
    IndexSet rows;
    Kept index;     /* borrows from `rows` */
    Matrix *blocks; /* its row of them; one off the diagonal is made only where it is needed and has nonzeros */
    LinOp *solver;
    Vec rhs[2]; /* in turn, as the other fields are subtracted */
    Vec x;
    int32_t offset; /* in the joined vector */
} Field;

typedef struct Fields {
    Field items[MAX_FIELDS];
    int32_t count;
    int32_t *field;  /* of each column of the whole matrix, as is the next */
    int32_t *place;  /* its column in the blocks of that field */
    VecSpace joined; /* the fields' x, one after the other */
    Kept place_in_joined;
} Fields;

/* Collective: the user's fields; or else the constraints and the rest; or else the components of the nodes. With
 * `in_two`, all but the last are one. `a` is the operator's matrix. The caller destroys `fields`, also after a failure.
 */
Status fields_create(LinOp *op, Engine *engine, ParCsr *a, bool in_two, Fields *fields);
void fields_destroy(Device *device, Fields *fields);

/* NULL on the diagonal, and where it has not been made. */
static inline Matrix *fields_coupling(const Fields *fields, int32_t row, int32_t column) {
    Matrix *block = &fields->items[row].blocks[column];
    return row != column && block->op.type != NULL ? block : NULL;
}

#endif
