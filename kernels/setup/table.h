/* What the host and the set-up kernels agree on: the list of kernels and their arguments. Pointers are addresses on the
 * device that runs them. */
#ifndef LAMINA_SETUP_TABLE_H
#define LAMINA_SETUP_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "portable/tile_format.h"

/* X(function, type of its arguments) */
#define SETUP_TABLE(X)                                                                                                 \
    X(clear_words, Words)                                                                                              \
    X(gather_words, Words)                                                                                             \
    X(store_reals, Reals)                                                                                              \
    X(sum_chunks, Scan)                                                                                                \
    X(scan_chunks, Scan)                                                                                               \
    X(mark_boundary_rows, RowChoice)                                                                                   \
    X(list_marked_rows, RowChoice)                                                                                     \
    X(invert_list, RowChoice)                                                                                          \
    X(select_rows, RowChoice)                                                                                          \
    X(examine_rows, Examination)                                                                                       \
    X(merge_summaries, Examination)                                                                                    \
    X(unpack_rows, Unpacking)                                                                                          \
    X(merge_nodes, NodeMerge)                                                                                          \
    X(mark_kept_columns, Permuting)                                                                                    \
    X(measure_permuted_row, Permuting)                                                                                 \
    X(fill_permuted_row, Permuting)                                                                                    \
    X(hash_pattern, NodeSearch)                                                                                        \
    X(find_twins, NodeSearch)                                                                                          \
    X(sketch_pattern, NodeSearch)                                                                                      \
    X(find_alike, NodeSearch)                                                                                          \
    X(vote_components, ComponentVote)                                                                                  \
    X(propose_orientations, Orienting)                                                                                 \
    X(accept_orientations, Orienting)                                                                                  \
    X(invert_diagonal, Diagonal)                                                                                       \
    X(carry_magnitudes, Magnitudes)                                                                                    \
    X(lanczos_start, Lanczos)                                                                                          \
    X(lanczos_multiply, Lanczos)                                                                                       \
    X(lanczos_subtract, Lanczos)                                                                                       \
    X(find_heaviest, Coarsening)                                                                                       \
    X(find_links, Coarsening)                                                                                          \
    X(spread_keys, Coarsening)                                                                                         \
    X(decide_roots, Coarsening)                                                                                        \
    X(mark_roots, Coarsening)                                                                                          \
    X(number_roots, Coarsening)                                                                                        \
    X(join_aggregates, Coarsening)                                                                                     \
    X(localize_aggregates, AggregateNumbers)                                                                           \
    X(place_near_nullspace, Prolongation)                                                                              \
    X(factor_gram, Prolongation)                                                                                       \
    X(finish_prolongator, Prolongation)                                                                                \
    X(count_terms, SparseProduct)                                                                                      \
    X(count_product, SparseProduct)                                                                                    \
    X(fill_product, SparseProduct)                                                                                     \
    X(fill_block_product, SparseProduct)                                                                               \
    X(count_columns, Transposition)                                                                                    \
    X(deal_entries, Transposition)                                                                                     \
    X(fill_transpose, Transposition)                                                                                   \
    X(spread_dense, Elimination)                                                                                       \
    X(eliminate, Elimination)                                                                                          \
    X(collect_values, ValueSurvey)                                                                                     \
    X(find_wide_value, ValueSurvey)                                                                                    \
    X(sample_nodes, BlockCover)                                                                                        \
    X(count_blocks, BlockCover)                                                                                        \
    X(list_blocks, BlockCover)                                                                                         \
    X(cut_window, Tiling)                                                                                              \
    X(order_window, Tiling)                                                                                            \
    X(cut_ordered_window, Tiling)                                                                                      \
    X(measure_slice, Tiling)                                                                                           \
    X(sample_columns, Tiling)                                                                                          \
    X(write_positions, Tiling)                                                                                         \
    X(write_nodes, Tiling)

enum { MAX_BLOCK_SIDE = 8, SCAN_CHUNK = 64, NO_AGGREGATE = -1 };

/* Block rows. Nonzero e is `height` by `width` values, row by row, in block column column[e]. A kernel that makes rows
 * runs twice: without `column` it leaves each row's length in `begin`, and after a scan of those it fills them. */
typedef struct Rows {
    int64_t *begin;
    int32_t *column;
    double *value;
    int32_t count;
    int32_t height;
    int32_t width;
} Rows;

/* A rank's own rows, and then those that it has from other ranks. */
typedef struct StackedRows {
    Rows own;
    Rows received;
} StackedRows;

typedef struct Words {
    uint32_t *to;
    const uint32_t *from;
    const int32_t *index;
    int32_t item_words;
} Words;

typedef struct Reals {
    void *to;
    const double *from;
    double scale;
    bool single;
} Reals;

typedef struct Scan {
    int64_t *items;
    int64_t count;
    int64_t *chunks;
} Scan;

