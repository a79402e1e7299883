/* A rank's rows of a Mat, as Lamina takes them. */
#ifndef LAMINA_BINDINGS_PETSC_ROWS_H
#define LAMINA_BINDINGS_PETSC_ROWS_H

#include <lamina/solve.h>
#include <petscmat.h>

typedef struct MatRows {
    PetscInt count;
    int64_t *offsets;
    PetscInt *columns;
    double *values;
} MatRows;

/* Collective, for a Mat that stores its nonzeros. The caller destroys the zeroed `rows`, also after an error. */
PetscErrorCode mat_rows_read(Mat mat, MatRows *rows);

typedef enum Change { CHANGE_NONE, CHANGE_VALUES, CHANGE_PATTERN } Change;

/* Collective: writes over the values of `rows`, and tells how this rank's differ. After CHANGE_PATTERN they are
 * neither the old nor the new. */
PetscErrorCode mat_rows_read_again(Mat mat, MatRows *rows, Change *change);

PetscErrorCode mat_rows_destroy(MatRows *rows);

static inline lamina_rows mat_rows_describe(const MatRows *rows) {
    return (lamina_rows){.count = rows->count,
                         .offsets = rows->offsets,
                         .columns = rows->columns,
                         .values = rows->values,
                         .offset_size = sizeof *rows->offsets,
                         .column_size = sizeof *rows->columns};
}

#endif
