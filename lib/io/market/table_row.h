/* The cells of one line of a bare table. */
#ifndef LAMINA_IO_MARKET_TABLE_ROW_H
#define LAMINA_IO_MARKET_TABLE_ROW_H

#include "io/text/stream.h"

/* A line without the empty cells at its end. It is empty if the line is blank or a comment. */
Slice table_cells(Slice line, char separator);

/* Takes the first cell off cells that are not empty, without its quotes. */
Slice table_take_cell(Slice *cells, char separator);

/* Takes lines off `text` until one has cells, and returns those. They are empty if none has. */
Slice table_next_row(Slice *text);

int64_t table_count_cells(Slice cells, char separator);

#endif
