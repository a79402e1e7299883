/* A vector as bare columns of numbers, as NumPy, MATLAB and spreadsheets save one. */
#ifndef LAMINA_IO_MARKET_TABLE_H
#define LAMINA_IO_MARKET_TABLE_H

#include "io/market/header.h"

/* Works out the separator and the columns from the start of `stream`, which follows line number `lines`, and passes
 * over a title. The table is to have `length` rows, or to be one row of that many. */
Status table_read_header(Error *error, Stream *stream, int64_t lines, int64_t length, MarketHeader *header);

#endif
