/* A preconditioner's system on fewer ranks, or with its rows matched across ranks, and its vectors' way there and back.
 */
#ifndef LAMINA_PRECOND_RELOCATION_H
#define LAMINA_PRECOND_RELOCATION_H

#include "op/matrix.h"
#include "sparse/redistribution.h"

typedef struct RelocationRequest {
    int32_t holders; /* the ranks that keep rows: each takes those of the next few */
    bool matches;
} RelocationRequest;

/* A Transfer on the device. */
typedef struct Carrier {
    const Transfer *transfer;
    Exchange exchange;
    Kept index;
} Carrier;

/* It is never moved. */
typedef struct Relocation {
    Redistribution moved;
    Carrier in;
    Carrier out;
    VecSpace given_space;
    Vec given;      /* the given right-hand side, with room for the ghosts of `in` */
    VecSpace space; /* of the moved matrix */
    Vec rhs;
    Vec solution;
} Relocation;

/* Collective. The caller destroys `relocation`, also after a failure; a zeroed one is accepted. */
Status relocation_create(const Matrix *matrix, RelocationRequest request, Relocation *relocation);
void relocation_destroy(Relocation *relocation);

/* Local. */
void relocation_declare(Relocation *relocation, MemoryPlan *plan);

/* Collective: from r to `rhs`, and from `solution` to z. */
void relocation_bring(Relocation *relocation, Frame *frame, Buffer r);
void relocation_return(Relocation *relocation, Frame *frame, Buffer z);

#endif
