/* What `auto` does about edge elements. Everything is local. */
#ifndef LAMINA_AUTO_MAXWELL_H
#define LAMINA_AUTO_MAXWELL_H

#include "auto/problem.h"

/* Whether the auxiliary-space method goes first, whatever else would cost. */
bool maxwell_is_hinted(const Problem *problem);

/* Why it goes first. */
const char *maxwell_why(const Problem *problem);

/* Logs which hints would pay. */
void maxwell_name_missing(const Problem *problem);

#endif
