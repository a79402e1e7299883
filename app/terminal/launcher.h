/* What can be known of mpirun or srun before MPI has started. */
#ifndef LAMINA_APP_TERMINAL_LAUNCHER_H
#define LAMINA_APP_TERMINAL_LAUNCHER_H

#include <stdbool.h>

/* True for rank 0, and for a process that no launcher started. */
bool launcher_is_first(void);

/* Spares MPI's start-up the searches that this run cannot need. Variables that the user has set are kept. */
void launcher_shorten_start(void);

/* The width of the terminal on which standard output ends up, or 0 if it ends up in a file or a pipe. */
int launcher_terminal_columns(void);

#endif
