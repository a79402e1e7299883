#include "sparse/matrix.h"

#include <stdlib.h>

void dist_matrix_destroy(DistMatrix *matrix) {
    layout_destroy(&matrix->rows);
    layout_destroy(&matrix->columns);
    csr_destroy(&matrix->local);
    free(matrix->ghost);
    free(matrix->modes);
    *matrix = (DistMatrix){0};
}
