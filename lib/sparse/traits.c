#include "sparse/traits.h"

#include "base/integer.h"
#include "comm/sample.h"

#include <stdlib.h>

#define SETUP_FUNCTION static inline __attribute__((always_inline))
#include "setup/row_summary.h"

static Examination examination_of(const DistMatrix *matrix, Rows rows, double *row_scales) {
    return (Examination){.rows = rows,
                         .first_row = matrix->rows.first,
                         .first_column = matrix->columns.first,
                         .owned_columns = matrix->local.owned_columns,
                         .ghost = matrix->ghost,
                         .is_complex = matrix->is_complex,
                         .row_scales = row_scales,
                         .count = matrix->local.rows};
}

static RowSummary summarize_on_host(const Job *job, const DistMatrix *matrix, Rows rows, double *row_scales) {
    const Examination with = examination_of(matrix, rows, row_scales);
    RowSummary total = empty_summary();
#pragma omp parallel num_threads(job->threads)
    {
        RowSummary own = empty_summary();
#pragma omp for schedule(dynamic, 4096) nowait
        for (int32_t row = 0; row < matrix->local.rows; row++) {
            if (has_complex_numbers(rows))
                add_row(&own, &with, COMPLEX_WIDTH, row);
            else
                add_row(&own, &with, 1, row);
        }
#pragma omp critical
        add_summary(&total, &own);
    }
    return total;
}

/* `row_scales` is on the engine, or NULL. */
static void summarize_there(Upload *upload, const DistMatrix *matrix, double *row_scales, RowSummary *total) {
    enum { MOST_PARTS = 1 << 16, MERGED = 64 };
    Engine *engine = &upload->engine;
    Examination with = examination_of(matrix, upload->rows, row_scales);
    with.ghost = engine_upload(engine, matrix->ghost, dist_matrix_ghosts(matrix), sizeof *matrix->ghost);
    with.parts = clamp(with.count, 1, MOST_PARTS);
    NEW_ARRAY(engine, with.to, with.parts);
    engine_run(engine, SETUP(examine_rows, with.parts, with));
    while (with.parts > 1) {
        with = (Examination){
            .ghost = with.ghost, .from = with.to, .count = with.parts, .parts = divide_up(with.parts, MERGED)};
        NEW_ARRAY(engine, with.to, with.parts);
        engine_run(engine, SETUP(merge_summaries, with.parts, with));
        engine_free(engine, with.from);
    }
    engine_read(engine, total, with.to, sizeof *total);
    ENGINE_FREE_ALL(engine, with.to, with.ghost);
}

static bool summarize_on_device(Upload *upload, const DistMatrix *matrix, double *row_scales, RowSummary *total) {
    Engine *engine = &upload->engine;
    double *there = NULL;
    if (row_scales != NULL)
        NEW_ARRAY(engine, there, matrix->rows.count);
    summarize_there(upload, matrix, there, total);
    engine_read(engine, row_scales, there, row_scales != NULL ? matrix->rows.count * (int64_t)sizeof *row_scales : 0);
    engine_free(engine, there);
    return engine_works(engine);
}

void traits_list_row_scales(const Job *job, const DistMatrix *matrix, double *row_scales) {
    (void)summarize_on_host(job, matrix, csr_as_rows(&matrix->local), row_scales);
}

