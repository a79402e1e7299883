/* One slice: choosing its narrowest index, and writing its payload. */
#ifndef LAMINA_SPARSE_TILES_SLICE_H
#define LAMINA_SPARSE_TILES_SLICE_H

#include "sparse/tiles/packed.h"
#include "sparse/tiles/value_codes.h"

enum {
    MAX_SHORT_ROW = 256,             /* longer rows are dealt round a slice of their own */
    MAX_PATTERN = 2 * MAX_SHORT_ROW, /* a pattern may hold offsets that its longest row lacks */
    PIECE_ENTRIES = 32 * SLICE_ROWS
};

/* What all slices of a matrix share. */
typedef struct SliceFormat {
    const Csr *csr;
    const ValueCodes *codes; /* NULL for values in full */
    const Hubs *hubs;
    bool paired;
    bool index_compression;
    bool single; /* values in full are floats */
    double scale;
} SliceFormat;

typedef struct Slice {
    SliceHeader header;
    bool boundary;       /* reads a ghost column */
    int32_t entries;     /* without padding */
    int64_t first_entry; /* for ROWS_ONE and ROWS_PIECE, whose entries are one run of the CSR */
} Slice;

/* Completes a slice of which the row kind, first_row and rows are set, and for a long row first_entry and entries.
 * `list` is read for ROWS_LISTED. Where the index width needs one, `pattern` gets header.length offsets, of at most
 * MAX_PATTERN. */
void slice_choose_index(const SliceFormat *format, const uint16_t *list, Slice *slice, int32_t *pattern);

static inline bool slice_has_pattern(const SliceHeader *header) {
    return SLICE_INDEX_WIDTH(*header) <= INDEX_NEAR;
}

int32_t slice_payload_bytes(const SliceFormat *format, const SliceHeader *header);

void slice_write(const SliceFormat *format, const Slice *slice, const uint16_t *list, const int32_t *pattern,
                 uint8_t *payload);

#endif
