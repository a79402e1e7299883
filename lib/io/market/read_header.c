#include "io/market/read_header.h"

#include "io/market/amgx.h"
#include "io/market/bannerless.h"
#include "io/market/table_row.h"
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
    Slice word[PLACES + 3];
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

static bool is_known(int index, Slice word, int *meaning) {
    for (int k = 0; places[index].known[k].word != NULL; k++) {
        *meaning = places[index].known[k].meaning;
        if (word_is(word, places[index].known[k].word))
            return true;
    }
    return false;
}

static Status look_up(const HeaderReader *reader, int index, int *meaning) {
    const BannerPlace *place = &places[index];
    if (index + 1 >= reader->words)
        return FAIL_AT(reader->place, "the banner ends before its %s; add %s", place->name, place->choices);
    if (is_known(index, reader->word[index + 1], meaning))
        return LAMINA_OK;
    return FAIL_AT(reader->place, "unknown %s %s in the banner; write %s", place->name,
                   slice_quote(reader->word[index + 1]).text, place->choices);
}

static Status read_banner(const HeaderReader *reader, MarketHeader *header) {
    int meaning[PLACES] = {[FIELD] = MARKET_REAL};
    const bool lacks_field =
        reader->words == PLACES && is_known(SYMMETRY, reader->word[PLACES - 1], &meaning[SYMMETRY]);
    header->assumed = lacks_field ? ASSUMED_FIELD : 0;
    for (int index = 0; index < (lacks_field ? FIELD : PLACES); index++)
        TRY(look_up(reader, index, &meaning[index]));
    if (reader->words > PLACES + 1)
        return FAIL_AT(reader->place, "unexpected %s after the banner; move it to a comment line",
                       slice_quote(reader->word[PLACES + 1]).text);
    header->vector = meaning[OBJECT];
    header->field = (MarketField)meaning[FIELD];
    header->shape = (Shape){.dense = meaning[FORMAT],
                            .is_complex = header->field == MARKET_COMPLEX,
                            .mirror = meaning[SYMMETRY] == HERMITIAN ? 1 : meaning[SYMMETRY],
                            .hermitian = meaning[SYMMETRY] == HERMITIAN};
    if (header->field == MARKET_PATTERN && header->shape.dense)
        return FAIL_AT(reader->place, "an array cannot be a pattern; write its field as real, complex or integer");
    return LAMINA_OK;
}

/* The first entry tells a field that the banner leaves out, and an array that it calls coordinates. Returns the count
 * of words that the size line has beyond its form's. */
static int look_at_first_entry(const HeaderReader *reader, MarketHeader *header) {
    Shape *shape = &header->shape;
    Slice rest = reader->stream->window;
    const Slice entry = table_next_row(&rest);
    const int64_t words = table_count_cells(entry, 0);
    double value = 0;
    int64_t size[3] = {0};
    for (int k = 0; k < reader->words && k < 3; k++)
        (void)word_to_whole(reader->word[k], &size[k]);
    const bool counts_all = reader->words == 3 && size[0] > 0 && size[2] % size[0] == 0 && size[2] / size[0] == size[1];
    const bool is_array = !shape->dense && !header->vector && header->field != MARKET_PATTERN &&
                          (shape->is_complex ? words == 2 && reader->words == 2
                                             : word_to_real(entry, &value) && (reader->words == 2 || counts_all));
    if (is_array) {
        shape->dense = true;
        header->assumed |= ASSUMED_ARRAY;
    }
    if ((header->assumed & ASSUMED_FIELD) != 0 && words > 0) {
        header->field = market_field_of((int)words - (shape->dense ? 0 : reader->words - 1));
        shape->is_complex = header->field == MARKET_COMPLEX;
    }
    shape->hermitian &= shape->is_complex;
    return is_array && counts_all;
}

