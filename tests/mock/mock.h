/* A GPU for machines without one: a module that runs the scalar kernels on a thread for each stream.
 *
 * It is as strict as backend.h allows, and aborts on a misuse that a real device might forgive: freeing or unpinning
 * memory that queued work uses, copying past an allocation or across the edge of a pin, exceeding `largest_buffer`,
 * launching in a precision that the device lacks, or closing with a leak.
 *
 * A test finds the module's `lamina_mock` with dlsym. For the program, MOCK_GPU_<FIELD> sets a number (module.c lists
 * them), on every rank or only on MOCK_GPU_RANK. Each process has the devices to itself, as if all ranks had asked for
 * the free memory before any of them took some. */
#ifndef LAMINA_TESTS_MOCK_H
#define LAMINA_TESTS_MOCK_H

#include "backend.h"

enum { MOCK_MAX_DEVICES = 8 };

typedef enum MockWork { MOCK_UPLOAD, MOCK_DOWNLOAD, MOCK_PEER_COPY, MOCK_LAUNCH, MOCK_WORK_KINDS } MockWork;

typedef struct MockDevice {
    int64_t capacity;
    int64_t taken;          /* by another process */
    int64_t largest_buffer; /* 0 for no limit */
    bool has_double;
    bool has_single;
    bool software;
    bool is_integrated;
    int32_t compute_units;
    int32_t megahertz;
    int32_t numa_node;
} MockDevice;

/* 0 turns each off. Calls are counted from 1, since the counters were last zeroed. */
typedef struct MockFaults {
    int64_t open;
    int64_t pin;
    int64_t allocation;   /* this one is out of memory */
    int64_t hidden_limit; /* so is any past these bytes, whatever free_memory has promised */
    int64_t launch;       /* the device is lost at this one */
    int64_t copy;         /* likewise */
    int64_t join;         /* other processes' memory cannot be attached, and NCCL does not start */
    int64_t garble;       /* peer copies fall short, and NCCL's sums are wrong */
    int64_t nccl_group;   /* this one fails */
} MockFaults;

typedef struct MockSetup {
    int32_t device_count; /* before *_VISIBLE_DEVICES */
    MockDevice devices[MOCK_MAX_DEVICES];
    bool one_model; /* all have the same name */
    bool one_card;  /* all are slices at the same address */
    MockFaults faults;
    const void *foreign_address; /* any other of the host's passes for one on the device */
    uint64_t seed;
    int32_t jitter;                 /* one operation in this many starts late; 0 for none */
    int32_t delay[MOCK_WORK_KINDS]; /* microseconds before each operation of a kind */
} MockSetup;

typedef struct MockKernel {
    int64_t launches;
    Dispatch dispatch; /* of the last one */
    int32_t flags;     /* of any */
} MockKernel;

/* Written only by the calling thread, as work is issued. */
typedef struct MockCounters {
    int64_t queries; /* for the number of devices */
    int64_t opens;
    int32_t opened; /* the last device, numbered as in the setup */
    int64_t allocations;
    int64_t largest_allocation;
    int64_t device_peak;
    int64_t pinned_peak;
    int64_t copies;
    int64_t pinned_upload_bytes;
    int64_t pageable_upload_bytes;
    int64_t download_bytes;
    int64_t launches;
    int64_t single_launches;
    int64_t launches_on_host_memory;
    int64_t nccl_groups;
    int64_t replays;
    int64_t host_waits;
    int64_t ranges;
    uint64_t uploading_streams; /* a bit for each */
    uint64_t multiplying_streams;
    MockKernel kernels[KERNEL_COUNT];
} MockCounters;

typedef struct Mock {
    MockSetup setup;
    MockCounters counters;
} Mock;

static inline MockSetup mock_default_setup(void) {
    MockSetup setup = {.device_count = 1, .seed = 1, .jitter = 64};
    for (int32_t i = 0; i < MOCK_MAX_DEVICES; i++)
        setup.devices[i] = (MockDevice){.capacity = INT64_C(8) << 30,
                                        .has_double = true,
                                        .has_single = true,
                                        .compute_units = 10,
                                        .megahertz = 1000,
                                        .numa_node = -1};
    return setup;
}

#endif
