/* Reading into a buffer that stays in the cache beats mapping the file: there is no page fault, and a file that
 * shrinks gives an error instead of a signal. */
#include "io/text/span.h"

#include "base/integer.h"
#include "io/file.h"

#include <string.h>

enum { SEEK_BYTES = 4096 };

Span span_between(Span span, int64_t begin, int64_t end) {
    span.at_line_start = span.at_line_start && begin == span.begin;
    span.begin = begin;
    span.end = end;
    return span;
}

Span span_part(Span span, int part, int parts) {
    const int64_t bytes = span.end - span.begin;
    return span_between(span, span.begin + share_begin(bytes, part, parts),
                        span.begin + share_begin(bytes, part + 1, parts));
}

static bool read_bytes(const Span *span, int64_t offset, int64_t bytes, char *buffer) {
    if (span->memory == NULL)
        return file_read_fully(span->file, offset, buffer, bytes);
    memcpy(buffer, span->memory + offset, (size_t)bytes);
    return true;
}

static bool seek_line_start(Span *span, char *buffer) {
    while (!span->at_line_start && span->begin < span->end) {
        const int64_t bytes = smaller(SEEK_BYTES, span->end - span->begin);
        if (!read_bytes(span, span->begin - 1, bytes, buffer))
            return false;
        const char *newline = memchr(buffer, '\n', (size_t)bytes);
        span->at_line_start = newline != NULL;
        span->begin += newline != NULL ? newline - buffer : bytes;
    }
    return true;
}

SpanStep span_take_lines(Span *span, char *buffer, Slice *lines) {
    if (!seek_line_start(span, buffer))
        return SPAN_READ_FAILED;
    if (span->begin >= span->end)
        return SPAN_END;
    int64_t bytes = smaller(LINE_LIMIT, span->limit - span->begin);
    if (!read_bytes(span, span->begin, bytes, buffer))
        return SPAN_READ_FAILED;
    if (bytes < LINE_LIMIT)
        buffer[bytes++] = '\n';
    memset(buffer + bytes, 0, SPAN_PADDING);

    const int64_t last = smaller(span->end - span->begin, bytes) - 1; /* the span's last byte in the buffer */
    const char *newline = memchr(buffer + last, '\n', (size_t)(bytes - last));
    if (newline == NULL)
        newline = memrchr(buffer, '\n', (size_t)last);
    if (newline == NULL)
        return SPAN_LONG_LINE;
    *lines = (Slice){buffer, newline + 1};
    span->begin += slice_length(*lines);
    return SPAN_LINES;
}
