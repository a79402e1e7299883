/* An ordinary PETSc program, which knows nothing of Lamina. It solves on a square grid, once for each letter of -steps,
 * and prints PETSc's own reason and residual. The letters say what changes first: nothing (.), nothing but an assembly
 * (a), the values (v), the pattern (p), or one value to NaN (n). Or once, b is infinite (i) or inconsistent (c, or o if
 * PETSc knows the null space), or A is transposed (T). */
#include <petscksp.h>

#include <string.h>

#include <math.h>

typedef struct Problem {
    PetscInt side;
    PetscReal drift;  /* makes it nonsymmetric */
    PetscReal shift;  /* of the diagonal */
    PetscReal units;  /* of the equations; unless 0, the first row of the grid is held by identity rows */
    PetscBool floats; /* no boundary is held, so constants are null vectors */
    PetscBool modes;  /* give near-null vectors */
    PetscBool lumped; /* precondition with another matrix */
    PetscBool copied; /* or with a copy, which has no null space attached */
    PetscBool summed; /* or with a MATCOMPOSITE */
    PetscBool nested; /* or with a MATNEST */
    PetscBool shell;  /* the operator is a MATSHELL */
    PetscReal noise;  /* of its products */
} Problem;

static PetscErrorCode assemble(const Problem *problem, PetscInt reach, PetscReal shift, Mat a) {
    const PetscInt side = problem->side, steps[][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {reach, 0}, {-reach, 0}};
    PetscInt first = 0, end = 0;
    PetscCall(MatGetOwnershipRange(a, &first, &end));
    PetscCall(MatZeroEntries(a));
    for (PetscInt row = first; row < end; row++) {
        const PetscBool is_held = problem->units != 0 && row < side;
        PetscScalar diagonal = is_held ? 1 : shift;
        for (int k = 0; k < 6 && !is_held; k++) {
            const PetscInt i = row % side + steps[k][0], j = row / side + steps[k][1];
            const PetscBool inside = i >= 0 && i < side && j >= 0 && j < side;
            const PetscScalar link =
                (problem->units != 0 ? problem->units : 1) * (1 + problem->drift * (PetscReal)steps[k][1]);
            diagonal += inside || !problem->floats ? link : 0;
            if (inside)
                PetscCall(MatSetValue(a, row, j * side + i, -link, ADD_VALUES));
        }
        PetscCall(MatSetValue(a, row, row, diagonal, ADD_VALUES));
    }
    PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode create_matrix(const Problem *problem, const char *prefix, Mat *a) {
    PetscBool is_half = PETSC_FALSE;
    PetscCall(MatCreate(PETSC_COMM_WORLD, a));
    PetscCall(MatSetOptionsPrefix(*a, prefix));
    PetscCall(
        MatSetSizes(*a, PETSC_DECIDE, PETSC_DECIDE, problem->side * problem->side, problem->side * problem->side));
    PetscCall(MatSetFromOptions(*a));
    PetscCall(MatSetUp(*a));
    PetscCall(MatSetOption(*a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(PetscObjectTypeCompareAny((PetscObject)*a, &is_half, MATSEQSBAIJ, MATMPISBAIJ, ""));
    if (is_half)
        PetscCall(MatSetOption(*a, MAT_IGNORE_LOWER_TRIANGULAR, PETSC_TRUE));
    return assemble(problem, 1, problem->shift, *a);
}

/* The matrix to precondition with. */
static PetscErrorCode create_second(const Problem *problem, Mat a, Mat *p) {
    if (problem->summed)
        return MatCreateComposite(PETSC_COMM_WORLD, 1, &a, p);
    if (problem->nested)
        return MatCreateNest(PETSC_COMM_WORLD, 1, NULL, 1, NULL, &a, p);
    if (!problem->lumped && !problem->copied) {
        *p = a;
        return PetscObjectReference((PetscObject)a);
    }
    PetscCall(MatDuplicate(a, MAT_COPY_VALUES, p));
    return problem->lumped ? MatShift(*p, 0.1) : 0;
}

typedef struct Shell {
    Mat a;
    PetscReal noise;
    int products;
} Shell;

static PetscErrorCode multiply_shell(Mat mat, Vec x, Vec y) {
    Shell *shell = NULL;
    PetscCall(MatShellGetContext(mat, &shell));
    PetscCall(MatMult(shell->a, x, y));
    return VecScale(y, 1 + shell->noise * sin(++shell->products));
}

static PetscErrorCode set_operators(const Problem *problem, Shell *shell, Mat p, KSP ksp) {
    Mat mat = NULL;
    PetscInt own = 0;
    if (!problem->shell)
        return KSPSetOperators(ksp, problem->summed ? p : shell->a, p);
    PetscCall(MatGetLocalSize(p, &own, NULL));
    PetscCall(MatCreateShell(PETSC_COMM_WORLD, own, own, PETSC_DETERMINE, PETSC_DETERMINE, shell, &mat));
    PetscCall(MatShellSetOperation(mat, MATOP_MULT, (void (*)(void))multiply_shell));
    PetscCall(KSPSetOperators(ksp, mat, p));
    return MatDestroy(&mat);
}

static PetscErrorCode attach_spaces(const Problem *problem, Mat a, Vec scratch) {
    MatNullSpace space = NULL;
    if (problem->floats) {
        PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &space));
        PetscCall(MatSetNullSpace(a, space));
    } else if (problem->modes) {
        PetscCall(VecStrideSet(scratch, 0, 1));
        PetscCall(VecStrideSet(scratch, 1, -1));
        PetscCall(VecNormalize(scratch, NULL));
        PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 1, &scratch, &space));
        PetscCall(MatSetNearNullSpace(a, space));
    }
    return MatNullSpaceDestroy(&space);
}

