/* A binary file of which each rank reads its own ranges. Every function but the last is collective. */
#ifndef LAMINA_IO_RANGES_H
#define LAMINA_IO_RANGES_H

#include "comm/layout.h"

typedef struct RangeReader {
    Job *job;
    const char *path;
    int file;
    bool shared;   /* every rank sees rank 0's file; else rank 0 reads for all */
    int64_t size;  /* -1 if there is no such file */
    int64_t place; /* of the next read */
} RangeReader;

/* Refuses all but a regular file or none. The caller closes `reader`, also after a failure. */
Status ranges_open(Job *job, const char *path, RangeReader *reader);

/* The next bytes, for every rank. */
Status ranges_read_common(RangeReader *reader, void *bytes, int64_t count);

/* This rank's part of the next layout->total doubles. */
Status ranges_read_own(RangeReader *reader, const Layout *layout, double *values);

void ranges_close(RangeReader *reader);

#endif
