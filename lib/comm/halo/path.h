/* What a path between devices provides, and what it may use. Each has a file of its own. */
#ifndef LAMINA_COMM_HALO_PATH_H
#define LAMINA_COMM_HALO_PATH_H

#include "comm/halo/state.h"
#include "device/reals.h"
#include "device/share.h"

/* Of an exchange, in order. A rank whose device has failed still sends and receives every message of MPI's. */
typedef enum Phase {
    PHASE_PREPARE,  /* may move halo->source */
    PHASE_ISSUE,    /* the values are on their way to halo->source, on halo->stream */
    PHASE_SEND,     /* the device has passed that. A path without it needs no host, and gets no PROGRESS or WAIT. */
    PHASE_PROGRESS, /* any number of times */
    PHASE_WAIT,     /* for the neighbours */
    PHASE_DELIVER,  /* what halo->stream has been given after this fills halo->ghosts */
    PHASE_END,      /* the caller has issued its work on the ghosts */
    PHASE_COUNT
} Phase;

/* The largest exchange of a rank. */
typedef struct Demand {
    int64_t source_bytes;
    int64_t messages; /* one for each column of each source and target */
} Demand;

/* A staged path has only phases. Any of the other functions but `lacks` may be NULL. */
struct HaloPath {
    HaloKind kind;
    bool crosses_hosts;
    /* Local: why this device cannot take part, or NULL. */
    const char *(*lacks)(const Device *device);
    /* Collective. close() follows open(), also after a failure; reserve() comes before any larger exchange,
     * or one with another source. */
    Status (*open)(Transport *transport);
    Status (*reserve)(Transport *transport, Demand demand);
    void (*close)(Transport *transport);
    void (*phases[PHASE_COUNT])(Halo *halo, Leg *leg);
    /* Adds up `count` reals of each of `columns` over all ranks, in place and in the order of the stream. */
    void (*add_up)(Transport *transport, StreamId stream, Buffer sums, int32_t count, int32_t columns);
};

extern const HaloPath staged_path, ipc_path, nccl_path, gpu_mpi_path;

/* Local: whether there is evidence that the MPI library is set up for the memory of GPUs. Its own answer is none. */
bool gpu_mpi_is_vouched_for(void);

typedef struct Peer {
    int host; /* its lowest rank */
    BackendKind kind;
    bool single;
    bool is_able;   /* to take the path */
    bool is_direct; /* from this rank */
    bool is_source; /* of some halo of this rank */
    char name[BACKEND_TEXT_SIZE];
    DeviceId identity;
} Peer;

struct Transport {
    Device *device;
    const HaloPath *path; /* NULL where all is staged */
    void *state;          /* the path's */
    MPI_Comm comm;        /* for its messages alone */
    Peer *peers;          /* by rank */
    bool adds_sums;
    bool on_trial;
    Error trouble; /* the first of a trial; else empty */
};

/* Whether the two ranks are on one GPU. */
bool peers_share_a_device(const Peer *one, const Peer *other);

/* Fails the trial, or after it the device. `action` completes "failed to". */
void transport_fail(Transport *transport, const char *action, const char *cause);

static inline Buffer halo_part(const Halo *halo, Buffer buffer, int32_t column, const Neighbour *neighbour) {
    return reals_at(halo->device, buffer_column(buffer, column), neighbour->first);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
#define FOR_EACH_SOURCE(from, leg)                                                                                     \
    for (const Neighbour *from = (leg)->plan.sources; (from) < (leg)->plan.sources + (leg)->plan.source_count; (from)++)
#define FOR_EACH_TARGET(to, leg)                                                                                       \
    for (const Neighbour *to = (leg)->plan.targets; (to) < (leg)->plan.targets + (leg)->plan.target_count; (to)++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
