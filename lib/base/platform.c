#include "base/platform.h"

#include <sched.h>

/* Linux refuses a mask that is shorter than its own. */
bool platform_find_processors(pid_t process, bool allowed[MOST_PROCESSORS]) {
    cpu_set_t mask[MOST_PROCESSORS / CPU_SETSIZE];
    if (sched_getaffinity(process, sizeof mask, mask) != 0)
        return false;
    for (size_t processor = 0; processor < MOST_PROCESSORS; processor++)
        allowed[processor] = CPU_ISSET_S(processor, sizeof mask, mask);
    return true;
}
