/* SIGUSR1 and SIGTERM as requests to write a checkpoint and stop. */
#ifndef LAMINA_APP_COMMANDS_INTERRUPT_H
#define LAMINA_APP_COMMANDS_INTERRUPT_H

#include <stdbool.h>

/* Before any thread is started: from now on the two signals wait. Starting MPI or a device can load PoCL, whose own
 * handlers would take them. */
void interrupt_hold(void);

/* After the set-up: takes the two signals, also one that has waited. */
void interrupt_listen(void);

/* For lamina_checkpointing. */
bool interrupt_has_come(void *unused);

#endif
