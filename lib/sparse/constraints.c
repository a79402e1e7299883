#include "sparse/constraints.h"

#include "base/memory.h"
#include "comm/host_vector.h"

enum { ROWS_PER_TURN = 1024 };

void constraints_destroy(Constraints *constraints) {
    free(constraints->changed);
    free(constraints->role);
    csr_destroy(&constraints->before);
    ties_destroy(&constraints->ties);
    free(constraints->mirror);
    free(constraints->scratch);
    amended_destroy(&constraints->left);
    *constraints = (Constraints){0};
}

double constraints_fixed_norm(Constraints *constraints, const double *values, const double *divisors) {
    if (constraints->a == NULL)
        return 0;
    for (int32_t k = 0; k < constraints->before.rows; k++) {
        const int32_t row = constraints->changed[k];
        constraints->scratch[k] =
            constraints->role[k] == ROW_FIXED ? values[row] / (divisors != NULL ? divisors[row] : 1) : 0;
    }
    return host_norms(constraints->a->job, constraints->scratch, constraints->before.rows).euclidean;
}

void constraints_clear(const Constraints *constraints, double *values) {
    for (int32_t k = 0; k < constraints->before.rows; k++)
        if (constraints->role[k] != ROW_FREE)
            values[constraints->changed[k]] = 0;
}

/* Once the ghosts of x have been fetched. */
static double multiply_row(const Constraints *constraints, int32_t k, const double *x) {
    const Csr *before = &constraints->before;
    double sum = 0;
    FOR_EACH_ENTRY (entry, before, k) {
        const int32_t ghost = before->column[entry] - before->owned_columns;
        sum += before->value[entry] * (ghost < 0 ? x[before->column[entry]] : constraints->a->ghosts[ghost]);
    }
    return sum;
}

void constraints_multiply(Constraints *constraints, const double *x, double *y) {
    host_fetch_ghosts(constraints->a, x);
#pragma omp parallel for schedule(dynamic, ROWS_PER_TURN) num_threads(constraints->a->job->threads)
    for (int32_t k = 0; k < constraints->before.rows; k++)
        y[constraints->changed[k]] = multiply_row(constraints, k, x);
}

static void impose_fixed(Constraints *constraints, const double *r, double *d) {
    const int32_t *changed = constraints->changed;
    host_fetch_ghosts(constraints->a, d);
#pragma omp parallel for schedule(dynamic, ROWS_PER_TURN) num_threads(constraints->a->job->threads)
    for (int32_t k = 0; k < constraints->before.rows; k++)
        if (constraints->role[k] == ROW_FIXED)
            constraints->scratch[k] =
                (r[changed[k]] - multiply_row(constraints, k, d)) / csr_value_at(&constraints->before, k, changed[k]);
    for (int32_t k = 0; k < constraints->before.rows; k++)
        if (constraints->role[k] == ROW_FIXED)
            d[changed[k]] = constraints->scratch[k];
}

/* This rank's item of a vector, or NULL. */
static double *own_item(const Layout *rows, const double *values, int64_t global) {
    return global >= rows->first && global < rows->first + rows->count ? (double *)values + (global - rows->first)
                                                                       : NULL;
}

static double own_or_zero(const Layout *rows, const double *values, int64_t global) {
    const double *item = own_item(rows, values, global);
    return item != NULL ? *item : 0;
}

static void impose_ties(Constraints *constraints, const double *r, double *d) {
    const Ties *ties = &constraints->ties;
    const Layout *rows = &constraints->a->matrix->rows;
    MPI_Comm comm = constraints->a->job->comm;
    double *of_ties = constraints->scratch + constraints->before.rows, *of_unknowns = of_ties + ties->count;
    for (int32_t tie = 0; tie < ties->count; tie++)
        of_ties[tie] = own_or_zero(rows, r, ties->items[tie].multiplier);
    for (int32_t unknown = 0; unknown < ties->c.columns; unknown++)
        of_unknowns[unknown] = own_or_zero(rows, d, ties->unknown[unknown]);
    MPI_Allreduce(MPI_IN_PLACE, of_ties, ties->count + ties->c.columns, MPI_DOUBLE, MPI_SUM, comm);
    ties_solve(ties, of_ties, of_unknowns);
    for (int32_t k = 0; k < constraints->before.rows; k++)
        if (constraints->role[k] > 0)
            d[constraints->changed[k]] = of_unknowns[ties->items[constraints->role[k] - 1].slave];

    host_fetch_ghosts(constraints->a, d);
    memset(of_ties, 0, (size_t)ties->count * sizeof *of_ties);
#pragma omp parallel for schedule(dynamic, ROWS_PER_TURN) num_threads(constraints->a->job->threads)
    for (int32_t k = 0; k < constraints->before.rows; k++)
        if (constraints->role[k] > 0)
            of_ties[constraints->role[k] - 1] = r[constraints->changed[k]] - multiply_row(constraints, k, d);
    MPI_Allreduce(MPI_IN_PLACE, of_ties, ties->count, MPI_DOUBLE, MPI_SUM, comm);
    ties_solve_transposed(ties, of_ties, of_unknowns);
    for (int32_t tie = 0; tie < ties->count; tie++) {
        double *multiplier = own_item(rows, d, ties->items[tie].multiplier);
        if (multiplier != NULL && ties->items[tie].slave != TIE_IS_REDUNDANT)
            *multiplier = of_ties[tie] / constraints->mirror[tie];
    }
}

void constraints_impose(Constraints *constraints, const double *r, double *d) {
    constraints_clear(constraints, d);
    if (constraints->fixed_rows > 0)
        impose_fixed(constraints, r, d);
    if (constraints->ties.count > 0)
        impose_ties(constraints, r, d);
}
