/* The unknowns of one node: consecutive rows whose nonzeros lie in much the same columns. */
#ifndef LAMINA_GRAPH_NODES_H
#define LAMINA_GRAPH_NODES_H

#include "base/job.h"
#include "sparse/matrix.h"

#include "portable/kernel_table.h"

typedef struct DenseBlock {
    int32_t rows;
    double at[MAX_BLOCK_ROWS][MAX_BLOCK_ROWS];
} DenseBlock;

/* Of the block that begins at this local row. */
int32_t block_rows_at(const DistMatrix *matrix, int32_t row);

DenseBlock block_values(const Csr *csr, int32_t first, int32_t rows);

/* Collective: over a sample of the rows, the mean share that their block holds beside its diagonal. */
double blocks_coupling(const Job *job, const DistMatrix *matrix);

/* Collective: the unknowns of a node, where all have as many and no rank cuts one; else 1, or 2 in a complex matrix. */
int32_t block_size_find(const Job *job, const DistMatrix *matrix);

/* Local: whether every rank's rows are whole nodes of this size. */
bool ranks_keep_nodes(const Layout *rows, int32_t size);

#endif
