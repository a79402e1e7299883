/* A vector as bare columns of numbers, as NumPy, MATLAB and spreadsheets save one. */
#ifndef LAMINA_IO_MARKET_TABLE_H
#define LAMINA_IO_MARKET_TABLE_H

#include "io/market/header.h"

/* In a vector, a title that was in fact a damaged number leaves the table a row short, so it cannot pass unnoticed. */
enum { MOST_TITLE_LINES = 4 };

/* Text that does not begin like a number, and has no cell that is one. A data frame leaves the cell above its index
 * empty, and may number its columns. */
bool table_is_title(Slice cells);

/* Those in the stream's window. */
Slice table_whole_lines(const Stream *stream);

/* Works out the separator and the columns from the start of `stream`, which follows line number `lines`, and passes
 * over a title. The table is to have `length` rows, or to be one row of that many. */
Status table_read_header(Error *error, Stream *stream, int64_t lines, int64_t length, MarketHeader *header);

#endif
