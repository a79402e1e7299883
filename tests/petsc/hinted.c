/* An ordinary PETSc program that tells its preconditioner what it knows. For each word of -cases, it loads the file of
 * that name, which holds A, a gradient, and points or edge vectors with their axes side by side. It solves twice, with
 * the word and an underscore as its prefix, and prints PETSc's own residual. */
#include <petscdmda.h>
#include <petscdmshell.h>
#include <petscksp.h>

#include <stdbool.h>
#include <string.h>

typedef struct Case {
    char prefix[64];
    char tells[64];
    Mat a, gradient;
    Vec points;
    KSP ksp;
} Case;

static bool tells(const Case *own, const char *what) {
    return strcmp(own->tells, what) == 0;
}

static PetscErrorCode load_matrix(PetscViewer file, PetscInt block_size, Mat *mat) {
    PetscCall(MatCreate(PETSC_COMM_WORLD, mat));
    PetscCall(MatSetBlockSize(*mat, block_size));
    return MatLoad(*mat, file);
}

static PetscErrorCode load(const char *name, Case *own) {
    PetscViewer file = NULL;
    PetscInt block_size = 1;
    PetscCall(PetscOptionsGetInt(NULL, own->prefix, "-nodes_of", &block_size, NULL));
    PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, name, FILE_MODE_READ, &file));
    PetscCall(load_matrix(file, block_size, &own->a));
    PetscCall(load_matrix(file, 1, &own->gradient));
    PetscCall(VecCreate(PETSC_COMM_WORLD, &own->points));
    PetscCall(VecSetBlockSize(own->points, 3));
    PetscCall(VecLoad(own->points, file));
    return PetscViewerDestroy(&file);
}

static PetscErrorCode tell_coordinates(const Case *own, PC pc) {
    PetscInt length = 0;
    PetscScalar *values = NULL;
    PetscCall(VecGetLocalSize(own->points, &length));
    PetscCall(VecGetArray(own->points, &values));
    PetscCall(PCSetCoordinates(pc, 3, length / 3, values));
    return VecRestoreArray(own->points, &values);
}

static PetscErrorCode tell_edge_vectors(const Case *own, PC pc) {
    Vec axes[3];
    for (PetscInt axis = 0; axis < 3; axis++) {
        PetscCall(MatCreateVecs(own->a, &axes[axis], NULL));
        PetscCall(VecStrideGather(own->points, axis, axes[axis], INSERT_VALUES));
    }
    PetscCall(PCHYPRESetEdgeConstantVectors(pc, axes[0], axes[1], axes[2]));
    for (PetscInt axis = 0; axis < 3; axis++)
        PetscCall(VecDestroy(&axes[axis]));
    return 0;
}

/* Every third row. */
static PetscErrorCode create_set(Mat a, PetscInt component, IS *set) {
    PetscInt first = 0, end = 0;
    PetscCall(MatGetOwnershipRange(a, &first, &end));
    return ISCreateStride(PETSC_COMM_WORLD, (end - first) / 3, first + component, 3, set);
}

static PetscErrorCode nest(Case *own) {
    IS sets[3];
    Mat blocks[9];
    for (PetscInt k = 0; k < 3; k++)
        PetscCall(create_set(own->a, k, &sets[k]));
    for (PetscInt k = 0; k < 9; k++)
        PetscCall(MatCreateSubMatrix(own->a, sets[k / 3], sets[k % 3], MAT_INITIAL_MATRIX, &blocks[k]));
    PetscCall(MatDestroy(&own->a));
    PetscCall(MatCreateNest(PETSC_COMM_WORLD, 3, NULL, 3, NULL, blocks, &own->a));
    for (PetscInt k = 0; k < 9; k++)
        PetscCall(MatDestroy(&blocks[k]));
    for (PetscInt k = 0; k < 3; k++)
        PetscCall(ISDestroy(&sets[k]));
    return 0;
}

/* A box of 4 by 4 nodes across, cut only along its length, so that its order is the file's. */
static PetscErrorCode attach_box(PC pc, PetscInt length) {
    DM box = NULL;
    PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_BOX, 4,
                           4, length, 1, 1, PETSC_DECIDE, 3, 1, NULL, NULL, NULL, &box));
    PetscCall(DMSetUp(box));
    PetscCall(DMDASetUniformCoordinates(box, 0, 3, 0, 3, 0, (PetscReal)length - 1));
    PetscCall(PCSetDM(pc, box));
    return DMDestroy(&box);
}

