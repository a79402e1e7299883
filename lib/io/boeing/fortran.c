#include "io/boeing/fortran.h"

#include "base/integer.h"
#include "io/text/values.h"

/* Takes the next character that is not blank if it is one of `choices`. */
static bool take_one_of(Slice *text, const char *choices) {
    *text = slice_trim(*text);
    const bool found =
        text->begin < text->end && *text->begin != '\0' && strchr(choices, lower_case_of(*text->begin)) != NULL;
    text->begin += found;
    return found;
}

static int64_t take_count(Slice *text, int64_t if_absent) {
    *text = slice_trim(*text);
    int64_t count = text->begin < text->end && is_digit(*text->begin) ? 0 : if_absent;
    for (; text->begin < text->end && is_digit(*text->begin); text->begin++)
        count = smaller(10 * count + (*text->begin - '0'), LINE_LIMIT);
    return count;
}

/* Before the field's letter stand, in any order, repeat counts with their parentheses, a scale factor and blanks. */
static bool parse_format(Slice *text, FortranFormat *format) {
    *format = (FortranFormat){.fields = 1};
    int64_t depth = 0;
    for (;;) {
        (void)take_one_of(text, "+-");
        const int64_t count = take_count(text, 1);
        if (take_one_of(text, "p")) {
            format->scaled = count != 0;
        } else if (take_one_of(text, "x")) {
            *(format->fields == 1 ? &format->indent : &format->width) += count;
        } else {
            format->fields = smaller(format->fields * count, LINE_LIMIT);
            if (!take_one_of(text, "("))
                break;
            depth++;
        }
        (void)take_one_of(text, ",");
    }
    const bool whole = take_one_of(text, "i");
    if (depth == 0 || !(whole || take_one_of(text, "defg")))
        return false;
    (void)take_one_of(text, "ns");
    format->width += take_count(text, 0);
    format->implies_point = take_one_of(text, ".") && take_count(text, 0) > 0 && !whole;
    format->scaled &= !whole;
    if (take_one_of(text, "e"))
        (void)take_count(text, 0);
    while (depth > 0 && take_one_of(text, ")"))
        depth--;
    return depth == 0 && format->fields > 0 && format->width > 0 && format->width <= WIDEST_FIELD;
}

Status fortran_take_format(Place place, Slice *line, FortranFormat *format) {
    const Slice from = slice_trim(*line);
    if (slice_length(from) == 0)
        return FAIL_AT(place, "a Fortran format is missing; give one for each kind of number, as in (16I5)");
    if (!parse_format(line, format))
        return FAIL_AT(place, "the Fortran format at %s is not understood; write one like (16I5) or (1P,4E20.12)",
                       slice_quote(from).text);
    return LAMINA_OK;
}

void fortran_begin_run(FieldReader *reader, FortranFormat format, const char *what) {
    reader->format = format;
    reader->what = what;
    reader->written = (NumberFormat){0};
    reader->taken = format.fields;
    reader->line = reader->rest = (Slice){0};
}

/* Columns 73 to 80 of a punched card held its number, and past a blank field some files have stale characters. */
Status fortran_end_run(const FieldReader *reader) {
    enum { CARD_COLUMNS = 72 };
    const FortranFormat *format = &reader->format;
    Slice rest = reader->rest;
    if (format->indent + format->fields * format->width <= CARD_COLUMNS && slice_length(reader->line) > CARD_COLUMNS &&
        rest.begin <= reader->line.begin + CARD_COLUMNS)
        rest.end = reader->line.begin + CARD_COLUMNS;
    if (slice_length(slice_trim(rest)) == 0 || slice_trim(rest).begin - rest.begin >= format->width)
        return LAMINA_OK;
    return FAIL_AT(reader->place, "%s follows the %s; check the type, the sizes and the formats in the header",
                   slice_quote(slice_trim(rest)).text, reader->what);
}

/* Programs in other languages often miss the width that they declare, and then keep their numbers apart. Two fields
 * that touch make a word that is wider than one, and that is no number if they have points. */
static bool splits_into_numbers(Slice line, int64_t width) {
    for (Slice word = slice_take_word(&line); slice_length(word) > 0; word = slice_take_word(&line)) {
        double value = 0;
        if ((slice_length(word) > width && !slice_holds(word, '.')) || !word_to_real(word, &value))
            return false;
    }
    return true;
}

static Status take_line(FieldReader *reader) {
    TRY(fortran_end_run(reader));
    Slice line;
    do {
        TRY(stream_take_line(reader->place.error, reader->stream, reader->place.line + 1, &line));
        if (line.begin == NULL)
            return FAIL_AT(reader->place, "the file ends within its %s; it is cut short, or its header is wrong",
                           reader->what);
        reader->place.line++;
    } while (slice_length(slice_trim(line)) == 0);
    reader->unended = line.end == reader->stream->window.begin;
    reader->rest = reader->line = (Slice){line.begin, slice_trim(line).end};
    reader->by_words = splits_into_numbers(line, reader->format.width);
    reader->rest.begin += reader->by_words ? 0 : smaller(reader->format.indent, slice_length(reader->rest));
    reader->taken = 0;
    return LAMINA_OK;
}

/* Old compilers print a blank for the plus of an exponent. */
static Slice take_columns(FieldReader *reader) {
    const char *end = reader->rest.begin + smaller(reader->format.width, slice_length(reader->rest));
    const Slice field = slice_trim((Slice){reader->rest.begin, end});
    reader->rest.begin = end;
    char *copy = reader->field;
    for (const char *at = field.begin; at < field.end; at++) {
        const bool is_plus = *at == ' ' && (lower_case_of(at[-1]) == 'e' || lower_case_of(at[-1]) == 'd');
        *copy++ = (char)(is_plus ? '+' : *at);
    }
    return (Slice){reader->field, copy};
}

Status fortran_take_field(FieldReader *reader, Slice *field) {
    if (reader->taken == reader->format.fields || slice_length(reader->rest) == 0)
        TRY(take_line(reader));
    reader->taken++;
    *field = reader->by_words ? slice_take_word(&reader->rest) : take_columns(reader);
    const int64_t full_length = reader->format.indent + reader->taken * reader->format.width;
    if (reader->unended && slice_length(reader->rest) == 0 && slice_length(reader->line) < full_length)
        return FAIL_AT(reader->place, "the file ends within the field of %s; it is cut short, or needs a final newline",
                       slice_quote(*field).text);
    return LAMINA_OK;
}

static bool has_exponent(Slice field) {
    for (const char *at = field.begin + 1; at < field.end; at++)
        if (!is_digit(*at) && *at != '.')
            return true;
    return false;
}

Status fortran_take_real(FieldReader *reader, double *value) {
    Slice field;
    TRY(fortran_take_field(reader, &field));
    if (reader->unended && slice_length(reader->rest) == 0 && cut_classify(&reader->written, field) == CUT_EVIDENT)
        return cut_refuse(reader->place, field);
    if (reader->stream->drained)
        cut_note_number(&reader->written, field);
    TRY(value_read(reader->place, field, value));
    const bool moves_point = reader->format.implies_point && !slice_holds(field, '.');
    if (slice_holds(field, ',') || (*value != 0 && (moves_point || (reader->format.scaled && !has_exponent(field)))))
        return FAIL_AT(reader->place,
                       "under its format, Fortran would not read %s as the number that it looks like; write it with a "
                       "point and an exponent",
                       slice_quote(field).text);
    return LAMINA_OK;
}
