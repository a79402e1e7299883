/* What a tree of operators needs of a rank's device, and which layers of its matrices stay there. The operators only
 * declare their needs; allocation.h carries the plan out. Everything here is local, and only packing touches the
 * device.
 */
#ifndef LAMINA_OP_MEMORY_PLAN_H
#define LAMINA_OP_MEMORY_PLAN_H

#include "op/stored/spmv.h"
#include "op/vec.h"
#include "sparse/upload.h"

typedef enum ResourceKind {
    RESOURCE_VECTOR,
    RESOURCE_FRAME,
    RESOURCE_BYTES,   /* an array as the device takes it, on the host or already on the device */
    RESOURCE_DOUBLES, /* an array on the host, which becomes the device's reals */
    RESOURCE_EXCHANGE,
    RESOURCE_MATRIX
} ResourceKind;

typedef struct Resource {
    ResourceKind kind;
    union {
        Vec *vector;
        Frame *frame;
        Kept *array;
        Exchange *exchange;
        StoredMatrix *matrix;
    };
    VecSpace *x_space;   /* of a matrix */
    bool is_distributed; /* a matrix or an exchange that every rank of the job declares in this place */
} Resource;

typedef struct MemoryPlan {
    Device *device;
    Resource *resources; /* in the order declared, so the solver's matrix comes first */
    int64_t count;
    int64_t capacity;
    Allocation panel; /* which its matrices share */
    Status status;    /* of the first declaration that failed */
} MemoryPlan;

#define FOR_EACH_RESOURCE(resource, plan)                                                                              \
    for (Resource * (resource) = (plan)->resources;                                                                    \
         (resource) != NULL && (resource) != (plan)->resources + (plan)->count; (resource)++)

/* Every operator that multiplies by a matrix declares it, and it counts once. */
void memory_plan_declare(MemoryPlan *plan, Resource resource);

static inline void declare_vector(MemoryPlan *plan, Vec *vector, const VecSpace *space) {
    vector->space = space;
    memory_plan_declare(plan, (Resource){RESOURCE_VECTOR, .vector = vector});
}

/* Nothing, for an array that was never made. */
static inline void declare_array(MemoryPlan *plan, ResourceKind kind, Kept *array) {
    if (array->host != NULL || array->on_device.buffer.handle != NULL)
        memory_plan_declare(plan, (Resource){kind, .array = array});
}

static inline Kept kept_on_host(void *items, int64_t count, size_t item_bytes) {
    return (Kept){.host = items, .bytes = count * (int64_t)item_bytes};
}

#define KEPT(items, count) kept_on_host(items, count, sizeof *(items))

/* Forgets the declarations. */
void memory_plan_clear(MemoryPlan *plan);

/* Packs each matrix that has a source and is not on the device, and gives the vectors room for its ghosts. Unless
 * this `is_last`, operators may yet be made from the first matrix, and `upload` may keep its rows for them. */
Status memory_plan_pack(MemoryPlan *plan, Upload *upload, int32_t nrhs, bool is_last);
/* Whether a matrix was packed in a form that is slow for so many right-hand sides. */
bool memory_plan_must_repack(const MemoryPlan *plan, int32_t nrhs);

/* All that the device holds beside the layers. */
int64_t memory_plan_fixed_bytes(const MemoryPlan *plan, int32_t nrhs);
/* Of those, the panel's. */
int64_t memory_plan_panel_bytes(const MemoryPlan *plan, int32_t nrhs);
/* The longest vector, with all its columns. */
int64_t memory_plan_vector_bytes(const MemoryPlan *plan, int32_t nrhs);

/* Whether that, with `more_bytes`, leaves some room for layers to pass through. Before a device is open, anything does.
 */
bool memory_plan_fits(const MemoryPlan *plan, int32_t nrhs, int64_t more_bytes);

/* Sets the tiers of each matrix that is not on the device, and takes their bytes out of `room`. */
Status memory_plan_share(MemoryPlan *plan, Room *room);

/* Of the layers of all matrices. */
int64_t memory_plan_cold_bytes(const MemoryPlan *plan);

#endif
