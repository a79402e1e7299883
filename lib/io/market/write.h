/* Writing Matrix Market files whose digits read back exactly. Both functions are collective. */
#ifndef LAMINA_IO_MARKET_WRITE_H
#define LAMINA_IO_MARKET_WRITE_H

#include "io/output.h"
#include "io/write/compress.h"
#include "sparse/matrix.h"
#include "sparse/vector.h"

Status market_write_array(Job *job, Destination destination, Compression compression, const DistVector *vector);

/* Lists every stored entry, by rows. */
Status market_write_coordinates(Job *job, const char *path, Compression compression, const DistMatrix *matrix);

#endif
