/* Arguments of the kernels that pack rows into tiles, and unpack them. */
#ifndef LAMINA_SETUP_ARGUMENTS_TILING_H
#define LAMINA_SETUP_ARGUMENTS_TILING_H

#include "portable/tile_format.h"
#include "setup/arguments/rows.h"

typedef struct Unpacking {
    const SliceHeader *slices;
    const int32_t *patterns;
    const double *code_values; /* NULL where values are stored in full */
    const uint8_t *payload;
    int32_t form;
    bool paired;
    bool narrow;
    Rows to;
} Unpacking;

/* A run of slices, whose payload begins at `from`. */
typedef struct Narrowing {
    const SliceHeader *slices;
    const uint32_t *places; /* of each one's new payload, and of the next one's, in PAYLOAD_UNITs */
    const uint8_t *from;
    uint8_t *to;
    int32_t planes; /* of doubles in each column of a slice; 0 where the values are copied as they are */
} Narrowing;

enum { CODE_SLOT_BITS = 10, CODE_SLOTS = 1 << CODE_SLOT_BITS };

/* Values are told apart by their bits. Code 0 is +0.0, the padding, whose bits also mark an empty slot. */
typedef struct CodeTable {
    uint64_t bits[CODE_SLOTS];
    uint8_t code[CODE_SLOTS];
} CodeTable;

typedef struct ValueSurvey {
    const double *values;
    int64_t count;
    int64_t parts;
    double scale;
    CodeTable *tables; /* one for each part, zero at first */
    double *distinct;  /* likewise MAX_VALUE_CODES values, by their codes */
    bool is_complex;   /* the values are complex numbers, whose imaginary parts need codes with both signs */
} ValueSurvey;

enum { MAX_LONG_ROW = 1024, HUB_SAMPLE_STRIDE = 61, LEAST_HUB_HITS = 6 };

typedef struct PackOptions {
    bool paired; /* the order of items within a plane */
    bool single; /* the device's reals are floats */
    bool narrow; /* values become floats even where that rounds them; not with value_compression */
    bool index_compression;
    bool value_compression;         /* codes or floats, where they lose no bit */
    bool hubs;                      /* are looked for, if index compression fails for most nonzeros */
    bool blocks;                    /* a block form is taken where it saves bytes */
    bool blocks_fill_gpu;           /* and only where it leaves a GPU enough slices */
    bool any_patches;               /* are taken wherever they fit, and not only where they pay */
    int32_t patch_bytes;            /* of local memory for one; 0 for none */
    int32_t least_patch_block_size; /* of the blocks with which they pay */
    int32_t least_patches;          /* that keep the device busy */
    double scale;                   /* multiplies every value */
} PackOptions;

typedef struct NodeCover {
    int32_t blocks;
    int32_t nonzeros;
    bool is_complex; /* all its blocks suit FORM_COMPLEX */
} NodeCover;

typedef struct BlockCover {
    Rows from;
    int32_t columns;
    int32_t owned_columns;
    int32_t block_size;
    bool aligned; /* blocks begin at multiples of their size, and the last may reach past the ghosts */
    NodeCover *samples;
    int32_t sample_count;
    Rows to; /* a row for each node, with the first column of each of its blocks */
} BlockCover;

/* How rows are grouped into slices. Sorting them by length saves padding, but scatters y and spreads the reads of x. */
typedef struct Slicing {
    int32_t window; /* the most rows that are sorted together, below 65,536 */
    /* With 0 every window is sorted. Otherwise rows keep their order, so that a slice's may share a pattern, and
     * are sorted only where that saves bytes: within this many, which divide a window, and then within the window. */
    int32_t trial_window;
    int32_t length_classes; /* that sorting tells apart */
    int32_t long_row;       /* a row with more nonzeros is dealt round a slice of its own, after its window's others */
    int32_t piece_nonzeros; /* and with more than these round several: a multiple of SLICE_ROWS */
} Slicing;

/* A slice while it is packed. The header of a piece names its row, and `base` is always a column. */
typedef struct PlannedSlice {
    SliceHeader header;
    uint32_t start;   /* of its list in `order`, of its pattern in `patterns`, or of its nonzeros in a long row */
    uint16_t padding; /* slots without a nonzero */
    bool boundary;    /* reads a ghost column */
} PlannedSlice;

/* What a team finds of a slice's rows. Each grows from zero. */
typedef struct SliceExtent {
    int32_t longest; /* its length times SLICE_ROWS, plus the positions after it */
    int32_t nonzeros;
    int32_t below_top; /* INT32_MAX less the lowest column */
    int32_t end;       /* past the highest */
    int32_t has_pattern;
    int32_t has_long_step;
} SliceExtent;

typedef struct Tiling {
    int32_t form;
    Rows from;    /* in a block form, a BlockCover's `to`, whose values mean nothing */
    Rows covered; /* and then its `from` */
    int32_t columns;
    int32_t owned_columns;
    Slicing slicing;
    PackOptions options;
    int32_t value_bytes;
    const CodeTable *codes;
    int32_t *hits;              /* of the sample, in each column */
    const uint16_t *hub_number; /* for each owned column, 1 + its place among the hubs, or 0; NULL without hubs */
    int32_t window;             /* of this launch */
    const int32_t *resorted;    /* the windows that it sorts anew; NULL where it takes all for the first time */
    int64_t order_start;        /* where its windows' rows start in `order` */
    int64_t *first_slice;       /* of each of its windows */
    int64_t *first_pattern;
    uint16_t *order;
    int32_t *patterns;
    PlannedSlice *slices;
    int32_t positions; /* that one item writes: a power of two */
    uint8_t *payload;
} Tiling;

#endif
