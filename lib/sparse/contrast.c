#include "sparse/contrast.h"

#include <math.h>
#include <string.h>

/* Over all ranks; 0 where no row has one. */
static double find_figure(Engine *engine, ContrastSearch with, ContrastKind kind) {
    const double sign = kind == CONTRAST_LEAST_INTERIOR ? -1 : 1;
    with.kind = kind;
    const uint64_t most = engine_tally(engine, walking_rows(SETUP(find_contrast, with.rows.count, with))).most;
    const uint64_t bits = sign < 0 ? ~most : most;
    double figure = sign < 0 ? INFINITY : 0;
    if (most > 0)
        memcpy(&figure, &bits, sizeof figure);
    return sign * job_max_real(engine->job, sign * figure);
}

double contrast_find(Engine *engine, const DistMatrix *matrix, Rows rows, const Traits *traits,
                     const RowScales *scales) {
    const bool has_weak_coupling = LEAST_CONTRAST * traits->least_coupling <= traits->largest;
    ContrastSearch with = {rows, scales->largest, scales->level, .block_size = dist_matrix_rows_per_unknown(matrix)};
    double contrast = 1;
    if (!traits->nearly_symmetric) {
        contrast = has_weak_coupling ? find_figure(engine, with, CONTRAST_JUMP) : 1;
    } else if (traits_have_unit_diagonal(traits)) {
        contrast = find_figure(engine, with, CONTRAST_SCALED_JUMP);
    } else if (scales->spread >= LEAST_CONTRAST) {
        /* The rows of a symmetric matrix are as large as their coefficient, however gradually that changes. */
        with.sign = matrix->is_complex ? 0 : traits_sign(traits);
        contrast = find_figure(engine, with, CONTRAST_MOST_INTERIOR);
        contrast /= find_figure(engine, with, CONTRAST_LEAST_INTERIOR);
    }
    return contrast >= LEAST_CONTRAST ? contrast : 1;
}
