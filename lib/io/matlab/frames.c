#define ZLIB_CONST
#include "io/matlab/frames.h"

#include "base/integer.h"
#include "base/text.h"
#include "io/read/array.h"

#include <zlib.h>

enum { PIECE_BYTES = 64 << 10, DEEPEST_NESTING = 64 };
/* Octave gives a sparse logical array the class of a dense one. Neither of that class is read, but matio makes room. */
enum { LOGICAL_FLAG = 0x200, MOST_LOGICALS = 1 << 28 };
enum {
    CLASS_CELL = 1,
    CLASS_STRUCT = 2,
    CLASS_TEXT = 4,
    CLASS_SPARSE = 5,
    LAST_NUMERIC_CLASS = 15,
    CLASS_FUNCTION = 16,
    CLASS_OPAQUE = 17
};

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

/* The contents of one variable. After a fault it gives nothing more. */
typedef struct Unpacker {
    Error *error;
    Stream *stream;
    bool big_endian;
    int64_t left;       /* of its bytes in the stream */
    z_stream *inflater; /* NULL unless they are compressed */
    bool ended;         /* with the right checksum */
    bool is_sound;
    Status status; /* of reading */
    char piece[PIECE_BYTES];
} Unpacker;

/* Puts up to so many bytes into the piece, and returns their count. */
static int64_t unpack_some(Unpacker *unpacker, int64_t at, int64_t bytes) {
    Stream *stream = unpacker->stream;
    z_stream *inflater = unpacker->inflater;
    unpacker->status = stream_look(unpacker->error, stream, 1);
    int64_t used = unpacker->status == LAMINA_OK ? smaller(unpacker->left, slice_length(stream->window)) : 0;
    if (inflater == NULL) {
        bytes = used = smaller(bytes, used);
        memcpy(unpacker->piece + at, stream->window.begin, (size_t)bytes);
        unpacker->is_sound = bytes > 0;
    } else {
        inflater->next_in = (const unsigned char *)stream->window.begin;
        inflater->avail_in = (unsigned)used;
        inflater->next_out = (unsigned char *)unpacker->piece + at;
        inflater->avail_out = (unsigned)bytes;
        const int outcome = inflate(inflater, Z_NO_FLUSH);
        used -= inflater->avail_in;
        bytes -= inflater->avail_out;
        unpacker->is_sound = !unpacker->ended && (outcome == Z_OK || outcome == Z_STREAM_END);
        unpacker->ended = outcome == Z_STREAM_END;
    }
    stream_skip(stream, used);
    unpacker->left -= used;
    return bytes;
}

static void pass_over(Unpacker *unpacker, int64_t bytes) {
    while (bytes > 0 && unpacker->is_sound)
        bytes -= unpack_some(unpacker, 0, smaller(bytes, PIECE_BYTES));
}

static int64_t take_word(Unpacker *unpacker) {
    for (int64_t at = 0; at < 4 && unpacker->is_sound;)
        at += unpack_some(unpacker, at, 4 - at);
    return unpacker->is_sound ? word_at((Slice){unpacker->piece, unpacker->piece + 4}, 0, 4, unpacker->big_endian) : 0;
}

static void insist(Unpacker *unpacker, bool holds) {
    unpacker->is_sound &= holds;
}

typedef struct Tag {
    int64_t type;
    int64_t bytes;
    int64_t room; /* for them, with the padding */
} Tag;

/* Takes the element off the `rest` of its holder. A small one has its length and its type in one word. */
static Tag take_tag(Unpacker *unpacker, int64_t *rest) {
    const int64_t word = take_word(unpacker);
    const bool is_small = word >> 16 != 0;
    Tag tag = {word & 0xffff, is_small ? word >> 16 : take_word(unpacker), 4};
    *rest -= is_small ? 4 : MAT_TAG_BYTES;
    tag.room = smaller(is_small ? 4 : round_up(tag.bytes, MAT_TAG_BYTES), *rest);
    insist(unpacker, tag.bytes <= tag.room);
    *rest -= tag.room;
    return tag;
}

/* Returns the count of an element's numbers, or characters. */
static int64_t pass_numbers(Unpacker *unpacker, int64_t *rest) {
    static const int64_t widths[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8, 0, 0, 1, 2, 4};
    const Tag tag = take_tag(unpacker, rest);
    const int64_t width = tag.type < (int64_t)COUNT_OF(widths) ? widths[tag.type] : 0;
    insist(unpacker, width > 0);
    pass_over(unpacker, tag.room);
    return tag.bytes / larger(width, 1);
}

