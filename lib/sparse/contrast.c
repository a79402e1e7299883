#include "sparse/contrast.h"

#include <float.h>
#include <math.h>

static const double least_contrast = 1e3, strong_share = 0.01;

static double size_of(const RowScales *scales, int32_t row) {
    return scales->largest != NULL ? scales->largest[row] : scales->level;
}

/* Whether a row has a good diagonal and annihilates constants, as those inside a region do. */
static bool is_interior(const DistMatrix *matrix, int32_t row, double largest) {
    const Csr *csr = &matrix->local;
    const int32_t side = dist_matrix_rows_per_unknown(matrix);
    double sum = 0;
    double diagonal = 0;
    FOR_EACH_ENTRY (entry, csr, row) {
        sum += csr->value[entry];
        diagonal += csr->column[entry] / side == row / side ? fabs(csr->value[entry]) : 0;
    }
    return least_contrast * fabs(sum) <= largest && 4 * diagonal >= largest;
}

/* The constraints of a saddle point have the other sign, and other units. */
static bool is_interior_of_sign(const DistMatrix *matrix, int32_t row, double largest, double sign) {
    return is_interior(matrix, row, largest) && sign * csr_diagonal(&matrix->local, row) >= 0;
}

/* The rows of a symmetric matrix are as large as their coefficient, however gradually that changes. */
static double spread_of_interior(const Job *job, const DistMatrix *matrix, const RowScales *scales, double sign) {
    const Csr *csr = &matrix->local;
    double most = 0;
    double least = INFINITY;
#pragma omp parallel for schedule(dynamic, 4096) reduction(max : most) reduction(min : least) num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++) {
        const double largest = scales->largest[row];
        most = largest > most && is_interior_of_sign(matrix, row, largest, sign) ? largest : most;
        least = largest < least && is_interior_of_sign(matrix, row, largest, sign) ? largest : least;
    }
    most = job_max_real(job, most);
    return most / -job_max_real(job, -least);
}

/* Of a nonzero beside its row's largest; 0 if there is none, or if the row is not this rank's. */
static double share_of(const Csr *csr, const RowScales *scales, int32_t row, int32_t column) {
    if (row >= csr->rows)
        return 0;
    int64_t low = csr->row_begin[row];
    for (int64_t high = csr->row_begin[row + 1]; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (csr->column[middle] < column)
            low = middle + 1;
        else
            high = middle;
    }
    const bool is_there = low < csr->row_begin[row + 1] && csr->column[low] == column;
    return is_there ? fabs(csr->value[low]) / size_of(scales, row) : 0;
}

/* A coupling may also be weak in one direction by chance, and then a neighbour bridges it; or by convection, and then
 * the strong ones are one-sided too. */
static bool is_interface(const Csr *csr, const RowScales *scales, int32_t row, int32_t soft) {
    bool has_mutual = false;
    FOR_EACH_ENTRY (entry, csr, row) {
        const int32_t neighbour = csr->column[entry];
        if (neighbour == row || fabs(csr->value[entry]) < strong_share * size_of(scales, row))
            continue;
        if (neighbour >= csr->rows || share_of(csr, scales, neighbour, soft) >= strong_share)
            return false;
        has_mutual = has_mutual || share_of(csr, scales, neighbour, row) >= strong_share;
    }
    return has_mutual;
}

/* Whatever scales the rows have been given, a coupling across an interface is weak for the stiff side alone. */
static double jump_at(const DistMatrix *matrix, const RowScales *scales, int32_t row) {
    const Csr *csr = &matrix->local;
    const double largest = size_of(scales, row);
    double jump = 1;
    FOR_EACH_ENTRY (entry, csr, row) {
        const double magnitude = fabs(csr->value[entry]);
        if (magnitude == 0 || least_contrast * magnitude > largest)
            continue;
        const double back = share_of(csr, scales, csr->column[entry], row), ratio = back / (magnitude / largest);
        if (back >= strong_share && ratio > fmax(jump, least_contrast) && is_interior(matrix, row, largest) &&
            is_interface(csr, scales, row, csr->column[entry]))
            jump = ratio;
    }
    return jump;
}

typedef struct Couplings {
    double strongest;
    double weakest; /* but for zeros */
    int32_t weakest_column;
} Couplings;

static Couplings couplings_of(const Csr *csr, int32_t row) {
    Couplings couplings = {.weakest = INFINITY};
    FOR_EACH_ENTRY (entry, csr, row) {
        const double magnitude = csr->column[entry] != row ? fabs(csr->value[entry]) : 0;
        couplings.strongest = fmax(couplings.strongest, magnitude);
        if (magnitude > 0 && magnitude < couplings.weakest) {
            couplings.weakest = magnitude;
            couplings.weakest_column = csr->column[entry];
        }
    }
    return couplings;
}

/* Beside an interface lie rows without a weak coupling. Anisotropy leaves none. */
static bool borders_on_bulk(const Csr *csr, int32_t row) {
    FOR_EACH_ENTRY (entry, csr, row) {
        const int32_t neighbour = csr->column[entry];
        if (neighbour < csr->rows && fabs(csr->value[entry]) >= strong_share &&
            couplings_of(csr, neighbour).weakest >= strong_share)
            return true;
    }
    return false;
}

/* Scaling a symmetric matrix to a unit diagonal leaves both sides of an interface weak, by the root of the jump. */
static double scaled_jump_at(const DistMatrix *matrix, const RowScales *scales, int32_t row) {
    const Csr *csr = &matrix->local;
    const Couplings couplings = couplings_of(csr, row);
    const double root = couplings.strongest / couplings.weakest;
    const bool is_jump = root * root >= least_contrast && is_interface(csr, scales, row, couplings.weakest_column) &&
                         borders_on_bulk(csr, row);
    return is_jump ? fmin(root * root, 1 / DBL_EPSILON) : 1;
}

typedef double JumpAt(const DistMatrix *matrix, const RowScales *scales, int32_t row);

static double largest_jump(const Job *job, const DistMatrix *matrix, const RowScales *scales, JumpAt *at) {
    enum { LONGEST_ROW = 1000 };
    const Csr *csr = &matrix->local;
    double jump = 1;
#pragma omp parallel for schedule(dynamic, 4096) reduction(max : jump) num_threads(job->threads)
    for (int32_t row = 0; row < csr->rows; row++)
        jump = csr_row_length(csr, row) <= LONGEST_ROW ? fmax(jump, at(matrix, scales, row)) : jump;
    return job_max_real(job, jump);
}

double contrast_find(const Job *job, const DistMatrix *matrix, const Traits *traits, const RowScales *scales) {
    const bool has_weak_coupling = least_contrast * traits->least_coupling <= traits->largest;
    double contrast = 1;
    if (!traits->nearly_symmetric)
        contrast = has_weak_coupling ? largest_jump(job, matrix, scales, jump_at) : 1;
    else if (traits_have_unit_diagonal(traits))
        contrast = largest_jump(job, matrix, scales, scaled_jump_at);
    else if (scales->spread >= least_contrast)
        contrast = spread_of_interior(job, matrix, scales, matrix->is_complex ? 0 : traits_sign(traits));
    return contrast >= least_contrast ? contrast : 1;
}
