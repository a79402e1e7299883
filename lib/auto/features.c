#include "auto/features.h"

#include "base/integer.h"
#include "base/real.h"
#include "comm/sample.h"
#include "graph/components.h"
#include "graph/field_coupling.h"
#include "graph/nodes.h"
#include "graph/phases.h"
#include "graph/reservoir.h"
#include "graph/stages.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 1024 };

/* All but the last are shares of the row's diagonal. */
enum { SAMPLE_SUM, SAMPLE_ALIKE, SAMPLE_SPREAD, SAMPLE_LENGTH, SAMPLE_SIZES };

/* Some of the other nonzeros are of the diagonal's sign. The spread is their second moment about it, in a numbering of
 * length one. */
static void sample_row(const DistMatrix *matrix, int32_t row, double sign, double sizes[SAMPLE_SIZES]) {
    const Csr *csr = &matrix->local;
    double diagonal = 0;
    for (int32_t k = 0; k < csr_row_length(csr, row); k++) {
        const Nonzero at = csr_nonzero(csr, row, k);
        const double value = sign * at.value;
        const int64_t distance = dist_matrix_global_column(matrix, at.column) - matrix->rows.first - row;
        diagonal = distance == 0 ? value : diagonal;
        sizes[SAMPLE_SUM] += value;
        sizes[SAMPLE_ALIKE] += distance != 0 && value > 0 ? value : 0;
        sizes[SAMPLE_SPREAD] += fabs(value) * pow((double)distance / (double)matrix->rows.total, 2);
    }
    for (int32_t k = 0; k < SAMPLE_LENGTH; k++)
        sizes[k] = isfinite(sizes[k] / diagonal) ? sizes[k] / diagonal : 1;
    sizes[SAMPLE_LENGTH] = csr_row_length(csr, row);
}

typedef struct Sample {
    double energy;  /* of half a wave along the numbering, in the median row */
    double surplus; /* that all but a few rows' sums have */
    bool is_held;   /* some row has much more */
    bool is_mesh;   /* the rows have about one length */
    bool is_grid;   /* most have exactly one */
    /* Shares of the rows. */
    double diffusive;  /* with few nonzeros of the diagonal's sign, and no deficit */
    double balanced;   /* without a deficit beside their magnitudes */
    double opposed;    /* with one */
    double outweighed; /* whose nonzeros of the diagonal's sign far exceed it, as those of unknowns in other units do */
} Sample;

static double quantile(double *values, double share) {
    qsort(values, SAMPLES, sizeof *values, compare_reals);
    return values[(int32_t)(share * (SAMPLES - 1))];
}

static Sample take_sample(const Job *job, const DistMatrix *matrix, double sign) {
    double sizes[SAMPLES][SAMPLE_SIZES] = {{0}};
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        const int32_t row = sample_own_row(&matrix->rows, sample);
        if (row >= 0)
            sample_row(matrix, row, sign, sizes[sample]);
    }
    MPI_Allreduce(MPI_IN_PLACE, sizes, SAMPLES * SAMPLE_SIZES, MPI_DOUBLE, MPI_SUM, job->comm);
    double energies[SAMPLES];
    double surpluses[SAMPLES];
    double lengths[SAMPLES];
    Sample found = {0};
    for (int32_t sample = 0; sample < SAMPLES; sample++) {
        const double *own = sizes[sample], magnitudes = 2 + 2 * own[SAMPLE_ALIKE] - own[SAMPLE_SUM];
        surpluses[sample] = fmax(own[SAMPLE_SUM], 0);
        energies[sample] = M_PI * M_PI / 2 * own[SAMPLE_SPREAD];
        lengths[sample] = own[SAMPLE_LENGTH];
        found.is_held = found.is_held || own[SAMPLE_SUM] - 2 * own[SAMPLE_ALIKE] > 0.01;
        found.diffusive += (double)(own[SAMPLE_ALIKE] < 0.25 && own[SAMPLE_SUM] > -0.05) / SAMPLES;
        found.balanced += (double)(own[SAMPLE_SUM] > -0.02 * magnitudes) / SAMPLES;
        found.opposed += (double)(own[SAMPLE_SUM] < -1e-3 * magnitudes) / SAMPLES;
        found.outweighed += (double)(own[SAMPLE_ALIKE] > 2) / SAMPLES;
    }
    found.energy = quantile(energies, 0.5);
    found.surplus = quantile(surpluses, 0.05);
    found.is_mesh = quantile(lengths, 0.99) <= 6 * quantile(lengths, 0.5);
    found.is_grid = quantile(lengths, 0.3) == quantile(lengths, 0.95);
    return found;
}

