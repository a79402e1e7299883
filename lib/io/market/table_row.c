#include "io/market/table_row.h"

#include "io/text/values.h"

Slice table_cells(Slice line, char separator) {
    line = slice_trim(line);
    if (line.begin < line.end && (*line.begin == '%' || *line.begin == '#'))
        line.end = line.begin;
    while (line.end > line.begin && (is_space(line.end[-1]) || (separator != 0 && line.end[-1] == separator)))
        line.end--;
    return line;
}

Slice table_take_cell(Slice *cells, char separator) {
    Slice cell = *cells;
    if (separator == 0) {
        cell = slice_take_word(cells);
    } else {
        const char *end = memchr(cells->begin, separator, (size_t)slice_length(*cells));
        cells->begin = end != NULL ? end + 1 : cells->end;
        cell = slice_trim((Slice){cell.begin, end != NULL ? end : cell.end});
    }
    const bool quoted = slice_length(cell) >= 2 && cell.begin[0] == '"' && cell.end[-1] == '"';
    return quoted ? slice_trim((Slice){cell.begin + 1, cell.end - 1}) : cell;
}

Slice table_next_row(Slice *text) {
    Slice cells = {text->begin, text->begin};
    while (slice_length(cells) == 0 && text->begin < text->end)
        cells = table_cells(slice_take_line(text), 0);
    return cells;
}

int64_t table_count_cells(Slice cells, char separator) {
    int64_t count = 0;
    for (; cells.begin < cells.end; count++)
        (void)table_take_cell(&cells, separator);
    return count;
}
