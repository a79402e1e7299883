/* Carrying out a memory plan on a rank's open device. */
#ifndef LAMINA_OP_ALLOCATION_H
#define LAMINA_OP_ALLOCATION_H

#include "op/memory_plan.h"

typedef struct AllocationRequest {
    int32_t nrhs;
    bool only_matrices; /* the room of the rest is left to a set-up that is still to run */
    int32_t sharers;    /* the ranks on this device */
    Upload *upload;     /* closed, or with the rows of the first matrix */
} AllocationRequest;

typedef struct AllocationOutcome {
    bool is_refused; /* by the settings, which no other device would mend */
    char warning[LAMINA_MESSAGE_SIZE];
    char note[LAMINA_MESSAGE_SIZE];
} AllocationOutcome;

/* Local. The matrices that are on the device stay there if the rest fits beside them. */
Status memory_plan_allocate(MemoryPlan *plan, AllocationRequest request, AllocationOutcome *outcome);

/* Local: waits for the device and frees it of everything, or of all but the layers that would have to be packed again.
 * What was made on the device stays. */
void memory_plan_release(MemoryPlan *plan, bool keeps_layers);

/* Collective, after every rank has allocated: chooses how the halos travel. */
Status memory_plan_connect(MemoryPlan *plan);

/* Local: frees both copies of an array. */
void kept_destroy(Device *device, Kept *array);

#endif
