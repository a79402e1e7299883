/* AMGX's additions to Matrix Market: a comment line of keywords, and diagonal blocks and vectors after the entries. */
#ifndef LAMINA_IO_MARKET_AMGX_H
#define LAMINA_IO_MARKET_AMGX_H

#include "io/market/line.h"
#include "io/read/listing.h"

/* Does nothing unless the comment is AMGX's. */
Status amgx_read_comment(Place place, Slice line, MarketHeader *header);

/* Once the sizes are known: refuses keywords that do not suit them. */
Status amgx_check_sizes(Place place, MarketHeader *header);

/* Of the diagonal blocks, as far as they are not mirror images. */
int64_t amgx_diagonal_entries(const MarketHeader *header);

/* The line of the next diagonal block, row by row. `listing` may be NULL. */
Status amgx_read_block(Place place, const MarketHeader *header, LineCounts *tally, Slice line, const Listing *listing,
                       int list);

/* What stands at one place after those blocks. */
typedef struct Appended {
    bool is_guess;
    int64_t row; /* -1 for the vector's length */
} Appended;

Appended amgx_appended_at(const MarketHeader *header, int64_t ordinal);

Status amgx_check_length(Place place, const MarketHeader *header, Appended appended, Slice line);

#endif
