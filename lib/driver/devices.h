/* Carrying out the memory plan on each rank's device, and falling back to another where that fails. */
#ifndef LAMINA_DRIVER_DEVICES_H
#define LAMINA_DRIVER_DEVICES_H

#include "driver/solver.h"

typedef struct PlanRequest {
    void (*declare)(void *user); /* fills the tree's plan, once a device is open */
    void *user;
    int32_t nrhs;
    bool only_matrices;
} PlanRequest;

/* Collective, with at most the matrices' layers allocated. Only the first call opens devices and may fall back: a
 * later one that fails leaves them open for another solver. */
Status devices_plan_memory(Solver *solver, const PlanRequest *request);

/* Collective, before that: opens the devices for a large matrix, and uploads the user's rows where a GPU can examine
 * and pack them. A device's failure is left for the memory plan to meet. */
Status devices_upload(Solver *solver, const EarlyUpload *early);

#endif
