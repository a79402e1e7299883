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

static Change take_row(MatRows *rows, PetscInt row, PetscInt length, const PetscInt *columns, const double *values) {
    const int64_t first = rows->offsets[row];
    bool has_new_column = length != rows->offsets[row + 1] - first;
    bool has_new_value = false;
    for (PetscInt k = 0; k < length && !has_new_column; k++) {
        has_new_column = columns[k] != rows->columns[first + k];
        has_new_value |= values[k] != rows->values[first + k];
        rows->values[first + k] = values[k];
    }
    return has_new_column ? CHANGE_PATTERN : has_new_value ? CHANGE_VALUES : CHANGE_NONE;
}

static PetscErrorCode copy_values(Mat mat, MatRows *rows, Change *change) {
    PetscInt first = 0, end = 0, length = 0;
    PetscCall(MatGetOwnershipRange(mat, &first, &end));
    *change = end - first == rows->count ? CHANGE_NONE : CHANGE_PATTERN;
    for (PetscInt row = 0; row < rows->count && *change != CHANGE_PATTERN; row++) {
        const PetscInt *columns = NULL;
        const PetscScalar *values = NULL;
        PetscCall(MatGetRow(mat, first + row, &length, &columns, &values));
        const Change own = take_row(rows, row, length, columns, values);
        *change = PetscMax(*change, own);
        PetscCall(MatRestoreRow(mat, first + row, &length, &columns, &values));
    }
    return 0;
}

/* Other formats may give half a row, or none. Without `change` it reads for the first time. */
static PetscErrorCode read_rows(Mat mat, MatRows *rows, Change *change) {
    PetscBool has_rows = PETSC_FALSE;
    Mat converted = NULL;
    PetscCall(
        PetscObjectBaseTypeCompareAny((PetscObject)mat, &has_rows, MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ, MATMPIBAIJ, ""));
    if (!has_rows)
        PetscCall(MatConvert(mat, MATAIJ, MAT_INITIAL_MATRIX, &converted));
    Mat source = has_rows ? mat : converted;
    const PetscErrorCode copied = change != NULL ? copy_values(source, rows, change) : copy_rows(source, rows);
    PetscCall(MatDestroy(&converted));
    return copied;
}

PetscErrorCode mat_rows_read(Mat mat, MatRows *rows) {
    return read_rows(mat, rows, NULL);
}

PetscErrorCode mat_rows_read_again(Mat mat, MatRows *rows, Change *change) {
    return read_rows(mat, rows, change);
}

PetscErrorCode mat_rows_destroy(MatRows *rows) {
    PetscCall(PetscFree(rows->offsets));
    PetscCall(PetscFree(rows->columns));
    return PetscFree(rows->values);
}
