/* MAT-files of version 4, which are read here: matio would scramble a sparse matrix whose entries are not in the order
 * of its columns, as SciPy's need not be. */
#ifndef LAMINA_IO_MATLAB_VERSION_4_H
#define LAMINA_IO_MATLAB_VERSION_4_H

#include "io/read/input.h"
#include "io/read/reading.h"

bool matlab_4_begins(Slice start);

/* Collective. Nothing has been taken from the stream yet. */
Status matlab_4_read(Reading *reading, Input *input);

#endif
