#include "io/market/line.h"

#include "base/text.h"
#include "io/market/table_row.h"
#include "io/read/labels.h"
#include "io/text/values.h"

#include <inttypes.h>

Slice market_line_content(const MarketHeader *header, Slice line) {
    if (header->dialect == DIALECT_ABAQUS && abaqus_is_comment(slice_trim(line)))
        return (Slice){line.begin, line.begin};
    if (header->bare || header->dialect != DIALECT_MARKET)
        return table_cells(line, header->separator);
    line = slice_trim(line);
    return line.begin < line.end && *line.begin == '%' ? (Slice){line.begin, line.begin} : line;
}

/* Beside points, or among whole numbers, a comma more likely separates thousands. Between semicolons it does not: they
 * are what spreadsheets write where the comma is decimal. */
Status market_read_number(Place place, const MarketHeader *header, LineCounts *tally, Slice word, double *value) {
    TRY(value_read(place, word, value));
    const bool comma = slice_holds(word, ',');
    if (comma && header->field == MARKET_INTEGER)
        return FAIL_AT(place, "the integer %s has a comma; write it in digits alone", slice_quote(word).text);
    if (comma && header->refuses_commas)
        return FAIL_AT(place,
                       "the comma in %s may set off thousands or be a decimal comma, and no other value shows which; "
                       "write every value with a decimal point and no comma",
                       slice_quote(word).text);
    tally->commas += comma;
    tally->decimal_commas += comma && (header->separator == ';' || !word_is_grouped(word, ',', '.'));
    tally->points += slice_holds(word, '.');
    if (tally->commas > 0 && tally->points > 0)
        return FAIL_AT(place,
                       "the value %s has a %s and earlier ones have a %s, so one of the two may separate thousands; "
                       "write every value with a decimal point and no comma",
                       slice_quote(word).text, comma ? "comma" : "point", comma ? "point" : "decimal comma");
    return LAMINA_OK;
}

Status market_read_value(Place place, const MarketHeader *header, LineCounts *tally, Slice word, double *value) {
    if (tally->items >= header->shape.entries)
        return market_fail_surplus(place, header, word);
    tally->items++;
    return market_read_number(place, header, tally, word, value);
}

/* Fortran prints a complex number as (REAL,IMAGINARY). */
static int split_entry(Slice line, bool is_complex, Slice *word, int most) {
    const char *open = is_complex ? memchr(line.begin, '(', (size_t)slice_length(line)) : NULL;
    const char *comma = open != NULL ? memchr(open, ',', (size_t)(line.end - open)) : NULL;
    if (comma == NULL || line.end[-1] != ')')
        return words_split(line, word, most);
    const int indices = words_split((Slice){line.begin, open}, word, most - 2);
    word[indices] = slice_trim((Slice){open + 1, comma});
    word[indices + 1] = slice_trim((Slice){comma + 1, line.end - 1});
    return indices + 2;
}

/* hypre prints a complex number as REAL , IMAGINARY. */
static int split_cells(const MarketHeader *header, Slice line, Slice *word, int most) {
    int count = 0;
    if (market_has_index(header))
        (void)table_take_cell(&line, header->separator);
    while (line.begin < line.end && count < most) {
        word[count] = table_take_cell(&line, header->separator);
        count += header->dialect != DIALECT_HYPRE || count != 3 || !word_is(word[count], ",");
    }
    return count;
}

static const char *cure_for_words(const MarketHeader *header, Slice line, bool surplus) {
    if (header->dialect != DIALECT_MARKET)
        return "write every line like the first entry, and check that the file is not cut short";
    if (surplus)
        return "remove the trailing text, or check the banner's format and field; a line holds one entry";
    if (slice_holds(line, ';') || (slice_holds(line, ',') && !slice_holds(line, ' ')))
        return "put spaces between the numbers";
    return "check the banner's field, and that the file is not cut short";
}

static Status read_indices(Place place, const MarketHeader *header, const Slice *word, Entry *entry) {
    const Shape *shape = &header->shape;
    if (header->labelled) {
        TRY(label_read(place, word, &entry->row));
        return header->vector ? LAMINA_OK : label_read(place, word + 2, &entry->column);
    }
    const char *cure = header->dialect == DIALECT_HYPRE      ? "check that no later part is missing"
                       : header->dialect == DIALECT_TRIPLETS ? "a larger matrix needs a Matrix Market banner"
                                                             : NULL;
    TRY(index_read(place, (IndexRule){"row", shape->rows, header->base, cure}, word[0], &entry->row));
    if (header->vector)
        return LAMINA_OK;
    return index_read(place, (IndexRule){"column", shape->columns, header->base + header->column_shift, cure}, word[1],
                      &entry->column);
}

