/* The header of one of hypre's IJ files, each of which holds one rank's rows of a matrix or a vector.
 *
 *   text matrix    its first and last row and column; then ROW COLUMN VALUE on each line
 *   text vector    its first and last row; with several columns, a line that begins with their count; then ROW VALUE...
 *   binary matrix  11 words; then each entry's row, each entry's column, and each entry's value
 *   binary vector  8 words; then the values
 *
 * Words have 8 bytes, and every binary number is little-endian. */
#ifndef LAMINA_IO_HYPRE_PART_H
#define LAMINA_IO_HYPRE_PART_H

#include "io/text/stream.h"
#include "sparse/assembly/entries.h"

typedef struct PartForm {
    bool is_binary;
    bool is_vector;
} PartForm;

typedef struct IjPart {
    PartForm form;
    IndexRange rows;
    IndexRange columns; /* a matrix's diagonal block, or from 0 those of a vector */
    int64_t lines;      /* text: of the header */
    bool is_complex;    /* text */
    /* The rest are for a binary part. */
    int64_t header_bytes;
    int32_t index_bytes;
    int32_t value_bytes;
    int64_t entries;
    int64_t all_rows, all_columns, all_entries; /* of all parts */
    bool by_columns;
} IjPart;

/* Whether a file that begins so is a part. A vector in text looks much like a table, so it must also be `numbered` in
 * its name, or have the `length` that is wanted; that is -1 for a matrix. */
bool part_begins(Slice start, bool numbered, int64_t length, PartForm *form);

/* Leaves the stream at a text's first entry, or at the start of a binary part. */
Status part_read_header(Error *error, Stream *stream, PartForm form, IjPart *part);

#endif
