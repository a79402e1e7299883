#include "io/market/bannerless.h"

#include "base/integer.h"
#include "io/market/index_column.h"
#include "io/market/table.h"
#include "io/market/table_row.h"
#include "io/read/labels.h"
#include "io/text/values.h"

enum { MOST_CELLS = 6 };

typedef struct Row {
    Slice text;
    char separator;
    int cells;
    Slice cell[MOST_CELLS];
    int wholes; /* of the first cells, as many as are sizes or indices */
    int64_t whole[MOST_CELLS];
} Row;

static Row split(Slice text, char separator) {
    Row row = {.text = text, .separator = separator};
    for (text = table_cells(text, separator); text.begin < text.end && row.cells < MOST_CELLS; row.cells++)
        row.cell[row.cells] = table_take_cell(&text, separator);
    while (row.wholes < row.cells && word_to_whole(row.cell[row.wholes], &row.whole[row.wholes]) &&
           row.whole[row.wholes] >= 0 && row.whole[row.wholes] <= SIZE_LIMIT)
        row.wholes++;
    return row;
}

/* A comma is decimal where the indices before it stand apart. */
static Row row_of(Slice text) {
    const Row spaced = split(text, 0);
    if (slice_holds(text, ';'))
        return split(text, ';');
    return slice_holds(text, ',') && !(spaced.wholes >= 2 && spaced.cells > 2) ? split(text, ',') : spaced;
}

static bool is_sizes(const Row *row, int count) {
    return row->cells == count && row->wholes == count;
}

/* Takes the next line that is not blank or a comment. It is empty at the end. */
static Status take_row(Place *place, Stream *stream, Slice *line) {
    do {
        TRY(stream_take_line(place->error, stream, place->line + 1, line));
        place->line += line->begin != NULL;
    } while (line->begin != NULL && (slice_length(table_cells(*line, 0)) == 0 || abaqus_is_comment(slice_trim(*line))));
    return LAMINA_OK;
}

static void put_back(Place *place, Stream *stream, Slice line) {
    stream_put_back(stream, line);
    place->line--;
}

static Status begin_array(Place place, const Row *sizes, MarketHeader *header) {
    *header = (MarketHeader){
        .shape = {.rows = sizes->whole[0], .columns = sizes->whole[1], .dense = true, .line = place.line},
        .field = MARKET_REAL,
        .base = 1,
        .assumed = ASSUMED_BANNER,
        .lines = place.line};
    TRY(shape_check_sizes(place, &header->shape));
    header->shape.entries = header->shape.rows * header->shape.columns;
    return LAMINA_OK;
}

/* `cells` is the count in an entry. */
static void begin_coordinates(Place place, const Row *sizes, int cells, MarketHeader *header) {
    *header = (MarketHeader){.shape = {.rows = sizes->whole[0],
                                       .columns = sizes->whole[1],
                                       .entries = sizes->whole[2],
                                       .is_complex = cells == 4,
                                       .line = place.line},
                             .field = market_field_of(cells - 2),
                             .base = 1,
                             .assumed = ASSUMED_BANNER,
                             .lines = place.line};
}

/* The first row may be a size line, which shows only once the rest is read. */
static void begin_triplets(Place place, const Row *first, const Row *second, int numbers, MarketHeader *header) {
    const bool is_labelled = first->cells == 5;
    const int64_t limit = is_labelled ? LABEL_LIMIT : UINT32_MAX;
    int64_t unused = 0;
    *header =
        (MarketHeader){.shape = {.rows = limit, .columns = limit, .entries = SIZE_LIMIT, .is_complex = numbers == 2},
                       .dialect = is_labelled ? DIALECT_ABAQUS : DIALECT_TRIPLETS,
                       .field = market_field_of(numbers),
                       .separator = (second->cells > 0 ? second : first)->separator,
                       .labelled = is_labelled,
                       .uncounted = true,
                       .lines = place.line};
    if (is_sizes(first, 3))
        header->leading = (Leading){place.line, first->whole[0], first->whole[1], first->whole[2],
                                    word_to_integer(first->cell[2], &unused)};
}

