#include "io/market/read_header.h"

#include "io/market/amgx.h"
#include "io/market/table.h"
#include "io/text/values.h"

/* The words that can stand at one place of the banner. Where several mean the same, the usual one is first. */
typedef struct BannerPlace {
    const char *name;
    const char *choices;
    struct {
        const char *word;
        int meaning;
    } known[7];
} BannerPlace;

enum { OBJECT, FORMAT, FIELD, SYMMETRY, PLACES };
enum { HERMITIAN = 2 }; /* any other symmetry means its `mirror` */

static const BannerPlace places[PLACES] = {
    [OBJECT] = {"object", "matrix or vector", {{"matrix", false}, {"vector", true}}},
    [FORMAT] = {"format", "coordinate or array", {{"coordinate", false}, {"array", true}}},
    [FIELD] = {"field",
               "real, complex, integer or pattern",
               {{"real", MARKET_REAL},
                {"double", MARKET_REAL},
                {"integer", MARKET_INTEGER},
                {"unsigned-integer", MARKET_INTEGER},
                {"pattern", MARKET_PATTERN},
                {"complex", MARKET_COMPLEX}}},
    [SYMMETRY] = {"symmetry",
                  "general, symmetric, hermitian or skew-symmetric",
                  {{"general", 0}, {"symmetric", 1}, {"hermitian", HERMITIAN}, {"skew-symmetric", -1}}},
};

const char *market_field_name(const MarketHeader *header) {
    int k = 0;
    while (places[FIELD].known[k].meaning != (int)header->field)
        k++;
    return places[FIELD].known[k].word;
}

typedef struct HeaderReader {
    Place place; /* of `line` */
    Stream *stream;
    Slice line;
    Slice word[PLACES + 2];
    int words; /* 0 at the end of the file */
} HeaderReader;

static Status next_filled_line(HeaderReader *reader) {
    reader->words = 0;
    while (reader->words == 0) {
        TRY(stream_take_line(reader->place.error, reader->stream, reader->place.line + 1, &reader->line));
        if (reader->line.begin == NULL)
            break;
        reader->place.line++;
        reader->words = words_split(reader->line, reader->word, (int)COUNT_OF(reader->word));
    }
    return LAMINA_OK;
}

static bool is_at_comment(const HeaderReader *reader) {
    return reader->words > 0 && *reader->word[0].begin == '%';
}

static bool is_at_banner(const HeaderReader *reader) {
    return reader->words > 0 &&
           (word_is(reader->word[0], "%%matrixmarket") || word_is(reader->word[0], "%matrixmarket"));
}

static Status look_up(const HeaderReader *reader, int index, int *meaning) {
    const BannerPlace *place = &places[index];
    if (index + 1 >= reader->words)
        return FAIL_AT(reader->place, "the banner ends before its %s; add %s", place->name, place->choices);
    for (int k = 0; place->known[k].word != NULL; k++) {
        *meaning = place->known[k].meaning;
        if (word_is(reader->word[index + 1], place->known[k].word))
            return LAMINA_OK;
    }
    return FAIL_AT(reader->place, "unknown %s %s in the banner; write %s", place->name,
                   slice_quote(reader->word[index + 1]).text, place->choices);
}

static Status read_banner(const HeaderReader *reader, MarketHeader *header) {
    int meaning[PLACES];
    for (int index = 0; index < PLACES; index++)
        TRY(look_up(reader, index, &meaning[index]));
    if (reader->words > PLACES + 1)
        return FAIL_AT(reader->place, "unexpected %s after the banner; move it to a comment line",
                       slice_quote(reader->word[PLACES + 1]).text);
    header->vector = meaning[OBJECT];
    header->field = (MarketField)meaning[FIELD];
    header->shape = (Shape){.dense = meaning[FORMAT],
                            .is_complex = header->field == MARKET_COMPLEX,
                            .mirror = meaning[SYMMETRY] == HERMITIAN ? 1 : meaning[SYMMETRY],
                            .hermitian = meaning[SYMMETRY] == HERMITIAN && header->field == MARKET_COMPLEX};
    if (header->field == MARKET_PATTERN && header->shape.dense)
        return FAIL_AT(reader->place, "an array cannot be a pattern; write its field as real, complex or integer");
    return LAMINA_OK;
}

