#include "system.h"

#include "call.h"

#include <lamina/tools.h>

#include <math.h>
#include <string.h>

enum { MOST_NEAR_NULL_VECTORS = 8, LARGEST_BLOCK = 8 };

/* What one reading of a Mat holds. */
typedef struct Reading {
    Mat converted;
    Pattern pattern;
    double *values;
    lamina_vector *near_nullspace;
} Reading;

static PetscErrorCode pattern_destroy(Pattern *pattern) {
    PetscCall(PetscFree(pattern->offsets));
    return PetscFree(pattern->columns);
}

static bool patterns_equal(const Pattern *one, const Pattern *other) {
    return one->rows == other->rows && one->block_size == other->block_size &&
           one->near_nullspace_size == other->near_nullspace_size &&
           memcmp(one->offsets, other->offsets, ((size_t)one->rows + 1) * sizeof *one->offsets) == 0 &&
           memcmp(one->columns, other->columns, (size_t)one->offsets[one->rows] * sizeof *one->columns) == 0;
}

static PetscErrorCode and_over_ranks(PC pc, bool *holds) {
    int all = *holds;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, PetscObjectComm((PetscObject)pc)));
    *holds = all;
    return 0;
}

PetscErrorCode system_clear(System *system) {
    lamina_solver_destroy(system->solver);
    lamina_matrix_destroy(system->matrix);
    PetscCall(pattern_destroy(&system->pattern));
    *system = (System){.builds = system->builds, .updates = system->updates};
    return 0;
}

/* MatConvert() looks for a converter of the type's own, and then for its rows. Without either it takes a product for
 * each column, as it always does for a shell. */
static PetscErrorCode stores_nonzeros(Mat mat, PetscBool *has) {
    static const char *const targets[] = {MATAIJ, MATSEQAIJ, MATMPIAIJ};
    PetscBool is_view = PETSC_TRUE, is_shell = PETSC_FALSE;
    while (is_view) {
        PetscCall(PetscObjectTypeCompare((PetscObject)mat, MATTRANSPOSEVIRTUAL, &is_view));
        if (is_view)
            PetscCall(MatTransposeGetMat(mat, &mat));
    }
    MatType type = NULL;
    PetscCall(MatGetType(mat, &type));
    PetscCall(MatHasOperation(mat, MATOP_GET_ROW, has));
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(targets) && !*has; k++) {
        char name[256];
        void (*converter)(void) = NULL;
        PetscCall(PetscSNPrintf(name, sizeof name, "MatConvert_%s_%s_C", type, targets[k]));
        PetscCall(PetscObjectQueryFunction((PetscObject)mat, name, &converter));
        *has = converter != NULL ? PETSC_TRUE : PETSC_FALSE;
    }
    PetscCall(PetscObjectTypeCompareAny((PetscObject)mat, &is_shell, MATSHELL, MATCOMPOSITE, ""));
    *has = is_shell ? PETSC_FALSE : *has;
    return 0;
}

/* Other formats may give half a row, or none. */
static PetscErrorCode convert(PC pc, Mat mat, Mat *converted) {
    MPI_Comm comm = PetscObjectComm((PetscObject)pc);
    PetscInt rows = 0, columns = 0;
    PetscBool has_rows = PETSC_FALSE, is_stored = PETSC_FALSE;
    MatType type = NULL;
    PetscCall(MatGetLocalSize(mat, &rows, &columns));
    bool is_square = rows == columns;
    PetscCall(and_over_ranks(pc, &is_square));
    PetscCheck(is_square, comm, PETSC_ERR_ARG_SIZ,
               "Lamina needs a square matrix, of which each rank owns as many columns as rows");
    PetscCall(MatGetType(mat, &type));
    PetscCall(stores_nonzeros(mat, &is_stored));
    PetscCheck(is_stored, comm, PETSC_ERR_SUP,
               "Lamina needs the nonzeros, which this matrix of type %s does not store; give KSPSetOperators() an "
               "assembled matrix as its second",
               type);
    PetscCall(
        PetscObjectBaseTypeCompareAny((PetscObject)mat, &has_rows, MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ, MATMPIBAIJ, ""));
    return has_rows ? 0 : MatConvert(mat, MATAIJ, MAT_INITIAL_MATRIX, converted);
}

static PetscErrorCode read_rows(Mat mat, Reading *reading, bool *is_finite) {
    Pattern *pattern = &reading->pattern;
    PetscInt first = 0, length = 0;
    PetscCall(MatGetOwnershipRange(mat, &first, NULL));
    PetscCall(MatGetLocalSize(mat, &pattern->rows, NULL));
    PetscCall(PetscCalloc1((size_t)pattern->rows + 1, &pattern->offsets));
    for (PetscInt row = 0; row < pattern->rows; row++) {
        PetscCall(MatGetRow(mat, first + row, &length, NULL, NULL));
        pattern->offsets[row + 1] = pattern->offsets[row] + length;
        PetscCall(MatRestoreRow(mat, first + row, &length, NULL, NULL));
    }
    PetscCall(PetscMalloc1((size_t)pattern->offsets[pattern->rows] + 1, &pattern->columns));
    PetscCall(PetscMalloc1((size_t)pattern->offsets[pattern->rows] + 1, &reading->values));
    for (PetscInt row = 0; row < pattern->rows; row++) {
        const PetscInt *columns = NULL;
        const PetscScalar *values = NULL;
        PetscCall(MatGetRow(mat, first + row, &length, &columns, &values));
        for (PetscInt k = 0; k < length; k++) {
            pattern->columns[pattern->offsets[row] + k] = columns[k];
            reading->values[pattern->offsets[row] + k] = values[k];
            *is_finite = *is_finite && isfinite(values[k]);
        }
        PetscCall(MatRestoreRow(mat, first + row, &length, &columns, &values));
    }
    return 0;
}

