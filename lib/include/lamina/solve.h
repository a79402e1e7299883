/* For a simulation: solving A x = b from arrays in memory. In short:
 *
 *     lamina_context_create(comm, NULL, NULL, &context);
 *     lamina_matrix_create(context, &rows, &matrix);
 *     lamina_solver_create(matrix, NULL, &solver);
 *     lamina_solve(solver, b, x, NULL);             as often as needed
 *     lamina_matrix_set_values(matrix, values);     and solve again
 *
 * A function that returns a status and takes a context, or an object made from one, is collective: every rank calls
 * it and gets the same status, and the same text from lamina_context_message(). Bad arguments give LAMINA_BAD_INPUT.
 * The library returns instead of exiting, prints nothing, installs no signal handler and has no global state;
 * docs/api.md gives the limits. Only the calling thread calls MPI. Destroy objects in the reverse order of their
 * creation, and before MPI_Finalize(); every destroy function accepts NULL, which is what a failed call makes. */
#ifndef LAMINA_SOLVE_H
#define LAMINA_SOLVE_H

#include "lamina/solve_types.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct lamina_config lamina_config;
typedef struct lamina_context lamina_context;
typedef struct lamina_matrix lamina_matrix;
typedef struct lamina_vector lamina_vector;
typedef struct lamina_solver lamina_solver;
/* ---- The calls of most simulations. ---- */

/* The ranks of `comm`, of which it keeps a copy. `log` gets the decisions and warnings, and may be NULL. */
lamina_status lamina_context_create(MPI_Comm comm, lamina_log_function log, void *user, lamina_context **context);
void lamina_context_destroy(lamina_context *context);
/* Why the last call failed. */
const char *lamina_context_message(const lamina_context *context);

/* Copies the rows. */
lamina_status lamina_matrix_create(lamina_context *context, const lamina_rows *rows, lamina_matrix **matrix);
/* New values for the nonzeros that lamina_matrix_create() was given, in the same order. Every solver of the matrix
 * takes them when it next solves or multiplies, and keeps what the setting `reuse` says. A failure changes nothing. */
lamina_status lamina_matrix_set_values(lamina_matrix *matrix, const double *values);
void lamina_matrix_destroy(lamina_matrix *matrix);

/* The entries of b or x that this rank holds. */
lamina_range lamina_matrix_range(const lamina_matrix *matrix, lamina_vector_role role);

/* The default settings, or NULL without memory. */
lamina_config *lamina_config_create(void);
void lamina_config_destroy(lamina_config *config);
/* Sets one key from text as a user would type it, such as "rtol" to "1e-10". On failure the settings are unchanged.
 * `error` may be NULL, wherever it appears. */
lamina_status lamina_config_set(lamina_config *config, const char *key, const char *value, lamina_error *error);

/* Chooses each rank's device and puts the matrix there. The matrix is borrowed; the settings are copied, and NULL
 * gives the defaults. */
lamina_status lamina_solver_create(lamina_matrix *matrix, const lamina_config *config, lamina_solver **solver);
void lamina_solver_destroy(lamina_solver *solver);
/* Replaces these three settings, for the solves that follow. `rtol` may be LAMINA_RTOL_AUTO. */
lamina_status lamina_solver_set_tolerances(lamina_solver *solver, double rtol, double atol, int64_t max_iterations);
/* Local. NULL ends the calls. */
void lamina_solver_on_progress(lamina_solver *solver, lamina_progress_function progress, void *user);

/* b and x are this rank's entries, in host memory; complex ones if the matrix is. Starts from x and leaves the best x
 * found. LAMINA_OK means that the residual, recomputed on the host from the matrix as given, meets the tolerance both
 * as it stands and with each row divided by its largest magnitude; docs/methods.md has the test.
 * `result` is filled for that and for LAMINA_NOT_CONVERGED, and may be NULL. */
lamina_status lamina_solve(lamina_solver *solver, const double *b, double *x, lamina_result *result);
/* Local. It lasts as long as the solver, and each solve rewrites it. */
const lamina_accuracy *lamina_solver_accuracy(const lamina_solver *solver);
/* The same for the `*count` operators that ended the last solve, parents first. There are none if it needed no
 * iteration. */
const lamina_operator *lamina_solver_tree(const lamina_solver *solver, int32_t *count);
/* y = A x on the solver's devices, and in their precision. */
lamina_status lamina_multiply(lamina_solver *solver, const double *x, double *y);
/* z = M r: one application of the preconditioner of a square matrix, for an iteration of the caller's. Nothing is
 * checked. M is linear, in the devices' precision, and stays the same until the next solve or new values, for
 * which it is made afresh unless `reuse` names what to keep. It is
 * symmetric if the matrix is, unless the settings name a method or pc that is not. Where `auto` has not yet found a
 * preconditioner that works, the first call solves a system of its own. `z` may be `r`. */
