/* The structure of a MAT-file of version 5 or later: a run of variables, each of which gives its length. */
#ifndef LAMINA_IO_MATLAB_FRAMES_H
#define LAMINA_IO_MATLAB_FRAMES_H

#include "io/text/stream.h"

enum { MAT_HEADER_BYTES = 128, MAT_VERSION_AT = 124, MAT_VERSION_5 = 0x100, MAT_ORDER_MARK = 'M' << 8 | 'I' };

enum { MAT_TAG_BYTES = 8, MAT_COMPLEX_FLAG = 0x800 };

/* The types of the elements of version 5. */
enum { MAT_INT8 = 1, MAT_INT32 = 5, MAT_UINT32 = 6, MAT_DOUBLE = 9, MAT_MATRIX = 14, MAT_COMPRESSED = 15 };

bool matlab_begins(Slice start);

/* Reads the stream to its end, and refuses a file that is cut short, fails a checksum, or has sizes that its bytes do
 * not bear out. matio would allocate for those, and take some such files with a variable missing or wrong. Version 7.3
 * is left to HDF5. */
Status matlab_check_frames(Error *error, Stream *stream);

/* Writes the message for the variable that begins at this byte. */
Status matlab_fail_variable(Error *error, const char *path, int64_t offset);

#endif
