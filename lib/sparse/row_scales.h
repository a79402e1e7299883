/* How large each row of a matrix is. */
#ifndef LAMINA_SPARSE_ROW_SCALES_H
#define LAMINA_SPARSE_ROW_SCALES_H

#include "sparse/renumbering.h"
#include "sparse/traits.h"

typedef struct RowScales {
    const double *largest; /* each row's largest magnitude, or 1 in a row of zeros; NULL where all rows have the same */
    double level;          /* which is then this */
    double spread;         /* the largest of them over the least */
    double norm;           /* the infinity norm of the matrix with its rows divided by them */
    double *owned;         /* `largest`, unless that is borrowed from the traits */
} RowScales;

/* Collective. The caller destroys `scales`, also after
 * a failure. */
Status row_scales_create(HostOperator *a, const Traits *traits, RowScales *scales);
/* Collective: those of the given matrix become the copy's. */
Status row_scales_permute(Renumbering *copy, RowScales *scales);
void row_scales_destroy(RowScales *scales);

static inline double row_scale(const RowScales *scales, int32_t row) {
    return scales->largest != NULL ? scales->largest[row] : 1;
}

#endif
