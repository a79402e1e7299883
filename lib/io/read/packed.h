/* A matrix as binary arrays, in any of the schemes of NumPy, SciPy, MATLAB and hypre. */
#ifndef LAMINA_IO_READ_PACKED_H
#define LAMINA_IO_READ_PACKED_H

#include "io/read/array.h"
#include "io/read/listing.h"

typedef enum Scheme { SCHEME_DENSE, SCHEME_COO, SCHEME_COMPRESSED, SCHEME_DIAGONALS } Scheme;

/* The major index is the row's, unless `by_columns`. */
typedef struct Packed {
    Scheme scheme;
    bool by_columns;
    int64_t rows;
    int64_t columns;
    BinaryArray values;
    BinaryArray imaginary; /* where those parts lie apart */
    BinaryArray major;     /* each value's index, the pointers of a compressed scheme, or the offsets of diagonals */
    BinaryArray minor;
    int64_t block[2];  /* compressed: the rows and columns of the values that share an index; 0 means 1 */
    int64_t base[2];   /* COO: the first row index and column index */
    bool interleaved;  /* diagonals: the values lie column by column */
    int64_t first_row; /* dense: of the listing, where this is a part of it */
} Packed;

Shape packed_shape(const Packed *packed);

/* Collective: checks the arrays and appends their entries. A single row goes into a listing of one column as that
 * column. The message is that of the first fault, on any number of ranks. */
Status packed_list(Job *job, const char *path, const Packed *packed, Listing *listing);

#endif