static bool begins_with(Slice word, char lower_case) {
    return slice_length(word) > 0 && lower_case_of(*word.begin) == lower_case;
}

/* Four numbers are a complex entry, or a data frame's index and a real one. `rows` begins with the first. */
static Status settle_columns(Place place, const Row *heading, const Row *first, Slice rows, bool *has_index) {
    *has_index = first->cells == 4 &&
                 (heading->cells == 3 || index_column_heading(heading->text, heading->separator, 4) == HEADING_INDEX) &&
                 (heading->cells == 3 || !(word_is(heading->cell[0], "i") || word_is(heading->cell[0], "row")));
    const Slice *name = heading->cell + (heading->cells == 4 && *has_index);
    if (heading->cells >= 3 && (begins_with(name[0], 'c') || word_is(name[0], "j")) &&
        (begins_with(name[1], 'r') || word_is(name[1], "i")))
        return FAIL_AT(place, "the heading puts the column before the row; write ROW, COLUMN, VALUE");
    const bool names_imaginary =
        heading->cells == 4 && !*has_index &&
        (begins_with(name[3], 'i') || memmem(name[3].begin, (size_t)slice_length(name[3]), "im", 2) != NULL);
    if (first->cells == 4 && heading->cells == 4 && !*has_index && !names_imaginary)
        return FAIL_AT(place,
                       "the fourth column is not headed as the imaginary part; head it \"imaginary\", or remove it");
    if (first->cells == 4 && heading->cells != 4 && !*has_index && index_column_counts(rows, first->separator))
        return FAIL_AT(place, "these four columns may be a complex entry, or an index and a real one; head them "
                              "\"row, column, real, imaginary\", or save them without the index");
    return LAMINA_OK;
}

static bool is_keyword(Slice row) {
    return slice_length(row) > 1 && row.begin[0] == '*' && row.begin[1] != '*';
}

/* A damaged entry must not pass for a title, as nothing else would miss it. */
static bool is_heading(const Row *row) {
    double value = 0;
    const bool has_numbers = row->cells >= 3 && word_to_real(row->cell[1], &value) &&
                             word_to_real(row->cell[row->cells - 1], &value) && slice_length(row->cell[0]) > 0;
    return is_keyword(row->text) || (table_is_title(row->text) && !has_numbers);
}

/* What pandas writes above columns without names. */
static bool numbers_columns(const Row *first, const Row *second) {
    int64_t unused = 0;
    return word_is(first->text, "0,1,2") && second->cells == 3 && !word_to_integer(second->cell[2], &unused);
}

static Status refuse(Place place, const Quote *text) {
    return FAIL_AT(place,
                   "this is not a matrix in a format that is read: it begins with %s; give Matrix Market, or lines of "
                   "ROW COLUMN VALUE",
                   text->text);
}

