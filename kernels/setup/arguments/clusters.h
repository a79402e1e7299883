/* Arguments of the kernels that search a graph breadth first, make a graph of its cells, and carry the parts of that
 * back to the rows. */
#ifndef LAMINA_SETUP_ARGUMENTS_CLUSTERS_H
#define LAMINA_SETUP_ARGUMENTS_CLUSTERS_H

#include "setup/arguments/rows.h"

/* Nodes of `block_size` places each. */
typedef struct NodePlaces {
    Rows a;
    int32_t block_size;
    const int32_t *place; /* of each row; NULL for its own number */
    int32_t *filled;      /* with that: the row in each place, plus one; or 0 */
    int32_t *leader;      /* of each row: its node's longest */
} NodePlaces;

/* One level of a breadth-first search: the places [head, tail) of the queue. */
typedef struct Frontier {
    NodePlaces nodes;
    int32_t *queue; /* of the nodes' leaders */
    int32_t head;
    int32_t tail;
    uint64_t *claim; /* on each node; 0 until it is reached */
    uint64_t *leads; /* for each item, a bit for every 64th nonzero: one of those has led the claims on its node */
    int64_t *first;  /* of each item's children in the next level */
    bool fills;
} Frontier;

enum { CHANGE_CHUNK = 32 };

/* An index and its new label. */
typedef struct LabelChange {
    int32_t index;
    int32_t label;
} LabelChange;

typedef struct Relabelling {
    int32_t *labels;
    const int32_t *next;
    const int32_t *send_index;
    int32_t sends;
    uint32_t *changed; /* a bit for each send */
    int64_t *first;    /* of each chunk's changes */
    LabelChange *changes;
} Relabelling;

typedef struct Contacts {
    Rows a;
    int32_t stride; /* one row in so many is sampled */
    const int32_t *cell;
    Rows found; /* for each sample: its row's length, its cell, and then other cells that it reaches */
} Contacts;

typedef struct Outlining {
    Rows a;
    const int32_t *leader;     /* or NULL */
    const int32_t *part_begin; /* the labels of a part are consecutive */
    int32_t parts;
    int32_t slack; /* the most that a row may lose by moving, in percent of its nonzeros */
    uint32_t salt;
    int32_t *label; /* of each column */
    int32_t *next;
    int32_t *is_inner; /* the row reached no other part when it last looked */
} Outlining;

typedef struct GroupOrder {
    const int64_t *begin; /* of each group's items in `member` */
    const int32_t *member;
    const int32_t *tie; /* or NULL */
    int64_t *keys;
    int32_t *place;
} GroupOrder;

#endif
