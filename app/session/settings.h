/* The settings of a run. Later wins: defaults, --preset, --config, variables, flags. */
#ifndef LAMINA_APP_SESSION_SETTINGS_H
#define LAMINA_APP_SESSION_SETTINGS_H

#include "session/session.h"

/* Collective. Sets the session's `config` and `settings`. */
lamina_status settings_read(Session *session);

#endif
