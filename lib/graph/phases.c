#include "graph/phases.h"

#include "base/real.h"
#include "comm/sample.h"

#include <math.h>
#include <stdlib.h>

/* The modulus of the row's sum over its magnitudes; or -1 if the couplings have no common phase, or the sum has theirs,
 * as in a wave. The first row of an unknown has each real part, and then the conjugate's imaginary part. */
static double shift_of(const Csr *csr, int32_t row) {
    double sum[2] = {0};
    double couplings[2] = {0};
    double size = 0;
    double diagonal = 0;
    for (int32_t k = 0; k + 1 < csr_row_length(csr, row); k += 2) {
        const Nonzero at = csr_nonzero(csr, row, k);
        const double parts[] = {at.value, csr_nonzero(csr, row, k + 1).value};
        *(at.column == row ? &diagonal : &size) += hypot(parts[0], parts[1]);
        for (int32_t part = 0; part < 2; part++) {
            sum[part] += parts[part];
            couplings[part] += at.column == row ? 0 : parts[part];
        }
    }
    const double common = hypot(couplings[0], couplings[1]), whole = size + diagonal;
    if (size == 0)
        return 1;
    const double phase[] = {couplings[0] / common, couplings[1] / common};
    const double along = sum[0] * phase[0] + sum[1] * phase[1], across = sum[1] * phase[0] - sum[0] * phase[1];
    return 2 * common > size && along <= 0.5 * fabs(across) + 1e-9 * whole ? hypot(sum[0], sum[1]) / whole : -1;
}

Phases phases_examine(const Job *job, const DistMatrix *matrix) {
    enum { SAMPLES = 128 };
    double shifts[SAMPLES] = {0};
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        const int32_t row = layout_own_index(&matrix->rows, sample_node(&matrix->rows, sample, 2));
        if (row >= 0)
            shifts[sample] = shift_of(&matrix->local, row);
    }
    MPI_Allreduce(MPI_IN_PLACE, shifts, SAMPLES, MPI_DOUBLE, MPI_SUM, job->comm);
    qsort(shifts, SAMPLES, sizeof *shifts, compare_reals);
    return (Phases){shifts[SAMPLES / 10] >= 0, fmax(shifts[SAMPLES / 5], 0)};
}
