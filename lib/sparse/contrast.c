#include "sparse/contrast.h"

#include "base/integer.h"

#include <math.h>
#include <string.h>

/* Over all ranks; 0 where no row has one. `sign` is negative for the least. */
static double figure_in(const Job *job, Tally tally, double sign) {
    const uint64_t bits = sign < 0 ? ~tally.most : tally.most;
    double figure = sign < 0 ? INFINITY : 0;
    if (tally.most > 0)
        memcpy(&figure, &bits, sizeof figure);
    return sign * job_max_real(job, sign * figure);
}

static double find_figure(Engine *engine, ContrastSearch with, ContrastKind kind) {
    with.kind = kind;
    return figure_in(engine->job, engine_tally(engine, walking_rows(SETUP(find_contrast, with.rows.count, with))),
                     kind == CONTRAST_LEAST_INTERIOR ? -1 : 1);
}

/* Among `candidates` rows. Sets `*samples`. */
static Tally sample_groups(Engine *engine, ContrastSearch with, ContrastKind kind, int64_t candidates,
                           int64_t *samples) {
    enum { SAMPLES = 8192, CUT_SAMPLES = 512, WIDE_SAMPLES = 32, ROWS_PER_WIDE_SAMPLE = 256 };
    with.kind = kind;
    with.stride = (int32_t)(candidates / (kind == CONTRAST_CUT_GROUP ? CUT_SAMPLES : SAMPLES) + 1);
    *samples = candidates / with.stride;
    const int64_t wide = clamp(with.rows.count / ROWS_PER_WIDE_SAMPLE, 4, WIDE_SAMPLES);
    with.wide_stride = (int32_t)(*samples / wide + 1);
    const int64_t items = kind == CONTRAST_STEP_GROUP && candidates > 0 ? with.rows.count : *samples;
    return engine_tally(engine, SETUP(find_stiff_groups, items, with));
}

/* Where weak couplings are common, the sample of all rows has met them. */
static double find_at_steps(Engine *engine, ContrastSearch with, bool hides_steps) {
    enum { ROWS_PER_RARE_STEP = 16 };
    with.hides_steps = hides_steps;
    int64_t samples = 0;
    int64_t steps = (int64_t)engine_tally(engine, SETUP(count_steps, with.rows.count, with)).sum;
    steps = hides_steps && ROWS_PER_RARE_STEP * steps > with.rows.count ? 0 : steps;
    return figure_in(engine->job, sample_groups(engine, with, CONTRAST_STEP_GROUP, steps, &samples), 1);
}

/* Groups that ranks share count only where there are many, as in a numbering by component. */
static double find_stiff_groups(Engine *engine, ContrastSearch with, bool may_be_scaled) {
    enum { ROWS_PER_CUT = 20 };
    const Job *job = engine->job;
    const int64_t rows = with.rows.count;
    int64_t samples = 0;
    double most = figure_in(job, sample_groups(engine, with, CONTRAST_GROUP, rows, &samples), 1);
    if (with.rows_differ)
        most = fmax(most, find_at_steps(engine, with, false));
    if (may_be_scaled)
        most = fmax(most, find_at_steps(engine, with, true));
    if (job->ranks == 1)
        return most;
    const Tally cut = sample_groups(engine, with, CONTRAST_CUT_GROUP, rows, &samples);
    return job_sum(job, ROWS_PER_CUT * (int64_t)cut.sum - samples) > 0 ? fmax(most, figure_in(job, cut, 1)) : most;
}

Contrast contrast_find(Engine *engine, const DistMatrix *matrix, Rows rows, const Traits *traits,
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
    with.rows_differ = scales->spread >= LEAST_CONTRAST;
    const double of_groups = has_weak_coupling ? find_stiff_groups(engine, with, traits_may_be_scaled(traits)) : 1;
    const bool has_groups = of_groups >= LEAST_GROUP_CONTRAST;
    const double most = fmax(contrast, has_groups ? of_groups : 1);
    return (Contrast){most >= LEAST_CONTRAST ? most : 1, has_groups};
}
