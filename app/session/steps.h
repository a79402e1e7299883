/* The steps that commands share. Each is collective, and shows what it did. */
#ifndef LAMINA_APP_SESSION_STEPS_H
#define LAMINA_APP_SESSION_STEPS_H

#include "session/session.h"

lamina_status session_load_matrix(Session *session);
lamina_status session_create_solver(Session *session);
lamina_status session_gather_peaks(Session *session); /* brings `rank_info` up to date after the work */

#endif
