/* A file or pipe read from start to end by one rank, and unpacked on the way if it is compressed or an archive. */
#ifndef LAMINA_IO_TEXT_STREAM_H
#define LAMINA_IO_TEXT_STREAM_H

#include "io/text/words.h"

enum {
    LINE_LIMIT = 256 << 10,    /* bytes in a line, with its newline */
    IDLE_LINE_LIMIT = 1 << 20, /* blank and comment lines in a row, where they are taken one by one */
    STREAM_WINDOW = 4 << 20    /* the most that can be looked at in one go */
};

typedef struct Stream {
    const char *path;
    int file;
    bool plain; /* a regular file, not compressed: any rank can read any part of it */
    int64_t file_bytes;
    struct gzFile_s *gzip;
    struct archive *archive;
    bool has_members;   /* a tar archive, of which one file is read at a time */
    bool is_zip;        /* which is read in the same way */
    const char *member; /* its name, or NULL past the last */
    char *block;        /* on its way from `gzip` to `archive` */
    char *buffer;
    Slice window; /* read and not yet taken */
    bool drained; /* nothing follows the window */
    int64_t idle_lines;
    int64_t offset; /* of the window in the unpacked bytes */
} Stream;

/* "-" is the standard input, and `name` is for messages. The caller closes the stream, also after a failure. */
Status stream_open(Error *error, const char *path, const char *name, Stream *stream);
void stream_close(Stream *stream);

/* Goes to the start of an archive's next file. A link reads as empty. */
Status stream_next_member(Error *error, Stream *stream);

/* Widens the window to at least `bytes`, or to all that is left. Earlier slices of it lapse. */
Status stream_look(Error *error, Stream *stream, int64_t bytes);

void stream_skip(Stream *stream, int64_t bytes);

/* Takes a line, without its newline; `line->begin` is NULL at the end. `number` is for the message. */
Status stream_take_line(Error *error, Stream *stream, int64_t number, Slice *line);

/* Undoes the last call, which took this line. */
void stream_put_back(Stream *stream, Slice line);

/* Takes up to a window of whole lines, which is empty only at the end. A line past the limit may be cut. */
Status stream_take_lines(Error *error, Stream *stream, Slice *lines);

/* Writes the message for a line past LINE_LIMIT. */
Status fail_long_line(Error *error, const char *path, int64_t number);

#endif
