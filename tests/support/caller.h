/* A program that uses the public interface alone, and judges it by plain loops over its own arrays. Every function is
 * collective. */
#ifndef LAMINA_TESTS_CALLER_H
#define LAMINA_TESTS_CALLER_H

#include "lamina/lamina.h"

#include "support/harness.h"

/* A five-point stencil on a square, numbered at random. Rows are unsorted, and give their diagonal in three parts. The
 * ranks' shares are uneven, and from three ranks on the second has none. */
typedef struct Form {
    int32_t side;
    int32_t extra_rows; /* repeat the first ones, with other values */
    bool narrow_offsets;
    bool narrow_columns;
    int32_t base;
    bool is_complex;
} Form;

typedef struct Values {
    uint64_t seed;
    double shift;  /* of the diagonal, beyond dominance */
    double drift;  /* makes it nonsymmetric */
    int exponent;  /* of a factor 2 */
    double change; /* of each weight, at most and relative, by `turn` */
    uint64_t turn;
    double fixed; /* the diagonal of every 16th row, unless it is 0. Its couplings go, unless it is a penalty. */
    int32_t first_fixed;
    int row_exponents; /* each row has a factor 2 of up to this exponent */
} Values;

typedef struct Caller {
    MPI_Comm comm;
    Form form;
    lamina_range own_rows, own_unknowns;
    int64_t entries;
    int64_t *offsets, *columns; /* from 0 */
    double *values;
    lamina_rows rows;
    double *b, *x, *y;
    lamina_context *context;
    lamina_matrix *matrix;
    lamina_solver *solver;
    lamina_result result;
    bool is_on_device; /* it gives its arrays as the mock GPU's, for the values through `solver` */
} Caller;

#define assert_done(caller, call)                                                                                      \
    do {                                                                                                               \
        if ((call) != LAMINA_OK)                                                                                       \
            fail_msg("%s: %s", #call, lamina_context_message((caller)->context));                                      \
    } while (0)

/* With a context, and a matrix that is positive definite if it is real and square. */
Caller *caller_create(MPI_Comm comm, Form form);
void caller_destroy(Caller *caller);

/* With the settings "key=value key=value". */
lamina_solver *caller_make_solver(const Caller *caller, const char *settings);

/* Changes the caller's array and the matrix. */
void caller_set_values(Caller *caller, Values values);

/* Each fails the test unless the caller's own arithmetic agrees. */
void caller_check_residual(const Caller *caller);
void caller_solve(Caller *caller, lamina_solver *solver);
void caller_multiply(Caller *caller, lamina_solver *solver, double tolerance);

/* Local: whether the last solve took one step, whose reason has these words. */
bool caller_ran(const Caller *caller, const char *why);

#endif
