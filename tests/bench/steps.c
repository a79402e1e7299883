/* Usage: bench_steps DIMENSIONS STEPS TIME_STEP [PETSC_OPTION...]
 * Implicit steps of heat conduction with 100,000 cells on one rank, whose conductivity 1 + 10 u^2 follows a moving
 * source. Each step gives new values and starts from the last u. With options PETSc's CG solves, and makes its
 * preconditioner again every `-renew N` steps. Only the solver's calls are timed, and every x is checked. */
#include "base/clock.h"
#include "lamina/lamina.h"
#include "petsc_peer.h"

#include <math.h>
#include <stdio.h>

typedef struct Heat {
    int32_t dimensions;
    int32_t side;
    int32_t cells;
    double time_step;
    PetscInt *offsets, *columns;
    double *values, *b, *u;
} Heat;

typedef struct Stepper {
    lamina_context *context;
    lamina_matrix *matrix;
    lamina_solver *solver;
    Mat peer_matrix;
    KSP peer;
    PetscInt renew;
    int64_t iterations;
} Stepper;

static void *zeros(int64_t count, size_t size) {
    void *memory = calloc((size_t)count, size);
    if (memory == NULL)
        abort();
    return memory;
}

static void make_pattern(Heat *heat) {
    const int32_t strides[] = {1, heat->side, heat->side * heat->side};
    for (int32_t cell = 0, entry = 0; cell < heat->cells; heat->offsets[++cell] = entry) {
        for (int32_t axis = heat->dimensions - 1; axis >= 0; axis--)
            if (cell / strides[axis] % heat->side > 0)
                heat->columns[entry++] = cell - strides[axis];
        heat->columns[entry++] = cell;
        for (int32_t axis = 0; axis < heat->dimensions; axis++)
            if (cell / strides[axis] % heat->side < heat->side - 1)
                heat->columns[entry++] = cell + strides[axis];
    }
}

static double source_at(const Heat *heat, int32_t cell, double phase) {
    const double centre[] = {0.5 + 0.25 * cos(phase), 0.5 + 0.25 * sin(phase), 0.5};
    double distance = 0;
    for (int32_t axis = 0; axis < heat->dimensions && axis < 3; axis++, cell /= heat->side)
        distance += pow((cell % heat->side + 0.5) / heat->side - centre[axis], 2);
    return 300 * exp(-50 * distance);
}

/* The walls are cold. */
static void assemble(Heat *heat, int32_t step) {
    const double weight = heat->time_step * heat->side * heat->side;
    for (int32_t cell = 0; cell < heat->cells; cell++) {
        const PetscInt begin = heat->offsets[cell], end = heat->offsets[cell + 1];
        double sum = 2 * weight * (double)(2 * heat->dimensions + 1 - (end - begin));
        PetscInt diagonal = begin;
        for (PetscInt entry = begin; entry < end; entry++) {
            const double mean = (heat->u[cell] + heat->u[heat->columns[entry]]) / 2;
            diagonal = heat->columns[entry] == cell ? entry : diagonal;
            heat->values[entry] = heat->columns[entry] == cell ? 0 : -weight * (1 + 10 * mean * mean);
            sum -= heat->values[entry];
        }
        heat->values[diagonal] = 1 + sum;
        heat->b[cell] = heat->u[cell] + heat->time_step * source_at(heat, cell, 0.03 * step);
    }
}

static double residual_of(const Heat *heat) {
    double squares = 0;
    double scale = 0;
    for (int32_t cell = 0; cell < heat->cells; cell++) {
        double r = heat->b[cell];
        for (PetscInt entry = heat->offsets[cell]; entry < heat->offsets[cell + 1]; entry++)
            r -= heat->values[entry] * heat->u[heat->columns[entry]];
        squares += r * r;
        scale += heat->b[cell] * heat->b[cell];
    }
    return sqrt(squares / scale);
}

static bool solve_by_lamina(const Heat *heat, Stepper *stepper) {
    const lamina_rows rows = {.count = heat->cells,
                              .offsets = heat->offsets,
                              .columns = heat->columns,
                              .values = heat->values,
                              .offset_size = sizeof *heat->offsets,
                              .column_size = sizeof *heat->columns};
    lamina_status status = LAMINA_OK;
    lamina_result result = {0};
    if (stepper->solver == NULL) {
        lamina_config *config = lamina_config_create();
        status = lamina_config_read_environment(config, NULL);
        status = status == LAMINA_OK ? lamina_matrix_create(stepper->context, &rows, &stepper->matrix) : status;
        status = status == LAMINA_OK ? lamina_solver_create(stepper->matrix, config, &stepper->solver) : status;
        lamina_config_destroy(config);
    } else {
        status = lamina_matrix_set_values(stepper->matrix, heat->values);
    }
    status = status == LAMINA_OK ? lamina_solve(stepper->solver, heat->b, heat->u, &result) : status;
    stepper->iterations += result.iterations;
    return status == LAMINA_OK;
}

