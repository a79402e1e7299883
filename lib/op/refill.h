/* A stored matrix that takes new values in one pass: each place in its tiles knows the nonzero that it is filled from.
 * So no memory moves, and the launches that a method has recorded stay valid. */
#ifndef LAMINA_OP_REFILL_H
#define LAMINA_OP_REFILL_H

#include "op/matrix.h"
#include "sparse/constraints.h"
#include "sparse/equilibration.h"

/* Zeroed while there is none. It is never moved, and its arrays are on the engine of `from`. */
typedef struct Refill {
    Upload *from;
    Matrix matrix;
    Refilling tiles;
    Refilling changed_rows; /* of the constraints */
} Refill;

typedef struct RefillRequest {
    Upload *from;    /* whose rows are those of `a`, or are permuted into them */
    HostOperator *a; /* before `constraints` and `equilibration` */
    const Constraints *constraints;
    const Equilibration *equilibration;
    Matrix *like; /* that comes of all that, and whose vectors it multiplies */
} RefillRequest;

/* Collective, for constraints without ties. Eliminated rows are left empty. The caller places `matrix`, and destroys
 * `refill`, also after a failure. */
Status refill_create(const RefillRequest *request, Refill *refill);

/* Local: whether its tiles, now placed, lie whole where it can reach them. */
bool refill_can_reach_tiles(const Refill *refill);

/* Local: takes the values that `from` has now. */
void refill_tiles(Refill *refill);
/* The same for the rows that the constraints keep on the host. */
void refill_constraints(const Refill *refill, Constraints *constraints);

/* Local, once the memory plan has been released. */
void refill_destroy(Refill *refill);

#endif
