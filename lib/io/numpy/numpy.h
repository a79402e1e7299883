/* NumPy's .npy and .npz files, and SciPy's sparse matrices in the latter. */
#ifndef LAMINA_IO_NUMPY_NUMPY_H
#define LAMINA_IO_NUMPY_NUMPY_H

#include "io/read/input.h"
#include "io/read/reading.h"

/* Collective: an array, or a zip archive of them. Nothing has been taken from the stream yet. */
Status numpy_read(Reading *reading, Input *input);

#endif
