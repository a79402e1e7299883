/* A range of bytes that stands for the lines that begin in it, so that text can be cut anywhere. */
#ifndef LAMINA_IO_TEXT_SPAN_H
#define LAMINA_IO_TEXT_SPAN_H

#include "io/text/stream.h"

typedef struct Span {
    int file;           /* read unless `memory` is set */
    const char *memory; /* holds [0, limit) */
    int64_t limit;      /* where the text ends */
    int64_t begin;
    int64_t end;
    bool at_line_start; /* `begin` is known to be one */
} Span;

Span span_between(Span span, int64_t begin, int64_t end);
/* One of `parts` near-equal parts. */
Span span_part(Span span, int part, int parts);

enum { SPAN_PADDING = 16, SPAN_BUFFER = LINE_LIMIT + 1 + SPAN_PADDING };

typedef enum SpanStep { SPAN_LINES, SPAN_END, SPAN_LONG_LINE, SPAN_READ_FAILED /* see errno */ } SpanStep;

/* Copies the next lines to `buffer`, which has SPAN_BUFFER bytes, and takes them off the span. Each ends in a newline,
 * even the text's last, and SPAN_PADDING more bytes may be read. */
SpanStep span_take_lines(Span *span, char *buffer, Slice *lines);

#endif
