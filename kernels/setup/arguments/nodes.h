/* Arguments of the kernels that find nodes and their components. */
#ifndef LAMINA_SETUP_ARGUMENTS_NODES_H
#define LAMINA_SETUP_ARGUMENTS_NODES_H

#include "setup/arguments/rows.h"

typedef struct PatternSketch {
    uint64_t bits[2];
} PatternSketch;

/* In how many of a row's columns, in percent, another of its node may differ; those of neighbouring nodes differ in
 * about 100. Linear elements on a regular mesh drop so many zeros that they are only akin. */
typedef enum Likeness { ROWS_SAME = 0, ROWS_ALIKE = 30, ROWS_AKIN = 57, ROWS_NEAR = 70 } Likeness;
#define MOST_DIFFERING_COLUMNS(likeness, length) ((length) < 100 ? (likeness) * (length) / 100 : (likeness))

typedef struct NodeSearch {
    Rows a;
    int64_t first;
    const int64_t *ghost;
    int32_t columns; /* among which a row's node is looked for */
    int32_t block_size;
    int32_t likeness;
    const int32_t *is_constraint; /* for each column, or NULL. Such a row joins no group, and no pattern. */
    uint32_t *hash;               /* this and the next two are for each column */
    int32_t *twins;
    PatternSketch *sketch;
    int32_t *nearest; /* the column of the row that differs least; NULL unless rows are only akin */
    int32_t *leader;  /* the column of the node's first row */
    int32_t *size;
} NodeSearch;

enum { NO_COMPONENT = -1, MAX_GROUP_ROWS = 32 };

typedef enum GroupCount { COUNT_WHOLE_ROWS, COUNT_SHORT_ROWS, COUNT_SHORT_NONZEROS, GROUP_COUNTS } GroupCount;

/* A group is the rows with one leader: a node, a part of one, or several that have the same neighbours. It has its
 * leader's number, and is regular if it is exactly one node. */
typedef struct Grouping {
    Rows a;
    int32_t block_size;
    const int32_t *leader;
    const double *fields;         /* or NULL */
    const int32_t *is_constraint; /* for each column, or NULL */
    int64_t *begin;               /* of each group's rows in `member` */
    int32_t *member;
    int64_t *first;     /* each group's first place */
    int32_t *component; /* for each column */
    int32_t *voted;     /* at first, how many rows each group has been dealt */
    int32_t *place;
    int32_t counted;     /* a GroupCount */
    const int32_t *list; /* of groups, of which the regular ones vote; without one the irregular ones do */
} Grouping;

/* In the tally of a vote, below the groups that have changed. */
enum { VOTER_BITS = 32 };

/* An orientation numbers an order of a node's two or three rows, in which row ORIENTED() is that component. Each
 * takes three octal digits. */
enum { MAX_ORIENTED_SIZE = 3, NOT_ORIENTED = -1, NEVER_ORIENTED = -2, OUTSIDE_NODES = -3, LEAD_UNITS = 1 << 30 };
#define ORIENTATIONS(block_size) ((block_size) == 2 ? 2 : 6)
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

#endif
