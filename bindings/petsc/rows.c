#include "rows.h"

static PetscErrorCode copy_rows(Mat mat, MatRows *rows) {
    PetscInt first = 0, length = 0;
    PetscCall(MatGetOwnershipRange(mat, &first, NULL));
    PetscCall(MatGetLocalSize(mat, &rows->count, NULL));
    PetscCall(PetscCalloc1((size_t)rows->count + 1, &rows->offsets));
    for (PetscInt row = 0; row < rows->count; row++) {
        PetscCall(MatGetRow(mat, first + row, &length, NULL, NULL));
        rows->offsets[row + 1] = rows->offsets[row] + length;
        PetscCall(MatRestoreRow(mat, first + row, &length, NULL, NULL));
    }
    PetscCall(PetscMalloc1((size_t)rows->offsets[rows->count] + 1, &rows->columns));
    PetscCall(PetscMalloc1((size_t)rows->offsets[rows->count] + 1, &rows->values));
    for (PetscInt row = 0; row < rows->count; row++) {
        const PetscInt *columns = NULL;
        const PetscScalar *values = NULL;
        PetscCall(MatGetRow(mat, first + row, &length, &columns, &values));
        PetscCall(PetscArraycpy(rows->columns + rows->offsets[row], columns, (size_t)length));
        PetscCall(PetscArraycpy(rows->values + rows->offsets[row], values, (size_t)length));
        PetscCall(MatRestoreRow(mat, first + row, &length, &columns, &values));
    }
    return 0;
}

/* Other formats may give half a row, or none. */
PetscErrorCode mat_rows_read(Mat mat, MatRows *rows) {
    PetscBool has_rows = PETSC_FALSE;
    Mat converted = NULL;
    PetscCall(
        PetscObjectBaseTypeCompareAny((PetscObject)mat, &has_rows, MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ, MATMPIBAIJ, ""));
    if (!has_rows)
        PetscCall(MatConvert(mat, MATAIJ, MAT_INITIAL_MATRIX, &converted));
    const PetscErrorCode copied = copy_rows(has_rows ? mat : converted, rows);
    PetscCall(MatDestroy(&converted));
    return copied;
}

PetscErrorCode mat_rows_destroy(MatRows *rows) {
    PetscCall(PetscFree(rows->offsets));
    PetscCall(PetscFree(rows->columns));
    return PetscFree(rows->values);
}
