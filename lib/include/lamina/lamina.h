/* Lamina solves A x = b for a sparse A on CPUs and GPUs, across the ranks of an MPI communicator. In short:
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
#ifndef LAMINA_H
#define LAMINA_H

#include "lamina/types.h"

#include <mpi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct lamina_config lamina_config;
typedef struct lamina_context lamina_context;
typedef struct lamina_matrix lamina_matrix;
typedef struct lamina_vector lamina_vector;
typedef struct lamina_solver lamina_solver;
typedef struct lamina_trace lamina_trace;

/* ---- What a simulation needs. ---- */

/* The ranks of `comm`, of which it keeps a copy. `log` gets the decisions and warnings, and may be NULL. */
lamina_status lamina_context_create(MPI_Comm comm, lamina_log_function log, void *user, lamina_context **context);
void lamina_context_destroy(lamina_context *context);
/* Why the last call failed. */
const char *lamina_context_message(const lamina_context *context);

/* One rank's rows in CSR form. They follow those of the rank before, and there may be none. Start from all zeros. */
typedef struct lamina_rows {
    int64_t count;
    const void *offsets;  /* count + 1, from `base` on each rank: where each row begins in the next two */
    const void *columns;  /* global, in any order; entries that repeat a column are summed */
    const double *values; /* two for each entry of a complex matrix, like a `double complex` */
    size_t offset_size;   /* the sizeof one offset, 4 or 8 */
    size_t column_size;   /* likewise */
    int32_t base;         /* what offsets and columns count from: 0, or 1 as in Fortran */
    int32_t block_size;   /* the unknowns of a mesh node, up to 8, or 4 if complex; with 0 the pattern tells */
    bool is_complex;
    bool is_rectangular; /* x then minimises the residual, */
    int64_t unknowns;    /* and this rank has so many of its entries */
} lamina_rows;

/* Copies the rows. */
lamina_status lamina_matrix_create(lamina_context *context, const lamina_rows *rows, lamina_matrix **matrix);
/* New values for the entries that lamina_matrix_create() was given, in the same order. Every solver of the matrix takes
 * them when it next solves or multiplies, and keeps its devices, partition and order. A failure changes nothing. */
lamina_status lamina_matrix_set_values(lamina_matrix *matrix, const double *values);
/* `source` is a file, "-" for rank 0's standard input, or a model problem such as "gen:poisson7:100". */
lamina_status lamina_matrix_load(lamina_context *context, const char *source, lamina_matrix **matrix);
void lamina_matrix_destroy(lamina_matrix *matrix);

typedef enum lamina_vector_role {
    LAMINA_RIGHT_HAND_SIDE, /* an entry for each row of the matrix */
    LAMINA_SOLUTION         /* an entry for each column */
} lamina_vector_role;

typedef struct lamina_range {
    int64_t first; /* from 0 */
    int64_t count;
} lamina_range;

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
/* y = A x on the solver's devices, and in their precision. */
lamina_status lamina_multiply(lamina_solver *solver, const double *x, double *y);

/* ---- More of settings. All but lamina_config_load() are local. ---- */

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
/* The same from a file. Rank 0 reads it for every rank that gives the same path; a rank may give another, or NULL. */
lamina_status lamina_config_load(lamina_context *context, lamina_config *config, const char *path);
/* Row `index` of the settings table; false past its end. */
bool lamina_setting_describe(size_t index, lamina_setting_info *info);

/* ---- Errors of the caller's own. ---- */

/* Makes the caller's own failure everyone's: returns the status of the lowest rank that passes one, whose message
 * becomes the context's. */
lamina_status lamina_context_agree(lamina_context *context, lamina_status status, const char *message);

/* ---- More of matrices, and vectors that the library holds. ---- */

const lamina_matrix_info *lamina_matrix_describe(const lamina_matrix *matrix);
lamina_status lamina_matrix_examine(lamina_matrix *matrix, lamina_matrix_traits *traits);
/* Counts the entries in each cell of a grid of `height` by `width` laid over the matrix. Every rank gets `counts`, row
 * by row. */