enum { COUNT_ASYMMETRY, COUNT_POSITIVE, COUNT_NEGATIVE, COUNT_EMPTY, COUNT_OUTWEIGHED, COUNT_UNBALANCED, ROW_COUNTS };
enum { SIZE_SKEW, SIZE_COMPLEX_SKEW, SIZE_BESIDE_DIAGONAL, ROW_SIZES };
/* A least value is kept as the most of its negative. */
enum {
    MOST_NORM,
    LEAST_NORM,
    MOST_DIAGONAL,
    LEAST_DIAGONAL_VALUE,
    MOST_LENGTH,
    LEAST_LENGTH,
    MOST_LARGEST,
    LEAST_LARGEST,
    MOST_SCALE,
    LEAST_SCALE,
    MOST_REACH,
    MOST_SCALED_NORM,
    LEAST_COUPLING,
    ROW_EXTREMES
};

/* What some rows show of their matrix. */
typedef struct RowSummary {
    uint64_t counts[ROW_COUNTS];
    double sizes[ROW_SIZES];
    double extremes[ROW_EXTREMES];
} RowSummary;

/* Of the `count` rows, or summaries in `from`, an item takes every `parts`th. */
typedef struct Examination {
    Rows rows;
    int64_t first_row; /* this rank's, in the whole matrix */
    int64_t first_column;
    int32_t owned_columns;
    const int64_t *ghost;
    bool is_complex;
    double *row_scales; /* may be NULL */
    const RowSummary *from;
    RowSummary *to;
    int64_t count;
    int64_t parts;
} Examination;

typedef struct RowChoice {
    Rows from;
    int32_t owned_columns;
    int64_t *marks;
    int32_t *list;
    int32_t *place; /* for each column: one more than its new number, or 0 where it is dropped */
    Rows to;
} RowChoice;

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

typedef struct NodeMerge {
    Rows from;
    int32_t owned_columns;
    const int32_t *ghost_place; /* of each ghost column: its node's column times the side, plus its place in the node */
    Rows to;
} NodeMerge;

enum { PADDING_ROW = -1, MAX_RANKED_ROW = 512, RANKED_AT_ONCE = 16 };

typedef struct Permuting {
    StackedRows from;      /* those received have their new columns already */
    const int32_t *source; /* of each new row, or PADDING_ROW */
    int32_t *place;        /* for each column of from.own: whether it is kept, and later its new number */
    Rows to;
} Permuting;

/* A row's new columns in their old order, and where each of them goes. */
typedef struct RankedRow {
    int32_t key[MAX_RANKED_ROW];
    int32_t rank[MAX_RANKED_ROW];
    int64_t length;
} RankedRow;

typedef struct PatternSketch {
    uint64_t bits[2];
} PatternSketch;

/* Between two rows of one node. Neighbouring nodes of a mesh differ in about as many columns as either has. */
#define MOST_DIFFERING_COLUMNS(length) ((length) < 100 ? 3 * (length) / 10 : 30)

typedef struct NodeSearch {
    Rows a;
    int64_t first;
    const int64_t *ghost;
    int32_t columns; /* among which a row's node is looked for */
    int32_t block_size;
    uint32_t *hash; /* this and the next two are for each column */
    int32_t *twins;
    PatternSketch *sketch;
    int32_t *leader; /* the column of the node's first row */
    int32_t *size;
} NodeSearch;

enum { NO_COMPONENT = -1, MAX_GROUP_ROWS = 32 };

/* A group is the rows with one leader: a node, a part of one, or several that have the same neighbours. */
typedef struct ComponentVote {
    Rows a;
    int32_t block_size;
    const int32_t *leader;
    const int32_t *begin; /* of each leader's rows in `member` */
    const int32_t *member;
    const int32_t *list;
    const int32_t *component; /* for each column */
    int32_t *voted;
} ComponentVote;

/* An orientation numbers an order of a node's two or three rows, in which row ORIENTED() is that component. Each
 * takes three octal digits. */
enum { MAX_ORIENTED_SIDE = 3, NOT_ORIENTED = -1, NEVER_ORIENTED = -2, LEAD_UNITS = 1 << 30 };
#define ORIENTATIONS(side) ((side) == 2 ? 2 : 6)
#define ORIENTED(orientation, component)                                                                               \
    ((int32_t)(UINT64_C(0012102021120201210) >> (9 * (orientation) + 3 * (component)) & 3))

typedef struct Orienting {
    Rows a;
    int32_t *orientation; /* this and the next are for each column */
    int32_t *awake;       /* a neighbour has been oriented since the last proposal */
    int32_t *proposed;
    int32_t *lead; /* of that over the next best, as a share of the node's coupling; -1 if it has none */
    int32_t least_lead;
} Orienting;

typedef struct Diagonal {
    Rows a;
    double *magnitude; /* what a row's diagonal would be if nothing had cancelled in it */
    bool sets_magnitude;
    bool by_row_sum;
    double *inverse;
} Diagonal;

