#include "hints.h"

#include "call.h"
#include "rows.h"

#include <petsc/private/pcimpl.h>
#include <petscdm.h>

typedef struct Passing {
    PC pc;
    lamina_context *context;
    const Known *known;
    lamina_matrix *matrix;
    PetscInt rows; /* this rank's */
    PetscInt block_size;
    lamina_matrix *gradient; /* the rest is made on the way */
    MatRows gradient_rows;
    lamina_vector *fields;
    lamina_vector *coordinates;
    Split splits[MOST_FIELDS];
    PetscInt split_count;
    Vec numbers;
} Passing;

/* Zeroes `*shown` if Lamina has refused the hint. */
static PetscErrorCode offer(const Passing *with, lamina_status status, PetscInt *shown) {
    CALL_LAMINA(with->pc, with->context, status == LAMINA_BAD_INPUT ? LAMINA_OK : status);
    if (status == LAMINA_OK)
        return 0;
    *shown = 0;
    return PetscInfo(with->pc, "a hint is left out: %s\n", lamina_context_message(with->context));
}

static PetscErrorCode check_fit(const Passing *with, const char *what, bool *fits) {
    PetscCall(and_over_ranks(with->pc, fits));
    return *fits ? 0 : PetscInfo(with->pc, "a hint is left out: %s do not fit the matrix\n", what);
}

static PetscErrorCode copy_vector(Vec from, PetscInt count, double *to) {
    const PetscScalar *values = NULL;
    PetscCall(VecGetArrayRead(from, &values));
    PetscCall(PetscArraycpy(to, values, (size_t)count));
    return VecRestoreArrayRead(from, &values);
}

static PetscErrorCode create_columns(const Passing *with, lamina_matrix *of, PetscInt columns, lamina_vector **vector) {
    const lamina_vector_shape shape = {.columns = (int32_t)columns};
    CALL_LAMINA(with->pc, with->context, lamina_vector_create_shaped(of, LAMINA_SOLUTION, shape, vector));
    return 0;
}

static PetscErrorCode find_nested_splits(Passing *with) {
    PetscBool is_nest = PETSC_FALSE;
    PetscInt count = 0;
    IS sets[MOST_FIELDS];
    PetscCall(PetscObjectTypeCompare((PetscObject)with->pc->pmat, MATNEST, &is_nest));
    if (is_nest)
        PetscCall(MatNestGetSize(with->pc->pmat, &count, NULL));
    if (count < 2 || count > MOST_FIELDS)
        return 0;
    PetscCall(MatNestGetISs(with->pc->pmat, sets, NULL));
    for (; with->split_count < count; with->split_count++)
        PetscCall(ISDuplicate(sets[with->split_count], &with->splits[with->split_count].rows));
    return 0;
}

/* The DM may be that of a larger system. Other types than these may answer with an error. */
static PetscErrorCode find_splits_of_dm(Passing *with) {
    PetscInt count = 0, covered = 0;
    IS *sets = NULL;
    PetscBool answers = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)with->pc->dm, &answers, DMDA, DMPLEX, DMCOMPOSITE, DMSHELL, ""));
    if (answers)
        PetscCall(DMCreateFieldDecomposition(with->pc->dm, &count, NULL, &sets, NULL));
    for (PetscInt field = 0, size = 0; sets != NULL && field < count; field++) {
        PetscCall(ISGetLocalSize(sets[field], &size));
        covered += size;
    }
    bool fits = sets != NULL && count > 1 && count <= MOST_FIELDS && covered == with->rows;
    PetscCall(and_over_ranks(with->pc, &fits));
    for (PetscInt field = 0; sets != NULL && field < count; field++) {
        if (fits)
            with->splits[with->split_count++].rows = sets[field];
        else
            PetscCall(ISDestroy(&sets[field]));
    }
    return PetscFree(sets);
}

