#include "io/market/ending.h"

#include "io/market/line.h"
#include "io/text/cut.h"

#include <inttypes.h>

/* What the last numbers of the lines before the final one have in common. */
typedef struct LastColumn {
    NumberFormat format;
    Extent field_begin; /* where the number before it ends, from the start of the line */
    Extent field_end;
    Extent length;
} LastColumn;

/* Takes the last line off `text`, which does not end in a newline. */
static Slice take_last_line(Slice *text) {
    const char *newline = memrchr(text->begin, '\n', (size_t)slice_length(*text));
    const Slice line = {newline != NULL ? newline + 1 : text->begin, text->end};
    text->end = newline != NULL ? newline : text->begin;
    return line;
}

static Slice take_last_word(Slice *line, char separator) {
    Slice word = {line->end, line->end};
    while (word.begin > line->begin && !is_space(word.begin[-1]) && word.begin[-1] != separator)
        word.begin--;
    line->end = word.begin;
    while (line->end > line->begin && (is_space(line->end[-1]) || line->end[-1] == separator))
        line->end--;
    return word;
}

/* AMGX's vectors need not be in the format of what precedes them. */
static LastColumn survey_lines(const MarketHeader *header, Slice text, bool begins_with_line) {
    const Shape *shape = &header->shape;
    const int64_t most = header->has_guess      ? shape->columns - 1
                         : header->has_rhs      ? shape->rows - 1
                         : header->has_diagonal ? market_diagonal_blocks(header) - 1
                                                : INT64_MAX;
    LastColumn column = {0};
    while (text.begin < text.end && column.format.numbers < most) {
        const Slice line = take_last_line(&text);
        Slice rest = market_line_content(header, line);
        if (slice_length(rest) == 0 || (line.begin == text.begin && !begins_with_line))
            continue;
        const Slice word = take_last_word(&rest, header->separator);
        extent_widen(&column.field_begin, column.format.numbers, slice_length(rest) > 0 ? rest.end - line.begin : 0);
        extent_widen(&column.field_end, column.format.numbers, word.end - line.begin);
        extent_widen(&column.length, column.format.numbers, slice_length(word));
        cut_note_number(&column.format, word);
    }
    return column;
}

/* Numbers of several lengths that all end in one column are set flush right, as under I8 or %12g. */
static bool stops_before_margin(const LastColumn *column, Slice line, Slice rest) {
    const int64_t field_begin = slice_length(rest) > 0 ? rest.end - line.begin : 0;
    return column->length.least < column->length.most && column->field_end.least == column->field_end.most &&
           column->field_begin.least == field_begin && column->field_begin.most == field_begin &&
           slice_length(line) < column->field_end.least &&
           slice_length(line) > column->field_end.least - column->length.most;
}

Status market_check_ending(Job *job, const Input *input, const MarketHeader *header, int64_t lines) {
    Slice text = {input->tail, input->tail + input->tail_bytes};
    const bool is_all = input->tail_bytes < INPUT_TAIL;
    const Slice line = take_last_line(&text);
    Slice rest = market_line_content(header, line);
    if (slice_length(rest) == 0 || rest.end != line.end || line.end[-1] == '"' || line.end[-1] == ')')
        return LAMINA_OK;
    const Slice last = take_last_word(&rest, header->separator);
    LastColumn column = survey_lines(header, text, is_all);
    const bool is_short_line = stops_before_margin(&column, line, rest);
    /* Without other lines, the values beside it serve. */
    for (const bool alone = column.format.numbers == 0 && market_has_runs(header); alone && slice_length(rest) > 0;) {
        const Slice word = take_last_word(&rest, header->separator);
        if (slice_length(rest) > 0 || (is_all && !market_has_index(header)))
            cut_note_number(&column.format, word);
    }
    const Cut cut = is_short_line ? CUT_EVIDENT : cut_classify(&column.format, last);
    if (cut == CUT_POSSIBLE)
        job_log(job, LAMINA_LOG_WARNING,
                "%s:%" PRId64 ": the file ends in %s without a newline; check that it is not cut short", input->path,
                lines, slice_quote(last).text);
    return cut == CUT_EVIDENT ? cut_refuse((Place){&job->error, input->path, lines}, last) : LAMINA_OK;
}
