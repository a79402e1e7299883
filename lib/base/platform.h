/* What differs between Linux and macOS. */
#ifndef LAMINA_BASE_PLATFORM_H
#define LAMINA_BASE_PLATFORM_H

#include <stdbool.h>
#include <sys/types.h>

enum { MOST_PROCESSORS = 8192 }; /* that Linux can be built for */

/* Marks those that a process may run on; 0 is the calling thread. Returns whether the system tells. */
bool platform_find_processors(pid_t process, bool allowed[MOST_PROCESSORS]);

#endif
