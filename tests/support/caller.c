#include "support/caller.h"

#include "base/random.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DIAGONAL_PARTS = 3, LONGEST_ROW = 4 + DIAGONAL_PARTS };

static void *zeros(int64_t count, size_t size) {
    void *memory = calloc((size_t)count + 1, size);
    assert_non_null(memory);
    return memory;
}

static int64_t unknowns_of(Form form) {
    return (int64_t)form.side * form.side;
}

static int64_t rows_before(int rank, int ranks, int64_t total) {
    const int64_t turn = rank - (ranks > 2 && rank > 1), turns = ranks - (ranks > 2);
    return total * turn * (turn + 1) / (turns * (turns + 1));
}

static lamina_range share_of(MPI_Comm comm, int64_t total) {
    int rank = 0, ranks = 1;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    const int64_t first = rows_before(rank, ranks, total);
    return (lamina_range){first, rows_before(rank + 1, ranks, total) - first};
}

static void make_pattern(Caller *caller) {
    const int64_t total = unknowns_of(caller->form), side = caller->form.side;
    int64_t *number = zeros(total, sizeof *number), *point = zeros(total, sizeof *point);
    for (int64_t i = 0; i < total; i++) {
        const int64_t other = (int64_t)(random_mix((uint64_t)i) % (uint64_t)(i + 1));
        number[i] = number[other];
        number[other] = i;
    }
    for (int64_t i = 0; i < total; i++)
        point[number[i]] = i;
    for (int64_t row = 0; row < caller->own_rows.count; row++) {
        const int64_t at = point[(caller->own_rows.first + row) % total];
        const int64_t near[LONGEST_ROW] = {
            at, at + side, at % side > 0 ? at - 1 : -1, at, at - side, at % side < side - 1 ? at + 1 : -1, at};
        for (int32_t k = 0; k < LONGEST_ROW; k++)
            if (near[k] >= 0 && near[k] < total)
                caller->columns[caller->entries++] = number[near[k]];
        caller->offsets[row + 1] = caller->entries;
    }
    free(number);
    free(point);
}

static void fill_values(Caller *caller, Values values) {
    const int64_t total = unknowns_of(caller->form), width = 1 + caller->form.is_complex;
    for (int64_t row = 0; row < caller->own_rows.count; row++) {
        const int64_t i = caller->own_rows.first + row;
        const bool is_fixed = values.fixed != 0 && i % 16 == values.first_fixed;
        const int exponent = values.exponent + (int)(values.row_exponents * random_unit(7, (uint64_t)i));
        double diagonal = is_fixed ? values.fixed : values.shift;
        for (int32_t pass = 0; pass < 2; pass++) {
            for (int64_t k = caller->offsets[row]; k < caller->offsets[row + 1]; k++) {
                const int64_t j = caller->columns[k];
                const uint64_t pair = (uint64_t)(i * j + i + j);
                const double weight = (0.5 + random_unit(values.seed, pair)) *
                                      pow(1 + values.change, 2 * random_unit(100 + values.turn, pair) - 1);
                const double link =
                    is_fixed && values.fixed < 1e10 ? 0 : weight * (1 + (j > i ? values.drift : -values.drift));
                diagonal += pass == 0 && j != i % total ? link : 0;
                caller->values[width * k] = ldexp(j == i % total ? diagonal / DIAGONAL_PARTS : -link, exponent);
                if (caller->form.is_complex)
                    caller->values[2 * k + 1] = ldexp(j == i ? weight : 0.1 * weight, exponent);
            }
        }
    }
}

static const void *convert(const int64_t *indices, int64_t count, bool narrow, int32_t base) {
    void *copy = zeros(count, narrow ? sizeof(int32_t) : sizeof(int64_t));
    for (int64_t i = 0; i < count; i++) {
        if (narrow)
            ((int32_t *)copy)[i] = (int32_t)(indices[i] + base);
        else
            ((int64_t *)copy)[i] = indices[i] + base;
    }
    return copy;
}

Caller *caller_create(MPI_Comm comm, Form form) {
    Caller *caller = zeros(1, sizeof *caller);
    *caller = (Caller){.comm = comm,
                       .form = form,
                       .own_rows = share_of(comm, unknowns_of(form) + form.extra_rows),
                       .own_unknowns = share_of(comm, unknowns_of(form))};
    const int64_t count = caller->own_rows.count;
    caller->offsets = zeros(count + 1, sizeof(int64_t));
    caller->columns = zeros(count * LONGEST_ROW, sizeof(int64_t));
    caller->values = zeros(2 * count * LONGEST_ROW, sizeof(double));
    caller->b = zeros(2 * count, sizeof(double));
    caller->y = zeros(2 * count, sizeof(double));
    caller->x = zeros(2 * caller->own_unknowns.count, sizeof(double));
    make_pattern(caller);
    fill_values(caller, (Values){.shift = 0.1});
    caller->rows = (lamina_rows){.count = count,
                                 .offsets = convert(caller->offsets, count + 1, form.narrow_offsets, form.base),
                                 .columns = convert(caller->columns, caller->entries, form.narrow_columns, form.base),
                                 .values = caller->values,
                                 .offset_size = form.narrow_offsets ? 4 : 8,
                                 .column_size = form.narrow_columns ? 4 : 8,
                                 .base = form.base,
                                 .is_complex = form.is_complex,
                                 .is_rectangular = form.extra_rows > 0,
                                 .unknowns = form.extra_rows > 0 ? caller->own_unknowns.count : 0};
    assert_done(caller, lamina_context_create(comm, NULL, NULL, &caller->context));
    assert_done(caller, lamina_matrix_create(caller->context, &caller->rows, &caller->matrix));
    return caller;
}