Status market_read_entry(Place place, const MarketHeader *header, bool indexed, LineCounts *tally, Slice line,
                         Entry *entry, double *imaginary) {
    static const char *const forms[5][3] = {{"", "VALUE", "REAL IMAGINARY"},
                                            {"ROW", "ROW VALUE", "ROW REAL IMAGINARY"},
                                            {"ROW COLUMN", "ROW COLUMN VALUE", "ROW COLUMN REAL IMAGINARY"},
                                            {"", "NODE, DOF, VALUE", ""},
                                            {"", "NODE, DOF, NODE, DOF, VALUE", ""}};
    const Shape *shape = &header->shape;
    const int axes = indexed ? 2 - header->vector : 0, indices = header->labelled ? 2 * axes : axes;
    const int numbers = shape->is_complex ? 2 : header->field != MARKET_PATTERN || !indexed;
    Slice word[6];
    const int words = header->dialect == DIALECT_MARKET
                          ? split_entry(line, shape->is_complex, word, (int)COUNT_OF(word))
                          : split_cells(header, line, word, (int)COUNT_OF(word));
    if (words != indices + numbers)
        return FAIL_AT(place, "expected \"%s\" and found %s; %s", forms[header->labelled ? 2 + axes : axes][numbers],
                       slice_quote(line).text, cure_for_words(header, line, words > indices + numbers));
    *entry = (Entry){.value = 1.0};
    *imaginary = 0.0;
    if (indexed)
        TRY(read_indices(place, header, word, entry));
    if (numbers > 0)
        TRY(market_read_number(place, header, tally, word[indices], &entry->value));
    if (numbers > 1)
        TRY(market_read_number(place, header, tally, word[indices + 1], imaginary));
    if (indexed) {
        TRY(shape_check_diagonal(place, shape, *entry, *imaginary));
        TRY(shape_check_side(place, shape, *entry, &tally->sides));
    } else if (shape->dense && shape->hermitian) {
        TRY(shape_check_diagonal(place, shape, market_array_place(header, tally->items), *imaginary));
    }
    tally->items++;
    return LAMINA_OK;
}

Status market_fail_surplus(Place place, const MarketHeader *header, Slice text) {
    const Shape *shape = &header->shape;
    if (header->bare && !header->declares_rows)
        return FAIL_AT(place,
                       "%s follows the last of the %s rows that the matrix needs; check that the two belong together, "
                       "and that the first line is not a count or a heading",
                       slice_quote(text).text, text_count(shape->rows - header->may_give_length).text);
    if (market_items(header) > shape->entries)
        return FAIL_AT(place, "%s follows the last vector that the AMGX line announces; remove the rest",
                       slice_quote(text).text);
    return FAIL_AT(
        place,
        "%s follows the last of the %s entries that the size line declares; correct the size line, or remove "
        "the rest",
        slice_quote(text).text, text_count(shape->entries).text);
}

Status market_fail_shortage(Place place, const MarketHeader *header, int64_t items) {
    const Shape *shape = &header->shape;
    if (header->may_give_length)
        return FAIL_AT(place,
                       "the file has %s numbers, and the matrix needs %s; check that the two belong together, and that "
                       "the file is not cut short",
                       text_count(items).text, text_count(shape->entries - 1).text);
    if (header->last_title > 0 && items + shape->columns == shape->entries)
        return FAIL_AT(((Place){place.error, place.path, header->last_title}),
                       "this line is not a number, and without it the vector is one value short of the %s that the "
                       "matrix needs; correct it, or check that the two belong together",
                       text_count(shape->rows).text);
    if (header->bare && !header->declares_rows)
        return FAIL_AT(place,
                       "the vector has %s values, and the matrix needs %s; check that the two belong together, and "
                       "that the file is not cut short",
                       text_count(items / shape->columns).text, text_count(shape->rows).text);
    if (items >= shape->entries)
        return FAIL_AT(place,
                       "the file ends %s line%s short of the vectors that the AMGX line announces; it is cut short, or "
                       "that line is wrong",
                       text_count(market_items(header) - items).text, market_items(header) - items == 1 ? "" : "s");
    return FAIL_AT(place,
                   "the file ends after %s of the %s entries that line %" PRId64
                   " declares; it is cut short, or the size line is wrong",
                   text_count(items).text, text_count(shape->entries).text, shape->line);
}
