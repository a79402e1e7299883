/* The quick path through a Matrix Market file. It takes the lines that are plainly written and plainly right, and
 * leaves any other to market/line.h, which alone decides what is refused. */
#ifndef LAMINA_IO_MARKET_QUICK_H
#define LAMINA_IO_MARKET_QUICK_H

#include "io/market/line.h"

enum { BATCH_ENTRIES = 512 };

/* Those of a dense file have only their values. */
typedef struct LineBatch {
    int64_t count;
    Entry entry[BATCH_ENTRIES];
    double imaginary[BATCH_ENTRIES]; /* in a complex file */
} LineBatch;

/* Takes lines, as span_take_lines() gives them, until the batch is full or one needs care. */
void market_take_quickly(const MarketHeader *header, LineCounts *tally, Slice *lines, LineBatch *batch);

#endif
