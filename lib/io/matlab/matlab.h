/* MATLAB's MAT-files of versions 5 to 7.3, which the matio module reads on rank 0. */
#ifndef LAMINA_IO_MATLAB_MATLAB_H
#define LAMINA_IO_MATLAB_MATLAB_H

#include "io/read/input.h"
#include "io/read/reading.h"

/* Collective. Nothing has been taken from the stream yet. */
Status matlab_read(Reading *reading, Input *input);

#endif
