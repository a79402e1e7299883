/* From the last kernel's partial sums to the frame's scalars, over all ranks. Every function is collective. */
#ifndef LAMINA_OP_REDUCTION_H
#define LAMINA_OP_REDUCTION_H

#include "op/frame.h"

/* On one rank, and where the devices add up their sums among themselves. The host then waits for no reduction. */
bool frame_steps_on_device(const Frame *frame);

/* Unless the gate is closed, completes the last kernel's sums and runs a step on them. A failed device contributes NaN,
 * which stops the method on every rank at the same step. */
void frame_reduce(Frame *frame, int32_t sums, Step step, int32_t gate);

typedef struct Reduction {
    MPI_Request request;
    int32_t sums;
    Step step;
    int32_t gate;
} Reduction;

/* The same in two halves, with the message on its way between them. What is issued there may use no scalar but its
 * gate, and must not matter if the step stops the method. */
void frame_begin_reduction(Frame *frame, int32_t sums, Step step, int32_t gate, Reduction *reduction);
void frame_end_reduction(Frame *frame, Reduction *reduction);

/* What a method's scalars start from. */
typedef struct StopRule {
    double target;
    double misfit_target;
    int64_t limit;
    int32_t restart;
} StopRule;

/* Zeroes the rest of one right-hand side's scalars. */
void frame_reset_scalars(Frame *frame, int32_t column, StopRule rule);

/* Closes one right-hand side's gate. */
void frame_stop(Frame *frame, int32_t column, Stop stop);

/* For a method that the host steers: ends a running right-hand side's iteration with this r.r. Only a stop reaches the
 * device, so its scalars must not be read back. */
void frame_end_iteration(Frame *frame, int32_t column, double r_r);

/* Brings the host's copy up to date, as far as S_SUMS. */
void frame_read_scalars(Frame *frame);

static inline double *frame_scalars(const Frame *frame, int32_t column) {
    return frame->mirror + (int64_t)column * SCALAR_COUNT(frame->shape.restart);
}

/* As far as the host knows. */
static inline bool frame_has_stopped(const Frame *frame, int32_t column) {
    return frame_scalars(frame, column)[S_STOP] != STOP_NONE;
}

#endif