lamina_status lamina_precondition(lamina_solver *solver, const double *r, double *z);

/* ---- Matrix-free operators. ---- */

/* From now on A is this function, for solves and lamina_multiply(), and the solver's square matrix only serves to
 * precondition. NULL returns to the matrix. The residual check uses the function, whose row scales are probed. It
 * cannot know the function's rounding, so no x is solved "to working precision", and `backward_error` is NaN. */
lamina_status lamina_solver_set_operator(lamina_solver *solver, lamina_operator_function function, void *user);
/* The same without a matrix, and so without a preconditioner, for a real operator of which this rank has `rows`. The
 * row scales are estimated here, from 8 products. */
lamina_status lamina_solver_create_matrix_free(lamina_context *context, int64_t rows, lamina_operator_function function,
                                               void *user, const lamina_config *config, lamina_solver **solver);

/* ---- Arrays in the memory of the solver's CUDA or HIP device. ----
 * Each call waits for the work on `stream`, a cudaStream_t or hipStream_t that may be NULL, and is done with the arrays
 * when it returns. */

/* lamina_matrix_set_values() for the solver's matrix. */
lamina_status lamina_solver_set_device_values(lamina_solver *solver, const double *values, void *stream);
/* lamina_solve(). With the setting `check` at `device`, the residual is recomputed there, and no array crosses the bus.
 */
lamina_status lamina_solve_device(lamina_solver *solver, const double *b, double *x, void *stream,
                                  lamina_result *result);

/* ---- More of settings. All are local. ---- */

/* NULL without memory. */
lamina_config *lamina_config_copy(const lamina_config *config);
bool lamina_config_equal(const lamina_config *one, const lamina_config *other);
/* Reads three of them; the default rtol reads as 1e-8. Any of the three pointers may be NULL. */
void lamina_config_tolerances(const lamina_config *config, double *rtol, double *atol, int64_t *max_iterations);
/* Replaces all the settings with one of LAMINA_PRESETS. On failure they are unchanged. */
lamina_status lamina_config_preset(lamina_config *config, const char *name, lamina_error *error);
/* Applies the LAMINA_* variables. */
lamina_status lamina_config_read_environment(lamina_config *config, lamina_error *error);
/* Refuses settings that contradict one another. */
lamina_status lamina_config_check(const lamina_config *config, lamina_error *error);
/* A JSON object that the caller frees, or NULL without memory. */
char *lamina_config_to_json(const lamina_config *config);
/* The same with enabled, backend, device_ordinal, auto_fallback and memory_strategy alone. */
char *lamina_config_to_basic_json(const lamina_config *config);
/* Applies the members of a JSON object, all or none. Settings that it leaves out keep their values. */
lamina_status lamina_config_from_json(lamina_config *config, const char *json, lamina_error *error);
/* ---- Errors of the caller's own. ---- */

/* Makes the caller's own failure everyone's: returns the status of the lowest rank that passes one, whose message
 * becomes the context's. */
lamina_status lamina_context_agree(lamina_context *context, lamina_status status, const char *message);

/* ---- More of matrices, and vectors that the library holds. ---- */

const lamina_matrix_info *lamina_matrix_describe(const lamina_matrix *matrix);
/* b = A x on the host. The two have the same shape. */
lamina_status lamina_matrix_multiply(lamina_matrix *matrix, const lamina_vector *x, lamina_vector *b);
/* Tells multigrid the vectors that a square matrix nearly annihilates, such as rigid-body modes: up to 8 real columns,
 * or 4 for a complex matrix, none of them zero. They are copied, and replace any earlier ones. Its solvers take them as
 * they take new values. */
lamina_status lamina_matrix_set_near_nullspace(lamina_matrix *matrix, const lamina_vector *vectors);
/* Tells multigrid where each unknown's node lies, in the same way: 2 or 3 real columns. */
lamina_status lamina_matrix_set_coordinates(lamina_matrix *matrix, const lamina_vector *coordinates);
/* Tells `pc fieldsplit` the field of each unknown of a square matrix, in the same way: one column of up to 16 different
 * integers. The lowest is field 0. */
lamina_status lamina_matrix_set_fields(lamina_matrix *matrix, const lamina_vector *fields);
/* Tells `pc ams` the discrete gradient of edge elements, in the same way: a row for each unknown, on any rank, and a
 * column for each vertex. `coordinates` is a solution made from `gradient`, with 2 or 3 real columns; or the edges'
 * vectors, made from `matrix`; or NULL. */