lamina_status lamina_matrix_pattern(lamina_matrix *matrix, int32_t height, int32_t width, int64_t *counts);
/* What a solve with these settings would begin with. */
lamina_status lamina_matrix_preview(lamina_matrix *matrix, const lamina_config *config, lamina_preview *preview);
/* b = A x on the host. The two have the same shape. */
lamina_status lamina_matrix_multiply(lamina_matrix *matrix, const lamina_vector *x, lamina_vector *b);
/* Tells multigrid the vectors that a square matrix nearly annihilates, such as rigid-body modes: up to 8 real columns,
 * or 4 for a complex matrix, none of them zero. They are copied, and replace any earlier ones. Its solvers take them as
 * they take new values. */
lamina_status lamina_matrix_set_near_nullspace(lamina_matrix *matrix, const lamina_vector *vectors);

/* One column of zeros. */
lamina_status lamina_vector_create(lamina_matrix *matrix, lamina_vector_role role, lamina_vector **vector);
/* Zeros, in up to LAMINA_MOST_COLUMNS columns. */
lamina_status lamina_vector_create_shaped(lamina_matrix *matrix, lamina_vector_role role, lamina_vector_shape shape,
                                          lamina_vector **vector);
/* Has the file's columns, and is complex if the file or the matrix is. */
lamina_status lamina_vector_load(lamina_matrix *matrix, lamina_vector_role role, const char *path,
                                 lamina_vector **vector);
/* The right-hand side or the guess that came in the matrix's file, where lamina_matrix_info says that there is one. */
lamina_status lamina_vector_load_included(lamina_matrix *matrix, lamina_vector_role role, lamina_vector **vector);
/* Replaces the values with those of a file that has as many columns. A real file may fill a complex vector. */
lamina_status lamina_vector_read(lamina_vector *vector, const char *path);
void lamina_vector_destroy(lamina_vector *vector);
lamina_vector_shape lamina_vector_describe(const lamina_vector *vector);
/* This rank's entries, column after column: `count` in each, from global index `first`. Either of the two may be NULL.
 * With a complex matrix an entry is two doubles, like a `double complex`. With a real one, a complex column is `count`
 * real parts and then `count` imaginary parts. */
double *lamina_vector_values(lamina_vector *vector, int64_t *first, int64_t *count);
/* Sets every entry to a real number. */
void lamina_vector_fill(lamina_vector *vector, double value);
/* Each real and imaginary part is uniform in [-1, 1), the same on any number of ranks and with any columns after it. */
void lamina_vector_randomize(lamina_vector *vector, uint64_t seed);
/* The largest ||vector - reference|| / ||reference|| of a column. */
lamina_status lamina_vector_distance(const lamina_vector *vector, const lamina_vector *reference, double *distance);

/* ---- Saving. Every value reads back exactly, and a file appears whole or not at all. The end of its name, in any
 * letter case, gives the format: .mtx, .mtx.gz, .mtx.bz2, .mtx.xz or .mtx.zst for Matrix Market, or .petsc. ---- */

/* For a .petsc file only. */
typedef struct lamina_save_options {
    const lamina_vector *rhs;   /* follows the matrix; may be NULL */
    const lamina_vector *guess; /* follows the right-hand side; may be NULL */
    int32_t index_bits;         /* 32, 64, or 0 for 32 unless the sizes need 64 */
} lamina_save_options;

/* Refuses a name that gives no format. */
lamina_status lamina_output_format(lamina_context *context, const char *path, bool *is_petsc);
/* `options` may be NULL. In a .petsc file, a matrix of one column and no right-hand side becomes a Vec. */
lamina_status lamina_matrix_save(const lamina_matrix *matrix, const char *path, const lamina_save_options *options);
/* Fails if lamina_vector_save() would refuse the name or could not write there, and leaves nothing behind. */
lamina_status lamina_output_check_vector(lamina_context *context, const char *path);
/* Under a name that gives no format, a Matrix Market array. The name of a format that is not written, such as x.npy, is
 * refused. */
lamina_status lamina_vector_save(const lamina_vector *vector, const char *path);

typedef struct lamina_path {
    char text[4096];
} lamina_path;

/* lamina_vector_save(), but once the new file is whole, the one that it replaces is renamed NAME.previous, and an older
 * one of that name NAME.previous.N. On rank 0 `previous` gets the name; it is empty where nothing was kept. */
lamina_status lamina_vector_save_keeping(const lamina_vector *vector, const char *path, lamina_path *previous);

/* ---- Output files of the caller's own, with the same guarantee. ---- */

