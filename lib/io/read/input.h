/* An input file for all ranks. Rank 0 reads its header from the stream, and the rest is shared out in rounds. */
#ifndef LAMINA_IO_READ_INPUT_H
#define LAMINA_IO_READ_INPUT_H

#include "base/job.h"
#include "io/text/span.h"

enum { INPUT_TAIL = 8 << 10 };

typedef struct Input {
    const char *path;   /* for messages */
    int64_t file_bytes; /* 0 for a pipe */
    bool has_members;
    bool is_zip;
    Stream stream; /* on rank 0 */
    int file;      /* this rank's own descriptor, where every rank can read the file in place */
    bool in_place;
    char *piece;           /* else what rank 0 has dealt to this rank */
    bool exhausted;        /* no round follows */
    char tail[INPUT_TAIL]; /* on rank 0: the last bytes that the rounds have given out */
    int64_t tail_bytes;
} Input;

/* Collective. "-" is rank 0's standard input. The caller closes the input, also after a failure. */
Status input_open(Job *job, const char *path, Input *input);
void input_close(Input *input);

/* Collective: this rank's lines of the next round, which follow those of the rank before. A plain file takes one
 * round, in which each rank reads its own byte range. Of any other, rank 0 deals out a few megabytes to each. */
Status input_next_round(Job *job, Input *input, Span *span);

#endif
