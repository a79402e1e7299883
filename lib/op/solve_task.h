/* One solve of A d = r from d = 0, for each right-hand side, as its caller sets and watches it. */
#ifndef LAMINA_OP_SOLVE_TASK_H
#define LAMINA_OP_SOLVE_TASK_H

#include "device/device.h"

#include "portable/scalars.h"

/* For one right-hand side. One that comes with a `stop` takes no part. */
typedef struct Goal {
    double initial; /* the residual at d = 0 */
    double target;
    double misfit_target; /* least squares may also stop at this ||r - A d|| */
    Stop stop;
    bool is_ahead; /* set by the solver: its latest d is better than the one that it has kept */
} Goal;

/* Each function may be NULL, and is collective unless it says otherwise. */
typedef struct SolveTask {
    Goal *goals;
    int32_t nrhs; /* all that the solver has room for */
    int64_t limit;
    int64_t patience; /* the fewest iterations without progress that count as stagnation */
    /* Local: sees every right-hand side's residual after each iteration, and `latest` for the last before the next
     * wait. */
    void (*observe)(void *user, const double *residuals, bool latest);
    bool (*is_too_slow)(void *user);
    /* Now and then, while a right-hand side is running. Any answer but STOP_NONE stops them all. */
    Stop (*pause)(void *user, const Goal *goals);
    /* May change the first direction of CG, which is M r. */
    void (*aim)(void *user, Buffer direction);
    void *user;
} SolveTask;

#endif