static Traits conclude(const Job *job, const DistMatrix *matrix, RowSummary summary, const double *row_scales) {
    const uint64_t *sums = summary.counts;
    const double *sizes = summary.sizes, *maxima = summary.extremes;
    MPI_Allreduce(MPI_IN_PLACE, summary.counts, ROW_COUNTS, MPI_UINT64_T, MPI_SUM, job->comm);
    MPI_Allreduce(MPI_IN_PLACE, summary.sizes, ROW_SIZES, MPI_DOUBLE, MPI_SUM, job->comm);
    MPI_Allreduce(MPI_IN_PLACE, summary.extremes, ROW_EXTREMES, MPI_DOUBLE, MPI_MAX, job->comm);
    const int64_t diagonals = smaller(matrix->rows.total, matrix->columns.total);
    const bool square = matrix->rows.total == matrix->columns.total;
    const double size = sizes[SIZE_BESIDE_DIAGONAL] / sqrt((double)larger(matrix->nonzeros, 1));
    const double rounding = isfinite(size) ? 1e-11 * size : 0;
    const bool rounded = fabs(sizes[SIZE_SKEW]) < rounding;
    return (Traits){.shown = {.symmetric = square && sums[COUNT_ASYMMETRY] == 0,
                              .positive_diagonals = (int64_t)sums[COUNT_POSITIVE],
                              .negative_diagonals = (int64_t)sums[COUNT_NEGATIVE],
                              .zero_diagonals = diagonals - (int64_t)(sums[COUNT_POSITIVE] + sums[COUNT_NEGATIVE]),
                              .empty_rows = (int64_t)sums[COUNT_EMPTY],
                              .shortest_row = matrix->rows.total > 0 ? (int64_t)-maxima[LEAST_LENGTH] : 0,
                              .longest_row = (int64_t)maxima[MOST_LENGTH],
                              .bandwidth = (int64_t)maxima[MOST_REACH]},
                    .norm = maxima[MOST_NORM],
                    .least_row_norm = -maxima[LEAST_NORM],
                    .largest = maxima[MOST_LARGEST],
                    .least_coupling = -maxima[LEAST_COUPLING],
                    .row_spread = fmax(maxima[MOST_SCALE] / -maxima[LEAST_SCALE], 1),
                    .scaled_norm = maxima[MOST_SCALED_NORM],
                    .row_scales = row_scales,
                    .lowest_diagonal = -maxima[LEAST_DIAGONAL_VALUE],
                    .highest_diagonal = maxima[MOST_DIAGONAL],
                    .fixed_rows = (int64_t)sums[COUNT_FIXED],
                    .fixed_hash = sums[COUNT_FIXED_HASHES],
                    .penalty_rows = (int64_t)sums[COUNT_PENALTY],
                    .multiplier_rows = (int64_t)sums[COUNT_MULTIPLIER],
                    .nearly_symmetric = square && (sums[COUNT_ASYMMETRY] == 0 || rounded),
                    .mostly_symmetric = square && fabs(sizes[SIZE_SKEW]) < 1e8 * rounding,
                    .complex_symmetric = square && matrix->is_complex && fabs(sizes[SIZE_COMPLEX_SKEW]) < rounding,
                    .rows_sum_to_zero = sums[COUNT_UNBALANCED] == 0,
                    .is_held = sums[COUNT_HELD] > 0,
                    .is_faintly_held = sums[COUNT_FAINTLY_HELD] > 0,
                    .rows_are_level = maxima[MOST_LARGEST] == -maxima[LEAST_LARGEST] && !matrix->is_complex,
                    .dominant = sums[COUNT_OUTWEIGHED] == 0};
}

Traits traits_examine(const Job *job, const DistMatrix *matrix) {
    return traits_examine_keeping(job, matrix, NULL, NULL);
}

Traits traits_examine_keeping(const Job *job, const DistMatrix *matrix, Upload *upload, double *row_scales) {
    RowSummary summary = empty_summary();
    if (upload == NULL || upload->source != &matrix->local || !upload_is_on_gpu(upload) ||
        !summarize_on_device(upload, matrix, row_scales, &summary))
        summary = summarize_on_host(job, matrix, csr_as_rows(&matrix->local), row_scales);
    return conclude(job, matrix, summary, row_scales);
}

Status traits_examine_held(Job *job, const DistMatrix *matrix, Upload *upload, double *row_scales, Traits *traits) {
    RowSummary summary = empty_summary();
    upload_hold(upload, job, &matrix->local);
    if (!upload_is_on_gpu(upload) || !summarize_on_device(upload, matrix, row_scales, &summary)) {
        upload_hold(upload, job, &matrix->local);
        if (engine_works(&upload->engine))
            summary = summarize_on_host(job, matrix, upload->rows, row_scales);
    }
    TRY(engine_agree(&upload->engine));
    *traits = conclude(job, matrix, summary, row_scales);
    return LAMINA_OK;
}

Status traits_examine_on_gpu(const DistMatrix *matrix, Upload *upload, double *row_scales, Traits *traits) {
    RowSummary summary = empty_summary();
    summarize_there(upload, matrix, row_scales, &summary);
    TRY(engine_agree(&upload->engine));
    *traits = conclude(upload->engine.job, matrix, summary, NULL);
    return LAMINA_OK;
}

int64_t traits_sample_bandwidth(const Job *job, const DistMatrix *matrix) {
    enum { SAMPLES = 512 };
    const Csr *csr = &matrix->local;
    int64_t reach = 0;
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        const int64_t global = sample_node(&matrix->rows, sample, 1);
        const int32_t row = layout_own_index(&matrix->rows, global);
        for (int32_t k = 0; row >= 0 && k < csr_row_length(csr, row); k++)
            reach = larger(reach, llabs(dist_matrix_global_column(matrix, csr_nonzero(csr, row, k).column) - global));
    }
    return job_max(job, reach);
}

int32_t traits_exponent(const Traits *traits) {
    enum { STEP = 16, MOST = 1008 };
    if (traits->norm == 0)
        return 0;
    const int32_t centre = (ilogb(fmin(traits->norm, DBL_MAX)) + ilogb(fmin(traits->least_row_norm, DBL_MAX))) / 2;
    return (int32_t)clamp(-centre + centre % STEP, -MOST, MOST);
}

bool traits_have_unit_diagonal(const Traits *traits) {
    const double slack = 1e-6; /* for a file of few digits */
    return traits_have_one_sign(traits) && fabs(fabs(traits->lowest_diagonal) - 1) <= slack &&
           fabs(fabs(traits->highest_diagonal) - 1) <= slack;
}
