/* A matrix as a list of entries with no sizes: triplets, or Abaqus's node, dof, node, dof, value. */
#ifndef LAMINA_IO_MARKET_TRIPLETS_H
#define LAMINA_IO_MARKET_TRIPLETS_H

#include "io/market/header.h"
#include "io/read/input.h"
#include "io/read/reading.h"

/* Collective: reads the rest of `input`, and then works out the sizes and the numbering. */
Status triplets_read(Reading *reading, Input *input, const MarketHeader *header);

#endif
