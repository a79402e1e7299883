#include "base/memory.h"

#include "base/host_memory.h"
#include "base/integer.h"
#include "base/text.h"

#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static void *allocate_aligned(Error *error, int64_t bytes, size_t alignment) {
    /* First touch of small pages costs more than most passes over the data. */
    const bool huge = bytes >= 2 * (int64_t)HUGE_PAGE;
    void *memory = NULL;
    if (bytes == INT64_MAX || posix_memalign(&memory, huge ? HUGE_PAGE : alignment, bytes > 0 ? (size_t)bytes : 1)) {
        error_write(error, "out of host memory: %s more were needed; use more nodes or ask for more memory",
                    text_bytes(bytes).text);
        return NULL;
    }
    if (huge)
        (void)madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
    return memory;
}

void *memory_allocate(Error *error, int64_t count, size_t element_size) {
    int64_t bytes = 0;
    if (count < 0 || __builtin_mul_overflow(count, (int64_t)element_size, &bytes))
        bytes = INT64_MAX;
    return allocate_aligned(error, bytes, CACHE_LINE);
}

void *memory_allocate_pages(Error *error, int64_t bytes) {
    return allocate_aligned(error, round_up(bytes, PAGE_BYTES), PAGE_BYTES);
}

void *memory_allocate_zeroed(Error *error, int64_t count, size_t element_size) {
    void *memory = memory_allocate(error, count, element_size);
    return memory != NULL ? memset(memory, 0, (size_t)count * element_size) : NULL;
}

void *memory_make_room(Error *error, void *array, int64_t count, int64_t *capacity, size_t element_size) {
    if (count < *capacity)
        return array;
    void *longer = memory_allocate(error, 2 * count + 1, element_size);
    if (longer == NULL)
        return NULL;
    if (count > 0)
        memcpy(longer, array, (size_t)count * element_size);
    free(array);
    *capacity = 2 * count + 1;
    return longer;
}

void memory_copy(void *to, const void *from, int64_t bytes, int threads) {
    enum { PIECE = 256 << 10 };
    if (bytes <= PIECE || threads == 1) {
        memcpy(to, from, (size_t)bytes);
        return;
    }
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int64_t begin = 0; begin < bytes; begin += PIECE)
        memcpy((char *)to + begin, (const char *)from + begin, (size_t)smaller(PIECE, bytes - begin));
}

void memory_zero(void *memory, int64_t bytes, int threads) {
#pragma omp parallel for schedule(static) if (bytes > HUGE_PAGE) num_threads(threads)
    for (int64_t begin = 0; begin < bytes; begin += HUGE_PAGE)
        memset((char *)memory + begin, 0, (size_t)smaller(HUGE_PAGE, bytes - begin));
}

void memory_touch(void *memory, int64_t bytes, int threads) {
#pragma omp parallel for schedule(static) if (bytes > HUGE_PAGE) num_threads(threads)
    for (int64_t byte = 0; byte < bytes; byte += PAGE_BYTES)
        ((char *)memory)[byte] = 0;
}

int64_t memory_installed(void) {
    return host_memory_read("").total;
}

int64_t memory_share(int node_ranks) {
    const HostMemory memory = host_memory_read("");
    return smaller(memory.total / 2, memory.group_left / 4 * 3) / node_ranks;
}
