/* What a vector's file needs to know of the matrix, beyond its length. */
#ifndef LAMINA_IO_ROLE_H
#define LAMINA_IO_ROLE_H

#include <stdint.h>

/* Each unknown's node and degree of freedom, as in read/labels.h. They ascend, and every rank holds them all. */
typedef struct Labels {
    int64_t *label;
    int64_t count;
} Labels;

/* Either member may be NULL. */
typedef struct VectorRole {
    const char *name; /* of its variable in a file of several, such as b */
    const Labels *labels;
} VectorRole;

#endif
