/* A file of named arrays, and which of them are the matrix and the vectors. */
#ifndef LAMINA_IO_READ_WORKSPACE_H
#define LAMINA_IO_READ_WORKSPACE_H

#include "io/read/packed.h"
#include "io/read/reading.h"

typedef struct Workspace {
    const char *path;
    int32_t count;
    Variable variable[MOST_VARIABLES]; /* the numeric ones of at most two dimensions */
    Packed packed[MOST_VARIABLES];
    /* Collective: gives the arrays, until the next call. NULL where `packed` has them. */
    Status (*unpack)(void *context, int32_t index, Packed *packed);
    void *context;
} Workspace;

Status workspace_add(Error *error, Workspace *workspace, const char *name, Packed packed);

/* Collective: reads what `reading` asks for. Sets all of its `info` but the format. */
Status workspace_read(Reading *reading, const Workspace *workspace);

#endif
