#include "graph/saddle_point.h"

#include "base/integer.h"
#include "base/real.h"
#include "comm/sample.h"
#include "graph/components.h"

#include <math.h>
#include <stdlib.h>

enum { DRAWS = 2048, PRIMAL_SAMPLES = 64, CONSTRAINT_SAMPLES = 16, SAMPLES = PRIMAL_SAMPLES + CONSTRAINT_SAMPLES };

/* A longer row is known by its first nonzeros. */
enum { LONGEST = 256 };

static int64_t drawn_row(const DistMatrix *matrix, int32_t draw) {
    return sample_node(&matrix->rows, (uint64_t)draw, 1);
}

typedef struct RowSizes {
    double diagonal;
    double size;
    bool is_coupled;
    double wanted; /* the value in one column */
} RowSizes;

static RowSizes sizes_of(const DistMatrix *matrix, int32_t row, int64_t column) {
    RowSizes sizes = {0};
    for (int32_t k = 0; k < csr_row_length(&matrix->local, row); k++) {
        const Nonzero at = csr_nonzero(&matrix->local, row, k);
        sizes.diagonal = at.column == row ? at.value : sizes.diagonal;
        sizes.wanted = dist_matrix_global_column(matrix, at.column) == column ? at.value : sizes.wanted;
        sizes.size += fabs(at.value);
        sizes.is_coupled = sizes.is_coupled || (at.column != row && at.value != 0);
    }
    return sizes;
}

/* The small diagonals lie below the first wide gap in their shares of their rows. */
static double share_of_small(const Job *job, const DistMatrix *matrix) {
    enum { SHARES = 512, LEAST = SHARES / 100, MOST = SHARES / 2, WIDTH = 3 };
    double shares[SHARES] = {0};
    for (int32_t draw = 0; draw < SHARES; draw++) {
        const int32_t row = layout_own_index(&matrix->rows, drawn_row(matrix, draw));
        const RowSizes sizes = row >= 0 ? sizes_of(matrix, row, -1) : (RowSizes){0};
        shares[draw] = sizes.size > 0 ? fabs(sizes.diagonal) / sizes.size : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, shares, SHARES, MPI_DOUBLE, MPI_SUM, job->comm);
    qsort(shares, SHARES, sizeof *shares, compare_reals);
    int32_t gap = MOST;
    while (gap > LEAST && !(shares[gap] > WIDTH * shares[gap - 1]))
        gap--;
    return gap > LEAST && shares[gap - 1] < 0.1 ? shares[gap] / 2 : 0;
}

bool constraint_test_find(const Job *job, const DistMatrix *matrix, const Traits *traits, ConstraintTest *test) {
    *test = (ConstraintTest){.sign = traits_sign(traits), .node_rows = matrix->node_rows};
    if (matrix->is_complex || matrix->rows.total == 0 || traits->shown.zero_diagonals == matrix->rows.total)
        return false;
    const int64_t opposed = smaller(traits->shown.positive_diagonals, traits->shown.negative_diagonals);
    if (opposed > 0 || traits->shown.zero_diagonals > traits->shown.empty_rows)
        return true;
    test->share = traits->dominant ? 0 : share_of_small(job, matrix);
    return test->share > 0;
}

/* A fixed row could go with either field. It is a constraint only where those all come last, and K is then cut so as to
 * keep whole nodes: of the known size, or else of two or three. */
void constraints_mark(Engine *engine, Rows rows, ConstraintTest test, int32_t *field) {
    static const int64_t block_sizes[] = {1, 2, 3, 6};
    SchurRows with = {.a = rows, .test = test, .first_constraint = rows.count};
    with.field = field;
    const int64_t end_of_primal = (int64_t)engine_tally(engine, SETUP(mark_constraints, rows.count, with)).most;
    const int64_t first = (int64_t)~engine_tally(engine, SETUP(find_first_constraint, rows.count, with)).most;
    for (const int64_t *size = block_sizes; first >= 0 && size < block_sizes + COUNT_OF(block_sizes); size++)
        if (first - first % *size >= end_of_primal && (*size == 1 || test.node_rows < 2 || *size % test.node_rows == 0))
            with.first_constraint = first - first % *size;
    engine_run(engine, SETUP(assign_fixed_rows, rows.count, with));
}

