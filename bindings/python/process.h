/* The package calls these under one lock. */
#ifndef LAMINA_PYTHON_PROCESS_H
#define LAMINA_PYTHON_PROCESS_H

#include <lamina/solve.h>

#pragma GCC visibility push(default)

/* MPI_COMM_SELF. It starts MPI unless something else has, and then ends it when the process exits. */
MPI_Fint lamina_python_own_communicator(void);
bool lamina_python_mpi_has_ended(void);

/* Between these two, SIGINT is only noted. The second says whether it came. */
void lamina_python_hold_interrupts(void);
bool lamina_python_release_interrupts(void);
/* A noted SIGINT then stops the solver's solves, on all its ranks. */
void lamina_python_stop_on_interrupt(lamina_solver *solver);

void lamina_python_free(void *memory);

#pragma GCC visibility pop

#endif