typedef struct Magnitudes {
    Rows restriction;
    const double *fine;
    double *coarse;
} Magnitudes;

/* A tally holds a sum of reals in units of one over this. */
#define TALLY_UNITS 17592186044416.0

typedef struct Lanczos {
    Rows a;
    const double *inverse;
    int64_t first_row;
    double *current;
    double *other; /* the vector before, and then the next */
    double scale;
    double factor;
} Lanczos;

typedef struct Coarsening {
    Rows a;
    float threshold;
    int64_t first; /* the global number of the rank's first node, or first aggregate */
    float *heaviest;
    uint8_t *link;
    uint32_t *key;
    uint32_t *near;
    int64_t *marks;
    int64_t *aggregate;
    int64_t *joined;
    bool only_mutual;
} Coarsening;

typedef struct AggregateNumbers {
    const int64_t *global;
    int32_t *local;
    int64_t first;
    int32_t owned;
    int32_t ghosts;
    const int64_t *ghost;
} AggregateNumbers;

typedef struct Prolongation {
    Rows rows;
    const int32_t *aggregate;
    double *near_nullspace; /* a block for each node; NULL for one vector that is all ones */
    double *inverse_factor;
    const double *inverse_diagonal;
    double damping; /* 0 where `rows` already hold the near-nullspace */
} Prolongation;

/* out = left right. With `aggregate`, the right factor is the tentative prolongator, which then has no rows. */
typedef struct SparseProduct {
    Rows left;
    StackedRows right;
    int32_t owned_columns;
    const int32_t *ghost_column; /* in `out`, of each ghost column of right.own */
    const int32_t *aggregate;
    const uint8_t *link;
    const double *near_nullspace;
    Rows out;
    bool repeats; /* a right row may hold a column more than once; only between single values */
    bool sorted;
    int32_t least; /* a launch takes the rows of `out` with more nonzeros than this, and at most `most` */
    int32_t most;
    int32_t slot_bits;
} SparseProduct;

/* The count of a row that has more nonzeros than a launch could hold. */
enum { ROW_OVERFLOWED = -1, MAX_LANES = 32 };

/* A team's scratch: a count, a list, and for each slot a key and so many values. */
static inline int64_t row_table_bytes(const SparseProduct *product, int32_t lanes, int32_t values) {
    return 8 * (1 + (int64_t)product->most + lanes) + ((4 + 8 * (int64_t)values) << product->slot_bits);
}

typedef struct Transposition {
    StackedRows from;
    int32_t *dealt;
    int64_t *source;
    Rows to;
} Transposition;

typedef struct Elimination {
    Rows from;
    const double *magnitude;
    int32_t pivot;
    const double *before;
    Rows to;
} Elimination;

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
} ValueSurvey;

enum { MAX_LONG_ROW = 1024, HUB_SAMPLE_STRIDE = 61 };
/* Sorting takes two counters of 16 bits for each class. Those of more classes lie in the team's scratch, since they
 * would outgrow a GPU thread's stack. */
enum { FEW_LENGTH_CLASSES = 128 };

typedef struct PackOptions {
    bool paired; /* the order of items within a plane */
    bool single; /* the device's reals are floats */
    bool narrow; /* values become floats even where that rounds them; not with value_compression */
    bool index_compression;
    bool value_compression; /* codes or floats, where they lose no bit */
    bool hubs;              /* are looked for, if index compression fails for most nonzeros */
    bool blocks;            /* a block form is taken where it saves bytes */
    bool blocks_fill_gpu;   /* and only where it leaves a GPU enough slices */
    double scale;           /* multiplies every value */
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
    int32_t side;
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

#define SETUP_ENUMERATOR(function, Arguments) SETUP_##function,
typedef enum SetupKernelId { SETUP_TABLE(SETUP_ENUMERATOR) SETUP_KERNEL_COUNT } SetupKernelId;

#define SETUP_MEMBER(function, Arguments) Arguments function;
typedef union SetupArguments {
    SETUP_TABLE(SETUP_MEMBER)
} SetupArguments;

/* What the items of a launch add up to. Integers give the same result in any order; the sum wraps. */
typedef struct Tally {
    uint64_t sum;
    uint64_t most;
} Tally;

/* On a GPU a group has this many threads, and its teams' scratch lies in local memory if that has room. */
enum { SETUP_GROUP_SIZE = 128, SETUP_LOCAL_BYTES = 48 << 10 };

typedef struct SetupLaunch {
    SetupKernelId kernel;
    int32_t lanes; /* of a team: a power of two up to MAX_LANES, and 1 on a CPU */
    int32_t teams; /* on a GPU, whole groups of them */
    int64_t items;
    int64_t scratch_bytes; /* of a team: a multiple of 8 */
    char *scratch;         /* for all teams; NULL where it is in local memory */
    Tally *tally;          /* may be NULL */
    SetupArguments arguments;
} SetupLaunch;

#endif
