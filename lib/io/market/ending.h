/* The end of a Matrix Market file or a table, which the count of entries cannot vouch for. */
#ifndef LAMINA_IO_MARKET_ENDING_H
#define LAMINA_IO_MARKET_ENDING_H

#include "io/market/header.h"
#include "io/read/input.h"

/* On rank 0, once all `lines` are read: refuses a file that is cut within its last number. */
Status market_check_ending(Job *job, const Input *input, const MarketHeader *header, int64_t lines);

#endif
