/* The plain data of files.h. */
#ifndef LAMINA_FILES_TYPES_H
#define LAMINA_FILES_TYPES_H

#include <stdbool.h>

/* How a solve may stop early and resume later. Zeroed, it never does. The times count from the start of each solve. */
typedef struct lamina_checkpointing {
    const char *path;  /* the same on every rank, or NULL on all; borrowed */
    double every;      /* seconds from one checkpoint to the next, or 0 for one only when the solve stops */
    double time_limit; /* seconds by which the last checkpoint is to be written, or 0 */
    /* Unless NULL, asked every few iterations. One rank's yes stops them all. It must not communicate. */
    bool (*interrupted)(void *user);
    void *user;
} lamina_checkpointing;

typedef struct lamina_path {
    char text[4096];
} lamina_path;

#endif
