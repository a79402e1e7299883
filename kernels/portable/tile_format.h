/* The packed matrix, as both the packer and the kernels see it.
 *
 * Rows are packed in slices of 64, column by column, padded with zeros to the slice's length. A tile is the run of
 * slices that one group of threads multiplies. A slice's payload holds, in this order,
 *
 *     rows     64 x uint16                     only for ROWS_LISTED
 *     values   length x 64 reals, or floats in a narrow matrix, or one-byte codes into the matrix's table of values
 *     indices  length x 64 items of the slice's index width
 *
 * In the plain order, item (column j, position p) of a plane is at j * 64 + p. In the paired order, for GPUs, lane l
 * takes positions l and l + 32 and finds them side by side, so that one load fetches both; planes of single bytes
 * also put four columns side by side, and are padded to a multiple of four columns.
 *
 * In a block form a position is a node of `block_size` consecutive rows, and `first_row` and the list count nodes. An
 * index, INDEX_STEP or INDEX_FULL, is the first of a block's `block_size` consecutive columns. The block's values lie
 * in the next FORM_PLANES columns of the values, row by row, and are never codes. No slice is ROWS_ONE or ROWS_PIECE.
 */
#ifndef LAMINA_PORTABLE_TILE_FORMAT_H
#define LAMINA_PORTABLE_TILE_FORMAT_H

enum {
    SLICE_ROWS = 64,
    SLICE_LANES = 32,
    BYTE_COLUMNS = 4,   /* columns side by side in a plane of bytes */
    PAYLOAD_UNIT = 128, /* every payload starts on a multiple of this */
    MAX_VALUE_CODES = 256
};

/* All slices of a matrix have one form. */
enum TileForm {
    FORM_SCALAR = 0,
    FORM_COMPLEX = 1, /* [p q; -q p] in an even column, of which the first row is stored */
    FORM_2X2 = 2,
    FORM_3X3 = 3,
    MAX_FORM_SIZE = 3
};

#define FORM_SIZE(form) ((form) == FORM_SCALAR ? 1 : (form) == FORM_3X3 ? 3 : 2)
#define FORM_PLANES(form) ((form) == FORM_COMPLEX ? 2 : FORM_SIZE(form) * FORM_SIZE(form))
/* Where row i of a block finds its value k, and whether with the opposite sign. */
#define FORM_PLANE(form, i, k) ((form) == FORM_COMPLEX ? (i) ^ (k) : (i)*FORM_SIZE(form) + (k))
#define FORM_NEGATES(form, i, k) ((form) == FORM_COMPLEX && (i) > (k))

/* Bytes of index per nonzero. */
enum IndexWidth {
    INDEX_DIAGONAL = 0, /* column = pattern[j] + row */
    INDEX_NEAR = 1,     /* column = pattern[j] + row + byte */
    INDEX_STEP = 2,     /* column = the position's previous column + step, starting from the header's `base` */
    INDEX_FULL = 4
};

/* What the 64 positions of a slice stand for. */
enum RowKind {
    ROWS_CONSECUTIVE = 0, /* rows first_row, first_row + 1, ... */
    ROWS_LISTED = 1,      /* rows first_row + list[p], sorted by length to save padding */
    ROWS_ONE = 2,         /* the nonzeros of long row first_row, dealt round the positions */
    ROWS_PIECE = 3,       /* likewise for a piece of a longer row, whose sum goes to piece_sums[first_row] */
    ROWS_PATCH = 4        /* no slice but a patch, as are all the others: see patch_format.h */
};

typedef struct SliceHeader {
    uint32_t payload; /* in PAYLOAD_UNITs from the start of the matrix */
    int32_t first_row;
    int32_t base; /* where the pattern starts in the table of patterns; for INDEX_STEP, a column */
    uint16_t length;
    uint8_t rows; /* positions in use */
    uint8_t kind; /* IndexWidth + 16 * RowKind */
} SliceHeader;

/* A row that is cut into several ROWS_PIECE slices. */
typedef struct SplitRow {
    int32_t row;
    int32_t first_piece;
    int32_t pieces;
} SplitRow;

#define SLICE_INDEX_WIDTH(header) ((header).kind & 15)
#define SLICE_ROW_KIND(header) ((header).kind >> 4)
#define SLICE_SLOTS(header) (SLICE_ROW_KIND(header) == ROWS_PATCH ? (header).first_row : (header).length * SLICE_ROWS)
#define SLICE_LIST_BYTES(header) (SLICE_ROW_KIND(header) == ROWS_LISTED ? 2 * SLICE_ROWS : 0)
#define PLANE_BYTES(length, item_bytes)                                                                                \
    (((item_bytes) == 1 ? ((length) + BYTE_COLUMNS - 1) & -BYTE_COLUMNS : (length) * (item_bytes)) * SLICE_ROWS)

#endif