/* The constant, if it is one of them, comes before the vectors. */
typedef struct NearNullspace {
    PetscBool has_constant;
    PetscInt count;
    const Vec *vectors;
} NearNullspace;

static PetscErrorCode find_near_nullspace(Mat mat, NearNullspace *near_nullspace) {
    MatNullSpace space = NULL;
    PetscCall(MatGetNearNullSpace(mat, &space));
    if (space != NULL)
        PetscCall(MatNullSpaceGetVecs(space, &near_nullspace->has_constant, &near_nullspace->count,
                                      &near_nullspace->vectors));
    near_nullspace->count =
        PetscMin(near_nullspace->count + (near_nullspace->has_constant ? 1 : 0), MOST_NEAR_NULL_VECTORS);
    return 0;
}

static PetscErrorCode pass_near_nullspace(PC pc, lamina_context *context, const NearNullspace *near_nullspace,
                                          lamina_matrix *matrix, lamina_vector **copy) {
    const lamina_vector_shape shape = {.columns = (int32_t)near_nullspace->count};
    CALL_LAMINA(pc, context, lamina_vector_create_shaped(matrix, LAMINA_SOLUTION, shape, copy));
    lamina_vector_fill(*copy, 1);
    int64_t rows = 0;
    double *columns = lamina_vector_values(*copy, NULL, &rows);
    const Vec *vector = near_nullspace->vectors;
    for (PetscInt column = near_nullspace->has_constant ? 1 : 0; column < near_nullspace->count; column++, vector++) {
        const PetscScalar *values = NULL;
        PetscCall(VecGetArrayRead(*vector, &values));
        PetscCall(PetscArraycpy(columns + column * rows, values, (size_t)rows));
        PetscCall(VecRestoreArrayRead(*vector, &values));
    }
    CALL_LAMINA(pc, context, lamina_matrix_set_near_nullspace(matrix, *copy));
    return 0;
}

static PetscErrorCode build(PC pc, lamina_context *context, Reading *reading, System *system) {
    PetscCall(system_clear(system));
    system->pattern = reading->pattern;
    reading->pattern = (Pattern){0};
    const Pattern *pattern = &system->pattern;
    const bool has_nodes = pattern->block_size > 1 && pattern->block_size <= LARGEST_BLOCK;
    const lamina_rows rows = {.count = pattern->rows,
                              .offsets = pattern->offsets,
                              .columns = pattern->columns,
                              .values = reading->values,
                              .offset_size = sizeof *pattern->offsets,
                              .column_size = sizeof *pattern->columns,
                              .block_size = has_nodes ? (int32_t)pattern->block_size : 0};
    CALL_LAMINA(pc, context, lamina_matrix_create(context, &rows, &system->matrix));
    system->builds++;
    return 0;
}

static PetscErrorCode take(PC pc, lamina_context *context, Mat mat, Reading *reading, System *system) {
    bool is_finite = true;
    NearNullspace near_nullspace = {0};
    PetscCall(convert(pc, mat, &reading->converted));
    PetscCall(read_rows(reading->converted != NULL ? reading->converted : mat, reading, &is_finite));
    PetscCall(MatGetBlockSize(mat, &reading->pattern.block_size));
    PetscCall(find_near_nullspace(mat, &near_nullspace));
    reading->pattern.near_nullspace_size = near_nullspace.count;
    PetscCall(and_over_ranks(pc, &is_finite));
    if (!is_finite)
        return 0;
    bool keeps_pattern = system->matrix != NULL && patterns_equal(&system->pattern, &reading->pattern);
    PetscCall(and_over_ranks(pc, &keeps_pattern));
    if (keeps_pattern) {
        CALL_LAMINA(pc, context, lamina_matrix_set_values(system->matrix, reading->values));
        system->updates++;
    } else {
        PetscCall(build(pc, context, reading, system));
    }
    if (near_nullspace.count > 0)
        PetscCall(pass_near_nullspace(pc, context, &near_nullspace, system->matrix, &reading->near_nullspace));
    system->is_current = true;
    return 0;
}

PetscErrorCode system_take(PC pc, lamina_context *context, const lamina_config *config, Mat mat, System *system) {
    Reading reading = {0};
    system->is_current = false;
    const PetscErrorCode taken = take(pc, context, mat, &reading, system);
    lamina_vector_destroy(reading.near_nullspace);
    PetscCall(PetscFree(reading.values));
    PetscCall(pattern_destroy(&reading.pattern));
    PetscCall(MatDestroy(&reading.converted));
    PetscCall(taken);
    if (!system->is_current)
        return 0;
    lamina_matrix_traits traits;
    CALL_LAMINA(pc, context, lamina_matrix_examine(system->matrix, &traits));
    system->is_symmetric = traits.symmetric;
    if (system->solver == NULL)
        CALL_LAMINA(pc, context, lamina_solver_create(system->matrix, config, &system->solver));
    return 0;
}
