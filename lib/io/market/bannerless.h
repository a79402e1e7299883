/* What a text without a banner is, by its first rows. */
#ifndef LAMINA_IO_MARKET_BANNERLESS_H
#define LAMINA_IO_MARKET_BANNERLESS_H

#include "io/market/header.h"

/* `stream` follows the line of `place`, and is left at the first entry. `length` is as for market_read_header(). */
Status bannerless_read_header(Place place, Stream *stream, int64_t length, MarketHeader *header);

#endif
