#include "base/platform.h"

#ifdef __linux__
#include <fcntl.h>
#include <sched.h>
#include <sys/vfs.h>

/* Linux refuses a mask that is shorter than its own. */
bool platform_find_processors(pid_t process, bool allowed[MOST_PROCESSORS]) {
    cpu_set_t mask[MOST_PROCESSORS / CPU_SETSIZE];
    if (sched_getaffinity(process, sizeof mask, mask) != 0)
        return false;
    for (size_t processor = 0; processor < MOST_PROCESSORS; processor++)
        allowed[processor] = CPU_ISSET_S(processor, sizeof mask, mask);
    return true;
}

bool platform_is_on_parallel_file_system(int file) {
    enum { LUSTRE = 0x0BD00BD0, GPFS = 0x47504653, BEEGFS = 0x19830326 };
    struct statfs facts;
    return fstatfs(file, &facts) == 0 && (facts.f_type == LUSTRE || facts.f_type == GPFS || facts.f_type == BEEGFS);
}

void platform_start_flushing(int file, int64_t first, int64_t bytes) {
    (void)sync_file_range(file, first, bytes, SYNC_FILE_RANGE_WRITE);
}
#else
bool platform_find_processors(pid_t process, bool allowed[MOST_PROCESSORS]) {
    (void)process, (void)allowed;
    return false;
}

bool platform_is_on_parallel_file_system(int file) {
    (void)file;
    return false;
}

void platform_start_flushing(int file, int64_t first, int64_t bytes) {
    (void)file, (void)first, (void)bytes;
}
#endif
