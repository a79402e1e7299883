/* Applying a preconditioner alone. Before each application, all else in the tree's vectors is NaN. */
#include "trees.h"

#include <math.h>
#include <stdlib.h>

enum { R = VECTOR_B, Z = VECTOR_BEST };

/* The columns lie one after the other. */
static void apply(const Rig *rig, double *z, const double *r, int32_t nrhs) {
    const int64_t rows = rig->matrix.rows.count;
    assert_true(rig->solver->system.host == &rig->host);
    rig_prepare(rig, nrhs);
    rig_poison_vectors(rig);
    for (int32_t c = 0; c < nrhs; c++) {
        frame_reset_scalars(rig_frame(rig), c, (StopRule){.limit = 1});
        rig_write(rig, buffer_column(rig_vector(rig, R), c), r + c * rows, rows);
    }
    krylov_precondition(rig_krylov(rig), rig_vector(rig, Z), rig_vector(rig, R));
    for (int32_t c = 0; c < nrhs; c++)
        rig_read(rig, z + c * rows, buffer_column(rig_vector(rig, Z), c), rows);
    for (int64_t i = 0; i < nrhs * rows; i++)
        z[i] = ldexp(z[i], rig->solver->system.exponent);
}

void probe_apply(Rig *rig) {
    apply(rig, rig->x, rig->b, 1);
}

double *probe_dense(Rig *rig) {
    const Layout *rows = &rig->matrix.rows;
    const int64_t n = rows->total, own = rows->count;
    double *dense = rig_doubles(rig->job, n * n), *vectors = rig_doubles(rig->job, MAX_RHS * own);
    for (int64_t first = 0; first < n; first += MAX_RHS) {
        for (int64_t i = 0; i < MAX_RHS * own; i++)
            vectors[i] = rows->first + i % own == first + i / own;
        apply(rig, vectors, vectors, MAX_RHS);
        for (int64_t i = 0; i < smaller(MAX_RHS, n - first) * own; i++)
            dense[(rows->first + i % own) * n + first + i / own] = vectors[i];
    }
    free(vectors);
    MPI_Allreduce(MPI_IN_PLACE, dense, (int)(n * n), MPI_DOUBLE, MPI_SUM, rig->job->comm);
    return dense;
}
