/* Dense products of vectors, taken as matrices of all their columns. Small matrices are on the host,
 * row by row. */
#ifndef LAMINA_OP_BLOCK_H
#define LAMINA_OP_BLOCK_H

#include "op/frame.h"

enum { BLOCK_ITEMS = MAX_RHS * MAX_RHS };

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
void block_gram(Frame *frame, const BlockPair *pairs, int32_t count, double *grams);

/* Y = U C, or with FLAG_ADD Y += U C. */
void block_combine(Frame *frame, Buffer y, int32_t flags, BlockOperand u, const double *c);

/* The matrix units that the settings give to a kernel of `columns` columns. Only a preconditioner may be `inexact`. */
MatrixUnits block_units(const Device *device, int32_t columns, bool inexact);

#endif