/* Returns the product of an element's words, and gives the first. */
static int64_t pass_words(Unpacker *unpacker, int64_t *rest, int64_t *first) {
    const Tag tag = take_tag(unpacker, rest);
    insist(unpacker, (tag.type == MAT_INT32 || tag.type == MAT_UINT32) && tag.bytes > 0 && tag.bytes % 4 == 0);
    int64_t product = *first = take_word(unpacker);
    for (int64_t at = 4; at < tag.bytes && unpacker->is_sound; at += 4)
        insist(unpacker, !__builtin_mul_overflow(product, take_word(unpacker), &product));
    pass_over(unpacker, tag.room - tag.bytes);
    return product;
}

/* An array is its flags, sizes and name, and then its values or the arrays that it holds. */
static void pass_array(Unpacker *unpacker, int64_t rest, int depth) { /* NOLINT(misc-no-recursion): bounded */
    int64_t flags = 0, rows = 0, name_bytes = 1, count = 0;
    if (rest == 0)
        return;
    (void)pass_words(unpacker, &rest, &flags);
    const int64_t kind = flags & 0xff;
    const bool holds_arrays = kind == CLASS_CELL || kind == CLASS_STRUCT || kind == CLASS_FUNCTION;
    insist(unpacker, kind >= CLASS_CELL && kind <= CLASS_OPAQUE);
    if (kind != CLASS_OPAQUE)
        count = pass_words(unpacker, &rest, &rows);
    (void)pass_numbers(unpacker, &rest);
    if (kind == CLASS_STRUCT) {
        (void)pass_words(unpacker, &rest, &name_bytes);
        insist(unpacker, !__builtin_mul_overflow(count, pass_numbers(unpacker, &rest) / larger(name_bytes, 1), &count));
    }
    for (int64_t k = 0; holds_arrays && k < count && unpacker->is_sound; k++) {
        const Tag tag = take_tag(unpacker, &rest);
        insist(unpacker, tag.type == MAT_MATRIX && depth < DEEPEST_NESTING);
        pass_array(unpacker, tag.room, depth + 1);
    }
    if (kind >= CLASS_SPARSE && kind <= LAST_NUMERIC_CLASS) {
        for (int indices = kind == CLASS_SPARSE ? 2 : 0; indices > 0; indices--)
            (void)pass_numbers(unpacker, &rest);
        const int64_t values = pass_numbers(unpacker, &rest);
        insist(unpacker, (flags & MAT_COMPLEX_FLAG) == 0 || pass_numbers(unpacker, &rest) == values);
        insist(unpacker,
               kind == CLASS_SPARSE || values == count || ((flags & LOGICAL_FLAG) != 0 && count < MOST_LOGICALS));
    }
    insist(unpacker, kind != CLASS_TEXT || count <= larger(rest, 1));
    while (rest > 0 && unpacker->is_sound && !unpacker->ended) /* Octave may count too many */
        rest -= unpack_some(unpacker, 0, smaller(rest, PIECE_BYTES));
}

static Status pass_compressed(Unpacker *unpacker) {
    z_stream inflater = {0};
    if (inflateInit(&inflater) != Z_OK)
        return FAIL(unpacker->error, LAMINA_UNAVAILABLE, "out of host memory; ask for more");
    unpacker->inflater = &inflater;
    insist(unpacker, take_word(unpacker) == MAT_MATRIX);
    pass_array(unpacker, take_word(unpacker), 0);
    while (unpacker->is_sound && !unpacker->ended)
        (void)unpack_some(unpacker, 0, PIECE_BYTES);
    (void)inflateEnd(&inflater);
    unpacker->inflater = NULL;
    pass_over(unpacker, unpacker->left);
    return LAMINA_OK;
}

static Status pass_variable(Error *error, Stream *stream, bool big_endian) {
    const int64_t offset = stream->offset;
    Unpacker unpacker = {error, stream, big_endian, MAT_TAG_BYTES, .is_sound = true};
    const int64_t type = take_word(&unpacker);
    unpacker.left = take_word(&unpacker);
    insist(&unpacker, type == MAT_MATRIX || type == MAT_COMPRESSED);
    if (type == MAT_COMPRESSED)
        TRY(pass_compressed(&unpacker));
    else
        pass_array(&unpacker, unpacker.left, 0);
    TRY(unpacker.status);
    return unpacker.is_sound ? LAMINA_OK : matlab_fail_variable(error, stream->path, offset);
}

Status matlab_check_frames(Error *error, Stream *stream) {
    bool big_endian = false;
    if (!has_header(stream->window, &big_endian) ||
        word_at(stream->window, MAT_VERSION_AT, 2, big_endian) != MAT_VERSION_5)
        return LAMINA_OK;
    stream_skip(stream, MAT_HEADER_BYTES);
    for (;;) {
        TRY(stream_look(error, stream, MAT_TAG_BYTES));
        if (slice_length(stream->window) == 0)
            return LAMINA_OK;
        TRY(pass_variable(error, stream, big_endian));
    }
}