static Status read_sizes(const HeaderReader *reader, MarketHeader *header) {
    static const char *const forms[2][2] = {{"ROWS COLUMNS ENTRIES", "ROWS COLUMNS"}, {"LENGTH ENTRIES", "LENGTH"}};
    Shape *shape = &header->shape;
    const char *form = forms[header->vector][shape->dense];
    if (reader->words == 0)
        return FAIL_AT(reader->place, "the file ends before its size line, \"%s\"; it may be cut short", form);
    /* Some programs write a vector as the matrix of one column that it is. */
    if (reader->words == 3 - shape->dense && word_is(reader->word[1], "1"))
        header->vector = false;
    const int count = 3 - header->vector - shape->dense;
    int64_t size[3] = {0};
    for (int k = 0; k < count; k++) {
        if (reader->words != count || !word_to_whole(reader->word[k], &size[k]) || size[k] < 0)
            return FAIL_AT(reader->place, "the size line is %s; write it as \"%s\", in whole numbers from 0 up",
                           slice_quote(reader->line).text, form);
        if (size[k] > SIZE_LIMIT)
            return FAIL_AT(reader->place, "the size %s is past the limit of 2^60; check the size line",
                           slice_quote(reader->word[k]).text);
    }
    shape->rows = size[0];
    shape->columns = header->vector ? 1 : size[1];
    shape->line = header->lines = reader->place.line;
    TRY(shape_check_sizes(reader->place, shape));
    shape->entries = shape->dense ? market_entries_before_column(shape, shape->columns) : size[count - 1];
    if (shape->dense && (header->has_rhs || header->has_guess))
        return FAIL_AT(reader->place,
                       "AMGX's vectors follow only a coordinate matrix; give them in files of their own");
    return LAMINA_OK;
}

/* The line to blame where there is no banner: one that looks like a misspelt one, or else the first. */
typedef struct Suspect {
    int64_t line;
    Quote text;
    bool like_banner;
} Suspect;

static Status find_banner(HeaderReader *reader, MarketHeader *header, Suspect *suspect) {
    for (;;) {
        TRY(next_filled_line(reader));
        if (reader->words == 0 || is_at_banner(reader))
            return LAMINA_OK;
        const Slice first = reader->word[0];
        const bool like_banner = slice_length(first) > 2 && memcmp(first.begin, "%%", 2) == 0 && first.begin[2] != '%';
        if (suspect->line == 0 || (like_banner && !suspect->like_banner))
            *suspect = (Suspect){reader->place.line, slice_quote(reader->line), like_banner};
        if (!is_at_comment(reader))
            return LAMINA_OK;
        TRY(amgx_read_comment(reader->place, reader->line, header));
    }
}

static Status read_without_banner(const HeaderReader *reader, const Suspect *suspect, int64_t length,
                                  MarketHeader *header) {
    const Place place = {reader->place.error, reader->place.path, suspect->line};
    if (suspect->line == 0)
        return FAIL_AT(place, "the file is empty; check that it was written in full");
    if (length < 0 || suspect->like_banner || reader->words == 0)
        return FAIL_AT(place,
                       "this is not a Matrix Market, Harwell-Boeing or PETSc file: it begins with %s; entries need a "
                       "banner such as \"%%%%MatrixMarket matrix coordinate real general\" and a size line",
                       suspect->text.text);
    stream_put_back(reader->stream, reader->line);
    return table_read_header(place.error, reader->stream, reader->place.line - 1, length, header);
}

Status market_read_header(Error *error, Stream *stream, int64_t length, MarketHeader *header) {
    HeaderReader reader = {.place = {error, stream->path, 0}, .stream = stream};
    Suspect suspect = {0};
    *header = (MarketHeader){.base = 1};
    TRY(find_banner(&reader, header, &suspect));
    if (!is_at_banner(&reader))
        return read_without_banner(&reader, &suspect, length, header);
    TRY(read_banner(&reader, header));
    do {
        TRY(amgx_read_comment(reader.place, reader.line, header));
        TRY(next_filled_line(&reader));
    } while (is_at_comment(&reader));
    return read_sizes(&reader, header);
}
