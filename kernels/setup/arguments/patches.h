/* Arguments of the kernels that find patches and pack them. */
#ifndef LAMINA_SETUP_ARGUMENTS_PATCHES_H
#define LAMINA_SETUP_ARGUMENTS_PATCHES_H

#include "portable/patch_format.h"
#include "portable/tile_format.h"
#include "setup/arguments/rows.h"

typedef struct RowSurvey {
    int32_t couplings; /* in owned columns */
    int32_t mirrored;  /* those whose mirror image has about their magnitude */
    bool is_stencil;   /* the next row has the same columns, plus one */
} RowSurvey;

typedef struct MirrorSurvey {
    Rows rows;
    RowSurvey *samples;
} MirrorSurvey;

enum { NO_CELL = -1, CELL_LINKS = 24, CELL_SLOTS = 256, MOST_CELL_NEIGHBOURS = CELL_SLOTS - 64, STRAY_CELL_NODES = 32 };

/* A cell is the few dozen nodes that are nearest to one seed. */
typedef struct Cell {
    int32_t nodes;
    int32_t links;
    int32_t neighbour[CELL_LINKS]; /* those with which it has the most couplings */
    uint16_t couplings[CELL_LINKS];
} Cell;

typedef struct CellScratch {
    int64_t list[CELL_SLOTS];
    uint32_t key[CELL_SLOTS];
    int32_t couplings[CELL_SLOTS];
    int32_t count;
    int32_t unused;
} CellScratch;

typedef struct CellSearch {
    Rows graph; /* a row for each node, with the first column of each of its blocks */
    int32_t block_size;
    int32_t spacing; /* the nodes for each seed; 0 where those without a cell are marked */
    int32_t first_cell;
    int32_t nodes;         /* that cells cover: the graph's rows, and perhaps its ghosts */
    int32_t longest_row;   /* a longer one is a hub's, which would hand one cell most of the graph; or 0 */
    uint32_t first_node;   /* the low bits of its global number */
    const int32_t *leader; /* the node whose cell each one takes, or NULL */
    int64_t *marks;
    int32_t *cell; /* of each node */
    int32_t *next;
    const int64_t *begin; /* of each cell's nodes in `member` */
    const int32_t *member;
    Cell *cells;
} CellSearch;

enum { HALO_SLOT_BITS = 14, BLOCK_OF_ZEROS = 0xffff, NO_STEP = 0xffff };

typedef enum BlockRole { BLOCK_LEFT_OUT, BLOCK_PLAIN, BLOCK_MIRRORED } BlockRole;

typedef struct PlannedPatch {
    SliceHeader header;
    bool boundary; /* reads a ghost column */
} PlannedPatch;

/* A stored block: its index, and its place in its row of the graph. */
typedef struct PatchItem {
    uint16_t index;
    uint16_t block;
} PatchItem;

typedef struct LaneEnds {
    uint16_t first_row;
    uint16_t closing_step; /* or NO_STEP */
} LaneEnds;

/* Of items [next, end) of a lane's row, those before `split` are mirrored. All count from the lane's first item. */
typedef struct LaneProgress {
    uint16_t next;
    uint16_t split;
    uint16_t end;
    uint16_t row;
    uint16_t target; /* the node that it asks for, or NO_PATCH_ROW */
    uint16_t pick;   /* the item that it would then take */
    uint16_t steps;  /* up to its last */
    uint16_t closes; /* it has yet to */
} LaneProgress;

typedef struct StepScratch {
    LaneProgress lanes[PATCH_LANES];
    int32_t claims[MOST_PATCH_NODES];
    int32_t steps;
    int32_t unused;
} StepScratch;

typedef struct Patching {
    Rows rows;
    Rows graph; /* as in CellSearch */
    int32_t form;
    int32_t lanes;
    int32_t room;         /* the most nodes of a patch, with its own counted twice */
    const int32_t *patch; /* of each node */
    const int64_t *begin; /* of each patch's nodes in `member` */
    int32_t *member;
    uint16_t *local;     /* each node's place in its patch */
    int32_t *halos;      /* `room` nodes for each patch */
    double *diagonal;    /* the magnitude, for each row */
    uint8_t *role;       /* of each block of the graph */
    int64_t *first_item; /* of each member */
    PatchItem *items;
    uint16_t *step; /* of each item; this and the next only with several lanes */
    LaneEnds *ends;
    PlannedPatch *patches;
    int32_t value_bytes;
    double scale;
    uint8_t *payload;
} Patching;

#endif
