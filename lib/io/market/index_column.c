#include "io/market/index_column.h"

#include "io/market/table_row.h"
#include "io/text/values.h"

#include <inttypes.h>

Heading index_column_heading(Slice line, char separator, int64_t columns) {
    static const char *const names[] = {"", "i", "id", "idx", "index", "row", "node", "dof", "unnamed: 0"};
    Slice cells = table_cells(line, separator);
    if (columns < 2 || table_count_cells(cells, separator) != columns)
        return HEADING_NONE;
    const Slice name = table_take_cell(&cells, separator);
    for (size_t k = 0; k < COUNT_OF(names); k++)
        if (word_is(name, names[k]))
            return HEADING_INDEX;
    return HEADING_OTHER;
}

typedef struct Numbering {
    int64_t rows;
    int64_t base;
    bool counts;       /* up from `base`, which is 0 or 1 */
    bool in_digits;    /* every first cell is an integer, and written as one */
    bool beside_reals; /* some other cell is not */
} Numbering;

static bool holds_number(Slice cell, int64_t number) {
    double value = 0;
    return word_to_real(cell, &value) && value == (double)number;
}

static Numbering read_numbering(Slice rows, char separator) {
    Numbering numbering = {.counts = true, .in_digits = true};
    while (rows.begin < rows.end && (numbering.counts || numbering.in_digits)) {
        Slice cells = table_cells(slice_take_line(&rows), separator);
        if (slice_length(cells) == 0)
            continue;
        const Slice first = table_take_cell(&cells, separator);
        int64_t integer = 0;
        if (numbering.rows == 0)
            numbering.base = holds_number(first, 1);
        numbering.counts &= holds_number(first, numbering.base + numbering.rows++);
        numbering.in_digits &= word_to_integer(first, &integer);
        while (cells.begin < cells.end && !numbering.beside_reals)
            numbering.beside_reals = !word_to_integer(table_take_cell(&cells, separator), &integer);
    }
    return numbering;
}

/* Whether the first cells are distinct numbers of rows, in no order. */
static bool is_shuffled(Slice rows, char separator) {
    enum { LEAST = 4, MOST = 64 };
    int64_t seen[MOST];
    int32_t count = 0;
    int32_t descents = 0;
    while (rows.begin < rows.end && count < MOST) {
        Slice cells = table_cells(slice_take_line(&rows), separator);
        if (slice_length(cells) == 0)
            continue;
        if (!word_to_integer(table_take_cell(&cells, separator), &seen[count]) || seen[count] < 0)
            return false;
        for (int32_t k = 0; k < count; k++)
            if (seen[k] == seen[count])
                return false;
        descents += count > 0 && seen[count] < seen[count - 1];
        count++;
    }
    return count >= LEAST && descents > 0;
}

bool index_column_counts(Slice rows, char separator) {
    return read_numbering(rows, separator).counts;
}

/* 1, 2, 3 is a fair vector too. Written or headed just like the other columns, it is more likely that. */
static FirstColumn classify(Numbering numbering, Heading heading) {
    if (numbering.counts && heading == HEADING_INDEX)
        return FIRST_COLUMN_HEADED_INDEX;
    if (!numbering.counts || numbering.rows < 2)
        return FIRST_COLUMN_VECTOR;
    const bool stands_out = numbering.beside_reals || (heading == HEADING_NONE && numbering.rows > 2);
    return numbering.in_digits && stands_out ? FIRST_COLUMN_ASSUMED_INDEX : FIRST_COLUMN_COUNTING_VECTOR;
}

Status index_column_detect(Place place, Slice rows, Heading heading, MarketHeader *header) {
    const Numbering numbering = read_numbering(rows, header->separator);
    if (heading == HEADING_INDEX && numbering.in_digits && !numbering.counts)
        return FAIL_AT(place, "the first column is headed as an index, but does not count the rows from 0 or 1; sort "
                              "the rows, and save the table without it (index=False, row.names=FALSE)");
    if (heading != HEADING_OTHER && numbering.in_digits && numbering.beside_reals &&
        is_shuffled(rows, header->separator))
        return FAIL_AT(place,
                       "the first column looks like an index that is out of order; sort the rows by it, or if it "
                       "is a vector, save the table as a Matrix Market array");
    header->first_column = classify(numbering, heading);
    header->base = numbering.base;
    return LAMINA_OK;
}

Status index_column_check(Place place, const MarketHeader *header, Slice cell, int64_t row) {
    if (holds_number(cell, header->base + row))
        return LAMINA_OK;
    return FAIL_AT(place,
                   "the first column counts the rows up to here, and then has %s in place of %" PRId64
                   "; correct an index, or save vectors as a Matrix Market array",
                   slice_quote(cell).text, header->base + row);
}

void index_column_report(const Job *job, const char *path, const MarketHeader *header) {
    if (header->first_column != FIRST_COLUMN_VECTOR)
        job_log(job, LAMINA_LOG_WARNING, "%s: the first column counts the rows from %" PRId64 ", and is %s", path,
                header->base,
                market_has_index(header)
                    ? "taken as an index and dropped; if it is a vector, save the table as a Matrix Market array"
                    : "taken as a vector like the others; if it is an index, remove it or head it \"index\"");
}