/* Fails if `path` could not be written, and leaves nothing behind. */
lamina_status lamina_output_check(lamina_context *context, const char *path);
/* Writes rank 0's text. */
lamina_status lamina_output_write(lamina_context *context, const char *path, const char *text, size_t length);
/* Local: renames the file at `path` as lamina_vector_save_keeping() would, and writes none in its place. */
lamina_status lamina_output_set_aside(const char *path, lamina_path *previous, lamina_error *error);

/* ---- More of solving. ---- */

const lamina_arrangement *lamina_solver_arrangement(const lamina_solver *solver);
/* For the solves that follow. If the file exists, a solve takes x from it; one that is damaged or of another system is
 * LAMINA_BAD_INPUT, and leaves x undefined. A solve that is stopped early fills `result`, and is LAMINA_CHECKPOINTED,
 * or without a path LAMINA_NOT_CONVERGED. Local. */
void lamina_solver_set_checkpointing(lamina_solver *solver, const lamina_checkpointing *checkpointing);
/* For when x is safe: removes the file, if there is one. One that does not belong to the A and b of the last solve
 * stays, and is LAMINA_BAD_INPUT. */
lamina_status lamina_solver_remove_checkpoint(lamina_solver *solver);
/* lamina_solve() for every column of b at once. x has b's shape. */
lamina_status lamina_solver_solve(lamina_solver *solver, const lamina_vector *b, lamina_vector *x,
                                  lamina_result *result);
/* Times the multiplication and a CG iteration, and checks the product. */
lamina_status lamina_solver_bench(lamina_solver *solver, lamina_bench_result *result);
/* Gives rank 0 an array with an element for each rank, which it frees, and the other ranks NULL. */
lamina_status lamina_solver_ranks(lamina_solver *solver, lamina_rank_info **ranks);
/* lamina_matrix_pattern() of the matrix as the solver has ordered it: rank 0's rows first, then rank 1's. */
lamina_status lamina_solver_pattern(lamina_solver *solver, int32_t height, int32_t width, int64_t *counts);

/* ---- Profiling. ---- */

/* What the ranks with enable_profiling have done since the solver was created: a row for each label used, longest
 * first. Every rank gets the array, and frees it. */
lamina_status lamina_solver_profile(lamina_solver *solver, lamina_profile_row **rows, size_t *count);
/* Turns enable_profiling on for the ranks that run on a CPU, where it costs only microseconds an iteration. */
lamina_status lamina_solver_profile_cpus(lamina_solver *solver);
/* Records every rank's kernels, copies and exchanges from now on. A solver has one trace at a time. */
lamina_status lamina_trace_create(lamina_solver *solver, lamina_trace **trace);
void lamina_trace_destroy(lamina_trace *trace);
/* A timeline in Chrome's JSON format, for Perfetto. The file appears whole or not at all. */
lamina_status lamina_trace_save(const lamina_trace *trace, const char *path);

/* ---- Sizing a job before it is queued. ---- */

/* Local: one rank with a current GPU, or with one core. */
lamina_machine lamina_machine_defaults(bool cpu);
/* Local: sets a member from text as a user would type it. `key` is its name with '-' for '_'. */
lamina_status lamina_machine_set(lamina_machine *machine, const char *key, const char *value, lamina_error *error);
/* What a solve with Jacobi and otherwise default settings would take on `machine`, with the rows in the matrix's order.
 * It opens no device, and the result does not depend on the number of ranks that call it. */
lamina_status lamina_matrix_size_job(lamina_matrix *matrix, const lamina_machine *machine, lamina_sizing *sizing);

/* ---- Devices. ---- */

/* Every back end and device of the calling rank's host, in the order that `auto` tries them. The caller frees it. */
lamina_status lamina_devices_list(lamina_context *context, const lamina_config *config, lamina_device_info **devices,
                                  size_t *count);
/* lamina_matrix_load(), during which the GPU that a solver with these settings would take is started. */
lamina_status lamina_matrix_load_for(lamina_context *context, const char *source, const lamina_config *config,
                                     lamina_matrix **matrix);
/* The device that each rank would take for a large matrix, returned as by lamina_solver_ranks(). */
lamina_status lamina_devices_assign(lamina_context *context, const lamina_config *config, lamina_rank_info **ranks);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
