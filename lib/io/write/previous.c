#include "io/write/previous.h"

#include "base/integer.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { COMPARED_BYTES = 1 << 15 };

static bool hold_same_bytes(int one, int other) {
    struct stat facts[2];
    if (fstat(one, &facts[0]) != 0 || fstat(other, &facts[1]) != 0 || facts[0].st_size != facts[1].st_size)
        return false;
    char bytes[2][COMPARED_BYTES];
    for (int64_t place = 0; place < facts[0].st_size; place += COMPARED_BYTES) {
        const int64_t count = smaller(COMPARED_BYTES, facts[0].st_size - place);
        if (!file_read_fully(one, place, bytes[0], count) || !file_read_fully(other, place, bytes[1], count) ||
            memcmp(bytes[0], bytes[1], (size_t)count) != 0)
            return false;
    }
    return true;
}

/* So that a run that is repeated does not fill the disk with copies. */
static bool is_copy(const char *path, const char *original) {
    const int files[] = {open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
                         open(original, O_RDONLY | O_CLOEXEC)};
    const bool same = files[0] >= 0 && files[1] >= 0 && hold_same_bytes(files[0], files[1]);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] >= 0)
            close(files[i]);
    return same;
}

static bool is_taken(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0;
}

static bool make_way(const char *previous, const char *path) {
    if (!is_taken(previous))
        return true;
    if (is_copy(previous, path)) /* rename() would leave both where they are hard links */
        return unlink(previous) == 0;
    char numbered[PATH_MAX + sizeof ".2147483647"];
    int32_t number = 0;
    do
        (void)snprintf(numbered, sizeof numbered, "%s.%d", previous, ++number);
    while (is_taken(numbered));
    return rename(previous, numbered) == 0;
}

Status previous_keep(Error *error, const char *path, char previous[PATH_MAX]) {
    const bool fits = snprintf(previous, PATH_MAX, "%s.previous", path) < PATH_MAX;
    if (fits && make_way(previous, path) && rename(path, previous) == 0)
        return LAMINA_OK;
    previous[0] = '\0';
    return FAIL(error, LAMINA_UNAVAILABLE,
                "%s: cannot be renamed to end in .previous: %s; move it, or choose another path", path,
                strerror(fits ? errno : ENAMETOOLONG));
}
