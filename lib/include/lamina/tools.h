/* For a tool that inspects, benchmarks, profiles or sizes a solve. The rules at the head of solve.h hold here too. */
#ifndef LAMINA_TOOLS_H
#define LAMINA_TOOLS_H

#include "lamina/solve.h"
#include "lamina/tools_types.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct lamina_trace lamina_trace;

/* ---- Inspecting settings, matrices and solvers. ---- */

/* Local. Row `index` of the settings table; false past its end. */
bool lamina_setting_describe(size_t index, lamina_setting_info *info);
/* The same for the settings that a child takes, with keys from that child. Its `pc` has no `initial` here. */
bool lamina_setting_describe_nested(size_t index, lamina_setting_info *info);
/* The same for the children of all preconditioners. */
bool lamina_child_describe(size_t index, lamina_child_info *info);
/* Local. For suggestions: the key of what other solvers call `name`, as "pc" for "preconditioner"; or NULL. */
const char *lamina_setting_for_synonym(const char *name);

typedef enum lamina_hint {
    LAMINA_HINT_NEAR_NULLSPACE,
    LAMINA_HINT_FIELDS,
    LAMINA_HINT_COORDINATES,
    LAMINA_HINT_GRADIENT
} lamina_hint;

/* Local: whether a solver with these settings may use that hint. */
bool lamina_config_takes_hint(const lamina_config *config, lamina_hint hint);
lamina_status lamina_matrix_examine(lamina_matrix *matrix, lamina_matrix_traits *traits);
/* Counts the nonzeros in each cell of a grid of `height` by `width` laid over the matrix. Every rank gets `counts`, row
 * by row. */
lamina_status lamina_matrix_pattern(lamina_matrix *matrix, int32_t height, int32_t width, int64_t *counts);
/* What a solve with these settings would begin with. */
lamina_status lamina_matrix_preview(lamina_matrix *matrix, const lamina_config *config, lamina_preview *dry_run);
const lamina_arrangement *lamina_solver_arrangement(const lamina_solver *solver);
/* Gives rank 0 an array with an element for each rank, which it frees, and the other ranks NULL. */
lamina_status lamina_solver_ranks(lamina_solver *solver, lamina_rank_info **ranks);
/* lamina_matrix_pattern() of the matrix as the solver has ordered it: rank 0's rows first, then rank 1's. */
lamina_status lamina_solver_pattern(lamina_solver *solver, int32_t height, int32_t width, int64_t *counts);

/* Local: a JSON object with the report's `matrix`, which the caller frees; or NULL without memory. */
char *lamina_matrix_to_json(const lamina_matrix *matrix);
/* The same with its `backend` and `devices`. */
char *lamina_ranks_to_json(const lamina_rank_info *ranks, int32_t count);

/* ---- For a program that starts MPI only because of Lamina. Both are local, and come before MPI_Init(). ---- */

/* The rank that mpirun or srun has given this process, or -1 for a process on its own. */
int32_t lamina_launcher_rank(void);
/* How many processes the launcher has started to work together; 1 without one. */
int32_t lamina_launcher_size(void);
/* Sets variables that are unset, so that Open MPI starts quickly. A process on its own then has no network, and so
 * cannot spawn or connect; it also loses SLURM_STEP_ID. */
void lamina_shorten_mpi_start(void);

/* ---- Benchmarks and test problems. ---- */

/* Times the SpMV and a CG iteration, and checks the product. */
lamina_status lamina_solver_bench(lamina_solver *solver, lamina_bench_result *result);
/* Each real and imaginary part is uniform in [-1, 1), the same on any number of ranks and with any columns after it. */
void lamina_vector_randomize(lamina_vector *vector, uint64_t seed);
/* The largest ||vector - reference|| / ||reference|| of a column. */
lamina_status lamina_vector_distance(const lamina_vector *vector, const lamina_vector *reference, double *distance);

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
/* What a solve with Jacobi and otherwise default settings would take on `machine`. It opens no device. Only a partition
 * of the graph depends on the number of ranks that call it. */
lamina_status lamina_matrix_size_job(lamina_matrix *matrix, const lamina_machine *machine, lamina_sizing *sizing);
/* lamina_matrix_size_job() with the `partition` of `config`, which may be NULL. No other setting applies. */
lamina_status lamina_matrix_size_job_for(lamina_matrix *matrix, const lamina_machine *machine,
                                         const lamina_config *config, lamina_sizing *sizing);
/* Models a whole solve of a square matrix, from its `sizing` for this machine. */
lamina_status lamina_matrix_model_solve(lamina_matrix *matrix, const lamina_machine *machine,
                                        const lamina_sizing *sizing, lamina_solve_model *model);

/* ---- Devices. ---- */

/* Every back end and device of the calling rank's host, in the order that `auto` tries them. The caller frees it. */
lamina_status lamina_devices_list(lamina_context *context, const lamina_config *config, lamina_device_info **devices,
                                  size_t *count);
/* The libraries that the direct solver can use on the calling rank. It loads each, to tell whether it works. */
lamina_status lamina_libraries_list(lamina_context *context, lamina_library_info libraries[LAMINA_LIBRARIES]);
/* The device that each rank would take for a large matrix, returned as by lamina_solver_ranks(). */
lamina_status lamina_devices_assign(lamina_context *context, const lamina_config *config, lamina_rank_info **ranks);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
