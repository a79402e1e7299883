/* One whole solve by PETSc's CG, of the system that `lamina solve` makes and to the same tolerance. The variable
 * PEER_OPTIONS holds PETSc's options, such as "-pc_type gamg"; PEER_COORDINATES may name a solid's, as a PETSc vector.
 */
#include "api/objects.h"
#include "base/clock.h"
#include "command.h"
#include "petsc_peer.h"

enum { KNOWN_SOLUTION_SEED = 1, RIGID_MODES = 6, MOST_ITERATIONS = 2000 };
static const double tolerance = 1e-8;

typedef struct System {
    lamina_matrix *matrix;
    lamina_vector *b, *x, *product;
} System;

static Status make_system(const Trial *trial, System *system) {
    TRY(lamina_matrix_load(trial->context, trial->source, &system->matrix));
    TRY(lamina_vector_create(system->matrix, LAMINA_RIGHT_HAND_SIDE, &system->product));
    TRY(lamina_vector_create(system->matrix, LAMINA_SOLUTION, &system->x));
    if (lamina_matrix_describe(system->matrix)->has_rhs)
        return lamina_vector_load_included(system->matrix, LAMINA_RIGHT_HAND_SIDE, &system->b);
    TRY(lamina_vector_create(system->matrix, LAMINA_RIGHT_HAND_SIDE, &system->b));
    if (trial->option) {
        lamina_vector_fill(system->b, 1);
        return LAMINA_OK;
    }
    lamina_vector_randomize(system->x, KNOWN_SOLUTION_SEED);
    return lamina_matrix_multiply(system->matrix, system->x, system->b);
}

/* PETSc wants them orthonormal, and those of gen:elasticity are orthogonal. */
static MatNullSpace modes_of_model(const DistMatrix *dist, Mat matrix) {
    Vec modes[RIGID_MODES];
    for (int64_t k = 0; k < RIGID_MODES; k++) {
        modes[k] = peer_vector(matrix, dist->near_nullspace + k * dist->rows.count);
        MUST(VecNormalize(modes[k], NULL));
    }
    MatNullSpace space = NULL;
    MUST(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, RIGID_MODES, modes, &space));
    for (int k = 0; k < RIGID_MODES; k++)
        MUST(VecDestroy(&modes[k]));
    return space;
}

static MatNullSpace modes_of_coordinates(const char *path, Mat matrix) {
    Vec coordinates = NULL;
    PetscViewer file = NULL;
    MatNullSpace space = NULL;
    MUST(MatCreateVecs(matrix, &coordinates, NULL));
    MUST(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, &file));
    MUST(VecLoad(coordinates, file));
    MUST(MatNullSpaceCreateRigidBody(coordinates, &space));
    MUST(PetscViewerDestroy(&file));
    MUST(VecDestroy(&coordinates));
    return space;
}

static KSP create_solver(const DistMatrix *dist) {
    const char *coordinates = getenv("PEER_COORDINATES");
    const bool is_solid = coordinates != NULL || dist->near_nullspace_size == RIGID_MODES;
    Mat matrix = peer_matrix(dist, MATAIJ, is_solid ? 3 : 1);
    MUST(MatSetOption(matrix, MAT_SPD, PETSC_TRUE));
    if (is_solid) {
        MatNullSpace space =
            coordinates != NULL ? modes_of_coordinates(coordinates, matrix) : modes_of_model(dist, matrix);
        MUST(MatSetNearNullSpace(matrix, space));
        MUST(MatNullSpaceDestroy(&space));
    }
    KSP solver = NULL;
    MUST(KSPCreate(PETSC_COMM_WORLD, &solver));
    MUST(KSPSetOperators(solver, matrix, matrix));
    MUST(MatDestroy(&matrix));
    MUST(KSPSetType(solver, KSPCG));
    MUST(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
    MUST(KSPSetTolerances(solver, tolerance, 0, PETSC_DEFAULT, MOST_ITERATIONS));
    MUST(PetscOptionsInsertString(NULL, getenv("PEER_OPTIONS")));
    MUST(KSPSetFromOptions(solver));
    return solver;
}

static void time_solve(const Trial *trial, const System *system, KSP solver) {
    const Job *job = system->matrix->job;
    Mat matrix = NULL;
    MUST(KSPGetOperators(solver, &matrix, NULL));
    Vec b = peer_vector(matrix, system->b->dist.values), x = NULL;
    MUST(VecDuplicate(b, &x));
    MUST(VecPlaceArray(x, system->x->dist.values));
    MUST(VecZeroEntries(x));

    MPI_Barrier(job->comm);
    const double start = clock_seconds();
    MUST(KSPSetUp(solver));
    const double setup = job_max_real(job, clock_seconds() - start);
    MUST(KSPSolve(solver, b, x));
    const double whole = job_max_real(job, clock_seconds() - start);

    PetscInt iterations = 0;
    MUST(KSPGetIterationNumber(solver, &iterations));
    json_object_update_new(trial->row, json_pack("{s:i, s:{s:f, s:f}}", "iterations", (int)iterations, "seconds",
                                                 "setup", setup, "solve", whole - setup));
    MUST(VecResetArray(x));
    MUST(VecDestroy(&x));
    MUST(VecDestroy(&b));
}

static Status check_solution(const Trial *trial, const System *system) {
    double residual = 0;
    TRY(lamina_matrix_multiply(system->matrix, system->x, system->product));
    TRY(lamina_vector_distance(system->product, system->b, &residual));
    /* A distance that is not a number fails too. */
    if (!(residual <= tolerance))
        return FAIL(&system->matrix->job->error, LAMINA_NOT_CONVERGED, "PETSc's x leaves a relative residual of %.2e",
                    residual);
    json_object_set_new(trial->row, "residual", json_real(residual));
    return LAMINA_OK;
}

static Status measure(const Trial *trial, System *system) {
    TRY(make_system(trial, system));
    Job *job = system->matrix->job;
    char name[LAMINA_NAME_SIZE];
    TRY(peer_start(job, &system->matrix->dist, name));
    json_object_set_new(trial->row, "name", json_string(name));
    KSP solver = create_solver(&system->matrix->dist);
    time_solve(trial, system, solver);
    MUST(KSPDestroy(&solver));
    PetscInt unused = 0;
    MUST(PetscOptionsAllUsed(NULL, &unused));
    MUST(PetscFinalize());
    if (job_max(job, unused) > 0)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "PETSc ignored some options; add -options_left to see which");
    return check_solution(trial, system);
}

static Status run(const Trial *trial) {
    System system = {0};
    const Status status = measure(trial, &system);
    lamina_vector_destroy(system.product);
    lamina_vector_destroy(system.x);
    lamina_vector_destroy(system.b);
    lamina_matrix_destroy(system.matrix);
    return status;
}

int main(int argc, char **argv) {
    return command_run(argc, argv,
                       &(Benchmark){.option = "--ones", .backend = "auto", .preconditioner = "auto", .run = run});
}
