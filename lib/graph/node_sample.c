#include "graph/node_sample.h"

#include "base/integer.h"
#include "base/memory.h"
#include "comm/sample.h"
#include "graph/nodes.h"
#include "sparse/row_order.h"

#include "setup/table.h"

enum { SAMPLES = 96, LONGEST_SAMPLE = 1024 };

/* Every rank has all of it. */
typedef struct Samples {
    int64_t begin[SAMPLES + 1];
    int64_t *column;    /* global, ascending within a sample */
    int32_t *differing; /* 1 more than the columns in which that column's row differs from the sample; 0 if too many */
} Samples;

static int64_t sampled_row(const DistMatrix *matrix, int32_t sample) {
    return sample_node(&matrix->rows, (uint64_t)sample + 1, 1);
}

static int64_t column_at(const DistMatrix *matrix, int32_t row, RowOrder order, int64_t place) {
    return dist_matrix_global_column(matrix, csr_column(&matrix->local, row, row_order_entry(order, place)));
}

static int32_t compare_row(const DistMatrix *matrix, int32_t row, const int64_t *columns, int64_t length) {
    const RowOrder order = row_order(matrix, row);
    const int64_t own = order.end - order.owned, most = MOST_DIFFERING_COLUMNS(ROWS_NEAR, length);
    if (llabs(own - length) > most)
        return 0;
    int64_t shared = 0;
    int64_t k = 0;
    for (int64_t next = 0; k < own && k - shared <= most; k++) {
        const int64_t column = column_at(matrix, row, order, k);
        while (next < length && columns[next] < column)
            next++;
        shared += next < length && columns[next] == column;
    }
    const int64_t differing = own + length - 2 * shared;
    return differing <= most ? 1 + (int32_t)differing : 0;
}

static bool may_be_in_node(const DistMatrix *matrix, const ConstraintTest *constraints, int32_t row) {
    return row >= 0 && (constraints == NULL || !row_is_constraint(matrix, *constraints, row));
}

/* A fixed unknown and a hub say nothing, and are left empty. */
static Status share_samples(Job *job, const DistMatrix *matrix, const ConstraintTest *constraints, Samples *samples) {
    int64_t *begin = samples->begin;
    for (int32_t sample = 0; sample < SAMPLES; sample++) {
        const int32_t row = layout_own_index(&matrix->rows, sampled_row(matrix, sample));
        const int32_t length = may_be_in_node(matrix, constraints, row) ? csr_row_length(&matrix->local, row) : 0;
        begin[sample + 1] = length > 1 && length <= LONGEST_SAMPLE ? length : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, begin, SAMPLES + 1, MPI_INT64_T, MPI_SUM, job->comm);
    for (int32_t sample = 0; sample < SAMPLES; sample++)
        begin[sample + 1] += begin[sample];
    TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, samples->column, begin[SAMPLES])));
    TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, samples->differing, begin[SAMPLES])));
    for (int32_t sample = 0; sample < SAMPLES; sample++) {
        const int32_t row = layout_own_index(&matrix->rows, sampled_row(matrix, sample));
        for (int64_t k = begin[sample]; row >= 0 && k < begin[sample + 1]; k++)
            samples->column[k] = column_at(matrix, row, row_order(matrix, row), k - begin[sample]);
    }
    MPI_Allreduce(MPI_IN_PLACE, samples->column, (int)begin[SAMPLES], MPI_INT64_T, MPI_SUM, job->comm);
    for (int32_t sample = 0; sample < SAMPLES; sample++) {
        for (int64_t k = begin[sample]; k < begin[sample + 1]; k++) {
            const int32_t row = layout_own_index(&matrix->rows, samples->column[k]);
            if (may_be_in_node(matrix, constraints, row))
                samples->differing[k] =
                    compare_row(matrix, row, samples->column + begin[sample], begin[sample + 1] - begin[sample]);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, samples->differing, (int)begin[SAMPLES], MPI_INT32_T, MPI_SUM, job->comm);
    return LAMINA_OK;
}

typedef struct SampledNode {
    int64_t rows;
    int64_t first;
    int64_t last;
} SampledNode;

static SampledNode node_of(const Samples *samples, int32_t sample, Likeness least) {
    const int64_t most = MOST_DIFFERING_COLUMNS((int64_t)least, samples->begin[sample + 1] - samples->begin[sample]);
    SampledNode node = {0};
    for (int64_t k = samples->begin[sample]; k < samples->begin[sample + 1]; k++) {
        if (samples->differing[k] == 0 || samples->differing[k] - 1 > most)
            continue;
        node.first = node.rows++ == 0 ? samples->column[k] : node.first;
        node.last = samples->column[k];
    }
    return node;
}

/* The size of over half of the nodes, or else 1. */
static int32_t usual_block_size(const Samples *samples, Likeness least) {
    int32_t votes[MAX_BLOCK_ROWS + 2] = {0};
    int32_t voters = 0;
    for (int32_t sample = 0; sample < SAMPLES; sample++) {
        votes[smaller(node_of(samples, sample, least).rows, MAX_BLOCK_ROWS + 1)]++;
        voters += samples->begin[sample + 1] > samples->begin[sample];
    }
    int32_t block_size = MAX_BLOCK_ROWS;
    while (block_size > 1 && 2 * votes[block_size] <= voters)
        block_size--;
    return block_size;
}

/* Those of a solid, whose rows stand clear of all the others. */
static NodeSample find_akin_rows(const Samples *samples) {
    const int32_t block_size = usual_block_size(samples, ROWS_AKIN);
    if (block_size == 1 || block_size > MAX_ORIENTED_SIZE || usual_block_size(samples, ROWS_NEAR) != block_size)
        return (NodeSample){.block_size = 1, .is_aligned = true};
    return (NodeSample){.block_size = block_size, .is_apart = true, .is_akin = true};
}

/* Where zeros were dropped, the rows of a node are only alike, and a few that are no node may pass for one. */
static NodeSample conclude(const Job *job, const DistMatrix *matrix, const Samples *samples) {
    const int32_t by_same = usual_block_size(samples, ROWS_SAME), by_alike = usual_block_size(samples, ROWS_ALIKE);
    const Likeness least = by_alike > by_same ? ROWS_ALIKE : ROWS_SAME;
    const int32_t block_size = least == ROWS_ALIKE ? by_alike : by_same;
    if (block_size == 1)
        return find_akin_rows(samples);
    int32_t apart = 0;
    int32_t shifted = 0;
    for (int32_t sample = 0; sample < SAMPLES; sample++) {
        const SampledNode node = node_of(samples, sample, least);
        apart += node.rows == block_size && node.last - node.first >= block_size;
        shifted += node.rows == block_size && node.first / block_size != node.last / block_size;
    }
    return (NodeSample){.block_size = block_size,
                        .is_apart = 8 * apart > SAMPLES,
                        .is_shifted = 8 * shifted > SAMPLES,
                        .is_aligned =
                            block_size_find(job, matrix) % block_size == 0 && (least == ROWS_ALIKE || shifted == 0)};
}

Status node_sample_take(Job *job, const DistMatrix *matrix, const ConstraintTest *constraints, NodeSample *sample) {
    Samples samples = {0};
    const Status status = share_samples(job, matrix, constraints, &samples);
    if (status == LAMINA_OK)
        *sample = conclude(job, matrix, &samples);
    free(samples.column);
    free(samples.differing);
    return status;
}