/* As a SNES without a DM does. */
static PetscErrorCode attach_shell(PC pc) {
    DM shell = NULL;
    PetscCall(DMShellCreate(PETSC_COMM_WORLD, &shell));
    PetscCall(PCSetDM(pc, shell));
    return DMDestroy(&shell);
}

static PetscErrorCode tell(const Case *own) {
    static const PetscInt plane[] = {0, 1}, height[] = {2};
    PC pc = NULL;
    IS set = NULL;
    PetscInt rows = 0;
    PetscCall(KSPGetPC(own->ksp, &pc));
    PetscCall(MatGetSize(own->a, &rows, NULL));
    if (tells(own, "gradient") || tells(own, "vertices") || tells(own, "edges"))
        PetscCall(PCHYPRESetDiscreteGradient(pc, own->gradient));
    if (tells(own, "vertices") || tells(own, "nodes"))
        return tell_coordinates(own, pc);
    if (tells(own, "edges"))
        return tell_edge_vectors(own, pc);
    if (tells(own, "box") || tells(own, "other_box"))
        return attach_box(pc, rows / 48 + tells(own, "other_box"));
    if (tells(own, "components")) {
        PetscCall(PCFieldSplitSetBlockSize(pc, 3));
        PetscCall(PCFieldSplitSetFields(pc, "plane", 2, plane, plane));
        return PCFieldSplitSetFields(pc, "height", 1, height, height);
    }
    if (!tells(own, "set"))
        return attach_shell(pc);
    PetscCall(create_set(own->a, 2, &set));
    PetscCall(PCFieldSplitSetIS(pc, "height", set));
    return ISDestroy(&set);
}

static PetscErrorCode solve(const Case *own) {
    Vec b = NULL, x = NULL, r = NULL;
    PetscReal b_norm = 0, r_norm = 0;
    PetscCall(MatCreateVecs(own->a, &x, &b));
    PetscCall(VecDuplicate(b, &r));
    PetscCall(VecSetRandom(b, NULL));
    PetscCall(KSPSolve(own->ksp, b, x));
    PetscCall(MatResidual(own->a, b, x, r));
    PetscCall(VecNorm(r, NORM_2, &r_norm));
    PetscCall(VecNorm(b, NORM_2, &b_norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s residual %e\n", own->prefix, (double)(r_norm / b_norm)));
    PetscCall(VecDestroy(&r));
    PetscCall(VecDestroy(&b));
    return VecDestroy(&x);
}

static PetscErrorCode run(const char *name) {
    Case own = {0};
    PetscCall(PetscSNPrintf(own.prefix, sizeof own.prefix, "%s_", name));
    PetscCall(PetscOptionsGetString(NULL, own.prefix, "-tells", own.tells, sizeof own.tells, NULL));
    PetscCall(load(name, &own));
    if (tells(&own, "nest"))
        PetscCall(nest(&own));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &own.ksp));
    PetscCall(KSPSetOptionsPrefix(own.ksp, own.prefix));
    PetscCall(KSPSetOperators(own.ksp, own.a, own.a));
    PetscCall(KSPSetFromOptions(own.ksp));
    PetscCall(tell(&own));
    PetscCall(solve(&own));
    PetscCall(MatScale(own.a, 2));
    if (tells(&own, "set"))
        PetscCall(tell(&own));
    PetscCall(KSPSetOperators(own.ksp, own.a, own.a));
    PetscCall(solve(&own));
    PetscCall(KSPDestroy(&own.ksp));
    PetscCall(MatDestroy(&own.a));
    PetscCall(MatDestroy(&own.gradient));
    return VecDestroy(&own.points);
}

int main(int argc, char **argv) {
    char *names[32] = {NULL};
    PetscInt count = 32;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-cases", names, &count, NULL));
    for (PetscInt i = 0; i < count; i++) {
        PetscCall(run(names[i]));
        PetscCall(PetscFree(names[i]));
    }
    return PetscFinalize();
}