static Status read_sizes(const HeaderReader *reader, MarketHeader *header) {
    static const char *const forms[2][2] = {{"ROWS COLUMNS ENTRIES", "ROWS COLUMNS"}, {"LENGTH ENTRIES", "LENGTH"}};
    Shape *shape = &header->shape;
    const int spare = look_at_first_entry(reader, header);
    const char *form = forms[header->vector][shape->dense];
    if (reader->words == 0)
        return FAIL_AT(reader->place, "the file ends before its size line, \"%s\"; it may be cut short", form);
    /* Some programs write a vector as the matrix of one column that it is. */
    if (reader->words == 3 - shape->dense && word_is(reader->word[1], "1"))
        header->vector = false;
    const int count = 3 - header->vector - shape->dense;
    int64_t size[3] = {0};
    for (int k = 0; k < count; k++) {
        if (reader->words != count + spare || !word_to_whole(reader->word[k], &size[k]) || size[k] < 0)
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
    return amgx_check_sizes(reader->place, header);
}

/* DUNE and OPM write "% ISTL_STRUCT blocked ROWS COLUMNS". */
static Status read_comment(const HeaderReader *reader, MarketHeader *header) {
    const Slice *word = reader->word;
    int64_t rows = 0, columns = 0;
    if (reader->words == 5 && word_is(word[1], "istl_struct") && word_is(word[2], "blocked") &&
        word_to_integer(word[3], &rows) && word_to_integer(word[4], &columns) && rows == columns)
        header->block_size = rows;
    return amgx_read_comment(reader->place, reader->line, header);
}

/* The line to blame where there is no banner: one that looks like a misspelt one, or else the first. */
typedef struct Suspect {
    int64_t line;
    Quote text;
    bool like_banner;
} Suspect;

static bool resembles_banner(const HeaderReader *reader) {
    const Slice first = reader->word[0];
    int meaning = 0;
    for (int k = 1; k + 2 < reader->words; k++)
        if (is_known(FORMAT, reader->word[k], &meaning) && is_known(FIELD, reader->word[k + 1], &meaning) &&
            is_known(SYMMETRY, reader->word[k + 2], &meaning))
            return true;
    return slice_length(first) > 2 && memcmp(first.begin, "%%", 2) == 0 && first.begin[2] != '%';
}

static Status find_banner(HeaderReader *reader, MarketHeader *header, Suspect *suspect) {
    for (;;) {
        TRY(next_filled_line(reader));
        if (reader->words == 0 || is_at_banner(reader))
            return LAMINA_OK;
        const bool like_banner = resembles_banner(reader);
        if (suspect->line == 0 || (like_banner && !suspect->like_banner))
            *suspect = (Suspect){reader->place.line, slice_quote(reader->line), like_banner};
        if (!is_at_comment(reader))
            return LAMINA_OK;
        TRY(read_comment(reader, header));
    }
}

static Status read_without_banner(const HeaderReader *reader, const Suspect *suspect, int64_t length,
                                  MarketHeader *header) {
    const Place place = {reader->place.error, reader->place.path, suspect->line};
    if (suspect->line == 0)
        return FAIL_AT(place, "the file is empty; check that it was written in full");
    if (suspect->like_banner || reader->words == 0)
        return FAIL_AT(place,
                       "this is not a Matrix Market, Harwell-Boeing or PETSc file: it begins with %s; entries need a "
                       "banner such as \"%%%%MatrixMarket matrix coordinate real general\" and a size line",
                       suspect->text.text);
    stream_put_back(reader->stream, reader->line);
    const int64_t block_size = header->block_size;
    TRY(bannerless_read_header((Place){place.error, place.path, reader->place.line - 1}, reader->stream, length,
                               header));
    header->block_size = block_size;
    return LAMINA_OK;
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
        TRY(read_comment(&reader, header));
        TRY(next_filled_line(&reader));
    } while (is_at_comment(&reader));
    return read_sizes(&reader, header);
}