static PetscErrorCode number_field(const Passing *with, const Split *split, PetscInt field, bool *fits) {
    PetscInt first = 0, all = 0, count = 0;
    const PetscInt *rows = NULL;
    PetscCall(VecGetOwnershipRange(with->numbers, &first, NULL));
    PetscCall(VecGetSize(with->numbers, &all));
    for (PetscInt k = 0; k < split->component_count; k++) {
        *fits = *fits && split->components[k] >= 0 && split->components[k] < with->block_size;
        for (PetscInt row = split->components[k]; *fits && row < with->rows; row += with->block_size)
            PetscCall(VecSetValue(with->numbers, first + row, (PetscScalar)field, INSERT_VALUES));
    }
    if (split->rows == NULL)
        return 0;
    PetscCall(ISGetLocalSize(split->rows, &count));
    PetscCall(ISGetIndices(split->rows, &rows));
    for (PetscInt k = 0; k < count && *fits; k++) {
        *fits = rows[k] < all;
        PetscCall(*fits ? VecSetValue(with->numbers, rows[k], (PetscScalar)field, INSERT_VALUES) : 0);
    }
    return ISRestoreIndices(split->rows, &rows);
}

/* The rows that are in no split are one more field. */
static PetscErrorCode pass_splits(Passing *with, const Split *splits, PetscInt count, Hints *hints) {
    PetscReal highest = 0;
    bool fits = true;
    PetscCall(VecCreateMPI(PetscObjectComm((PetscObject)with->pc), with->rows, PETSC_DETERMINE, &with->numbers));
    PetscCall(VecSet(with->numbers, (PetscScalar)count));
    for (PetscInt field = 0; field < count; field++)
        PetscCall(number_field(with, &splits[field], field, &fits));
    PetscCall(VecAssemblyBegin(with->numbers));
    PetscCall(VecAssemblyEnd(with->numbers));
    PetscCall(VecMax(with->numbers, NULL, &highest));
    PetscCall(check_fit(with, "the splits", &fits));
    if (!fits)
        return 0;
    PetscCall(create_columns(with, with->matrix, 1, &with->fields));
    PetscCall(copy_vector(with->numbers, with->rows, lamina_vector_values(with->fields, NULL, NULL)));
    hints->fields = (PetscInt)highest + 1;
    return offer(with, lamina_matrix_set_fields(with->matrix, with->fields), &hints->fields);
}

static PetscErrorCode pass_fields(Passing *with, Hints *hints) {
    if (with->known->split_count > 0)
        return pass_splits(with, with->known->splits, with->known->split_count, hints);
    PetscCall(find_nested_splits(with));
    if (with->split_count == 0 && with->pc->dm != NULL)
        PetscCall(find_splits_of_dm(with));
    return with->split_count > 0 ? pass_splits(with, with->splits, with->split_count, hints) : 0;
}

/* Each of `points` serves `repeats` entries of a solution of `of`. Makes no vector unless that fits. */
static PetscErrorCode spread_points(Passing *with, lamina_matrix *of, const PetscReal *given, PetscInt dimensions,
                                    PetscInt points, PetscInt repeats) {
    const int64_t count = lamina_matrix_range(of, LAMINA_SOLUTION).count;
    bool fits = count == (int64_t)points * repeats;
    PetscCall(check_fit(with, "the coordinates", &fits));
    if (!fits)
        return 0;
    PetscCall(create_columns(with, of, dimensions, &with->coordinates));
    double *values = lamina_vector_values(with->coordinates, NULL, NULL);
    for (int64_t axis = 0; axis < dimensions; axis++)
        for (int64_t entry = 0; entry < count; entry++)
            values[axis * count + entry] = given[entry / repeats * dimensions + axis];
    return 0;
}

static PetscErrorCode spread_points_of_dm(Passing *with) {
    Vec points = NULL;
    PetscInt dimensions = 0, length = 0;
    const PetscScalar *values = NULL;
    PetscCall(DMGetCoordinates(with->pc->dm, &points));
    if (points == NULL)
        return 0;
    PetscCall(DMGetCoordinateDim(with->pc->dm, &dimensions));
    if (dimensions < 2)
        return 0;
    PetscCall(VecGetLocalSize(points, &length));
    PetscCall(VecGetArrayRead(points, &values));
    PetscCall(spread_points(with, with->matrix, values, dimensions, length / dimensions, with->block_size));
    return VecRestoreArrayRead(points, &values);
}

