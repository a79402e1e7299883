/* Writing Matrix Market files and tables whose digits read back exactly. Every function is collective. */
#ifndef LAMINA_IO_MARKET_WRITE_H
#define LAMINA_IO_MARKET_WRITE_H

#include "io/output.h"
#include "io/write/compress.h"
#include "sparse/matrix.h"
#include "sparse/vector.h"

Status market_write_array(Job *job, Destination destination, Compression compression, const DistVector *vector);

/* A line for each row, without a heading. A complex number takes two cells. */
Status market_write_table(Job *job, Destination destination, Compression compression, char separator,
                          const DistVector *vector);

/* Lists every stored entry, by rows. */
Status market_write_coordinates(Job *job, const char *path, Compression compression, const DistMatrix *matrix);

#endif
