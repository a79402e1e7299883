/* lamina info --ranks. Both functions are collective. */
#ifndef LAMINA_APP_COMMANDS_SIZING_H
#define LAMINA_APP_COMMANDS_SIZING_H

#include "session/session.h"

#define SIZING_FLAGS (FLAG_BIT(FLAG_DEVICE_LATENCY + 1) - FLAG_BIT(FLAG_RANKS))

/* From the flags. */
lamina_status sizing_read_machine(Session *session, lamina_machine *machine);

/* Sizes a job for the session's matrix, shows it, and adds it to the report. */
lamina_status sizing_publish(Session *session, const lamina_machine *machine);

#endif
