#include "io/hypre/part.h"

#include "io/read/array.h"
#include "io/read/shape.h"
#include "io/text/values.h"

#include <stdlib.h>

enum { MATRIX_WORDS = 11, VECTOR_WORDS = 8, WORD_BYTES = 8, MOST_LINE_WORDS = 6 };

/* The words of a line, and as many of the first as are integers. */
typedef struct Line {
    int words;
    int integers;
    int64_t integer[MOST_LINE_WORDS];
    bool is_complex; /* ROW COLUMN REAL , IMAGINARY */
} Line;

static Line take_line(Slice *text) {
    Slice word[MOST_LINE_WORDS];
    Line line = {.words = words_split(slice_take_line(text), word, MOST_LINE_WORDS)};
    while (line.integers < line.words && word_to_integer(word[line.integers], &line.integer[line.integers]) &&
           llabs(line.integer[line.integers]) <= COUNT_LIMIT)
        line.integers++;
    line.is_complex = line.words == 5 && word_is(word[3], ",");
    return line;
}

static bool has_ranges(const Line *line, int ranges) {
    return line->words == 2 * ranges && line->integers == line->words && line->integer[0] <= line->integer[1] + 1 &&
           (ranges == 1 || line->integer[2] <= line->integer[3] + 1);
}

static int64_t word_at(Slice start, int64_t index) {
    return (int64_t)element_bits((Element){ELEMENT_SIGNED, WORD_BYTES, false}, start.begin + WORD_BYTES * index);
}

static bool is_width(int64_t bytes) {
    return bytes == 4 || bytes == 8;
}

/* The third word is a matrix's width of values, and the first row of a vector. */
static bool begins_binary(Slice start) {
    return slice_length(start) >= 3 * (int64_t)WORD_BYTES && word_at(start, 0) == 1 && is_width(word_at(start, 1));
}

/* Of a vector with several columns: their count, their order in memory, and two strides, of which one is 1. */
static bool counts_columns(const Line *line) {
    return line->words == 4 && line->integers == 4 && line->integer[0] > 1 &&
           (line->integer[1] == 0 ? line->integer[3] == 1 : line->integer[1] == 1 && line->integer[2] == 1);
}

bool part_begins(Slice start, bool numbered, int64_t length, PartForm *form) {
    if (begins_binary(start)) {
        const bool has_matrix_header = slice_length(start) >= MATRIX_WORDS * (int64_t)WORD_BYTES;
        *form = (PartForm){.is_binary = true, .is_vector = !is_width(word_at(start, 2)) || !has_matrix_header};
        return true;
    }
    const Line first = take_line(&start);
    Line second = take_line(&start);
    *form = (PartForm){.is_vector = first.words == 2};
    if (has_ranges(&first, 2))
        return (numbered && second.words == 0) || (second.integers >= 2 && (second.words == 3 || second.is_complex));
    if (!has_ranges(&first, 1) || !(numbered || first.integer[1] + 1 - first.integer[0] == length))
        return false;
    second = counts_columns(&second) ? take_line(&start) : second;
    const Line third = take_line(&start);
    return second.words == 0
               ? numbered
               : second.integers > 0 && second.words > 1 && second.integer[0] == first.integer[0] &&
                     (third.words == 0 || (third.integers > 0 && third.integer[0] == first.integer[0] + 1));
}

static bool read_text(Stream *stream, IjPart *part) {
    Slice text = stream->window;
    const Line first = take_line(&text);
    Slice rest = text;
    const Line second = take_line(&rest);
    if (!has_ranges(&first, part->form.is_vector ? 1 : 2))
        return false;
    const bool has_columns = part->form.is_vector && counts_columns(&second);
    part->rows = (IndexRange){first.integer[0], first.integer[1] + 1};
    part->columns = part->form.is_vector ? (IndexRange){0, has_columns ? second.integer[0] : 1}
                                         : (IndexRange){first.integer[2], first.integer[3] + 1};
    part->lines = 1 + has_columns;
    part->is_complex = second.is_complex && !part->form.is_vector;
    stream_skip(stream, (has_columns ? rest : text).begin - stream->window.begin);
    return true;
}

static bool read_binary(Slice start, IjPart *part) {
    const int64_t words = part->form.is_vector ? VECTOR_WORDS : MATRIX_WORDS;
    int64_t word[MATRIX_WORDS] = {0};
    part->header_bytes = words * WORD_BYTES;
    if (!begins_binary(start) || slice_length(start) < part->header_bytes)
        return false;
    for (int64_t k = 0; k < words; k++) {
        word[k] = word_at(start, k);
        if (word[k] < -1 || word[k] > COUNT_LIMIT)
            return false;
    }
    if (part->form.is_vector) { /* its last row is given as the first of the next part */
        part->value_bytes = (int32_t)word[1];
        part->rows = (IndexRange){word[2], word[2] + word[5]};
        part->columns = (IndexRange){0, word[6]};
        part->all_rows = word[4];
        part->all_columns = word[6];
        part->by_columns = word[7] == 0;
        if (word[5] < 0 || word[5] > word[4] || word[6] < 1 || word[4] > COUNT_LIMIT / word[6])
            return false;
        part->entries = word[5] * word[6];
        part->all_entries = word[4] * word[6];
        return true;
    }
    part->index_bytes = (int32_t)word[1];
    part->value_bytes = (int32_t)word[2];
    part->all_rows = word[3];
    part->all_columns = word[4];
    part->all_entries = word[5];
    part->entries = word[6];
    part->rows = (IndexRange){word[7], word[8] + 1};
    part->columns = (IndexRange){word[9], word[10] + 1};
    return is_width(word[2]) && word[6] >= 0 && word[7] <= word[8] + 1 && word[9] <= word[10] + 1;
}

Status part_read_header(Error *error, Stream *stream, PartForm form, IjPart *part) {
    *part = (IjPart){.form = form};
    TRY(stream_look(error, stream, LINE_LIMIT));
    if (form.is_binary ? read_binary(stream->window, part) : read_text(stream, part))
        return LAMINA_OK;
    return FAIL_AT(((Place){error, stream->path, form.is_binary ? 0 : 1}),
                   "this is not the header of a %s in hypre's IJ format; the file is damaged or cut short, so copy or "
                   "write it again",
                   form.is_vector ? "vector" : "matrix");
}