/* They may be for each node, or for each row. */
static PetscErrorCode pass_coordinates(Passing *with, Hints *hints) {
    const Known *known = with->known;
    if (known->dimensions > 0)
        PetscCall(spread_points(with, with->matrix, known->coordinates, known->dimensions, known->points,
                                known->points > 0 ? PetscMax(with->rows / known->points, 1) : 1));
    else if (with->pc->dm != NULL && with->block_size > 1)
        PetscCall(spread_points_of_dm(with));
    if (with->coordinates == NULL)
        return 0;
    hints->dimensions = lamina_vector_describe(with->coordinates).columns;
    return offer(with, lamina_matrix_set_coordinates(with->matrix, with->coordinates), &hints->dimensions);
}

static PetscErrorCode copy_edge_vectors(Passing *with) {
    const Vec *vectors = with->known->edge_vectors;
    const PetscInt axes = vectors[2] != NULL ? 3 : 2;
    bool fits = true;
    for (PetscInt axis = 0, length = 0; axis < axes; axis++) {
        PetscCall(VecGetLocalSize(vectors[axis], &length));
        fits = fits && length == with->rows;
    }
    PetscCall(check_fit(with, "the edges' vectors", &fits));
    if (fits)
        PetscCall(create_columns(with, with->matrix, axes, &with->coordinates));
    for (PetscInt axis = 0; fits && axis < axes; axis++)
        PetscCall(copy_vector(vectors[axis], with->rows,
                              lamina_vector_values(with->coordinates, NULL, NULL) + (int64_t)axis * with->rows));
    return 0;
}

static PetscErrorCode pass_gradient(Passing *with, Hints *hints) {
    const Known *known = with->known;
    PetscInt own_vertices = 0;
    PetscCall(mat_rows_read(known->gradient, &with->gradient_rows));
    PetscCall(MatGetLocalSize(known->gradient, NULL, &own_vertices));
    PetscCall(MatGetSize(known->gradient, NULL, &hints->vertices));
    lamina_rows rows = mat_rows_describe(&with->gradient_rows);
    rows.is_rectangular = true;
    rows.unknowns = own_vertices;
    PetscCall(offer(with, lamina_matrix_create(with->context, &rows, &with->gradient), &hints->vertices));
    if (with->gradient == NULL)
        return 0;
    if (known->edge_vectors[1] != NULL)
        PetscCall(copy_edge_vectors(with));
    else if (known->dimensions > 0)
        PetscCall(spread_points(with, with->gradient, known->coordinates, known->dimensions, known->points, 1));
    PetscCall(
        offer(with, lamina_matrix_set_gradient(with->matrix, with->gradient, with->coordinates), &hints->vertices));
    hints->dimensions = hints->vertices > 0 ? lamina_vector_describe(with->coordinates).columns : 0;
    return 0;
}

static PetscErrorCode pass_all(Passing *with, Hints *hints) {
    PetscCall(MatGetLocalSize(with->pc->pmat, &with->rows, NULL));
    PetscCall(known_block_size(with->known, with->pc->pmat, &with->block_size));
    PetscCall(pass_fields(with, hints));
    return with->known->gradient != NULL ? pass_gradient(with, hints) : pass_coordinates(with, hints);
}

PetscErrorCode hints_pass(PC pc, lamina_context *context, const Known *known, lamina_matrix *matrix, Hints *hints) {
    Passing with = {.pc = pc, .context = context, .known = known, .matrix = matrix};
    const PetscErrorCode passed = pass_all(&with, hints);
    lamina_vector_destroy(with.fields);
    lamina_vector_destroy(with.coordinates);
    lamina_matrix_destroy(with.gradient);
    for (PetscInt field = 0; field < with.split_count; field++)
        PetscCall(ISDestroy(&with.splits[field].rows));
    PetscCall(mat_rows_destroy(&with.gradient_rows));
    PetscCall(VecDestroy(&with.numbers));
    return passed;
}