static Status read_matrix_header(Place place, Stream *stream, MarketHeader *header) {
    char above[256];
    Row heading = {0}, first = {0}, second = {0};
    Place start = place;
    Quote start_text = {"\"\""};
    Slice line = {0};
    for (int titles = 0;; titles++) {
        TRY(take_row(&place, stream, &line));
        if (line.begin == NULL || titles > MOST_TITLE_LINES)
            return refuse(titles > 0 ? start : place, &start_text);
        Slice rest = stream->window;
        first = row_of(slice_trim(line));
        second = row_of(table_next_row(&rest));
        if (titles == 0) {
            start = place;
            start_text = slice_quote(line);
        }
        if (!is_heading(&first) && !numbers_columns(&first, &second))
            break;
        const int64_t kept = smaller(slice_length(first.text), sizeof above);
        memcpy(above, first.text.begin, (size_t)kept);
        heading = row_of((Slice){above, above + kept});
    }
    double value = 0;
    if (is_sizes(&first, 2) && first.separator == 0 && word_to_real(second.text, &value))
        return begin_array(place, &first, header);
    if (is_sizes(&first, 3) && second.separator == 0 && (second.cells == 2 || second.cells == 4)) {
        begin_coordinates(place, &first, second.cells, header);
        return LAMINA_OK;
    }
    if (first.cells < 3 || first.cells > 5)
        return refuse(start, &start_text);
    bool has_index = false;
    TRY(settle_columns(place, &heading, &first, (Slice){line.begin, table_whole_lines(stream).end}, &has_index));
    if (!is_sizes(&first, 3))
        put_back(&place, stream, line);
    begin_triplets(place, &first, &second, first.cells == 4 && !has_index ? 2 : 1, header);
    header->first_column = has_index ? FIRST_COLUMN_HEADED_INDEX : FIRST_COLUMN_VECTOR;
    return LAMINA_OK;
}

/* Abaqus lists the loads that are not zero, by node and degree of freedom or by row. */
static Status begin_loads(Place place, Stream *stream, int64_t length, MarketHeader *header) {
    Slice line;
    TRY(take_row(&place, stream, &line));
    const Row keyword = split(line, ',');
    if (keyword.cells == 0 || !word_is(keyword.cell[0], "*cload") ||
        (keyword.cells > 1 && !word_is(keyword.cell[1], "real")))
        return FAIL_AT(place, "expected Abaqus's \"*CLOAD, REAL\" and found %s; give one real load case",
                       slice_quote(slice_trim(line)).text);
    Slice rest = stream->window;
    const Row first = row_of(table_next_row(&rest));
    *header = (MarketHeader){.shape = {.rows = length, .columns = 1, .entries = SIZE_LIMIT},
                             .dialect = DIALECT_ABAQUS,
                             .vector = true,
                             .separator = first.separator,
                             .labelled = first.cells == 3,
                             .uncounted = true,
                             .base = 1,
                             .lines = place.line};
    return LAMINA_OK;
}

static Status read_vector_header(Place place, Stream *stream, int64_t length, MarketHeader *header) {
    Slice rest = stream->window, line;
    const Row first = split(table_next_row(&rest), 0);
    const Slice next = table_next_row(&rest);
    const Row second = slice_holds(next, '.') || slice_holds(next, ';') ? row_of(next) : split(next, 0);
    if (is_keyword(first.text) || abaqus_is_comment(first.text))
        return begin_loads(place, stream, length, header);
    /* A table of coordinates may have a row for each node. */
    const bool has_length = first.wholes > 0 && first.whole[0] > 0 && length % first.whole[0] == 0;
    const bool is_array = has_length && is_sizes(&first, 2) && second.cells == 1;
    /* With one entry fewer than its length, it would be a table of three columns too. */
    const bool is_sparse = is_sizes(&first, 3) && first.whole[0] == length && first.whole[1] == 1 &&
                           first.whole[2] <= length && first.whole[2] != length - 1 && second.cells == 3 &&
                           second.wholes >= 2 && second.whole[1] == 1;
    const bool is_table = has_length && is_sizes(&first, 1) && first.whole[0] > 1 && second.cells > 1;
    if (is_array || is_sparse || is_table)
        TRY(take_row(&place, stream, &line));
    if (is_array)
        return begin_array(place, &first, header);
    if (is_sparse) {
        begin_coordinates(place, &first, second.cells, header);
        return LAMINA_OK;
    }
    TRY(table_read_header(place.error, stream, place.line, length, header));
    header->assumed |= is_table ? ASSUMED_LENGTH : 0;
    return LAMINA_OK;
}

Status bannerless_read_header(Place place, Stream *stream, int64_t length, MarketHeader *header) {
    return length < 0 ? read_matrix_header(place, stream, header) : read_vector_header(place, stream, length, header);
}
