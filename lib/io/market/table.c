#include "io/market/table.h"

#include "base/integer.h"
#include "base/text.h"
#include "io/market/index_column.h"
#include "io/market/table_row.h"
#include "io/text/values.h"

/* What the first lines show. */
typedef struct Signs {
    int64_t rows;
    bool single_row; /* of a vector with several entries, so it is not one number */
    bool semicolon;
    bool point;
    bool comma;
    bool comma_between; /* in a place where no decimal comma stands */
    bool comma_within;  /* in a place where no separator stands, or missing where one would */
    bool ungrouped[2];  /* some line is no number with its thousands set off by commas; by points */
} Signs;

static void note_word(Slice word, Signs *signs) {
    const char *comma = memchr(word.begin, ',', (size_t)slice_length(word));
    if (comma == NULL) {
        signs->comma_within = true;
        return;
    }
    double value = 0;
    const bool quoted = *word.begin == '"' && word.end[-1] == '"';
    const Slice cell = table_take_cell(&word, 0);
    signs->comma = true;
    signs->comma_between |= !word_to_real(cell, &value) || comma == cell.begin || comma + 1 == cell.end;
    signs->comma_within |= quoted || (cell.end - comma > 2 && comma[1] == '0' && is_digit(comma[2])) ||
                           slice_holds(cell, 'E') || slice_holds(cell, 'e');
}

static Signs read_signs(Slice text) {
    Signs signs = {0};
    while (text.begin < text.end) {
        Slice cells = table_cells(slice_take_line(&text), 0);
        signs.rows += slice_length(table_cells(table_cells(cells, ','), ';')) > 0;
        signs.ungrouped[0] |= cells.begin < cells.end && !word_is_grouped(cells, ',', '.');
        signs.ungrouped[1] |= cells.begin < cells.end && !word_is_grouped(cells, '.', ',');
        signs.semicolon |= slice_holds(cells, ';');
        signs.point |= slice_holds(cells, '.');
        signs.comma_within |= table_count_cells(cells, 0) > 1;
        while (cells.begin < cells.end)
            note_word(slice_take_word(&cells), &signs);
    }
    return signs;
}

static Status choose_separator(Place place, const Signs *signs, Slice first, char *separator) {
    if (signs->semicolon)
        *separator = ';';
    else if (signs->comma && (signs->point || signs->comma_between) && !signs->single_row &&
             !(signs->ungrouped[0] && signs->ungrouped[1]))
        return FAIL_AT(place, "these lines may each be one number with its thousands set off, or several numbers; "
                              "write them without that, or put spaces between the columns");
    else if (signs->comma && (signs->point || signs->comma_between))
        *separator = ',';
    else if (signs->comma && !signs->comma_within)
        return FAIL_AT(
            place,
            "%s may be one number with a decimal comma%s, or two numbers; write decimal points, or put spaces "
            "between the columns",
            slice_quote(first).text, signs->ungrouped[0] ? "" : " or with its thousands set off");
    return LAMINA_OK;
}

static char likely_separator(Slice cells) {
    return (char)(slice_holds(cells, ';') ? ';' : slice_holds(cells, ',') ? ',' : 0);
}

bool table_is_title(Slice cells) {
    const char separator = likely_separator(cells);
    Slice cell = table_take_cell(&cells, separator);
    cell.begin += slice_length(cell) > 0 && *cell.begin == '"'; /* a comma within quotes has split the cell */
    if (slice_length(cell) == 0)
        return true;
    if (is_digit(*cell.begin) || *cell.begin == '+' || *cell.begin == '-' || *cell.begin == '.' || *cell.begin == '(' ||
        *cell.begin == '*')
        return false;
    double value = 0;
    while (!word_to_real(cell, &value)) {
        if (separator == 0 || cells.begin == cells.end)
            return true;
        cell = table_take_cell(&cells, separator);
    }
    return false;
}

/* The last title or comment above the table, or the start of a long one. */
typedef struct Caption {
    char text[16 << 10];
    int64_t length;
} Caption;

