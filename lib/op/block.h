/* Dense products of the workspace's vectors, taken as matrices of all their columns. Small matrices are on the host,
 * row by row. */
#ifndef LAMINA_OP_BLOCK_H
#define LAMINA_OP_BLOCK_H

#include "op/workspace.h"

enum { MAX_GRAMS = 3, BLOCK_ITEMS = MAX_COLUMNS * MAX_COLUMNS };

typedef struct BlockSpace {
    Workspace *space;
    MatrixUnits units;
    Allocation partials;
    Allocation small; /* the Gram matrices, or the coefficients of a combination */
} BlockSpace;

/* What it takes of the device. */
int64_t block_space_bytes(const Device *device, WorkspaceShape shape);

/* Local. The caller destroys `block`, also after a failure. */
Status block_space_create(Workspace *space, BlockSpace *block);
void block_space_destroy(BlockSpace *block);

/* A vector, divided row by row by the diagonal if that has a handle. */
typedef struct BlockOperand {
    Buffer vector;
    Buffer diagonal;
} BlockOperand;

typedef struct BlockPair {
    BlockOperand u;
    Buffer v;
} BlockPair;

/* Collective: U'V for each of up to MAX_GRAMS pairs, one after the other in `grams`. NaN if a device has failed. */
void block_gram(BlockSpace *block, const BlockPair *pairs, int32_t count, double *grams);

/* Y = U C, or with FLAG_ADD Y += U C. */
void block_combine(BlockSpace *block, Buffer y, int32_t flags, BlockOperand u, const double *c);

/* The matrix units that the settings give to a kernel of `columns` columns. Only a preconditioner may be `inexact`. */
MatrixUnits block_units(const Device *device, int32_t columns, bool inexact);

#endif
