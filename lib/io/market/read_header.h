/* Reading the banner, the comments and the size line of a Matrix Market file. */
#ifndef LAMINA_IO_MARKET_READ_HEADER_H
#define LAMINA_IO_MARKET_READ_HEADER_H

#include "io/market/header.h"

/* Leaves `stream` at the first entry. `length` is that of the vector to be read, which may then be bare, or -1. */
Status market_read_header(Error *error, Stream *stream, int64_t length, MarketHeader *header);

const char *market_field_name(const MarketHeader *header);

#endif