/* It works in the program's own arrays. */
static bool solve_by_petsc(const Heat *heat, Stepper *stepper, int32_t step) {
    if (step == 0) {
        MUST(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, heat->cells, heat->cells, heat->offsets, heat->columns,
                                       heat->values, &stepper->peer_matrix));
        MUST(MatSetOption(stepper->peer_matrix, MAT_SPD, PETSC_TRUE));
        MUST(MatSetOption(stepper->peer_matrix, MAT_SPD_ETERNAL, PETSC_TRUE));
        MUST(KSPCreate(PETSC_COMM_SELF, &stepper->peer));
        MUST(KSPSetType(stepper->peer, KSPCG));
        MUST(KSPSetNormType(stepper->peer, KSP_NORM_UNPRECONDITIONED));
        MUST(KSPSetTolerances(stepper->peer, 1e-8, 0, PETSC_DEFAULT, PETSC_DEFAULT));
        MUST(KSPSetInitialGuessNonzero(stepper->peer, PETSC_TRUE));
        MUST(KSPSetFromOptions(stepper->peer));
        MUST(PetscOptionsGetInt(NULL, NULL, "-renew", &stepper->renew, NULL));
    }
    PetscScalar *values = NULL;
    MUST(MatSeqAIJGetArray(stepper->peer_matrix, &values));
    MUST(MatSeqAIJRestoreArray(stepper->peer_matrix, &values));
    MUST(KSPSetOperators(stepper->peer, stepper->peer_matrix, stepper->peer_matrix));
    MUST(KSPSetReusePreconditioner(stepper->peer, step % stepper->renew != 0 ? PETSC_TRUE : PETSC_FALSE));
    Vec b = NULL, x = NULL;
    PetscInt iterations = 0;
    MUST(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, heat->cells, heat->b, &b));
    MUST(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, heat->cells, heat->u, &x));
    MUST(KSPSolve(stepper->peer, b, x));
    MUST(KSPGetIterationNumber(stepper->peer, &iterations));
    MUST(VecDestroy(&b));
    MUST(VecDestroy(&x));
    stepper->iterations += iterations;
    return true;
}

static Heat heat_create(int32_t dimensions, double time_step) {
    const int32_t side = dimensions == 2 ? 316 : 46, cells = (int32_t)pow(side, dimensions);
    Heat heat = {dimensions,
                 side,
                 cells,
                 time_step,
                 zeros(cells + 1, sizeof(PetscInt)),
                 zeros(7 * (int64_t)cells, sizeof(PetscInt)),
                 zeros(7 * (int64_t)cells, sizeof(double)),
                 zeros(cells, sizeof(double)),
                 zeros(cells, sizeof(double))};
    make_pattern(&heat);
    return heat;
}

int main(int argc, char **argv) {
    if (argc < 4 || PetscInitialize(&argc, &argv, NULL, NULL) != 0)
        return EXIT_FAILURE;
    Heat heat = heat_create(strtol(argv[1], NULL, 10) == 2 ? 2 : 3, strtod(argv[3], NULL));
    Stepper stepper = {.renew = 1};
    bool is_right = lamina_context_create(PETSC_COMM_SELF, NULL, NULL, &stepper.context) == LAMINA_OK;
    double seconds = 0;
    for (int32_t step = 0; is_right && step < strtol(argv[2], NULL, 10); step++) {
        assemble(&heat, step);
        const double start = clock_seconds();
        is_right = argc > 4 ? solve_by_petsc(&heat, &stepper, step) : solve_by_lamina(&heat, &stepper);
        seconds += clock_seconds() - start;
        is_right = is_right && residual_of(&heat) <= 1.05e-8;
    }
    printf("{\"seconds\": %g, \"iterations\": %d}\n", seconds, (int)stepper.iterations);
    lamina_solver_destroy(stepper.solver);
    lamina_matrix_destroy(stepper.matrix);
    lamina_context_destroy(stepper.context);
    MUST(KSPDestroy(&stepper.peer));
    MUST(MatDestroy(&stepper.peer_matrix));
    void *const arrays[] = {heat.offsets, heat.columns, heat.values, heat.b, heat.u};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    return PetscFinalize() == 0 && is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
