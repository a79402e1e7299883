#include "io/market/amgx.h"

#include "base/integer.h"
#include "base/text.h"
#include "io/market/table_row.h"
#include "io/text/values.h"

enum { MOST_BLOCK_SIZE = 128 }; /* whose values fit on a line */

/* The sizes and the entries are those of the scalar matrix, whatever the block size. */
static Status read_keyword(Place place, Slice word, MarketHeader *header) {
    int64_t block_size = 0;
    if (word_is(word, "rhs"))
        header->has_rhs = true;
    else if (word_is(word, "solution"))
        header->has_guess = true;
    else if (word_is(word, "base0"))
        header->base = 0;
    else if (word_is(word, "diagonal"))
        header->has_diagonal = true;
    else if (word_to_integer(word, &block_size) && block_size > 0) /* blocks that are not square have no diagonal */
        header->amgx_block_size =
            header->amgx_block_size == 0 || header->amgx_block_size == block_size ? block_size : INT64_MAX;
    else if (!word_is(word, "sorted"))
        return FAIL_AT(place,
                       "unknown AMGX keyword %s; known are block sizes, sorted, base0, diagonal, rhs and solution",
                       slice_quote(word).text);
    return LAMINA_OK;
}

Status amgx_read_comment(Place place, Slice line, MarketHeader *header) {
    Slice word = slice_take_word(&line);
    if (!word_is(word, "%%amgx") && !word_is(word, "%%nvamg"))
        return LAMINA_OK;
    while (slice_length(word = slice_take_word(&line)) > 0)
        TRY(read_keyword(place, word, header));
    return LAMINA_OK;
}

Status amgx_check_sizes(Place place, MarketHeader *header) {
    const Shape *shape = &header->shape;
    const int64_t size = header->amgx_block_size = larger(header->amgx_block_size, 1);
    if (shape->dense && (header->has_diagonal || header->has_rhs || header->has_guess))
        return FAIL_AT(place, "AMGX's vectors follow only a coordinate matrix; give them in files of their own");
    if (header->has_diagonal && (size > MOST_BLOCK_SIZE || shape->rows != shape->columns || shape->rows % size != 0 ||
                                 shape->rows > SIZE_LIMIT / size))
        return FAIL_AT(
            place,
            "AMGX's \"diagonal\" needs a square matrix of whole square blocks, of at most %d rows; check the AMGX line",
            MOST_BLOCK_SIZE);
    return LAMINA_OK;
}

int64_t amgx_diagonal_entries(const MarketHeader *header) {
    const int64_t size = header->amgx_block_size;
    return header->has_diagonal
               ? market_diagonal_blocks(header) * (header->shape.mirror != 0 ? size * (size + 1) / 2 : size * size)
               : 0;
}

Status amgx_read_block(Place place, const MarketHeader *header, LineCounts *tally, Slice line, const Listing *listing,
                       int list) {
    const int64_t size = header->amgx_block_size, first = (tally->items++ - header->shape.entries) * size;
    const int parts = header->shape.is_complex ? 2 : 1;
    if (table_count_cells(line, 0) != parts * size * size)
        return FAIL_AT(place,
                       "expected the %s numbers of a diagonal block, which the AMGX line announces, and found %s; give "
                       "each block a line, and check the count of entries in the size line",
                       text_count(parts * size * size).text, slice_quote(line).text);
    for (int64_t k = 0; k < size * size; k++) {
        double value[2] = {0};
        for (int part = 0; part < parts; part++)
            TRY(market_read_number(place, header, tally, slice_take_word(&line), &value[part]));
        const Entry entry = {first + k / size, first + k % size, value[0]};
        TRY(shape_check_diagonal(place, &header->shape, entry, value[1]));
        if (listing != NULL && (header->shape.mirror == 0 || entry.row >= entry.column))
            TRY(listing_append(place.error, listing, list, &entry, &value[1], 1));
    }
    return LAMINA_OK;
}

Appended amgx_appended_at(const MarketHeader *header, int64_t ordinal) {
    const int64_t past = ordinal - header->shape.entries - market_diagonal_blocks(header);
    const int64_t rhs_items = header->has_rhs ? 1 + header->shape.rows : 0;
    return past < rhs_items ? (Appended){false, past - 1} : (Appended){true, past - rhs_items - 1};
}

Status amgx_check_length(Place place, const MarketHeader *header, Appended appended, Slice line) {
    const int64_t wanted = appended.is_guess ? header->shape.columns : header->shape.rows;
    int64_t length = 0;
    if (word_to_integer(slice_trim(line), &length) && length == wanted)
        return LAMINA_OK;
    return FAIL_AT(
        place,
        "expected %s, the length of the \"%s\" that the AMGX line announces, and found %s; put the length on "
        "a line of its own, and check the count of entries in the size line",
        text_count(wanted).text, appended.is_guess ? "solution" : "rhs", slice_quote(line).text);
}
