/* What one pass over a matrix's nonzeros shows. */
#ifndef LAMINA_SPARSE_TRAITS_H
#define LAMINA_SPARSE_TRAITS_H

#include "lamina/tools_types.h"
#include "sparse/matrix.h"
#include "sparse/upload.h"

/* So few dense rows without a diagonal leave a matrix all but definite. */
enum { MAX_BORDER_ROWS = 16 };

typedef struct Traits {
    lamina_matrix_traits shown;
    double norm;           /* the largest sum of a row's magnitudes */
    double least_row_norm; /* the smallest such sum but 0 */
    double largest;        /* magnitude of any nonzero */
    double least_coupling; /* the least magnitude off the diagonal but 0 */
    double row_spread;     /* the largest row scale over the least; a row's scale is its largest magnitude or modulus */
    double scaled_norm;    /* `norm` with each row divided by its scale */
    const double *row_scales; /* of this rank, borrowed from traits_examine_keeping(); or NULL */
    double lowest_diagonal;
    double highest_diagonal;
    int64_t fixed_rows;      /* whose diagonal is all that counts */
    uint64_t fixed_hash;     /* of which rows those are */
    int64_t penalty_rows;    /* those of them that have more */
    int64_t multiplier_rows; /* short, with a zero diagonal */
    bool nearly_symmetric;   /* exactly, or but for rounding */
    bool mostly_symmetric;   /* but for a thousandth of its weight */
    bool complex_symmetric;  /* it equals its transpose without conjugation, as nearly */
    bool rows_sum_to_zero;   /* so that constants are null vectors */
    bool is_held;            /* some row's sum is far from zero, so that constants are not nearly null vectors */
    bool is_faintly_held;    /* some row's is near zero but above rounding, and may be all that holds a body */
    bool rows_are_level;     /* all have the same scale, and the matrix is real */
    bool dominant;           /* no row outweighs its diagonal entry */
} Traits;

/* Collective. */
Traits traits_examine(const Job *job, const DistMatrix *matrix);
/* The same, in a pass that also does the work of traits_list_row_scales(), unless `row_scales` is NULL. A GPU makes
 * the pass if `upload`, which may be NULL, holds the rows. */
Traits traits_examine_keeping(const Job *job, const DistMatrix *matrix, Upload *upload, double *row_scales);
/* Collective: of a matrix that may be deferred, which `upload` then holds. */
Status traits_examine_held(Job *job, const DistMatrix *matrix, Upload *upload, double *row_scales, Traits *traits);

/* Collective: of the rows that `upload` has on a GPU, whatever the host has. `row_scales` lies there too. */
Status traits_examine_on_gpu(const DistMatrix *matrix, Upload *upload, double *row_scales, Traits *traits);

/* Collective: that of a sample of the rows, which may be deferred. */
int64_t traits_sample_bandwidth(const Job *job, const DistMatrix *matrix);

/* Local: each row's scale, or 1 in a row of zeros. */
void traits_list_row_scales(const Job *job, const DistMatrix *matrix, double *row_scales);

static inline bool traits_have_one_sign(const Traits *traits) {
    return traits->lowest_diagonal > 0 || traits->highest_diagonal < 0;
}

/* Dividing by it then changes no iterate of a Krylov method. */
static inline bool traits_have_constant_diagonal(const Traits *traits) {
    return traits->lowest_diagonal == traits->highest_diagonal && traits->lowest_diagonal != 0;
}

/* As far as the diagonal shows. */
static inline bool traits_look_definite(const Traits *traits) {
    return traits->nearly_symmetric && traits_have_one_sign(traits);
}

/* Whether the diagonal has one sign but for a few rows without one, such as the one that fixes a mean. */
static inline bool traits_have_border(const Traits *traits) {
    const lamina_matrix_traits *shown = &traits->shown;
    return shown->zero_diagonals > shown->empty_rows && shown->zero_diagonals <= MAX_BORDER_ROWS &&
           (shown->positive_diagonals == 0 || shown->negative_diagonals == 0);
}

/* As after a symmetric scaling by it. */
bool traits_have_unit_diagonal(const Traits *traits);

/* With each row divided by its diagonal, the inverse then has a norm of at most 1,000. */
static inline bool traits_dominate_clearly(const Traits *traits) {
    return traits->dominant && traits->scaled_norm <= 1.999;
}

/* By rows, or symmetrically. A row's size then tells nothing of its coefficients. */
static inline bool traits_may_be_scaled(const Traits *traits) {
    return !traits->nearly_symmetric || traits_have_unit_diagonal(traits);
}

/* That of most of the diagonal. */
static inline double traits_sign(const Traits *traits) {
    return traits->shown.negative_diagonals > traits->shown.positive_diagonals ? -1 : 1;
}

/* Devices hold the matrix times 2 to this power, which centres its rows on 1 and so keeps their sums in range. It is 0
 * for a matrix of ordinary size. */
int32_t traits_exponent(const Traits *traits);

#endif
