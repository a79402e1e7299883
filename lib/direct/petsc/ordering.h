/* Which of MUMPS's fill-reducing orderings to ask for. */
#ifndef LAMINA_DIRECT_PETSC_ORDERING_H
#define LAMINA_DIRECT_PETSC_ORDERING_H

#include "direct/petsc/session.h"

/* Local, and the same on every rank: sets MUMPS's option in the session. */
PetscErrorCode ordering_set(const ExternalSession *session, bool thorough);

#endif