static PetscErrorCode solve(KSP ksp, Mat a, Vec b, Vec x, PetscBool transposed, const char *prefix) {
    PetscErrorCode (*const multiply)(Mat, Vec, Vec) = transposed ? MatMultTranspose : MatMult;
    Vec r = NULL;
    PetscReal b_norm = 0, r_norm = 0;
    PetscInt iterations = 0;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscCall(VecDuplicate(b, &r));
    PetscCall(transposed ? KSPSolveTranspose(ksp, b, x) : KSPSolve(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(multiply(a, x, r));
    PetscCall(VecAXPY(r, -1, b));
    PetscCall(VecNorm(r, NORM_2, &r_norm));
    PetscCall(VecNorm(b, NORM_2, &b_norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s solve %s %" PetscInt_FMT " %e\n", prefix, KSPConvergedReasons[reason],
                          iterations, (double)(r_norm / b_norm)));
    return VecDestroy(&r);
}

static PetscErrorCode print_error(Vec x, Vec drawn, const char *prefix) {
    PetscReal error = 0;
    PetscCall(VecAXPY(drawn, -1, x));
    PetscCall(VecNorm(drawn, NORM_INFINITY, &error));
    return PetscPrintf(PETSC_COMM_WORLD, "%s error %e\n", prefix, (double)error);
}

static PetscErrorCode read_problem(const char *prefix, Problem *problem, char *steps, size_t size) {
    PetscCall(PetscOptionsGetInt(NULL, prefix, "-side", &problem->side, NULL));
    PetscCall(PetscOptionsGetReal(NULL, prefix, "-drift", &problem->drift, NULL));
    PetscCall(PetscOptionsGetReal(NULL, prefix, "-shift", &problem->shift, NULL));
    PetscCall(PetscOptionsGetReal(NULL, prefix, "-units", &problem->units, NULL));
    PetscCall(PetscOptionsGetBool(NULL, prefix, "-floats", &problem->floats, NULL));
    PetscCall(PetscOptionsGetBool(NULL, prefix, "-modes", &problem->modes, NULL));
    PetscCall(PetscOptionsGetBool(NULL, prefix, "-lumped", &problem->lumped, NULL));
    PetscCall(PetscOptionsGetBool(NULL, prefix, "-copied", &problem->copied, NULL));
    PetscCall(PetscOptionsGetBool(NULL, prefix, "-summed", &problem->summed, NULL));
    PetscCall(PetscOptionsGetBool(NULL, prefix, "-nested", &problem->nested, NULL));
    PetscCall(PetscOptionsGetBool(NULL, prefix, "-shell", &problem->shell, NULL));
    PetscCall(PetscOptionsGetReal(NULL, prefix, "-noise", &problem->noise, NULL));
    return PetscOptionsGetString(NULL, prefix, "-steps", steps, size, NULL);
}

static PetscErrorCode run(const char *prefix) {
    Problem problem = {.side = 16};
    char steps[16] = ".";
    Mat a = NULL, p = NULL;
    Vec b = NULL, x = NULL, mode = NULL, drawn = NULL;
    KSP ksp = NULL;
    PetscCall(read_problem(prefix, &problem, steps, sizeof steps));
    PetscCall(create_matrix(&problem, prefix, &a));
    PetscCall(create_second(&problem, a, &p));
    PetscCall(MatCreateVecs(a, &x, &b));
    PetscCall(VecDuplicate(x, &mode));
    PetscCall(attach_spaces(&problem, a, mode));
    PetscCall(VecSetRandom(x, NULL));
    PetscCall(problem.floats || problem.units != 0 ? MatMult(a, x, b) : VecCopy(x, b));
    PetscCall(VecDuplicate(x, &drawn));
    PetscCall(VecCopy(x, drawn));
    PetscCall(VecZeroEntries(x));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOptionsPrefix(ksp, prefix));
    Shell shell = {.a = a, .noise = problem.noise};
    PetscCall(set_operators(&problem, &shell, p, ksp));
    PetscCall(KSPSetFromOptions(ksp));
    PetscInt reach = 1;
    for (const char *step = steps; *step != '\0'; step++) {
        reach += *step == 'p';
        problem.shift += *step == 'v' ? 0.5 : 0;
        if (strchr("apvn", *step) != NULL)
            PetscCall(assemble(&problem, reach, *step == 'n' ? NAN : problem.shift, a));
        PetscCall(VecCopy(b, mode));
        if (*step == 'i' || *step == 'c') { /* an infinite b, or one outside the range that PETSc is not told of */
            PetscCall(MatSetNullSpace(a, NULL));
            PetscCall(VecShift(mode, *step == 'i' ? INFINITY : 1));
        }
        if (*step == 'o')
            PetscCall(VecShift(mode, 1e-5));
        PetscCall(solve(ksp, a, mode, x, *step == 'T', prefix != NULL ? prefix : ""));
    }
    if (problem.units != 0)
        PetscCall(print_error(x, drawn, prefix));
    PetscCall(VecDestroy(&drawn));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&a));
    PetscCall(MatDestroy(&p));
    PetscCall(VecDestroy(&mode));
    PetscCall(VecDestroy(&b));
    return VecDestroy(&x);
}

/* With -cases, one run for each of those prefixes. */
int main(int argc, char **argv) {
    char *prefixes[128] = {NULL};
    PetscInt count = 128;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-cases", prefixes, &count, NULL));
    for (PetscInt i = 0; i < PetscMax(count, 1); i++) {
        PetscCall(run(prefixes[i]));
        PetscCall(PetscFree(prefixes[i]));
    }
    return PetscFinalize();
}
