#include "base/host_memory.h"

#include "base/integer.h"
#include "base/text.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A version of Linux's control groups. */
typedef struct Hierarchy {
    const char *controller; /* as /proc/self/cgroup names it, and its folder */
    const char *limit;
    const char *usage;
    const char *cache[2]; /* lines of memory.stat */
} Hierarchy;

static const Hierarchy hierarchies[] = {
    {"", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
    {"memory", "memory.limit_in_bytes", "memory.usage_in_bytes", {"total_active_file ", "total_inactive_file "}}};

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* After `start` on the first line that begins so; else `absent`, as for "max". */
static int64_t read_number(const char *folder, const char *name, const char *start, int64_t absent) {
    FILE *file = open_in(folder, name);
    if (file == NULL)
        return absent;
    char line[256], *digits = line + strlen(start), *end = digits;
    bool found = false;
    while (!found && fgets(line, sizeof line, file) != NULL)
        found = strncmp(line, start, strlen(start)) == 0;
    (void)fclose(file);
    const int64_t number = found ? strtoll(digits, &end, 10) : 0;
    return end != digits ? number : absent;
}

static void add_group(const Hierarchy *hierarchy, const char *folder, int64_t installed, HostMemory *memory) {
    const int64_t limit = read_number(folder, hierarchy->limit, "", INT64_MAX);
    if (limit >= installed)
        return;
    int64_t used = read_number(folder, hierarchy->usage, "", 0);
    for (size_t i = 0; i < COUNT_OF(hierarchy->cache); i++)
        used -= read_number(folder, "memory.stat", hierarchy->cache[i], 0);
    memory->total = smaller(memory->total, limit);
    memory->group_left = smaller(memory->group_left, limit - clamp(used, 0, limit));
}

/* A batch system puts its limit on some group above the process's own, and a container may see only its own, as the
 * root. */
static void add_groups(const char *root, const Hierarchy *hierarchy, char *group, int64_t installed,
                       HostMemory *memory) {
    for (char *end = group + strcspn(group, "\n"); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        char folder[PATH_MAX];
        text_format(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, hierarchy->controller, group);
        add_group(hierarchy, folder, installed, memory);
    }
}

HostMemory host_memory_read(const char *root) {
    const int64_t installed = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    HostMemory memory = {.total = installed, .group_left = INT64_MAX};
    FILE *groups = open_in(root, "proc/self/cgroup");
    char line[PATH_MAX]; /* NUMBER:CONTROLLER:GROUP */
    while (groups != NULL && fgets(line, sizeof line, groups) != NULL) {
        char *controller = strchr(line, ':'), *group = controller != NULL ? strchr(controller + 1, ':') : NULL;
        if (group == NULL)
            continue;
        *group = '\0';
        for (size_t i = 0; i < COUNT_OF(hierarchies); i++)
            if (strcmp(controller + 1, hierarchies[i].controller) == 0)
                add_groups(root, &hierarchies[i], group + 1, installed, &memory);
    }
    if (groups != NULL)
        (void)fclose(groups);
    memory.available =
        smaller(1024 * read_number(root, "proc/meminfo", "MemAvailable:", installed / 1024), memory.group_left);
    return memory;
}
