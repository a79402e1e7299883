#include "graph/nodes.h"

#include "base/integer.h"
#include "comm/sample.h"

#include "setup/arguments/algebra.h"

#include <math.h>

#define SETUP_FUNCTION static inline
#include "setup/row_likeness.h"

/* Neighbouring nodes of a mesh share about half of all their columns, and the unknowns of one node nearly all. */
static bool rows_are_alike(const Csr *csr, int32_t one, int32_t other) {
    for (; csr_is_deferred(csr); csr = csr->derivation->from) {
        const int32_t *source = csr->derivation->source;
        one = source != NULL ? source[one] : one;
        other = source != NULL ? source[other] : other;
        if (one == PADDING_ROW || other == PADDING_ROW) /* in a field's block, which has no declared nodes */
            return false;
    }
    const StoredColumns own = csr_stored_columns(csr, one), others = csr_stored_columns(csr, other);
    const int64_t shared = count_shared(own.begin, own.end, others.begin, others.end);
    return 10 * shared > 7 * ((own.end - own.begin) + (others.end - others.begin) - shared);
}

int32_t block_rows_at(const DistMatrix *matrix, int32_t row) {
    const Csr *csr = &matrix->local;
    if (matrix->node_rows > 0)
        return (int32_t)smaller(matrix->node_rows - row % matrix->node_rows, csr->rows - row);
    const int32_t unit = dist_matrix_rows_per_unknown(matrix);
    int32_t rows = unit;
    while (rows < MAX_BLOCK_ROWS && row + rows < csr->rows && rows_are_alike(csr, row, row + rows))
        rows += unit;
    return rows;
}

DenseBlock block_values(const Csr *csr, int32_t first, int32_t rows) {
    DenseBlock block = {.rows = rows};
    for (int32_t i = 0; i < rows; i++) {
        for (int32_t k = 0; k < csr_row_length(csr, first + i); k++) {
            const Nonzero at = csr_nonzero(csr, first + i, k);
            if (at.column >= first && at.column < first + rows)
                block.at[i][at.column - first] = at.value;
        }
    }
    return block;
}

/* Scaled by the diagonal from both sides, so that the units of the unknowns do not matter. */
static double row_coupling(const DenseBlock *block, int32_t i) {
    double sum = 0;
    for (int32_t j = 0; j < block->rows; j++)
        if (j != i && block->at[i][j] != 0)
            sum += fabs(block->at[i][j]) / sqrt(fabs(block->at[i][i])) / sqrt(fabs(block->at[j][j]));
    return fmin(sum, 1);
}

double blocks_coupling(const Job *job, const DistMatrix *matrix) {
    enum { STRETCHES = 16, STRETCH_ROWS = 120, UNIT = 1 << 20 };
    const Csr *csr = &matrix->local;
    int64_t rows = 0;
    int64_t coupling = 0;
    for (int32_t stretch = 0, row = 0; stretch < STRETCHES; stretch++) {
        row = (int32_t)larger(row, share_begin(csr->rows, stretch, STRETCHES) & -2);
        for (const int64_t end = smaller(row + STRETCH_ROWS, csr->rows); row < end;) {
            const DenseBlock block = block_values(csr, row, block_rows_at(matrix, row));
            for (int32_t i = 0; i < block.rows; i++)
                coupling += (int64_t)(UNIT * row_coupling(&block, i));
            row += block.rows;
            rows += block.rows;
        }
    }
    const int64_t all_rows = job_sum(job, rows);
    return (double)job_sum(job, coupling) / UNIT / (double)larger(all_rows, 1);
}

bool ranks_keep_nodes(const Layout *rows, int32_t size) {
    for (int rank = 1; rank <= rows->ranks; rank++)
        if (rows->begin[rank] % size != 0)
            return false;
    return true;
}

/* Collective: whether every rank's rows begin with a node of this size, and most of a sample of the nodes are blocks.
 * Fixed unknowns say little. */
static bool has_nodes_of(const Job *job, const DistMatrix *matrix, int32_t size) {
    enum { SAMPLES = 128 };
    const Layout *rows = &matrix->rows;
    if (!ranks_keep_nodes(rows, size))
        return false;
    int64_t lead = 0; /* of the blocks, which must be three times the others, or a third of the fixed ones */
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        const int32_t row = layout_own_index(rows, sample_node(rows, sample, size));
        if (row >= 0)
            lead += block_rows_at(matrix, row) >= size ? 3 : csr_row_length(&matrix->local, row) == 1 ? -1 : -9;
    }
    return job_sum(job, lead) > 0;
}

int32_t block_size_find(const Job *job, const DistMatrix *matrix) {
    const int32_t unit = dist_matrix_rows_per_unknown(matrix);
    int32_t size = MAX_BLOCK_ROWS;
    while (size > unit && !has_nodes_of(job, matrix, size))
        size -= unit;
    return size;
}
