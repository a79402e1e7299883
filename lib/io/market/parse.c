#include "io/market/parse.h"

#include "io/market/amgx.h"
#include "io/market/index_column.h"
#include "io/market/quick.h"
#include "io/market/table_row.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

/* A parser at work on some lines. */
typedef struct Pass {
    Parser *parser;
    bool stores;
    int64_t ordinal; /* of the batch's first entry */
    LineBatch batch;
} Pass;

static bool is_plain_zero(double value) {
    return value == 0.0 && !signbit(value);
}

/* Gives the values their indices and drops the zeros, except a negative one. */
static void place_in_array(const MarketHeader *header, int64_t ordinal, LineBatch *batch) {
    const bool is_complex = header->shape.is_complex;
    Entry place = market_array_place(header, ordinal);
    place.row += header->first_row;
    int64_t kept = 0;
    for (int64_t k = 0; k < batch->count; k++) {
        place.value = batch->entry[k].value;
        if (is_complex)
            batch->imaginary[kept] = batch->imaginary[k];
        if (!is_plain_zero(place.value) || (is_complex && !is_plain_zero(batch->imaginary[kept])))
            batch->entry[kept++] = place;
        place = market_array_next(header, place);
    }
    batch->count = kept;
}

static Status empty_batch(Pass *pass) {
    Parser *parser = pass->parser;
    LineBatch *batch = &pass->batch;
    if (pass->stores && batch->count > 0) {
        if (parser->header->shape.dense)
            place_in_array(parser->header, pass->ordinal, batch);
        for (int64_t k = 0; parser->header->transposed && k < batch->count; k++)
            batch->entry[k] = entry_image(batch->entry[k], 1);
        TRY(listing_append(&parser->error, &parser->reading->main, parser->list, batch->entry, batch->imaginary,
                           batch->count));
    }
    batch->count = 0;
    pass->ordinal = parser->tally.items;
    return LAMINA_OK;
}

static Status take_run(Pass *pass, Place place, Slice cells) {
    const MarketHeader *header = pass->parser->header;
    const int64_t columns = header->shape.columns + market_has_index(header);
    if (header->bare && table_count_cells(cells, header->separator) != columns)
        return FAIL_AT(place, "%s does not have the %" PRId64 " column%s of line %" PRId64 "; give every row as many",
                       slice_quote(cells).text, columns, columns == 1 ? "" : "s", header->shape.line);
    if (market_has_index(header))
        TRY(index_column_check(place, header, table_take_cell(&cells, header->separator),
                               pass->parser->tally.items / header->shape.columns));
    while (cells.begin < cells.end) {
        if (pass->batch.count == BATCH_ENTRIES)
            TRY(empty_batch(pass));
        const Slice cell = header->bare ? table_take_cell(&cells, header->separator) : slice_take_word(&cells);
        TRY(market_read_value(place, header, &pass->parser->tally, cell,
                              &pass->batch.entry[pass->batch.count++].value));
    }
    return LAMINA_OK;
}

static Status take_appended(const Pass *pass, Place place, Slice line) {
    Parser *parser = pass->parser;
    if (parser->tally.items < parser->header->shape.entries + market_diagonal_blocks(parser->header))
        return amgx_read_block(place, parser->header, &parser->tally, line,
                               pass->stores ? &parser->reading->main : NULL, parser->list);
    const Appended appended = amgx_appended_at(parser->header, parser->tally.items);
    if (appended.row < 0) {
        parser->tally.items++;
        return amgx_check_length(place, parser->header, appended, line);
    }
    Entry entry;
    double imaginary = 0;
    TRY(market_read_entry(place, parser->header, false, &parser->tally, line, &entry, &imaginary));
    entry.row = appended.row;
    const Listing *listing = appended.is_guess ? &parser->reading->guess : &parser->reading->rhs;
    return pass->stores ? listing_append(&parser->error, listing, parser->list, &entry, &imaginary, 1) : LAMINA_OK;
}

static Status find_unknown(Place place, const Labels *labels, Slice line, Entry *entry) {
    if (labels == NULL || labels->count == 0)
        return FAIL_AT(place, "these loads are by node and dof, and the matrix is not; write both in one format");
    entry->row = labels_find(labels, entry->row);
    return entry->row >= 0
               ? LAMINA_OK
               : FAIL_AT(place, "the matrix does not have the node and dof of %s; check that the two belong together",
                         slice_quote(line).text);
}

static Status take_carefully(Pass *pass, Slice line) {
    Parser *parser = pass->parser;
    const MarketHeader *header = parser->header;
    const Place place = {&parser->error, parser->path, ++parser->tally.lines};
    line = market_line_content(header, line);
    if (slice_length(line) == 0)
        return LAMINA_OK;
    if (parser->tally.items >= market_items(header))
        return market_fail_surplus(place, header, line);
    if (parser->tally.items >= header->shape.entries)
        return take_appended(pass, place, line);
    if (market_has_runs(header))
        return take_run(pass, place, line);
    const int64_t at = pass->batch.count++;
    Entry *entry = &pass->batch.entry[at];
    TRY(market_read_entry(place, header, !header->shape.dense, &parser->tally, line, entry,
                          &pass->batch.imaginary[at]));
    return header->labelled && header->vector ? find_unknown(place, parser->reading->role.labels, line, entry)
                                              : LAMINA_OK;
}

static Status read_lines(Parser *parser, Slice lines, ParseGoal goal) {
    Pass pass = {.parser = parser, .stores = goal == PARSE_STORE, .ordinal = parser->tally.items};
    while (lines.begin < lines.end) {
        market_take_quickly(parser->header, &parser->tally, &lines, &pass.batch);
        if (pass.batch.count < BATCH_ENTRIES && lines.begin < lines.end)
            TRY(take_carefully(&pass, slice_take_line(&lines)));
        if (pass.batch.count == BATCH_ENTRIES)
            TRY(empty_batch(&pass));
    }
    return empty_batch(&pass);
}

/* Most files have no white space within a line of values, and then a line's first character tells. */
static void count_lines(const MarketHeader *header, LineCounts *tally, Slice lines) {
    bool has_runs = header->separator != 0;
    for (const char *space = " \t\r\v\f"; *space != '\0' && market_has_runs(header); space++)
        has_runs |= slice_holds(lines, *space);
    for (; lines.begin < lines.end; tally->lines++) {
        const Slice line = slice_take_line(&lines);
        if (has_runs) {
            const int64_t cells = table_count_cells(market_line_content(header, line), header->separator);
            tally->items += cells - (cells > 0 && market_has_index(header));
        } else {
            tally->items += *line.begin > '%' || slice_length(market_line_content(header, line)) > 0;
        }
    }
}

static Status parse_span(Parser *parser, ParseGoal goal) {
    Span span = parser->span;
    for (;;) {
        Slice lines;
        switch (span_take_lines(&span, parser->buffer, &lines)) {
        case SPAN_END:
            return LAMINA_OK;
        case SPAN_LONG_LINE:
            return fail_long_line(&parser->error, parser->path, parser->tally.lines + 1);
        case SPAN_READ_FAILED:
            return FAIL(&parser->error, LAMINA_BAD_INPUT, "%s: cannot be read: %s; check that nothing is writing to it",
                        parser->path, strerror(errno));
        case SPAN_LINES:
            if (goal == PARSE_COUNT)
                count_lines(parser->header, &parser->tally, lines);
            else
                TRY(read_lines(parser, lines, goal));
        }
    }
}

void market_parse(Parser *parser, ParseGoal goal) {
    parser->tally = parser->start;
    parser->status = parse_span(parser, goal);
}
