/* Times the C API on the arrays of python_calls.py, which loads this, so that the two can take turns. */
#include <lamina/solve.h>

#include <math.h>
#include <stdlib.h>
#include <time.h>

typedef struct Calls {
    lamina_rows rows;
    const double *b;
    lamina_context *context;
    lamina_matrix *matrix;
    lamina_solver *solver;
} Calls;

#pragma GCC visibility push(default)
/* The mean processor seconds of `count` calls, or NaN after a failure. Each makes a solver if `whole`, and takes new
 * values if `updates`; then it solves from zero. `values` has two sets, which alternate. */
double time_calls(int32_t rows, const int32_t *offsets, const int32_t *columns, const double *values, const double *b,
                  int32_t count, bool whole, bool updates);
#pragma GCC visibility pop

static double processor_seconds(void) {
    return (double)clock() / CLOCKS_PER_SEC;
}

static bool create(Calls *calls) {
    return lamina_context_create(MPI_COMM_SELF, NULL, NULL, &calls->context) == LAMINA_OK &&
           lamina_matrix_create(calls->context, &calls->rows, &calls->matrix) == LAMINA_OK &&
           lamina_solver_create(calls->matrix, NULL, &calls->solver) == LAMINA_OK;
}

static void destroy(Calls *calls) {
    lamina_solver_destroy(calls->solver);
    lamina_matrix_destroy(calls->matrix);
    lamina_context_destroy(calls->context);
    *calls = (Calls){.rows = calls->rows, .b = calls->b};
}

static bool solve(const Calls *calls) {
    double *x = calloc((size_t)calls->rows.count, sizeof *x);
    const bool solved = lamina_solve(calls->solver, calls->b, x, NULL) == LAMINA_OK;
    free(x);
    return solved;
}

double time_calls(int32_t rows, const int32_t *offsets, const int32_t *columns, const double *values, const double *b,
                  int32_t count, bool whole, bool updates) {
    Calls calls = {.rows = {.count = rows,
                            .offsets = offsets,
                            .columns = columns,
                            .values = values,
                            .offset_size = sizeof *offsets,
                            .column_size = sizeof *columns},
                   .b = b};
    bool works = whole || (create(&calls) && solve(&calls));
    const double start = processor_seconds();
    for (int64_t call = 0; call < count && works; call++) {
        if (updates)
            works = lamina_matrix_set_values(calls.matrix, values + (1 - call % 2) * offsets[rows]) == LAMINA_OK;
        works = works && (!whole || create(&calls)) && solve(&calls);
        if (whole)
            destroy(&calls);
    }
    const double seconds = processor_seconds() - start;
    destroy(&calls);
    return works ? seconds / count : NAN;
}
