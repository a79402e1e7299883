/* The symmetry of a matrix whose file does not declare one. */
#ifndef LAMINA_IO_READ_SYMMETRY_H
#define LAMINA_IO_READ_SYMMETRY_H

#include "io/read/reading.h"

/* Collective: once a matrix is read, mirrors `main` where its format or the user's word `given` calls for that, and
 * refuses a triangle that is in doubt. `given` may be NULL. */
Status symmetry_settle(Reading *reading, const char *path, const char *given);

/* Refuses a word that is not a symmetry's name. */
Status symmetry_check_name(Error *error, const char *given);

#endif
