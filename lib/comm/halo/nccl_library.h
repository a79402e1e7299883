/* The part of NCCL's interface that Lamina uses, which RCCL shares. It is declared here so that building needs neither.
 */
#ifndef LAMINA_COMM_HALO_NCCL_LIBRARY_H
#define LAMINA_COMM_HALO_NCCL_LIBRARY_H

#include "backend.h"

enum { NCCL_SUCCESS = 0, NCCL_SUM = 0, NCCL_FLOAT = 7, NCCL_DOUBLE = 8 };

typedef struct NcclComm NcclComm;

typedef struct NcclId {
    char bytes[128];
} NcclId;

typedef struct NcclLibrary {
    const char *(*error_string)(int result);
    int (*get_unique_id)(NcclId *id);
    int (*init_rank)(NcclComm **comm, int ranks, NcclId id, int rank);
    int (*destroy)(NcclComm *comm);
    int (*abort)(NcclComm *comm);
    int (*get_async_error)(NcclComm *comm, int *result);
    int (*group_start)(void);
    int (*group_end)(void);
    int (*send)(const void *from, size_t count, int type, int peer, NcclComm *comm, BackendStream *stream);
    int (*receive)(void *to, size_t count, int type, int peer, NcclComm *comm, BackendStream *stream);
    int (*all_reduce)(const void *from, void *to, size_t count, int type, int operation, NcclComm *comm,
                      BackendStream *stream);
} NcclLibrary;

/* False, with the cause and its cure, on failure. It stays loaded. */
bool nccl_library_load(const char *file, NcclLibrary *library, char reason[BACKEND_REASON_SIZE]);

#endif
