/* hypre's IJ files, in text and binary: NAME.00000, NAME.00001 and so on, with any further ending. */
#ifndef LAMINA_IO_HYPRE_HYPRE_H
#define LAMINA_IO_HYPRE_HYPRE_H

#include "io/read/input.h"
#include "io/read/reading.h"

/* On rank 0: whether the file is a part. `length` is that of the vector that is wanted, or -1. */
bool hypre_begins(const Stream *stream, int64_t length);

/* Collective: reads the part that is open, of which nothing has been taken yet, and those that follow it. */
Status hypre_read(Reading *reading, Input *input);

#endif
