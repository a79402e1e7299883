/* The interface of the matio module, which exports `lamina_mat_reader`. */
#ifndef LAMINA_IO_MATLAB_MATIO_MODULE_H
#define LAMINA_IO_MATLAB_MATIO_MODULE_H

#include "io/read/variable.h"

enum { MAT_READER_VERSION = 1 };

typedef struct MatFile MatFile;

typedef struct MatArray {
    const void *data;
    int64_t count; /* -1 where the variable has no such array */
    Element element;
} MatArray;

enum { MAT_REAL_PARTS, MAT_IMAGINARY_PARTS, MAT_COLUMN_POINTERS, MAT_ROW_INDICES, MAT_ARRAYS };

/* `open` and `load` return NULL, or what went wrong, which lasts until the thread's next call. */
typedef struct MatReader {
    int32_t version;
    /* Lists the numeric variables of two dimensions, and such fields of structs; at most MOST_VARIABLES. The caller
     * closes the file, also after a failure. */
    const char *(*open)(const char *path, MatFile **file, Variable *variables, int32_t *count);
    /* The arrays last until the next call. */
    const char *(*load)(MatFile *file, const Variable *variable, MatArray arrays[MAT_ARRAYS]);
    void (*close)(MatFile *file);
} MatReader;

#endif
