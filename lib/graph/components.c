#include "graph/components.h"

#include "base/integer.h"
#include "base/random.h"
#include "comm/sample.h"
#include "graph/nodes.h"

#include <math.h>

#define SETUP_FUNCTION static inline
#include "setup/own_block.h"
#include "setup/row_likeness.h"

enum { SAMPLES = 512 };

enum { COUPLED, BALANCED, CANCELLING, SMOOTH, MIXED, MISALIGNED, VOTES };

void component_sums_add(ComponentSums *row, int64_t component, double value) {
    row->sums[component] += value;
    row->foreign += component != row->own ? fabs(value) : 0;
    row->heaviest = component != row->own ? fmax(row->heaviest, fabs(value)) : row->heaviest;
    row->norm += fabs(value);
}

static double sums_apart(const ComponentSums *row) {
    double apart = 0;
    for (int32_t component = 0; component < MAX_BLOCK_ROWS; component++)
        apart += fabs(row->sums[component]);
    return apart;
}

/* The lines of stretched cells balance too, but have half the diagonal between them. */
bool component_sums_show_solid(const ComponentSums *row, double diagonal) {
    const double apart = sums_apart(row);
    return apart <= 0.01 * row->norm && apart - fabs(row->sums[row->own]) <= 1e-5 * row->norm &&
           row->foreign > 0.05 * row->norm && row->heaviest < 0.45 * fabs(diagonal);
}

/* Components of unequal length have the right sums wherever they are cut, but their unknowns are then in wrong nodes.
 */
static bool components_share_neighbours(const DistMatrix *matrix, Strides strides, int32_t row) {
    enum { LONGEST_ROW = 400 };
    const Csr *csr = &matrix->local;
    const int64_t own = strides_component(matrix, strides, matrix->rows.first + row);
    const int32_t length = (int32_t)smaller(csr_row_length(csr, row), LONGEST_ROW);
    int64_t node[LONGEST_ROW];
    bool is_own[LONGEST_ROW];
    for (int32_t k = 0; k < length; k++) {
        const int64_t column = dist_matrix_global_column(matrix, csr_nonzero(csr, row, k).column);
        node[k] = strides_node(matrix, strides, column);
        is_own[k] = strides_component(matrix, strides, column) == own;
    }
    double lead = 0;
    for (int32_t k = 0; k < length; k++) {
        if (is_own[k])
            continue;
        bool is_shared = false;
        for (int32_t other = 0; other < length && !is_shared; other++)
            is_shared = is_own[other] && node[other] == node[k];
        lead += (is_shared ? 1 : -1) * fabs(csr_nonzero(csr, row, k).value);
    }
    return lead > 0;
}

static void vote(const DistMatrix *matrix, Strides strides, int32_t row, int64_t votes[VOTES]) {
    const int32_t size = strides.size;
    const Csr *csr = &matrix->local;
    ComponentSums parts = {.own = strides_component(matrix, strides, matrix->rows.first + row)};
    for (int32_t k = 0; k < csr_row_length(csr, row); k++) {
        const Nonzero at = csr_nonzero(csr, row, k);
        component_sums_add(&parts, strides_component(matrix, strides, dist_matrix_global_column(matrix, at.column)),
                           at.value);
    }
    const double diagonal = csr_diagonal(csr, row), norm = parts.norm, apart = sums_apart(&parts);
    double total = 0;
    if (norm == fabs(diagonal))
        return;
    for (int32_t component = 0; component < size; component++)
        total += parts.sums[component];
    votes[COUPLED]++;
    votes[BALANCED] += apart <= 0.02 * norm;
    votes[CANCELLING] += apart > 0.02 * norm && fabs(total) < 0.1 * apart;
    votes[SMOOTH] += apart <= 0.02 * norm || fabs(total) <= 1.001 * (2 * fabs(diagonal) - norm);
    votes[MIXED] += component_sums_show_solid(&parts, diagonal) &&
                    (!strides.by_component || components_share_neighbours(matrix, strides, row));
    votes[MISALIGNED] += block_rows_at(matrix, row - row % size) < size;
}

static void take_votes(const Job *job, const DistMatrix *matrix, Strides strides, int64_t votes[VOTES]) {
    for (uint64_t sample = 0; sample < SAMPLES && matrix->rows.total > 0; sample++) {
        const int32_t row = sample_own_row(&matrix->rows, sample);
        if (row >= 0)
            vote(matrix, strides, row, votes);
    }
    MPI_Allreduce(MPI_IN_PLACE, votes, VOTES, MPI_INT64_T, MPI_SUM, job->comm);
}

