/* Host memory. Everything from here is released with free(). */
#ifndef LAMINA_BASE_MEMORY_H
#define LAMINA_BASE_MEMORY_H

#include "base/status.h"

#include <stdlib.h>

/* `count` elements, aligned to a cache line, on huge pages where that pays. A count of 0 still gives a pointer.
 * Returns NULL after writing the message. */
void *memory_allocate(Error *error, int64_t count, size_t element_size);
void *memory_allocate_zeroed(Error *error, int64_t count, size_t element_size);

#ifdef __x86_64__
enum { PAGE_BYTES = 4096 };
#else
enum { PAGE_BYTES = 65536 }; /* the largest in use on Arm and POWER */
#endif

/* Whole pages that hold nothing else, as pinning needs. */
void *memory_allocate_pages(Error *error, int64_t bytes);

/* Room for one element more than the `count` that `array` holds: the same array, or a longer copy that replaces it.
 * NULL after writing the message, and `array` then stands. */
void *memory_make_room(Error *error, void *array, int64_t count, int64_t *capacity, size_t element_size);

/* The host's, or the limit of the job's control group. */
int64_t memory_installed(void);
/* What one rank may plan to fill: its share of half of that, and of three quarters of what the group has left. */
int64_t memory_share(int node_ranks);

/* memcpy and memset, threaded where the size is worth it: one core cannot keep a bus busy. */
void memory_copy(void *to, const void *from, int64_t bytes, int threads);
void memory_zero(void *memory, int64_t bytes, int threads);

/* Has all threads fault in fresh pages, which a driver's copy would do on one. Their contents are lost. */
void memory_touch(void *memory, int64_t bytes, int threads);

/* Assign to `pointer` and yield a Status. */
#define ALLOCATE(error, pointer, count)                                                                                \
    (((pointer) = memory_allocate(error, count, sizeof *(pointer))) != NULL ? LAMINA_OK : LAMINA_UNAVAILABLE)
#define ALLOCATE_ZEROED(error, pointer, count)                                                                         \
    (((pointer) = memory_allocate_zeroed(error, count, sizeof *(pointer))) != NULL ? LAMINA_OK : LAMINA_UNAVAILABLE)

#endif
