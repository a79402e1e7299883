/* The plain data of solve.h. */
#ifndef LAMINA_SOLVE_TYPES_H
#define LAMINA_SOLVE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LAMINA_VERSION "0.1.0"
#define LAMINA_PRESETS "cuda|rocm|opencl|vulkan|metal|cpu"

/* The default tolerance: 1e-8, or where rounding puts that out of reach, as near as double precision allows. */
#define LAMINA_RTOL_AUTO (-2.0)

/* The values are the program's exit statuses. */
typedef enum lamina_status {
    LAMINA_OK = 0,
    LAMINA_NOT_CONVERGED = 1,
    LAMINA_BAD_INPUT = 2,    /* bad usage, settings or file */
    LAMINA_UNAVAILABLE = 3,  /* a device, memory or an output file is unavailable */
    LAMINA_CHECKPOINTED = 75 /* stopped early, and the same call resumes from the checkpoint */
} lamina_status;

enum { LAMINA_MESSAGE_SIZE = 2048, LAMINA_NAME_SIZE = 128 };
enum { LAMINA_MOST_COLUMNS = 1024 }; /* of a vector */

/* Why a call failed: one line, as "FILE:LINE: what is wrong; what to do" where a file is at fault. */
typedef struct lamina_error {
    char message[LAMINA_MESSAGE_SIZE];
} lamina_error;

typedef enum lamina_log_level {
    LAMINA_LOG_WARNING,
    LAMINA_LOG_HINT,  /* nothing is wrong, but the run could be faster */
    LAMINA_LOG_INFO,  /* a decision and its reason */
    LAMINA_LOG_DETAIL /* for --verbose */
} lamina_log_level;

/* Receives one line without its newline, on rank 0 only. */
typedef void (*lamina_log_function)(void *user, lamina_log_level level, const char *line);

typedef struct lamina_progress {
    int64_t iteration;
    double residual; /* the recurrence's estimate of the larger relative residual */
    double target;   /* the value of `residual` that ends the solve */
    double seconds;  /* since the solve began */
} lamina_progress;

/* Called on every rank, every few iterations. It must not communicate. */
typedef void (*lamina_progress_function)(void *user, const lamina_progress *progress);

/* Writes this rank's entries of y = A x, on the host, and returns 0; anything else ends the solve. All ranks call it
 * together, so it may communicate. It must not use the solver. */
typedef int (*lamina_operator_function)(void *user, const double *x, double *y);

/* One rank's rows in CSR form. They follow those of the rank before, and there may be none. Start from all zeros. */
typedef struct lamina_rows {
    int64_t count;
    const void *offsets;  /* count + 1, from `base` on each rank: where each row begins in `columns` and `values` */
    const void *columns;  /* global, in any order; entries that repeat a column are summed */
    const double *values; /* two for each nonzero of a complex matrix, like a `double complex` */
    size_t offset_size;   /* the sizeof one offset, 4 or 8 */
    size_t column_size;   /* likewise */
    int32_t base;         /* what offsets and columns count from: 0, or 1 as in Fortran */
    int32_t block_size;   /* the unknowns of a mesh node, up to 8, or 4 if complex; with 0 the pattern tells */
    bool is_complex;
    bool is_rectangular; /* x then minimises the residual, */
    int64_t unknowns;    /* and this rank has so many of its entries */
} lamina_rows;

typedef enum lamina_vector_role {
    LAMINA_RIGHT_HAND_SIDE, /* an entry for each row of the matrix */
    LAMINA_SOLUTION,        /* an entry for each column */
    LAMINA_NODAL            /* the same, but a file may have one for each mesh node, which all its unknowns then get */
} lamina_vector_role;

typedef struct lamina_range {
    int64_t first; /* from 0 */
    int64_t count;
} lamina_range;

/* What is known of a matrix as soon as it is loaded. The texts are static. */
typedef struct lamina_matrix_info {
    int64_t rows;
    int64_t columns;
    int64_t entries;      /* with both triangles, and duplicates summed */
    int64_t duplicates;   /* entries of the file that were added to an earlier one */
    const char *format;   /* such as "Matrix Market", "PETSc binary" or "model problem" */
    const char *field;    /* as declared: "real", "complex", "integer" or "pattern" */
    const char *symmetry; /* as declared: "general", "symmetric", "hermitian" or "skew-symmetric" */
    int64_t source_bytes; /* size of the file; 0 for a model problem */
    bool is_complex;
    double read_seconds;
    double partition_seconds;
    bool has_rhs;   /* came in the same file or archive */
    bool has_guess; /* came in the same file or archive */
} lamina_matrix_info;

