/* Whether memory is there, for a library that would be killed or hang before it found out. */
#ifndef LAMINA_BASE_HEADROOM_H
#define LAMINA_BASE_HEADROOM_H

#include "base/job.h"

/* Collective: whether every rank can have its `bytes` more at the same time, within its host's available memory, what
 * its control groups have left and its own limit on address space. The message begins with `purpose`. */
Status headroom_check(Job *job, int64_t bytes, const char *purpose);

#endif
