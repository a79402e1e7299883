#include "terminal/launcher.h"

#include "common/format.h"

#include <lamina/tools.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

bool launcher_is_first(void) {
    return lamina_launcher_rank() <= 0;
}

void launcher_shorten_start(void) {
    lamina_shorten_mpi_start();
    /* PoCL would compile each kernel again for every size of group. */
    (void)setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
}

static int columns_of(int descriptor) {
    enum { USUAL_COLUMNS = 80 };
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col > 0 ? size.ws_col : USUAL_COLUMNS;
}

/* Open MPI gives each rank a pseudo-terminal even when its own output goes to a file, so the answer lies with the
 * parent. A parent that shares this process's output is a wrapper script, and tells nothing. */
static int columns_of_parent(void) {
    const Line path = format_line("/proc/%d/fd/%d", (int)getppid(), STDOUT_FILENO);
    struct stat parent;
    struct stat own;
    if (stat(path.text, &parent) != 0 || fstat(STDOUT_FILENO, &own) != 0 || !S_ISCHR(parent.st_mode) ||
        parent.st_rdev == own.st_rdev)
        return 0;
    const int descriptor = open(path.text, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    const int columns = columns_of(descriptor);
    (void)close(descriptor);
    return columns;
}

int launcher_terminal_columns(void) {
    const int own = columns_of(STDOUT_FILENO);
    return own > 0 && getenv("OMPI_COMM_WORLD_RANK") != NULL ? columns_of_parent() : own;
}
