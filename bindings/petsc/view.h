/* What -ksp_view and PCView() print. */
#ifndef LAMINA_BINDINGS_PETSC_VIEW_H
#define LAMINA_BINDINGS_PETSC_VIEW_H

#include <petscpc.h>

/* Collective. */
PetscErrorCode plugin_view(PC pc, PetscViewer viewer);

#endif
