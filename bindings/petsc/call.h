/* Lamina's statuses as PETSc's errors, and the ranks' agreement. */
#ifndef LAMINA_BINDINGS_PETSC_CALL_H
#define LAMINA_BINDINGS_PETSC_CALL_H

#include <lamina/solve.h>
#include <petscksp.h>

/* A call of Lamina's that fails becomes an error of PETSc's. */
#define CALL_LAMINA(pc, context, call)                                                                                 \
    PetscCheck((call) == LAMINA_OK, PetscObjectComm((PetscObject)(pc)), PETSC_ERR_LIB, "Lamina: %s",                   \
               lamina_context_message(context))

static inline PetscErrorCode and_over_ranks(PC pc, bool *holds) {
    int all = *holds;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, PetscObjectComm((PetscObject)pc)));
    *holds = all;
    return 0;
}

#endif