/* A system's rows annihilate a constant in each component, and those of one field only their sum. Where they do
 * neither, a system still has all its nodes whole. */
int32_t components_count(const Job *job, const DistMatrix *matrix) {
    const int32_t size = block_size_find(job, matrix);
    int64_t votes[VOTES] = {0};
    if (size == 1 || matrix->is_complex || (matrix->node_rows > 0 && !matrix->has_found_nodes))
        return size;
    take_votes(job, matrix, (Strides){.size = size}, votes);
    const bool is_unclear = 2 * votes[BALANCED] < votes[COUPLED];
    return 2 * votes[CANCELLING] > votes[COUPLED] || (is_unclear && 25 * votes[MISALIGNED] > votes[COUPLED]) ? 1 : size;
}

bool components_are_displacements(const Job *job, const DistMatrix *matrix, Strides strides) {
    int64_t votes[VOTES] = {0};
    if (matrix->rows.total % strides.size != 0 || matrix->is_complex)
        return false;
    take_votes(job, matrix, strides, votes);
    return 2 * votes[MIXED] > votes[COUPLED];
}

int32_t components_count_by_sums(const Job *job, const DistMatrix *matrix) {
    const int32_t by_pattern = components_count(job, matrix);
    for (int32_t size = 3; size > larger(by_pattern, 1) && matrix->node_rows == 0; size--)
        if (ranks_keep_nodes(&matrix->rows, size) && components_are_displacements(job, matrix, (Strides){.size = size}))
            return size;
    return by_pattern;
}

Strides components_find_strides(const Job *job, const DistMatrix *matrix) {
    static const Strides usual[] = {{.size = 3}, {.size = 2}, {3, true, 0}, {2, true, 0}};
    for (const Strides *strides = usual; strides < usual + COUNT_OF(usual); strides++)
        if (components_are_displacements(job, matrix, *strides))
            return *strides;
    return (Strides){.size = 1};
}

static bool is_mispaired(const Csr *csr, int32_t row) {
    const int32_t length = csr_row_length(csr, row), next_length = csr_row_length(csr, row + 1);
    return length > 1 && csr_value_at(csr, row, row + 1) != 0 &&
           count_differing(csr_as_rows(csr), row, row + 1) >
               MOST_DIFFERING_COLUMNS(ROWS_NEAR, (int32_t)larger(length, next_length));
}

bool components_are_paired(const Job *job, const DistMatrix *matrix, int32_t size) {
    bool has_strays = false;
#pragma omp parallel for reduction(|| : has_strays) num_threads(job->threads)
    for (int32_t row = 0; row < matrix->rows.count - 1; row++)
        has_strays = has_strays || ((matrix->rows.first + row + 1) % size != 0 && is_mispaired(&matrix->local, row));
    return job_max(job, has_strays) == 0;
}

bool components_keep_ones(const Job *job, const DistMatrix *matrix) {
    int64_t votes[VOTES] = {0};
    take_votes(job, matrix, (Strides){.size = 1}, votes);
    return 4 * votes[SMOOTH] >= 3 * votes[COUPLED];
}

/* A node with a fixed component has zeros in its block, and tells nothing. */
static bool shows_incompressibility(const Csr *csr, int32_t first, int32_t size) {
    double block[9] = {0};
    for (int32_t k = 0; k < size * size; k++) {
        const int32_t i = k / size, j = k % size;
        block[k] = j < i ? block[j * size + i] : csr_value_at(csr, first + i, first + j);
        if (block[k] == 0)
            return false;
    }
    return is_nearly_incompressible(block, size);
}

bool components_are_incompressible(const Job *job, const DistMatrix *matrix, int32_t size) {
    enum { NODES = 1024 };
    const int64_t nodes = matrix->rows.total / size;
    bool is_shown = false;
    if (size < 2 || size > 3 || nodes == 0 || matrix->is_complex)
        return false;
#pragma omp parallel for reduction(|| : is_shown) num_threads(job->threads)
    for (uint64_t sample = 0; sample < NODES; sample++) {
        const int64_t first = (int64_t)(random_mix(sample) % (uint64_t)nodes) * size - matrix->rows.first;
        is_shown = is_shown || (first >= 0 && first + size <= matrix->rows.count &&
                                shows_incompressibility(&matrix->local, (int32_t)first, size));
    }
    return job_max(job, is_shown) != 0;
}
