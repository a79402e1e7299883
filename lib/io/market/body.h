/* The entries of a Matrix Market file, read by all ranks and threads at once. */
#ifndef LAMINA_IO_MARKET_BODY_H
#define LAMINA_IO_MARKET_BODY_H

#include "io/market/header.h"
#include "io/read/input.h"
#include "io/read/reading.h"

/* Collective: reads the rest of `input` into the listings that the header calls for, and counts its `items`. The
 * message is that of the file's first fault, on any number of ranks. */
Status market_read_body(Reading *reading, Input *input, const MarketHeader *header, int64_t *items);

#endif
