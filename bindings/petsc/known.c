#include "known.h"

#include <petsc/private/pcimpl.h>

static Known *known_changed(PC pc) {
    Known *known = pc->data;
    known->is_new = true;
    pc->setupcalled = PETSC_FALSE;
    return known;
}

/* Leaves `*split` NULL if it comes too late. */
static PetscErrorCode add_split(PC pc, Split **split) {
    Known *known = pc->data;
    if (known->has_used_splits)
        return 0;
    PetscCheck(known->split_count < MOST_FIELDS, PetscObjectComm((PetscObject)pc), PETSC_ERR_SUP,
               "Lamina takes at most %d fields", MOST_FIELDS);
    *split = &known_changed(pc)->splits[known->split_count++];
    return 0;
}

static PetscErrorCode set_index_set(PC pc, const char *name, IS rows) {
    (void)name;
    Split *split = NULL;
    PetscCall(add_split(pc, &split));
    return split != NULL ? ISDuplicate(rows, &split->rows) : 0;
}

static PetscErrorCode set_components(PC pc, const char *name, PetscInt count, const PetscInt *of_rows,
                                     const PetscInt *of_columns) {
    (void)name, (void)of_columns;
    Split *split = NULL;
    PetscCall(add_split(pc, &split));
    if (split == NULL)
        return 0;
    PetscCall(PetscMalloc1((size_t)count, &split->components));
    split->component_count = count;
    return PetscArraycpy(split->components, of_rows, (size_t)count);
}

static PetscErrorCode set_block_size(PC pc, PetscInt block_size) {
    if (((const Known *)pc->data)->block_size != block_size)
        known_changed(pc)->block_size = block_size;
    return 0;
}

static PetscErrorCode set_coordinates(PC pc, PetscInt dimensions, PetscInt points, const PetscReal *coordinates) {
    Known *known = known_changed(pc);
    const size_t count = (size_t)dimensions * (size_t)points;
    known->dimensions = 0;
    PetscCall(PetscFree(known->coordinates));
    PetscCall(PetscMalloc1(count + 1, &known->coordinates));
    known->dimensions = dimensions;
    known->points = points;
    return PetscArraycpy(known->coordinates, coordinates, count);
}

static PetscErrorCode set_gradient(PC pc, Mat gradient) {
    Known *known = known_changed(pc);
    PetscCall(PetscObjectReference((PetscObject)gradient));
    PetscCall(MatDestroy(&known->gradient));
    known->gradient = gradient;
    return 0;
}

static PetscErrorCode set_edge_vectors(PC pc, Vec x, Vec y, Vec z) {
    Known *known = known_changed(pc);
    const Vec given[] = {x, y, z};
    for (int axis = 0; axis < 3; axis++) {
        PetscCall(PetscObjectReference((PetscObject)given[axis]));
        PetscCall(VecDestroy(&known->edge_vectors[axis]));
        known->edge_vectors[axis] = given[axis];
    }
    return 0;
}

static PetscErrorCode compose(PC pc, bool answers) {
    PetscObject object = (PetscObject)pc;
    PetscCall(PetscObjectComposeFunction(object, "PCFieldSplitSetIS_C", (answers ? set_index_set : NULL)));
    PetscCall(PetscObjectComposeFunction(object, "PCFieldSplitSetFields_C", (answers ? set_components : NULL)));
    PetscCall(PetscObjectComposeFunction(object, "PCFieldSplitSetBlockSize_C", (answers ? set_block_size : NULL)));
    PetscCall(PetscObjectComposeFunction(object, "PCSetCoordinates_C", (answers ? set_coordinates : NULL)));
    PetscCall(PetscObjectComposeFunction(object, "PCHYPRESetDiscreteGradient_C", (answers ? set_gradient : NULL)));
    return PetscObjectComposeFunction(object, "PCHYPRESetEdgeConstantVectors_C", (answers ? set_edge_vectors : NULL));
}

PetscErrorCode known_open(PC pc) {
    return compose(pc, true);
}

PetscErrorCode known_close(PC pc) {
    PetscCall(known_clear(pc->data));
    return compose(pc, false);
}

PetscErrorCode known_block_size(const Known *known, Mat mat, PetscInt *block_size) {
    *block_size = known->block_size;
    return known->block_size > 0 ? 0 : MatGetBlockSize(mat, block_size);
}

PetscErrorCode known_clear(Known *known) {
    for (Split *split = known->splits; split < known->splits + known->split_count; split++) {
        PetscCall(ISDestroy(&split->rows));
        PetscCall(PetscFree(split->components));
    }
    for (int axis = 0; axis < 3; axis++)
        PetscCall(VecDestroy(&known->edge_vectors[axis]));
    PetscCall(PetscFree(known->coordinates));
    PetscCall(MatDestroy(&known->gradient));
    *known = (Known){0};
    return 0;
}