lamina_status lamina_matrix_set_gradient(lamina_matrix *matrix, lamina_matrix *gradient,
                                         const lamina_vector *coordinates);
/* Declares that each `block_size` rows in turn of a square matrix are one mesh node: up to 8, or 4 if it is complex.
 * With 0 the pattern tells. Call it before lamina_solver_create(), which brings together a node that lies on two ranks.
 */
lamina_status lamina_matrix_set_block_size(lamina_matrix *matrix, int32_t block_size);

/* One column of zeros. */
lamina_status lamina_vector_create(lamina_matrix *matrix, lamina_vector_role role, lamina_vector **vector);
/* Zeros, in up to LAMINA_MOST_COLUMNS columns. */
lamina_status lamina_vector_create_shaped(lamina_matrix *matrix, lamina_vector_role role, lamina_vector_shape shape,
                                          lamina_vector **vector);
void lamina_vector_destroy(lamina_vector *vector);
lamina_vector_shape lamina_vector_describe(const lamina_vector *vector);
/* This rank's entries, column after column: `count` in each, from global index `first`. Either of the two may be NULL.
 * With a complex matrix an entry is two doubles, like a `double complex`. With a real one, a complex column is `count`
 * real parts and then `count` imaginary parts. */
double *lamina_vector_values(lamina_vector *vector, int64_t *first, int64_t *count);
/* Sets every entry to a real number. */
void lamina_vector_fill(lamina_vector *vector, double value);
/* ---- More of solving. ---- */

/* lamina_solve() for every column of b at once. x has b's shape. */
lamina_status lamina_solver_solve(lamina_solver *solver, const lamina_vector *b, lamina_vector *x,
                                  lamina_result *result);

/* ---- Without structs: for other languages, and for a matrix as assembly makes it. ---- */

/* lamina_context_create() for the handle of Fortran's `mpi`, the MPI_VAL of `mpi_f08`, or mpi4py's py2f(). */
lamina_status lamina_context_create_fortran(MPI_Fint comm, lamina_log_function log, void *user,
                                            lamina_context **context);
/* lamina_matrix_create(), with the members of lamina_rows as arguments. This rank holds `own_rows` entries of b and
 * `unknowns` of x, which in a square matrix are equal. Offsets that count more than `count` nonzeros are refused. */
lamina_status lamina_matrix_create_csr(lamina_context *context, int64_t own_rows, int64_t unknowns, int64_t count,
                                       const void *offsets, size_t offset_size, const void *columns, size_t column_size,
                                       const double *values, bool is_complex, int32_t base, lamina_matrix **matrix);
/* The same from this rank's `count` triplets, which may lie in any rank's rows and come in any order. Those in the same
 * place are summed. lamina_matrix_set_values() then takes a value for each triplet. */
lamina_status lamina_matrix_create_triplets(lamina_context *context, int64_t own_rows, int64_t unknowns, int64_t count,
                                            const void *rows, size_t row_size, const void *columns, size_t column_size,
                                            const double *values, bool is_complex, int32_t base,
                                            lamina_matrix **matrix);
/* Copies this rank's `rows` entries of each column in turn; a complex entry is two doubles. With LAMINA_NODAL there may
 * be a row for each node instead, and the ranks may share the rows in any way. */
lamina_status lamina_vector_create_from(lamina_matrix *matrix, lamina_vector_role role, const double *values,
                                        int64_t rows, int32_t columns, bool is_complex, lamina_vector **vector);
/* lamina_solve() for arrays that lie in that way, whose sizes are checked. A real matrix also takes complex ones. */
lamina_status lamina_solve_arrays(lamina_solver *solver, const double *b, int64_t b_rows, double *x, int64_t x_rows,
                                  int32_t columns, bool is_complex);
/* Local: the name of this rank's back end, such as "cuda", and its device. A fallback changes them. */
const char *lamina_solver_device(const lamina_solver *solver, int32_t *ordinal);
/* A JSON object with the keys of the program's report that concern the solver, its matrix and its last solve. Every
 * rank gets it, and frees it. */
lamina_status lamina_solver_report(lamina_solver *solver, char **json);
/* Local: the number under one of those keys, such as "iterations", "multigrid.modes" or "residuals.0", apart from
 * "backend" and "devices". A truth is 0 or 1, and a list gives its length. NaN where there is none. */
double lamina_solver_number(const lamina_solver *solver, const char *key);
/* Local: the same for a text, such as "stop", of which LAMINA_MESSAGE_SIZE bytes hold any. Where there is none it
 * writes an empty one, and returns false. */
bool lamina_solver_text(const lamina_solver *solver, const char *key, char *out, size_t size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
