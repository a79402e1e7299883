/* The plain data of tools.h. */
#ifndef LAMINA_TOOLS_TYPES_H
#define LAMINA_TOOLS_TYPES_H

#include "lamina/solve_types.h"

/* What a pass over the nonzeros shows. */
typedef struct lamina_matrix_traits {
    bool symmetric;        /* exactly, whatever the file declares */
    bool hermitian;        /* the same as `symmetric` in a real matrix */
    bool nearly_symmetric; /* exactly or but for rounding, which is enough for every solver */
    bool nearly_hermitian; /* likewise */
    int64_t positive_diagonals;
    int64_t negative_diagonals;
    int64_t nonreal_diagonals;
    int64_t zero_diagonals; /* stored or not */
    int64_t empty_rows;
    int64_t shortest_row;
    int64_t longest_row;
    int64_t bandwidth; /* the largest |i - j| of a nonzero */
} lamina_matrix_traits;

/* The rows of a square matrix whose diagonal entry is not zero, and in magnitude, beyond rounding: */
typedef struct lamina_dominance {
    int64_t strict_rows; /* exceeds the sum of the others */
    int64_t weak_rows;   /* is no less than that sum; they include the strict ones */
} lamina_dominance;

/* What a solve on the calling ranks would begin with, for the b that came with the matrix or else one column. It is the
 * same on every rank, and the texts are static. After a failure, what could not be found is zero or NULL. */
typedef struct lamina_preview {
    lamina_dominance dominance;
    int64_t csr_bytes;    /* with 32-bit indices where they are enough */
    int64_t packed_bytes; /* without the transpose that least squares adds */
    const char *backend;  /* of rank 0 */
    bool on_gpu;          /* some rank would be */
    bool gpu_assumed;     /* the settings require a GPU that is not here, so a typical one stands in */
    const char *method;
    const char *preconditioner; /* NULL for a method of PETSc */
    int32_t restart;            /* 0 for a method without a basis; a device that is short of memory may lower it */
    const char *why;
    bool depends_on_device; /* another kind of device, or number of ranks, may tip the choice */
} lamina_preview;

/* A device, or a back end that has none to offer. */
typedef struct lamina_device_info {
    char backend[LAMINA_NAME_SIZE];
    char name[LAMINA_NAME_SIZE];
    int32_t ordinal;                     /* -1 where the back end is unusable */
    int64_t memory_bytes;                /* 0 for the host's processor */
    char unusable[4 * LAMINA_NAME_SIZE]; /* the cause and its cure; empty where the device can be used */
    bool software;                       /* a CPU behind a GPU's interface, which `auto` passes over */
    bool has_double;
} lamina_device_info;

enum { LAMINA_LIBRARIES = 2 };

/* A library that factorises. */
typedef struct lamina_library_info {
    char name[LAMINA_NAME_SIZE];
    char unusable[8 * LAMINA_NAME_SIZE]; /* the cause and its cure; empty where it was found */
} lamina_library_info;

/* Where one rank runs and what it holds there. */
typedef struct lamina_rank_info {
    int32_t rank;
    int32_t threads;
    int32_t ordinal;
    char host[LAMINA_NAME_SIZE];
    char backend[LAMINA_NAME_SIZE];
    char name[LAMINA_NAME_SIZE];
    int64_t rows;
    int64_t entries;
    int64_t resident_bytes;      /* matrix layers that stay on the device */
    int64_t streamed_bytes;      /* matrix layers that cross the bus in every SpMV */
    int64_t pinned_bytes;        /* the most page-locked host memory held at once */
    int64_t device_bytes;        /* the most device memory held at once, vectors included */
    char halo[LAMINA_NAME_SIZE]; /* the direct path to any of its neighbours, or "staged"; empty on one rank */
    bool sums_on_device;         /* the devices add up their sums among themselves */
} lamina_rank_info;

/* How a solver has shared out and ordered its own copy of the matrix, if it has one. */
typedef struct lamina_arrangement {
    bool by_graph;
    bool reordered;
    int64_t given_halo_bytes; /* that all ranks receive in an SpMV, with the rows as they were loaded */
    int64_t halo_bytes;
    double seconds; /* 0 without a copy */
} lamina_arrangement;

/* Median times, each of the slowest rank; bytes and rates are summed over the ranks. */
typedef struct lamina_bench_result {
    double multiply_seconds;
    int64_t multiply_bytes;    /* the packed matrix, x read once and y written once */
    double multiply_error;     /* ||y - A x|| / || |A| |x| ||, against the host's CSR */
    double multiply_tolerance; /* what rounding may leave of that */
    double cg_seconds;         /* one iteration; 0 where CG cannot run on this matrix */
    int64_t cg_bytes;
    const char *preconditioner; /* of that iteration */
    int64_t packed_bytes;
    double pack_seconds;
    double memory_bytes_per_second; /* measured by reading device memory */
    double upload_bytes_per_second; /* measured from pinned memory; 0 on a CPU */
    int64_t streamed_bytes;         /* what crosses the bus in each SpMV */
    int64_t streamed_csr_bytes;     /* the same nonzeros as plain CSR */
    const char *rank_weights;       /* a value for that setting that would even out the ranks' times, or empty */
} lamina_bench_result;