static void keep_caption(Slice line, Caption *caption) {
    line = slice_trim(line);
    if (slice_length(line) == 0)
        return;
    line.begin += *line.begin == '#' || *line.begin == '%';
    caption->length = smaller(slice_length(line), sizeof caption->text);
    memcpy(caption->text, line.begin, (size_t)caption->length);
}

/* Leaves `stream` at the first row, and `place` on it. */
static Status find_first_row(Place *place, Stream *stream, Caption *caption, int64_t *last_title) {
    Place title = *place;
    Quote title_text = {""};
    for (int titles = 0; titles <= MOST_TITLE_LINES;) {
        Slice line;
        TRY(stream_take_line(place->error, stream, ++place->line, &line));
        if (line.begin == NULL)
            break;
        const Slice cells = table_cells(table_cells(line, ','), ';');
        if (slice_length(cells) > 0 && !table_is_title(cells)) {
            stream_put_back(stream, line);
            return LAMINA_OK;
        }
        if (slice_length(cells) > 0 || *last_title == 0)
            keep_caption(line, caption);
        if (slice_length(cells) == 0)
            continue;
        *last_title = place->line;
        if (titles++ == 0) {
            title = *place;
            title_text = slice_quote(cells);
        }
    }
    if (title_text.text[0] == '\0')
        return FAIL_AT(title, "the file has no numbers; check that it was written in full");
    return FAIL_AT(title,
                   "this is not a vector: it begins with %s; give Matrix Market, PETSc binary or columns of numbers",
                   title_text.text);
}

Slice table_whole_lines(const Stream *stream) {
    Slice rows = stream->window;
    const char *newline = stream->drained ? NULL : memrchr(rows.begin, '\n', (size_t)slice_length(rows));
    return (Slice){rows.begin, newline != NULL ? newline + 1 : rows.end};
}

static Heading heading_above(Slice caption, Slice row, char separator) {
    return index_column_heading(caption, separator, table_count_cells(table_cells(row, separator), separator));
}

Status table_read_header(Error *error, Stream *stream, int64_t lines, int64_t length, MarketHeader *header) {
    Place place = {error, stream->path, lines};
    Caption above = {.length = 0};
    int64_t last_title = 0;
    TRY(find_first_row(&place, stream, &above, &last_title));
    TRY(stream_look(error, stream, 2 * (int64_t)LINE_LIMIT));
    const Slice caption = {above.text, above.text + above.length}, rows = table_whole_lines(stream);
    const Slice first = slice_take_line(&(Slice){rows.begin, rows.end});
    Signs signs = read_signs(rows);
    signs.single_row = signs.rows == 1 && stream->drained && length != 1;
    *header = (MarketHeader){.bare = true, .last_title = last_title, .lines = place.line - 1};
    /* A heading and an index together show that the comma in 1,500 separates. */
    if (!signs.semicolon && heading_above(caption, first, ',') != HEADING_NONE && index_column_counts(rows, ','))
        header->separator = ',';
    else
        TRY(choose_separator(place, &signs, first, &header->separator));
    int64_t columns = table_count_cells(table_cells(first, header->separator), header->separator);
    if (columns == 1 && header->separator != 0 && heading_above(caption, caption, header->separator) == HEADING_INDEX)
        return FAIL_AT(place, "this row has an index and no value; check the program that wrote it");
    if (columns > 1 && !signs.single_row)
        TRY(index_column_detect(place, rows, heading_above(caption, first, header->separator), header));
    columns -= market_has_index(header);
    header->shape = (Shape){
        .rows = signs.single_row && columns > 1 ? 1 : length, .columns = columns, .dense = true, .line = place.line};
    Slice cells = table_cells(first, header->separator);
    int64_t leading = 0;
    header->may_give_length = word_to_integer(table_take_cell(&cells, header->separator), &leading) &&
                              leading == length && !market_has_index(header) &&
                              (columns == 1 || (signs.single_row && columns == length + 1 && length > 1));
    header->shape.rows += header->may_give_length && columns == 1;
    TRY(shape_check_sizes(place, &header->shape));
    header->shape.entries = header->shape.rows * columns;
    return LAMINA_OK;
}
