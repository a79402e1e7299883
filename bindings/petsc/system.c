#include "system.h"

#include "call.h"

#include <lamina/tools.h>
#include <petsc/private/pcimpl.h>

#include <math.h>

enum { MOST_NEAR_NULL_VECTORS = 8, LARGEST_BLOCK = 8 };

PetscErrorCode system_clear(System *system) {
    lamina_solver_destroy(system->solver);
    lamina_matrix_destroy(system->matrix);
    PetscCall(mat_rows_destroy(&system->pattern.rows));
    PetscCall(product_clear(&system->product));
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

static PetscErrorCode check_shape(PC pc, Mat mat) {
    MPI_Comm comm = PetscObjectComm((PetscObject)pc);
    PetscInt rows = 0, columns = 0;
    PetscCall(MatGetLocalSize(mat, &rows, &columns));
    bool is_square = rows == columns;
    PetscCall(and_over_ranks(pc, &is_square));
    PetscCheck(is_square, comm, PETSC_ERR_ARG_SIZ,
               "Lamina needs a square matrix, of which each rank owns as many columns as rows");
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
    PetscObjectId id; /* of its MatNullSpace, whose vectors are locked; or 0 */
} NearNullspace;

static PetscErrorCode find_near_nullspace(PC pc, Mat mat, NearNullspace *near_nullspace) {
    MatNullSpace space = NULL;
    PetscCall(MatGetNearNullSpace(mat, &space));
    if (space == NULL && mat == pc->mat)
        PetscCall(MatGetNearNullSpace(pc->pmat, &space));
    if (space == NULL)
        return 0;
    PetscCall(PetscObjectGetId((PetscObject)space, &near_nullspace->id));
    PetscCall(
        MatNullSpaceGetVecs(space, &near_nullspace->has_constant, &near_nullspace->count, &near_nullspace->vectors));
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

static PetscErrorCode build(PC pc, lamina_context *context, const Known *known, System *system) {
    const Pattern *pattern = &system->pattern;
    lamina_rows rows = mat_rows_describe(&pattern->rows);
    rows.block_size =
        pattern->block_size > 1 && pattern->block_size <= LARGEST_BLOCK ? (int32_t)pattern->block_size : 0;
    CALL_LAMINA(pc, context, lamina_matrix_create(context, &rows, &system->matrix));
    system->builds++;
    return hints_pass(pc, context, known, system->matrix, &system->hints);
}

/* `*change` is the same on all ranks. A new pattern leaves nothing of the old system. */
static PetscErrorCode read_matrix(PC pc, Mat mat, Pattern shape, System *system, Change *change) {
    Pattern *pattern = &system->pattern;
    *change = CHANGE_PATTERN;
    if (system->matrix != NULL)
        PetscCall(mat_rows_read_again(mat, &pattern->rows, change));
    int most = pattern->block_size == shape.block_size && pattern->near_nullspace_size == shape.near_nullspace_size
                   ? (int)*change
                   : CHANGE_PATTERN;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)pc)));
    *change = (Change)most;
    if (*change != CHANGE_PATTERN)
        return 0;
    PetscCall(system_clear(system));
    *pattern = shape;
    return mat_rows_read(mat, &pattern->rows);
}

/* A time step of a linear problem assembles the same values again, and then costs no update. */
static PetscErrorCode take(PC pc, lamina_context *context, const Known *known, Mat mat, System *system) {
    NearNullspace near_nullspace = {0};
    Pattern shape = {0};
    Change change = CHANGE_NONE;
    const bool was_current = system->is_current;
    system->is_current = false;
    PetscCall(known_block_size(known, mat, &shape.block_size));
    PetscCall(find_near_nullspace(pc, mat, &near_nullspace));
    shape.near_nullspace_size = near_nullspace.count;
    PetscCall(read_matrix(pc, mat, shape, system, &change));
    system->is_current = was_current && change == CHANGE_NONE && system->near_nullspace_id == near_nullspace.id;
    if (system->is_current)
        return 0;
    bool is_finite = are_finite(&system->pattern.rows);
    PetscCall(and_over_ranks(pc, &is_finite));
    if (!is_finite)
        return 0;
    if (change == CHANGE_PATTERN) {
        PetscCall(build(pc, context, known, system));
    } else {
        CALL_LAMINA(pc, context, lamina_matrix_set_values(system->matrix, system->pattern.rows.values));
        system->updates++;
    }
    lamina_vector *vectors = NULL;
    const PetscErrorCode passed =
        near_nullspace.count > 0 ? pass_near_nullspace(pc, context, &near_nullspace, system->matrix, &vectors) : 0;
    lamina_vector_destroy(vectors);
    system->near_nullspace_id = near_nullspace.id;
    system->is_current = passed == 0;
    return passed;
}

/* Its row scales are estimated anew. */
static PetscErrorCode take_matrix_free(PC pc, lamina_context *context, const lamina_config *config, Mat mat,
                                       System *system) {
    PetscInt rows = 0;
    PetscBool is_known = PETSC_FALSE, is_symmetric = PETSC_FALSE;
    PetscCall(system_clear(system));
    PetscCall(MatGetLocalSize(mat, &rows, NULL));
    PetscCall(MatIsSymmetricKnown(mat, &is_known, &is_symmetric));
    system->is_symmetric = is_known && is_symmetric;
    system->product.mat = mat;
    CALL_LAMINA(
        pc, context,
        lamina_solver_create_matrix_free(context, rows, product_apply, &system->product, config, &system->solver));
    system->builds++;
    system->is_current = true;
    return 0;
}

PetscErrorCode system_set_operator(PC pc, lamina_context *context, Mat mat, bool is_transposed, System *system) {
    if (mat == NULL && system->product.mat == NULL)
        return 0;
    if (mat != system->product.mat)
        PetscCall(product_clear(&system->product));
    system->product.mat = mat;
    system->product.is_transposed = is_transposed;
    CALL_LAMINA(pc, context,
                lamina_solver_set_operator(system->solver, mat != NULL ? product_apply : NULL, &system->product));
    return 0;
}

PetscErrorCode system_take(PC pc, lamina_context *context, const lamina_config *config, const Known *known, Mat mat,
                           System *system) {
    PetscBool is_stored = PETSC_FALSE;
    PetscCall(check_shape(pc, mat));
    PetscCall(stores_nonzeros(mat, &is_stored));
    if (!is_stored)
        return take_matrix_free(pc, context, config, mat, system);
    PetscCall(take(pc, context, known, mat, system));
    if (!system->is_current)
        return 0;
    lamina_matrix_traits traits;
    CALL_LAMINA(pc, context, lamina_matrix_examine(system->matrix, &traits));
    system->is_symmetric = traits.symmetric;
    if (system->solver == NULL)
        CALL_LAMINA(pc, context, lamina_solver_create(system->matrix, config, &system->solver));
    return 0;
}
