/* What precedes the entries of a Matrix Market file, or stands in for that in a file of bare numbers. */
#ifndef LAMINA_IO_MARKET_HEADER_H
#define LAMINA_IO_MARKET_HEADER_H

#include "io/read/shape.h"
#include "io/text/stream.h"

typedef enum MarketField { MARKET_REAL, MARKET_INTEGER, MARKET_PATTERN, MARKET_COMPLEX } MarketField;

/* What the first column of a bare table is taken for. An index is not among the shape's columns. */
typedef enum FirstColumn {
    FIRST_COLUMN_VECTOR,
    FIRST_COLUMN_COUNTING_VECTOR, /* it counts the rows, but is written like the others */
    FIRST_COLUMN_ASSUMED_INDEX,
    FIRST_COLUMN_HEADED_INDEX
} FirstColumn;

/* All but the first have the comments and separators of a table. */
typedef enum Dialect { DIALECT_MARKET, DIALECT_TRIPLETS, DIALECT_ABAQUS, DIALECT_HYPRE } Dialect;

/* What was made of a file that does not say, as bits. */
enum { ASSUMED_BANNER = 1, ASSUMED_FIELD = 2, ASSUMED_ARRAY = 4, ASSUMED_LENGTH = 8 };

/* A first line of three whole numbers, which is an entry or the sizes. */
typedef struct Leading {
    int64_t line; /* 0 if there is none */
    int64_t row;
    int64_t column;
    int64_t value;
    bool is_integer; /* the value is written as one */
} Leading;

typedef struct MarketHeader {
    Shape shape; /* as the file has it; an array is listed column by column */
    Dialect dialect;
    MarketField field;
    unsigned assumed;
    bool vector;          /* one column, which the entries do not name */
    bool transposed;      /* one row, to be read as a column */
    bool bare;            /* no banner and no size line: a dense table, listed row by row */
    bool declares_rows;   /* such a table does; else they are the matrix's */
    bool may_give_length; /* its first value may be its length, for which `shape` has room */
    bool uncounted;       /* the entries are as many as there are, and `shape` has only a limit */
    bool labelled;        /* an index is a node and a degree of freedom */
    char separator;       /* between the cells of a line, or 0 for white space */
    bool refuses_commas;  /* even decimal ones */
    FirstColumn first_column;
    int64_t last_title;   /* the last line of a bare table that was passed over as text, or 0 */
    int64_t base;         /* the first index */
    int64_t column_shift; /* from that to the first column index */
    int64_t first_row;    /* of the listing, where a table is a part of it */
    Leading leading;
    int64_t block_size;                    /* from an ISTL_STRUCT line, or 0 */
    int64_t amgx_block_size;               /* or 0 */
    bool has_diagonal, has_rhs, has_guess; /* after the entries */
    int64_t lines;                         /* before the first entry */
} MarketHeader;

/* Of entries that have so many numbers after their indices. */
static inline MarketField market_field_of(int numbers) {
    return numbers == 0 ? MARKET_PATTERN : numbers == 2 ? MARKET_COMPLEX : MARKET_REAL;
}

/* Stars that go on are a number that Fortran could not print. */
static inline bool abaqus_is_comment(Slice line) {
    return slice_length(line) >= 2 && line.begin[0] == '*' && line.begin[1] == '*' &&
           (slice_length(line) == 2 || line.begin[2] != '*');
}

static inline bool market_has_index(const MarketHeader *header) {
    return header->first_column >= FIRST_COLUMN_ASSUMED_INDEX;
}

/* A symmetric array lists its lower triangle, and a skew-symmetric one leaves out the diagonal too. */
int64_t market_entries_before_column(const Shape *shape, int64_t column);

/* The row and column of a dense file's value number `ordinal`, all from 0. */
Entry market_array_place(const MarketHeader *header, int64_t ordinal);

/* The place of the value after the one at `place`. */
static inline Entry market_array_next(const MarketHeader *header, Entry place) {
    const Shape *shape = &header->shape;
    if (header->bare)
        return place.column + 1 < shape->columns ? (Entry){place.row, place.column + 1, 0.0}
                                                 : (Entry){place.row + 1, 0, 0.0};
    if (place.row + 1 < shape->rows)
        return (Entry){place.row + 1, place.column, 0.0};
    return (Entry){shape->mirror == 0 ? 0 : place.column + 1 + (shape->mirror < 0), place.column + 1, 0.0};
}

/* Whether a line may hold several values. In an array of several rows and columns, they would look like a row and be
 * read as a part of a column. */
static inline bool market_has_runs(const MarketHeader *header) {
    const Shape *shape = &header->shape;
    return header->bare || (shape->dense && !shape->is_complex && (shape->rows == 1 || shape->columns == 1));
}

static inline int64_t market_diagonal_blocks(const MarketHeader *header) {
    return header->has_diagonal ? header->shape.rows / header->amgx_block_size : 0;
}

/* The entries, and the diagonal blocks and the lengths and values of the vectors that follow them. */
static inline int64_t market_items(const MarketHeader *header) {
    const Shape *shape = &header->shape;
    return shape->entries + market_diagonal_blocks(header) + (header->has_rhs ? 1 + shape->rows : 0) +
           (header->has_guess ? 1 + shape->columns : 0);
}

#endif
