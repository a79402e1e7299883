#include "system.h"

#include "call.h"

#include <lamina/tools.h>

#include <math.h>
#include <string.h>

enum { MOST_NEAR_NULL_VECTORS = 8, LARGEST_BLOCK = 8 };

/* What one reading of a Mat holds. */
typedef struct Reading {
    Pattern pattern;
    lamina_vector *near_nullspace;
} Reading;

static bool patterns_equal(const Pattern *one, const Pattern *other) {
    const MatRows *rows = &one->rows;
    return rows->count == other->rows.count && one->block_size == other->block_size &&
           one->near_nullspace_size == other->near_nullspace_size &&
           memcmp(rows->offsets, other->rows.offsets, ((size_t)rows->count + 1) * sizeof *rows->offsets) == 0 &&
           memcmp(rows->columns, other->rows.columns, (size_t)rows->offsets[rows->count] * sizeof *rows->columns) == 0;
}

PetscErrorCode system_clear(System *system) {
    lamina_solver_destroy(system->solver);
    lamina_matrix_destroy(system->matrix);
    PetscCall(mat_rows_destroy(&system->pattern.rows));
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

static PetscErrorCode check_matrix(PC pc, Mat mat) {
    MPI_Comm comm = PetscObjectComm((PetscObject)pc);
    PetscInt rows = 0, columns = 0;
    PetscBool is_stored = PETSC_FALSE;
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
    return 0;
}

static bool are_finite(const MatRows *rows) {
    for (int64_t entry = 0; entry < rows->offsets[rows->count]; entry++)
        if (!isfinite(rows->values[entry]))
            return false;
    return true;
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

static PetscErrorCode build(PC pc, lamina_context *context, const Known *known, Reading *reading, System *system) {
    PetscCall(system_clear(system));
    system->pattern = reading->pattern;
    reading->pattern = (Pattern){0};
    Pattern *pattern = &system->pattern;
    lamina_rows rows = mat_rows_describe(&pattern->rows);
    rows.block_size =
        pattern->block_size > 1 && pattern->block_size <= LARGEST_BLOCK ? (int32_t)pattern->block_size : 0;
    CALL_LAMINA(pc, context, lamina_matrix_create(context, &rows, &system->matrix));
    system->builds++;
    PetscCall(PetscFree(pattern->rows.values));
    return hints_pass(pc, context, known, system->matrix, &system->hints);
}

static PetscErrorCode take(PC pc, lamina_context *context, const Known *known, Mat mat, Reading *reading,
                           System *system) {
    NearNullspace near_nullspace = {0};
    PetscCall(check_matrix(pc, mat));
    PetscCall(mat_rows_read(mat, &reading->pattern.rows));
    bool is_finite = are_finite(&reading->pattern.rows);
    PetscCall(known_block_size(known, mat, &reading->pattern.block_size));
    PetscCall(find_near_nullspace(mat, &near_nullspace));
    reading->pattern.near_nullspace_size = near_nullspace.count;
    PetscCall(and_over_ranks(pc, &is_finite));
    if (!is_finite)
        return 0;
    bool keeps_pattern = system->matrix != NULL && patterns_equal(&system->pattern, &reading->pattern);
    PetscCall(and_over_ranks(pc, &keeps_pattern));
    if (keeps_pattern) {
        CALL_LAMINA(pc, context, lamina_matrix_set_values(system->matrix, reading->pattern.rows.values));
        system->updates++;
    } else {
        PetscCall(build(pc, context, known, reading, system));
    }
    if (near_nullspace.count > 0)
        PetscCall(pass_near_nullspace(pc, context, &near_nullspace, system->matrix, &reading->near_nullspace));
    system->is_current = true;
    return 0;
}

PetscErrorCode system_take(PC pc, lamina_context *context, const lamina_config *config, const Known *known, Mat mat,
                           System *system) {
    Reading reading = {0};
    system->is_current = false;
    const PetscErrorCode taken = take(pc, context, known, mat, &reading, system);
    lamina_vector_destroy(reading.near_nullspace);
    PetscCall(mat_rows_destroy(&reading.pattern.rows));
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
