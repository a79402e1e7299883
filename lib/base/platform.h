/* What differs between Linux and macOS. There the build includes this in every C file. */
#ifndef LAMINA_BASE_PLATFORM_H
#define LAMINA_BASE_PLATFORM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Under the names that Linux's C library has for them. */
#ifdef __APPLE__
#include <crt_externs.h>
#include <libkern/OSByteOrder.h>
#include <xlocale.h>

#define be32toh(word) OSSwapBigToHostInt32(word)
#define be64toh(word) OSSwapBigToHostInt64(word)
#define le64toh(word) OSSwapLittleToHostInt64(word)
#define htobe32(word) OSSwapHostToBigInt32(word)
#define htobe64(word) OSSwapHostToBigInt64(word)
#define environ (*_NSGetEnviron())
#define st_mtim st_mtimespec
#define MADV_HUGEPAGE MADV_NORMAL
#define SuiteSparse_long int64_t /* which is as wide as `long`, but another type */

static inline char *secure_getenv(const char *name) {
    return issetugid() ? NULL : getenv(name);
}

static inline void *mempcpy(void *to, const void *from, size_t bytes) {
    return (char *)memcpy(to, from, bytes) + bytes;
}

static inline void *memrchr(const void *memory, int byte, size_t bytes) {
    for (const char *end = (const char *)memory + bytes; end > (const char *)memory; end--)
        if (end[-1] == (char)byte)
            return (void *)(end - 1);
    return NULL;
}
#else
#include <endian.h>
#endif

enum { MOST_PROCESSORS = 8192 }; /* that Linux can be built for */

/* Marks those that a process may run on; 0 is the calling thread. Returns whether the system tells. */
bool platform_find_processors(pid_t process, bool allowed[MOST_PROCESSORS]);

/* Whether it is on Lustre, GPFS or BeeGFS. */
bool platform_is_on_parallel_file_system(int file);

/* Lets the disk start on these bytes, where the system can. */
void platform_start_flushing(int file, int64_t first, int64_t bytes);

#endif
