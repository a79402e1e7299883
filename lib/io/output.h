/* One file from the bytes of all ranks, whole or not at all. */
#ifndef LAMINA_IO_OUTPUT_H
#define LAMINA_IO_OUTPUT_H

#include "base/job.h"
#include "io/text/words.h"

typedef struct Destination {
    const char *path;
    char *previous; /* NULL, or PATH_MAX bytes: a file at `path` is then kept, and rank 0 gets its new name here */
} Destination;

/* A file is a run of sections, and a section is each rank's parts, in rank order. */
typedef struct Contents {
    /* This rank's parts of a section, which last until the next call; or NULL, after writing the job's error. */
    const Slice *(*section)(const void *context, int32_t index);
    const void *context;
    int32_t sections;
    int parts;
} Contents;

/* Collective. */
Status output_save_sections(Job *job, Destination destination, const Contents *contents);

/* Collective: this rank has so many `bytes` in each section, which is asked for again until it has given them all. */
Status output_save_sized(Job *job, Destination destination, const Contents *contents, const int64_t *bytes);

/* Collective: a file of one section. */
Status output_save(Job *job, const char *path, const Slice *parts, int count);

/* Collective: writes rank 0's text. */
Status io_save_text(Job *job, const char *path, const char *text, size_t length);

/* Collective: fails as a later save would, and leaves nothing behind. Removes drafts that killed jobs have left. */
Status io_check_output(Job *job, const char *path);

#endif
