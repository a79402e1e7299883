/* A table's first column, which may number the rows as data frames and spreadsheets do. */
#ifndef LAMINA_IO_MARKET_INDEX_COLUMN_H
#define LAMINA_IO_MARKET_INDEX_COLUMN_H

#include "io/market/header.h"

/* What the line above a table calls its first column. */
typedef enum Heading { HEADING_NONE, HEADING_INDEX, HEADING_OTHER } Heading;

/* A line that does not have `columns` cells is no heading. */
Heading index_column_heading(Slice line, char separator, int64_t columns);

/* Sets header->first_column and header->base from the table's first whole lines, by header->separator. Refuses a column
 * that is headed as an index and does not count the rows. */
Status index_column_detect(Place place, Slice rows, Heading heading, MarketHeader *header);

/* Whether the first cells of `rows` count from 0 or 1. */
bool index_column_counts(Slice rows, char separator);

/* Refuses a cell that is not the number of `row`, which counts from 0. */
Status index_column_check(Place place, const MarketHeader *header, Slice cell, int64_t row);

/* Says what was assumed of a first column that counts the rows. */
void index_column_report(const Job *job, const char *path, const MarketHeader *header);

#endif
