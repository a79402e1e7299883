/* What a method computes with: its vectors and scalars on the device.
 *
 * Each right-hand side has its own column of every vector and its own scalars, and a launch or a reduction serves them
 * all. So a method that is written for one runs them in step, each until its own gate closes. */
#ifndef LAMINA_OP_WORKSPACE_H
#define LAMINA_OP_WORKSPACE_H

#include "device/allocation.h"

#include "portable/scalars.h"

/* One group finishes up to FEW_SUMS sums of FEW_PARTS parts quickly. More are first folded by many groups. */
enum { FEW_SUMS = 2, FEW_PARTS = 4096, FOLDED_PARTS = 256 };

typedef struct WorkspaceShape {
    int32_t rows;
    int32_t unknowns; /* the entries of x, which differ from the rows in a rectangular system */
    int32_t length;   /* of each vector: room for either, and for the ghosts */
    int32_t vectors;
    int32_t columns;
    int32_t restart;       /* the longest GMRES cycle that the scalars have room for */
    int32_t product_parts; /* the most partial sums that a multiplication leaves of one sum */
} WorkspaceShape;

typedef struct Workspace {
    Device *device;
    WorkspaceShape shape;
    int32_t first_column; /* launches and reductions serve the columns [first_column, end_column) */
    int32_t end_column;
    Allocation *vectors;
    Allocation scalars;
    Allocation partials;
    int32_t folded; /* where in `partials` a first round of adding leaves its results */
    int32_t parts;  /* of each sum, from the last kernel */
    Allocation held;
    int32_t held_parts; /* 0 unless sums are being held */
    double *mirror;     /* the scalars on the host */
    Pin transit;        /* and on their way, as the device's reals */
    double *totals;     /* the sums of all columns, side by side for one message */
    BackendEvent *sums_ready;
} Workspace;

/* What it takes of the device. */
int64_t workspace_bytes(const Device *device, WorkspaceShape shape);

/* Local. The caller destroys `space`, also after a failure. */
Status workspace_create(Device *device, WorkspaceShape shape, Workspace *space);
void workspace_destroy(Workspace *space);

static inline Buffer workspace_vector(const Workspace *space, int32_t index) {
    return space->vectors[index].buffer;
}

/* One column: a right-hand side to the device, and a solution from it. Both wait for the copy. */
void workspace_upload(Workspace *space, Buffer vector, const double *values);
void workspace_download(Workspace *space, double *values, Buffer vector);

enum { ALL_COLUMNS = -1 };
void workspace_select(Workspace *space, int32_t column);

/* Runs a kernel over `count` items. `parameters` needs neither count nor stride. */
void workspace_launch(Workspace *space, KernelId kernel, int32_t count, KernelParameters parameters,
                      const Buffer *operands, size_t operand_count);

#define LAUNCH_OVER(space, count, kernel, parameters, ...)                                                             \
    workspace_launch(space, kernel, count, parameters, (const Buffer[]){__VA_ARGS__},                                  \
                     sizeof((const Buffer[]){__VA_ARGS__}) / sizeof(Buffer))
#define LAUNCH(space, ...) LAUNCH_OVER(space, (space)->shape.rows, __VA_ARGS__)

static inline KernelParameters always(void) {
    return (KernelParameters){.gate = S_NEVER};
}

static inline KernelParameters until_stop(void) {
    return (KernelParameters){.gate = S_STOP};
}

static inline KernelParameters with_flags(KernelParameters parameters, int32_t flags) {
    parameters.flags |= flags;
    return parameters;
}

#endif