/* A nonzero of a sampled row, with what the row of its column tells. */
typedef enum LinkItem { LINK_COLUMN, LINK_VALUE, LINK_MIRROR, LINK_DIAGONAL, LINK_IS_CONSTRAINT, LINK_ITEMS } LinkItem;

typedef struct Sampler {
    const Job *job;
    const DistMatrix *matrix;
    ConstraintTest test;
    int64_t rows[SAMPLES]; /* those of K first */
    int32_t primal;
    int32_t count;
} Sampler;

static bool is_constraint(const DistMatrix *matrix, ConstraintTest test, int32_t row, RowSizes sizes) {
    return matrix->field_count > 0 ? matrix->fields[row] == matrix->field_count - 1
                                   : IS_CONSTRAINT(test, sizes.diagonal, sizes.size);
}

bool row_is_constraint(const DistMatrix *matrix, ConstraintTest test, int32_t row) {
    return is_constraint(matrix, test, row, matrix->field_count > 0 ? (RowSizes){0} : sizes_of(matrix, row, -1));
}

/* Fixed unknowns say nothing. */
static void draw_rows(Sampler *sampler) {
    enum { FIXED, PRIMAL, CONSTRAINT };
    const DistMatrix *matrix = sampler->matrix;
    int32_t kinds[DRAWS] = {0}, constraints = 0;
    for (int32_t draw = 0; draw < DRAWS; draw++) {
        const int32_t row = layout_own_index(&matrix->rows, drawn_row(matrix, draw));
        const RowSizes sizes = row >= 0 ? sizes_of(matrix, row, -1) : (RowSizes){0};
        if (sizes.is_coupled)
            kinds[draw] = is_constraint(matrix, sampler->test, row, sizes) ? CONSTRAINT : PRIMAL;
    }
    MPI_Allreduce(MPI_IN_PLACE, kinds, DRAWS, MPI_INT32_T, MPI_SUM, sampler->job->comm);
    for (int32_t draw = 0; draw < DRAWS && sampler->count < PRIMAL_SAMPLES; draw++)
        if (kinds[draw] == PRIMAL)
            sampler->rows[sampler->count++] = drawn_row(matrix, draw);
    sampler->primal = sampler->count;
    for (int32_t draw = 0; draw < DRAWS; draw++)
        if (kinds[draw] == CONSTRAINT && constraints++ < CONSTRAINT_SAMPLES)
            sampler->rows[sampler->count++] = drawn_row(matrix, draw);
}

typedef double Links[LONGEST][LINK_ITEMS];

