#include "graph/field_coupling.h"

#include "base/real.h"
#include "comm/sample.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 256, FIELD = MOST_LOOSE_FIELDS };

/* For each field, the row's magnitudes there over its diagonal; and then its own field. Ghosts have no known field. */
typedef double SampledRow[MOST_LOOSE_FIELDS + 1];

static void sample_row(const DistMatrix *matrix, int32_t row, SampledRow shares) {
    const Csr *csr = &matrix->local;
    const double diagonal = fabs(csr_diagonal(csr, row));
    for (int32_t k = 0; k < csr_row_length(csr, row); k++) {
        const Nonzero at = csr_nonzero(csr, row, k);
        if (at.column < csr->owned_columns && at.value != 0)
            shares[(int32_t)matrix->fields[at.column]] += fabs(at.value) / diagonal;
    }
    shares[FIELD] = matrix->fields[row];
}

/* It passes over boundary rows, which may tie two fields closely. Infinite for a field that the sample has missed. */
static double usual_share(SampledRow rows[SAMPLES], int32_t field, int32_t other) {
    double shares[SAMPLES];
    size_t count = 0;
    for (int32_t sample = 0; sample < SAMPLES; sample++)
        if (rows[sample][FIELD] == field)
            shares[count++] = rows[sample][other];
    qsort(shares, count, sizeof *shares, compare_reals);
    return count > 0 ? shares[3 * count / 4] : INFINITY;
}

/* A field's unit scales the shares that lead to it and from it inversely, so only their products around a cycle count.
 * Floyd and Warshall's sweep finds any cycle whose geometric mean exceeds the limit. */
bool fields_are_loose(const Job *job, const DistMatrix *matrix) {
    const double limit = 0.1;
    const int32_t fields = matrix->field_count;
    SampledRow rows[SAMPLES] = {{0}};
    double gain[MOST_LOOSE_FIELDS][MOST_LOOSE_FIELDS] = {{0}};
    if (fields < 2 || fields > MOST_LOOSE_FIELDS || matrix->is_complex)
        return false;
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        const int32_t row = sample_own_row(&matrix->rows, sample);
        if (row >= 0)
            sample_row(matrix, row, rows[sample]);
    }
    MPI_Allreduce(MPI_IN_PLACE, rows, SAMPLES * COUNT_OF(*rows), MPI_DOUBLE, MPI_SUM, job->comm);
    bool are_loose = true;
    for (int32_t i = 0; i < fields; i++) {
        for (int32_t j = 0; j < fields; j++) {
            gain[i][j] = i == j ? 0 : usual_share(rows, i, j) / limit;
            are_loose = are_loose && isfinite(gain[i][j]);
        }
    }
    for (int32_t via = 0; via < fields && are_loose; via++) {
        for (int32_t i = 0; i < fields; i++) {
            for (int32_t j = 0; j < fields; j++)
                gain[i][j] = fmax(gain[i][j], gain[i][via] * gain[via][j]);
            are_loose = are_loose && gain[i][i] < 1;
        }
    }
    return are_loose;
}
