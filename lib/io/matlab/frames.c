#define ZLIB_CONST
#include "io/matlab/frames.h"

#include "base/integer.h"
#include "base/text.h"
#include "io/read/array.h"

#include <zlib.h>

enum { TAG_BYTES = 8, PIECE_BYTES = 64 << 10 };

static int64_t word_at(Slice bytes, int64_t offset, int32_t width, bool big_endian) {
    return (int64_t)element_bits((Element){ELEMENT_UNSIGNED, width, big_endian}, bytes.begin + offset);
}

static bool has_header(Slice start, bool *big_endian) {
    if (slice_length(start) < MAT_HEADER_BYTES)
        return false;
    *big_endian = start.begin[MAT_VERSION_AT + 2] == 'M';
    const int64_t version = word_at(start, MAT_VERSION_AT, 2, *big_endian);
    return word_at(start, MAT_VERSION_AT + 2, 2, *big_endian) == MAT_ORDER_MARK &&
           (version == MAT_VERSION_5 || version == 2 * (int64_t)MAT_VERSION_5);
}

bool matlab_begins(Slice start) {
    bool big_endian = false;
    return has_header(start, &big_endian);
}

Status matlab_fail_variable(Error *error, const char *path, int64_t offset) {
    return FAIL(error, LAMINA_BAD_INPUT,
                "%s: the variable at byte %s is damaged or cut short; copy or write the file again", path,
                text_count(offset).text);
}

static int inflate_piece(z_stream *inflater, Slice piece) {
    unsigned char discarded[PIECE_BYTES];
    inflater->next_in = (const unsigned char *)piece.begin;
    inflater->avail_in = (unsigned)slice_length(piece);
    int outcome = Z_OK;
    do {
        inflater->next_out = discarded;
        inflater->avail_out = sizeof discarded;
        outcome = inflate(inflater, Z_NO_FLUSH);
    } while (outcome == Z_OK && inflater->avail_out == 0);
    return outcome == Z_BUF_ERROR ? Z_OK : outcome;
}

/* `inflater` is NULL unless the bytes are compressed. */
static Status pass_over(Error *error, Stream *stream, int64_t frame, int64_t bytes, z_stream *inflater) {
    int outcome = inflater != NULL ? Z_OK : Z_STREAM_END;
    while (bytes > 0) {
        TRY(stream_look(error, stream, PIECE_BYTES));
        const int64_t count = smaller(bytes, slice_length(stream->window));
        if (count == 0)
            break;
        if (outcome == Z_OK)
            outcome = inflate_piece(inflater, (Slice){stream->window.begin, stream->window.begin + count});
        stream_skip(stream, count);
        bytes -= count;
    }
    return bytes == 0 && outcome == Z_STREAM_END ? LAMINA_OK : matlab_fail_variable(error, stream->path, frame);
}

static Status pass_element(Error *error, Stream *stream, bool big_endian) {
    const int64_t frame = stream->offset;
    if (slice_length(stream->window) < TAG_BYTES)
        return matlab_fail_variable(error, stream->path, frame);
    const int64_t type = word_at(stream->window, 0, 4, big_endian), bytes = word_at(stream->window, 4, 4, big_endian);
    stream_skip(stream, TAG_BYTES);
    if (type != MAT_COMPRESSED)
        return type == MAT_MATRIX ? pass_over(error, stream, frame, bytes, NULL)
                                  : matlab_fail_variable(error, stream->path, frame);
    z_stream inflater = {0};
    if (inflateInit(&inflater) != Z_OK)
        return FAIL(error, LAMINA_UNAVAILABLE, "out of host memory; ask for more");
    const Status status = pass_over(error, stream, frame, bytes, &inflater);
    (void)inflateEnd(&inflater);
    return status;
}

Status matlab_check_frames(Error *error, Stream *stream) {
    bool big_endian = false;
    if (!has_header(stream->window, &big_endian) ||
        word_at(stream->window, MAT_VERSION_AT, 2, big_endian) != MAT_VERSION_5)
        return LAMINA_OK;
    stream_skip(stream, MAT_HEADER_BYTES);
    for (;;) {
        TRY(stream_look(error, stream, TAG_BYTES));
        if (slice_length(stream->window) == 0)
            return LAMINA_OK;
        TRY(pass_element(error, stream, big_endian));
    }
}
