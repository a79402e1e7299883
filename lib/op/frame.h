/* One running solver's scalars, partial sums and stop flag, on the device. An operator that it applies launches its
 * kernels in this frame, so they stop with it; an inner solver has a frame of its own.
 *
 * Each right-hand side has its own column of every vector and its own scalars, and a launch or a reduction serves them
 * all. So a method that is written for one runs them in step, each until its own gate closes. */
#ifndef LAMINA_OP_FRAME_H
#define LAMINA_OP_FRAME_H

#include "device/allocation.h"
#include "sparse/tiles/packed.h"

#include "portable/scalars.h"

/* One group finishes up to FEW_SUMS sums of FEW_PARTS parts quickly. More are first folded by many groups. */
enum { FEW_SUMS = 2, FEW_PARTS = 4096, FOLDED_PARTS = 256, MAX_GRAMS = 3 };

typedef struct FrameShape {
    Job *job; /* whose ranks its reductions join */
    int32_t rows;
    int32_t unknowns;            /* the length of x, which differs from the rows in a rectangular system */
    int32_t restart;             /* the longest GMRES cycle that the scalars have room for */
    bool has_grams;              /* for the products of block.h */
    const PackedMatrix *summing; /* the matrix whose SpMV leaves partial sums here */
} FrameShape;

typedef struct Frame {
    FrameShape shape;
    Device *device; /* NULL, as all that follows, until it is allocated */
    int32_t nrhs;
    bool streams;         /* some matrix of the tree does, on this rank */
    int32_t first_column; /* launches and reductions serve the columns [first_column, end_column) */
    int32_t end_column;
    Allocation scalars;
    Allocation partials;
    int32_t folded; /* where in `partials` a first round of adding leaves its results */
    int32_t parts;  /* of each sum, from the last kernel */
    Allocation held;
    int32_t held_parts; /* 0 unless sums are being held */
    Allocation gram_partials;
    Allocation grams; /* or the coefficients of a combination */
    double *mirror;   /* the scalars on the host */
    Pin transit;      /* and on their way, as the device's reals */
    double *totals;   /* the sums of all right-hand sides, side by side for one message */
    BackendEvent *sums_ready;
    BackendGraph *graph; /* a batch of its launches, once the solver has recorded one */
} Frame;

/* What it takes of the device. */
int64_t frame_bytes(const Device *device, FrameShape shape, int32_t nrhs);

/* Local, for a frame that has its shape. The caller releases it, also after a failure, which leaves the shape. */
Status frame_allocate(Frame *frame, Device *device, int32_t nrhs);
void frame_release(Frame *frame);
void frame_drop_graph(Frame *frame);

/* One column: a right-hand side to the device, and a solution from it. Both wait for the copy. */
void frame_upload(Frame *frame, Buffer vector, const double *values);
void frame_download(Frame *frame, double *values, Buffer vector);

enum { ALL_RHS = -1 };
void frame_select(Frame *frame, int32_t column);

/* Runs a kernel over `count` items. `parameters` needs neither count nor stride. */
void frame_launch(Frame *frame, KernelId kernel, int32_t count, KernelParameters parameters, const Buffer *operands,
                  size_t operand_count);

#define LAUNCH_OVER(frame, count, kernel, parameters, ...)                                                             \
    frame_launch(frame, kernel, count, parameters, (const Buffer[]){__VA_ARGS__},                                      \
                 sizeof((const Buffer[]){__VA_ARGS__}) / sizeof(Buffer))
#define LAUNCH(frame, ...) LAUNCH_OVER(frame, (frame)->shape.rows, __VA_ARGS__)

static inline KernelParameters always(void) {
    return (KernelParameters){.gate = S_NEVER};
}

static inline KernelParameters until_stop(void) {
    return (KernelParameters){.gate = S_STOP};
}

/* For KERNEL_COPY: y = weight x. */
static inline KernelParameters scaled_until_stop(double weight) {
    return (KernelParameters){.gate = S_STOP, .flags = FLAG_RESIDUAL, .weight = (float)weight};
}

static inline KernelParameters with_flags(KernelParameters parameters, int32_t flags) {
    parameters.flags |= flags;
    return parameters;
}

#endif
