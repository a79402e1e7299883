/* Which bytes of a plain text file each rank parses. */
#ifndef LAMINA_IO_READ_SHARES_H
#define LAMINA_IO_READ_SHARES_H

#include "base/job.h"
#include "io/text/span.h"

/* Collective: this rank's part of `text`, which lies in a file. The parts follow one another, and have about as many
 * lines each. */
Status shares_by_lines(Job *job, Span text, Span *own);

#endif
