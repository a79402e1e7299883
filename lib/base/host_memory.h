/* The memory that the processes of a job have on this host, by the host's own and by their control groups. */
#ifndef LAMINA_BASE_HOST_MEMORY_H
#define LAMINA_BASE_HOST_MEMORY_H

#include <stdint.h>

/* In bytes. The page cache counts as free. */
typedef struct HostMemory {
    int64_t total;
    int64_t group_left; /* INT64_MAX unless a group's limit is below the host's memory */
    int64_t available;  /* now, in the groups and on the host */
} HostMemory;

/* `root` is the folder that holds proc/ and sys/; "" for the real ones. */
HostMemory host_memory_read(const char *root);

#endif