static void share_links(const Sampler *sampler, Links *links) {
    const DistMatrix *matrix = sampler->matrix;
    const int count = sampler->count * LONGEST * LINK_ITEMS;
    for (int32_t sample = 0; sample < sampler->count; sample++) {
        const int32_t row = layout_own_index(&matrix->rows, sampler->rows[sample]);
        for (int32_t k = 0; row >= 0 && k < smaller(csr_row_length(&matrix->local, row), LONGEST); k++) {
            const Nonzero at = csr_nonzero(&matrix->local, row, k);
            links[sample][k][LINK_COLUMN] = (double)dist_matrix_global_column(matrix, at.column);
            links[sample][k][LINK_VALUE] = at.value;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, links, count, MPI_DOUBLE, MPI_SUM, sampler->job->comm);
#pragma omp parallel for schedule(dynamic) num_threads(sampler->job->threads)
    for (int32_t sample = 0; sample < sampler->count; sample++) {
        for (int32_t k = 0; k < LONGEST; k++) {
            double *link = links[sample][k];
            const int32_t row =
                link[LINK_VALUE] != 0 ? layout_own_index(&matrix->rows, (int64_t)link[LINK_COLUMN]) : -1;
            if (row < 0) {
                link[LINK_COLUMN] = link[LINK_VALUE] = 0;
                continue;
            }
            const RowSizes sizes = sizes_of(matrix, row, sampler->rows[sample]);
            link[LINK_MIRROR] = sizes.wanted;
            link[LINK_DIAGONAL] = sizes.diagonal;
            link[LINK_IS_CONSTRAINT] = is_constraint(matrix, sampler->test, row, sizes);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, links, count, MPI_DOUBLE, MPI_SUM, sampler->job->comm);
}

/* Of one row, apart for the columns of its own field and for the others. */
typedef struct RowParts {
    double diagonal;
    double sum[2];
    double size[2];
    int32_t own; /* nonzeros, as are the next */
    int32_t others;
    double skew;     /* of its own */
    double agreeing; /* the others' magnitudes, less those whose mirrors have the other sign */
    double schur;    /* the magnitude of the diagonal that eliminating them would add */
    double lost;     /* the most that eliminating one of its own would take from its diagonal */
} RowParts;

enum { OWN, OTHER };

static RowParts parts_of(const Sampler *sampler, int32_t sample, Links links) {
    RowParts parts = {0};
    for (int32_t k = 0; k < LONGEST; k++) {
        const double *link = links[k], value = link[LINK_VALUE], mirror = link[LINK_MIRROR];
        const int part = (link[LINK_IS_CONSTRAINT] != 0) == (sample >= sampler->primal) ? OWN : OTHER;
        parts.diagonal += (int64_t)link[LINK_COLUMN] == sampler->rows[sample] ? value : 0;
        parts.sum[part] += value;
        parts.size[part] += fabs(value);
        parts.own += part == OWN && value != 0;
        parts.others += part == OTHER && value != 0;
        parts.skew += part == OWN && mirror != 0 ? fabs(value - mirror) / 2 : 0;
        parts.agreeing += part == OTHER && mirror != 0 ? copysign(1, mirror) * value : 0;
        parts.schur += part == OTHER && link[LINK_DIAGONAL] != 0 ? fabs(value * (mirror / link[LINK_DIAGONAL])) : 0;
        if (part == OWN && link[LINK_DIAGONAL] != 0)
            parts.lost = fmax(parts.lost, value * (mirror / fabs(link[LINK_DIAGONAL])));
    }
    return parts;
}

static int32_t count_displacements(const Sampler *sampler, Links *links) {
    for (int32_t size = 3; size > 1; size--) {
        int32_t shown = 0;
        for (int32_t sample = 0; sample < sampler->primal; sample++) {
            ComponentSums row = {.own = sampler->rows[sample] % size};
            for (int32_t k = 0; k < LONGEST; k++) {
                const double *link = links[sample][k];
                if (link[LINK_IS_CONSTRAINT] == 0)
                    component_sums_add(&row, (int64_t)link[LINK_COLUMN] % size, link[LINK_VALUE]);
            }
            shown += component_sums_show_solid(&row, parts_of(sampler, sample, links[sample]).diagonal);
        }
        if (2 * shown > sampler->primal)
            return size;
    }
    return 0;
}

static bool constraints_come_last(const Sampler *sampler) {
    int64_t last_primal = 0;
    for (int32_t sample = 0; sample < sampler->count; sample++) {
        if (sample >= sampler->primal && sampler->rows[sample] < last_primal)
            return false;
        last_primal = sample < sampler->primal ? larger(last_primal, sampler->rows[sample]) : last_primal;
    }
    return true;
}

static double median(double *values, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        values[i] = isnan(values[i]) ? 0 : values[i];
    qsort(values, (size_t)count, sizeof *values, compare_reals);
    return values[count / 2];
}

/* Where the whole diagonal has one sign, only couplings that are skew make a saddle point of it. */
static SaddlePoint conclude(const Sampler *sampler, Links *links) {
    enum { SKEWNESS, DIAGONAL, STORAGE, DIFFUSION, SCHUR, REACH, OPPOSITION, MEASURES };
    double measures[MEASURES][SAMPLES];
    int32_t coupled = 0, gradients = 0, linked = 0, elliptic = 0, indefinite = 0, length = 0;
    const int32_t primal = sampler->primal, constraints = sampler->count - primal;
    double rounding = 0; /* all that G has at the vertices of quadratic triangles */
    for (int32_t i = 0; i < primal; i++)
        rounding = fmax(rounding, 1e-11 * parts_of(sampler, i, links[i]).size[OTHER]);
    for (int32_t i = 0; i < primal; i++) {
        const RowParts row = parts_of(sampler, i, links[i]);
        length += row.own;
        coupled += row.size[OTHER] > rounding;
        gradients += row.size[OTHER] > rounding && fabs(row.sum[OTHER]) < 0.05 * row.size[OTHER];
        linked += !IS_FIXED(row.diagonal, row.size[OWN]); /* a bubble is not */
        elliptic += fabs(row.sum[OWN]) < 0.15 * fabs(row.diagonal);
        indefinite += row.lost > 1.5 * fabs(row.diagonal);
        measures[SKEWNESS][i] = row.skew / row.size[OWN];
        measures[DIAGONAL][i] = row.diagonal;
    }
    for (int32_t i = 0; i < constraints; i++) {
        const RowParts row = parts_of(sampler, primal + i, links[primal + i]);
        measures[STORAGE][i] = fmin(fabs(row.sum[OWN]), 3 * fabs(row.diagonal)) / row.schur;
        measures[REACH][i] = row.others;
        measures[DIFFUSION][i] = (fabs(row.diagonal) - fabs(row.sum[OWN])) / row.schur;
        measures[SCHUR][i] = fabs(row.diagonal) + row.schur;
        measures[OPPOSITION][i] =
            sampler->test.sign * row.diagonal * row.agreeing <= 0 || fabs(row.diagonal) < 1e-3 * row.schur;
    }
    SaddlePoint found = {.skewness = median(measures[SKEWNESS], primal),
                         .row_length = (double)length / primal,
                         .is_elliptic = 2 * elliptic > linked,
                         .has_constraints_last = constraints_come_last(sampler),
                         .displacements = count_displacements(sampler, links),
                         .storage = median(measures[STORAGE], constraints),
                         .diffusion = median(measures[DIFFUSION], constraints),
                         .diagonal = median(measures[DIAGONAL], primal)};
    found.imbalance = median(measures[SCHUR], constraints) / fabs(found.diagonal);
    const bool is_mass_matrix = 4 * gradients > 3 * coupled && 32 * indefinite < primal; /* and no Hessian */
    found.is_found = 2 * coupled > primal && (found.is_elliptic || is_mass_matrix) &&
                     median(measures[REACH], constraints) > 1 && median(measures[OPPOSITION], constraints) > 0 &&
                     isnormal(found.imbalance);
    return found.is_found ? found : (SaddlePoint){0};
}

static SaddlePoint examine(const Job *job, const DistMatrix *matrix, const Traits *traits) {
    Sampler sampler = {.job = job, .matrix = matrix};
    const bool has_constraints = constraint_test_find(job, matrix, traits, &sampler.test);
    if (!has_constraints && (matrix->field_count < 2 || matrix->is_complex || traits->nearly_symmetric))
        return (SaddlePoint){0};
    draw_rows(&sampler);
    Links *links = calloc(SAMPLES, sizeof *links);
    SaddlePoint found = {0};
    if (job_max(job, links == NULL) == 0 && links != NULL && sampler.primal > 0 && sampler.count > sampler.primal) {
        share_links(&sampler, links);
        found = conclude(&sampler, links);
    }
    free(links);
    return found;
}

SaddlePoint saddle_point_examine(const Job *job, const DistMatrix *matrix, const Traits *traits) {
    SaddlePoint found = examine(job, matrix, traits);
    DistMatrix without_fields = *matrix;
    without_fields.field_count = 0;
    found.has_wrong_fields =
        !found.is_found && matrix->field_count > 0 && examine(job, &without_fields, traits).is_found;
    return found;
}
