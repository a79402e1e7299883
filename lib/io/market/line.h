/* One line after the size line of a Matrix Market file. */
#ifndef LAMINA_IO_MARKET_LINE_H
#define LAMINA_IO_MARKET_LINE_H

#include "io/market/header.h"

/* What has been met so far. The fields add up over stretches of the file. */
typedef struct LineCounts {
    int64_t lines;
    int64_t items;
    Sides sides;
    int64_t commas;         /* values with a comma */
    int64_t decimal_commas; /* those of them where it cannot set off thousands */
    int64_t points;         /* positive once a value has had a point */
} LineCounts;

/* Empty if the line is blank or a comment. */
Slice market_line_content(const MarketHeader *header, Slice line);

/* Each of these reads what follows `tally` in any form that is allowed, and counts it, or says what is wrong with it.
 */

/* A number that is no item by itself. */
Status market_read_number(Place place, const MarketHeader *header, LineCounts *tally, Slice word, double *value);

/* One value among others on a line. */
Status market_read_value(Place place, const MarketHeader *header, LineCounts *tally, Slice word, double *value);

/* A line with one entry. Without `indexed`, it gets only its value. `imaginary` is 0 unless the file is complex. */
Status market_read_entry(Place place, const MarketHeader *header, bool indexed, LineCounts *tally, Slice line,
                         Entry *entry, double *imaginary);

/* Each writes its message: for what follows the last item, and for a file that ends before that. */
Status market_fail_surplus(Place place, const MarketHeader *header, Slice text);
Status market_fail_shortage(Place place, const MarketHeader *header, int64_t items);

#endif