/* The diagonal of its dense row may have the other sign than all the rest. */
static bool may_be_markov_chain(const DistMatrix *matrix, const Traits *traits) {
    const lamina_matrix_traits *shown = &traits->shown;
    return !matrix->is_complex && !traits->nearly_symmetric && shown->longest_row == matrix->rows.total &&
           shown->zero_diagonals == 0 && smaller(shown->positive_diagonals, shown->negative_diagonals) <= 1;
}

/* Waves give most rows a deficit. A symmetric matrix whose rows have sums of both signs has another basis, or is of
 * fourth order or of edge elements. */
static void judge_multigrid(const DistMatrix *matrix, const Traits *traits, const Sample *sample, Features *features) {
    const bool is_symmetric = traits->nearly_symmetric || traits->mostly_symmetric;
    const bool has_hint = matrix->near_nullspace_size > 0, is_balanced = sample->balanced > 0.9;
    features->is_solid = is_symmetric && (features->node_unknowns > dist_matrix_rows_per_unknown(matrix) ||
                                          matrix->near_nullspace_size > 1);
    features->is_plate =
        traits->nearly_symmetric && !has_hint && features->growth.dimensions <= 2 && sample->outweighed > 0.25;
    features->is_markov_chain = may_be_markov_chain(matrix, traits) && sample->diffusive > 0.9;
    features->is_outweighed =
        !is_symmetric && !matrix->is_complex && !features->has_loose_fields && sample->outweighed > 0.9;
    features->suits_multigrid = has_hint || features->is_solid ||
                                (matrix->is_complex ? sample->diffusive > 0.9
                                 : is_symmetric     ? sample->opposed < 0.7
                                                    : is_balanced && sample->opposed < 0.7 && !features->is_outweighed);
    features->difficulty = (features->is_solid || features->is_markov_chain || sample->diffusive < 0.1 ? 2 : 1) *
                           (is_balanced || has_hint ? 1 : 10);
}

static double least_energy_of_cube(double unknowns) {
    return 1.6 * pow(unknowns, -2.0 / 3);
}

/* CG's iterations go with one over the root of the least eigenvalue of D^-1 A. A scattered numbering hides the waves,
 * so a mesh counts as no easier than a cube of its size. The factors were fitted to Laplacians in three dimensions; a
 * body that is held almost nowhere takes twice as long, a solid three times, and so does anything but diffusion on a
 * grid. */
static void examine_sample(const Job *job, const DistMatrix *matrix, const Traits *traits, Features *features) {
    const Sample sample = take_sample(job, matrix, traits_sign(traits));
    judge_multigrid(matrix, traits, &sample, features);
    features->is_incompressible =
        features->is_solid && components_are_incompressible(job, matrix, features->node_unknowns);
    features->difficulty *= features->is_incompressible ? 12 : 1;
    const double factor =
        2.9 * (sample.is_held ? 1 : 2) * (features->is_solid ? 1.5 : 1) * features->difficulty *
        (sample.is_mesh && !(sample.is_grid && traits->nearly_symmetric && sample.diffusive > 0.9) ? 3 : 1);
    const double cube = least_energy_of_cube((double)matrix->rows.total), surplus = sample.surplus / 20;
    features->cube_iterations = factor / sqrt(cube + surplus);
    features->jacobi_iterations = factor / sqrt((sample.is_mesh ? fmin(sample.energy, cube) : sample.energy) + surplus);
}

