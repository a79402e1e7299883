/* What one pass over a matrix's entries shows. */
#ifndef LAMINA_SPARSE_TRAITS_H
#define LAMINA_SPARSE_TRAITS_H

#include "lamina/tools_types.h"
#include "sparse/matrix.h"

typedef struct Traits {
    lamina_matrix_traits shown;
    double norm;           /* the largest sum of a row's magnitudes */
    double least_row_norm; /* the smallest such sum but 0 */
    double largest;        /* magnitude of any nonzero */
    double lowest_diagonal;
    double highest_diagonal;
    bool nearly_symmetric; /* exactly, or but for rounding */
    bool rows_sum_to_zero; /* so that constants are null vectors */
    bool rows_are_level;   /* all have the same largest magnitude */
    bool dominant;         /* no row outweighs its diagonal entry */
} Traits;

/* Collective. */
Traits traits_examine(const Job *job, const DistMatrix *matrix);

static inline bool traits_have_one_sign(const Traits *traits) {
    return traits->lowest_diagonal > 0 || traits->highest_diagonal < 0;
}

/* As after a symmetric scaling by it. */
bool traits_have_unit_diagonal(const Traits *traits);

/* That of most of the diagonal. */
static inline double traits_sign(const Traits *traits) {
    return traits->shown.negative_diagonals > traits->shown.positive_diagonals ? -1 : 1;
}

/* Devices hold the matrix times 2 to this power, which centres its rows on 1 and so keeps their sums in range. It is 0
 * for a matrix of ordinary size. */
int32_t traits_exponent(const Traits *traits);

#endif