void caller_destroy(Caller *caller) {
    lamina_solver_destroy(caller->solver);
    lamina_matrix_destroy(caller->matrix);
    lamina_context_destroy(caller->context);
    const void *arrays[] = {caller->offsets, caller->columns, caller->values,       caller->b,
                            caller->x,       caller->y,       caller->rows.offsets, caller->rows.columns};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free((void *)arrays[i]);
    free(caller);
}

lamina_solver *caller_make_solver(const Caller *caller, const char *settings) {
    lamina_config *config = lamina_config_create();
    char *words = strdup(settings), *rest = NULL;
    for (char *key = strtok_r(words, "=", &rest); key != NULL; key = strtok_r(NULL, "=", &rest)) {
        lamina_error error;
        if (lamina_config_set(config, key, strtok_r(NULL, " ", &rest), &error) != LAMINA_OK)
            fail_msg("%s", error.message);
    }
    lamina_solver *solver = NULL;
    assert_done(caller, lamina_solver_create(caller->matrix, config, &solver));
    lamina_config_destroy(config);
    free(words);
    return solver;
}

void caller_set_values(Caller *caller, Values values) {
    fill_values(caller, values);
    const double *given = caller->entries > 0 ? caller->values : NULL;
    assert_done(caller, caller->is_on_device ? lamina_solver_set_device_values(caller->solver, given, NULL)
                                             : lamina_matrix_set_values(caller->matrix, given));
}

static double complex entry_of(const Caller *caller, const double *array, int64_t index) {
    return caller->form.is_complex ? CMPLX(array[2 * index], array[2 * index + 1]) : array[index];
}

/* Leaves A x in `product`. */
static void multiply(const Caller *caller, double *product) {
    const int64_t total = unknowns_of(caller->form), width = 1 + caller->form.is_complex;
    double *whole = zeros(width * total, sizeof *whole);
    memcpy(whole + width * caller->own_unknowns.first, caller->x,
           (size_t)(width * caller->own_unknowns.count) * sizeof *whole);
    MPI_Allreduce(MPI_IN_PLACE, whole, (int)(width * total), MPI_DOUBLE, MPI_SUM, caller->comm);
    for (int64_t row = 0; row < caller->own_rows.count; row++) {
        double complex sum = 0;
        for (int64_t k = caller->offsets[row]; k < caller->offsets[row + 1]; k++)
            sum += entry_of(caller, caller->values, k) * entry_of(caller, whole, caller->columns[k]);
        memcpy(product + width * row, &sum, (size_t)width * sizeof *product);
    }
    free(whole);
}

/* Fails unless A x is near `expected`. */
static void check_product(const Caller *caller, const double *expected, double tolerance) {
    const int64_t count = (1 + caller->form.is_complex) * caller->own_rows.count;
    double *product = zeros(count, sizeof *product);
    multiply(caller, product);
    long double squares[2] = {0};
    for (int64_t i = 0; i < count; i++) {
        squares[0] += powl((long double)product[i] - expected[i], 2);
        squares[1] += powl(product[i], 2);
    }
    free(product);
    MPI_Allreduce(MPI_IN_PLACE, squares, 2, MPI_LONG_DOUBLE, MPI_SUM, caller->comm);
    if (!(sqrtl(squares[0] / squares[1]) <= tolerance))
        fail_msg("A x is off by %Lg", sqrtl(squares[0] / squares[1]));
}

static void randomize_x(Caller *caller, uint64_t seed) {
    const int64_t width = 1 + caller->form.is_complex;
    for (int64_t i = 0; i < width * caller->own_unknowns.count; i++)
        caller->x[i] = 10 * random_unit(seed, (uint64_t)(width * caller->own_unknowns.first + i)) - 5;
}

void caller_check_residual(const Caller *caller) {
    check_product(caller, caller->b, caller->form.extra_rows > 0 ? 1e-5 : 1.01e-8);
}

void caller_solve(Caller *caller, lamina_solver *solver) {
    const bool has_rows = caller->own_rows.count > 0;
    randomize_x(caller, 1);
    multiply(caller, caller->b);
    memset(caller->x, 0, 2 * (size_t)caller->own_unknowns.count * sizeof *caller->x);
    double *b = has_rows ? caller->b : NULL, *x = has_rows ? caller->x : NULL;
    assert_done(caller, caller->is_on_device ? lamina_solve_device(solver, b, x, NULL, &caller->result)
                                             : lamina_solve(solver, b, x, &caller->result));
    caller_check_residual(caller);
}

bool caller_ran(const Caller *caller, const char *why) {
    const lamina_result *result = &caller->result;
    return result->step_count == 1 && strstr(result->steps[0].why, why) != NULL;
}

void caller_multiply(Caller *caller, lamina_solver *solver, double tolerance) {
    const bool has_rows = caller->own_rows.count > 0;
    randomize_x(caller, 2);
    assert_done(caller, lamina_multiply(solver, has_rows ? caller->x : NULL, has_rows ? caller->y : NULL));
    check_product(caller, caller->y, tolerance);
}