/* Jacobi has to resolve the gradients, which are as slow as diffusion and have less energy besides. */
static bool examine_edges(const Job *job, const DistMatrix *matrix, const Traits *traits, Features *features) {
    const bool has_gradient = matrix->edges.columns > 0;
    if (!has_gradient && (matrix->rows.total < LEAST_MULTIGRID_ROWS || matrix->near_nullspace_size > 0))
        return false;
    const EdgeElements edges = features->edges = edge_elements_examine(job, matrix, traits);
    if (!edges.are_found)
        return false;
    features->suits_multigrid = !edges.are_waves && (has_gradient || edges.are_tetrahedra);
    features->node_unknowns = dist_matrix_rows_per_unknown(matrix);
    features->difficulty = has_gradient ? 3 : 10;
    features->jacobi_iterations =
        has_gradient ? 1e9 : fmax(10 * features->cube_iterations, edges.energy > 1e-11 ? 40 / sqrt(edges.energy) : 0);
    return true;
}

static void examine_coupling(const Job *job, const DistMatrix *matrix, const Traits *traits, Features *features) {
    const bool may_be_reservoir = !matrix->is_complex && !traits->nearly_symmetric;
    const int32_t block_size = may_be_reservoir ? block_size_find(job, matrix) : 1;
    features->has_stages = stages_are_shown(job, matrix, (Strides){.size = block_size});
    if (features->has_stages)
        return;
    features->is_reservoir = block_size > 1 && reservoir_examine(job, matrix, (Strides){.size = block_size}).is_likely;
    if (!features->is_reservoir && !traits_have_border(traits))
        features->saddle = saddle_point_examine(job, matrix, traits);
    if (!features_are_coupled(features))
        return;
    features->suits_multigrid = true;
    features->difficulty = features->saddle.skewness > 0.05 ? 3 : 2;
    features->jacobi_iterations = 10 * features->cube_iterations;
}

static void examine_phases(const Job *job, const DistMatrix *matrix, Features *features) {
    const Phases phases = phases_examine(job, matrix);
    if (!phases.is_diffusion)
        return;
    features->has_phases = features->suits_multigrid = true;
    features->is_solid = false;
    features->difficulty = 1;
    features->jacobi_iterations = features->cube_iterations =
        12 / sqrt(phases.shift + least_energy_of_cube((double)matrix->rows.total / 2));
}

/* Only on plain diffusion does multigrid beat factors at this size, and not along a chain. */
static Features examine_small(const Job *job, const DistMatrix *matrix, const Traits *traits, Features plain) {
    enum { LEAST_ROWS = 4000 };
    if (matrix->rows.total < LEAST_ROWS || !traits_look_definite(traits) || matrix->is_complex ||
        plain.growth.dimensions == 1)
        return plain;
    Features features = plain;
    features.node_unknowns = components_count(job, matrix);
    if (features.node_unknowns == 1)
        examine_sample(job, matrix, traits, &features);
    return features.suits_multigrid && features.difficulty == 1 ? features : plain;
}

Features features_examine(const Job *job, const DistMatrix *matrix, const Traits *traits) {
    Features features = {.in_blocks = blocks_coupling(job, matrix) > 0.5,
                         .difficulty = 1,
                         .cube_iterations = 3 * cbrt((double)matrix->rows.total),
                         .growth = growth_measure(job, matrix)};
    if (examine_edges(job, matrix, traits, &features))
        return features;
    if (matrix->rows.total < LEAST_MULTIGRID_ROWS)
        return examine_small(job, matrix, traits, features);
    examine_coupling(job, matrix, traits, &features);
    if (!features_are_coupled(&features) &&
        (traits_have_one_sign(traits) || traits_have_border(traits) || may_be_markov_chain(matrix, traits))) {
        features.node_unknowns = components_count(job, matrix);
        features.has_loose_fields = !traits->mostly_symmetric && fields_are_loose(job, matrix);
        examine_sample(job, matrix, traits, &features);
    }
    if (traits->complex_symmetric && !traits->nearly_symmetric && !features.suits_multigrid)
        examine_phases(job, matrix, &features);
    return features;
}
