/* Where the matrix's nonzeros lie, drawn in plain ASCII. */
#ifndef LAMINA_APP_COMMANDS_PICTURE_H
#define LAMINA_APP_COMMANDS_PICTURE_H

#include "session/session.h"

/* Collective. */
lamina_status picture_show(Session *session);

#endif