/* What one kernel, copy or exchange took, over the ranks that profile and used it. */
typedef struct lamina_profile_row {
    const char *label; /* static */
    int32_t ranks;
    int32_t slowest_rank;
    int64_t calls; /* summed over those ranks, as are the bytes */
    int64_t bytes;
    double mean_seconds;     /* of a rank's total */
    double least_seconds;    /* of a rank's total */
    double most_seconds;     /* of a rank's total */
    double bytes_per_second; /* of one rank: all the bytes over all the seconds */
} lamina_profile_row;

enum { LAMINA_MOST_SIZED_RANKS = 131072 };

/* The ranks of a job that is still to be queued. Each has a device to itself, and the rates are those of one rank. */
typedef struct lamina_machine {
    int64_t ranks;
    bool cpu;              /* the ranks have no GPU, so the three members that describe one are not read */
    int64_t device_memory; /* the free bytes of a GPU */
    double memory_rate;    /* in GB/s */
    double bus_rate;       /* between a GPU and its host, in GB/s */
    double network_rate;   /* in GB/s */
    double latency;        /* of a message, in microseconds */
    double device_latency; /* of handing work to a GPU or waiting for it, in microseconds */
} lamina_machine;

/* What one rank of such a job would hold and move. From `halo_bytes` on, a transpose is counted with its matrix. */
typedef struct lamina_share {
    int64_t rows;
    int64_t entries;
    int64_t halo_bytes; /* received for one SpMV */
    int64_t sent_bytes;
    int64_t neighbours; /* the ranks that it receives from, or those that it sends to if they are more */
    int64_t packed_bytes;
    int64_t boundary_bytes; /* those of them that wait for the halo */
    int64_t streamed_bytes;
    int64_t device_bytes;    /* 0 without a GPU; where they do not fit, what the vectors alone need */
    int64_t host_bytes;      /* the arrays, without MPI, the driver and the program itself */
    int64_t iteration_bytes; /* read and written in memory by one iteration */
} lamina_share;

/* The same on every rank. The texts are static, and the caller frees `shares`. */
typedef struct lamina_sizing {
    const char *method;
    const char *preconditioner;
    lamina_share *shares; /* one for each rank of the machine */
    lamina_share total;
    lamina_share worst;      /* each member's largest */
    int64_t streaming_ranks; /* on which a part of the matrix would stream */
    int64_t unfit_ranks;     /* whose device has no room for the vectors and a layer */
    bool scattered;          /* the halos are far larger than those of compact pieces of a mesh */
    /* A model of one iteration on the slowest rank, and its four terms. NaN if some rank is unfit. */
    double iteration_seconds;
    double memory_seconds;
    double streaming_seconds; /* as far as it is not hidden behind other work */
    double halo_seconds;      /* as far as it is not hidden behind other work */
    double reduction_seconds;
    bool partitioned; /* the shares are parts of the graph, as in a solve, and not runs of the file's rows */
} lamina_sizing;

/* A model of a whole solve with no options, from A in the hosts' memory to x. */
typedef struct lamina_solve_model {
    bool partitions;    /* by the graph */
    const char *solver; /* the name of the direct solver or of the preconditioner; static */
    int64_t iterations;
    double partition_seconds;
    double setup_seconds;
    double solve_seconds;
    int64_t advised_ranks;  /* a power of two, past which more gain little */
    double advised_seconds; /* infinite if no number of such devices has room */
} lamina_solve_model;

/* One row of the settings table, for building flags and help. The texts are static. */
typedef struct lamina_setting_info {
    const char *key;     /* as in JSON, with a dot between nested names */
    const char *values;  /* a placeholder or the choices: "N", "BYTES", "auto|cg|gmres" */
    const char *initial; /* the default, as it would be typed */
    const char *help;
    bool detail; /* a part of `dispatch`, whose row stands for it in a list of settings */
} lamina_setting_info;

/* A part of a preconditioner, whose settings have keys under "pc.NAME.". The texts are static. */
typedef struct lamina_child_info {
    const char *parent;  /* the value of `pc` that has it */
    const char *name;    /* "0" where the children are numbered */
    const char *initial; /* its own `pc`, by default */
    int32_t count;       /* the most that are numbered, or 0 for one with a name */
} lamina_child_info;

#endif