typedef struct lamina_vector_shape {
    int32_t columns;
    bool is_complex; /* every vector of a complex matrix is */
} lamina_vector_shape;

enum { LAMINA_MOST_LEVELS = 16 };

/* One level of multigrid, over all ranks. A complex unknown counts as two. */
typedef struct lamina_level_info {
    int64_t rows;
    int64_t entries;
    int32_t ranks;          /* that hold a part of it */
    int64_t packed_bytes;   /* of its transfers to the next level and, below the finest, of its matrix */
    int64_t streamed_bytes; /* those of them that cross the bus */
} lamina_level_info;

typedef struct lamina_multigrid_info {
    int32_t level_count; /* 0 where no multigrid was built */
    lamina_level_info levels[LAMINA_MOST_LEVELS];
    double operator_complexity; /* the nonzeros of all levels over those of the finest */
    int32_t node_unknowns;
    int32_t modes;
    bool single_precision; /* of the levels' values */
    bool built_on_device;  /* by every rank's GPU */
    double setup_seconds;  /* from the matrix being on the devices */
} lamina_multigrid_info;

enum { LAMINA_MOST_STEPS = 64 };

/* One linear operator in the tree of a solver: a method, a preconditioner or a part of one. */
typedef struct lamina_operator {
    int32_t depth;              /* 0 for the root; its parent is the last before it of one less */
    char key[LAMINA_NAME_SIZE]; /* the setting that names it, such as "method" or "pc.0.pc" */
    char type[32];              /* that setting's value */
    char detail[LAMINA_NAME_SIZE];
} lamina_operator;

/* A method that ran, until the next one's first iteration or the end of the solve. */
typedef struct lamina_step {
    const char *method;
    const char *preconditioner;
    int32_t restart;         /* 0 for a method without a basis */
    int64_t first_iteration; /* how many had been done before it, which may be in an earlier run */
    bool from_zero;          /* it began from x = 0, and not from the best x so far */
    char why[2 * LAMINA_NAME_SIZE];
} lamina_step;

/* The outcome of a solve, the same on every rank. Its pointers last until the solver's next call. */
typedef struct lamina_result {
    const char *method; /* the last one run */
    const char *preconditioner;
    const char *stop;   /* "converged", "rounding-floor", or another of the words in docs/methods.md */
    const char *reason; /* when not converged: what happened and what to try; else empty */
    const char *flags;  /* where auto chose the candidate that solved it, the flags that name it; else empty */
    int64_t iterations;
    double residual;       /* ||b - A x|| / ||b||, recomputed on the host; ||A x|| where b = 0 */
    double misfit;         /* ||b - A x|| / ||b|| also for a rectangular A: the largest of any real column */
    double backward_error; /* ||b - A x|| / (||A|| ||x|| + ||b||) in the infinity norm, as is or by rows if larger */
    const double *history; /* the relative residual at the start, then its estimate after each iteration */
    int64_t history_length;
    int32_t columns;         /* of b */
    const double *residuals; /* each right-hand side's; `residual` is the largest */
    double seconds;
    double iterate_seconds;                 /* the part of them in which a method ran on the devices */
    const lamina_multigrid_info *multigrid; /* the last that the solver built, or NULL */
    bool resumed;                           /* from a checkpoint, whose iterations are counted above */
    bool checkpointed;                      /* the status is LAMINA_CHECKPOINTED */
    int64_t resumed_iterations;             /* those of `iterations` that earlier runs did */
    double target;                          /* the value in `history` that ends the solve */
    const lamina_step *steps;               /* of this run, in order, for the right-hand sides that `history` follows */
    int32_t step_count;
} lamina_result;

/* More of the last solve's outcome. */
typedef struct lamina_accuracy {
    double
        scaled_residual; /* the result's `residual` with each row divided by its largest magnitude; 0 if rectangular */
    /* Some right-hand side misses the tolerance, and each that does is as near to it as double precision allows. Under
     * the default tolerance that is LAMINA_OK. */
    bool working_precision;
} lamina_accuracy;

#endif
