#include "io/write/target.h"

#include "base/random.h"
#include "base/text.h"
#include "io/write/previous.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

Status fail_output(Error *error, const char *path) {
    const int cause = errno;
    const char *cure = "choose another path";
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        cure = "make room, or choose another disk";
    else if (cause == ENOENT)
        cure = "check that its directory exists";
    return FAIL(error, LAMINA_UNAVAILABLE, "%s: cannot be written: %s; %s", path, strerror(cause), cure);
}

/* The path of `name` as seen from the directory that holds `neighbour`. `out` may be `neighbour`. */
static bool path_beside(char out[PATH_MAX], const char *neighbour, const char *name) {
    const char *slash = strrchr(neighbour, '/');
    const size_t kept = slash == NULL || name[0] == '/' ? 0 : (size_t)(slash - neighbour) + 1;
    if (kept + strlen(name) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    memmove(out, neighbour, kept);
    memcpy(out + kept, name, strlen(name) + 1);
    return true;
}

/* realpath() would fail on a link to a file that does not exist yet. */
static bool follow_links(Target *target) {
    bool fits = path_beside(target->final, "", target->path);
    for (int links = 0; fits && links < MOST_LINKS; links++) {
        char next[PATH_MAX] = "";
        if (readlink(target->final, next, sizeof next - 1) < 0)
            break;
        fits = path_beside(target->final, target->final, next);
    }
    return fits;
}

static int standard_stream_of(const struct stat *facts) {
    for (int file = STDOUT_FILENO; file <= STDERR_FILENO; file++) {
        struct stat own;
        if (fstat(file, &own) == 0 && own.st_dev == facts->st_dev && own.st_ino == facts->st_ino)
            return file;
    }
    return -1;
}

Status target_find(Error *error, const char *path, Target *target) {
    *target = (Target){.path = path, .file = -1, .standard = -1, .mode = -1};
    if (path[0] == '\0')
        return FAIL(error, LAMINA_UNAVAILABLE, "the name of an output file is empty; give one");
    struct stat facts;
    if (stat(path, &facts) != 0)
        return errno == ENOENT && follow_links(target) ? LAMINA_OK : fail_output(error, path);
    if (S_ISDIR(facts.st_mode))
        return FAIL(error, LAMINA_UNAVAILABLE, "%s: this is a directory; name a file in it", path);
    target->standard = standard_stream_of(&facts);
    target->direct = target->standard >= 0 || !S_ISREG(facts.st_mode);
    target->mode = (int)(facts.st_mode & ACCESSPERMS);
    const bool usable = target->standard >= 0 || (access(path, W_OK) == 0 && (target->direct || follow_links(target)));
    return usable ? LAMINA_OK : fail_output(error, path);
}

/* How the names of one file's drafts begin. */
static ShortText draft_prefix(const Target *target) {
    const char *slash = strrchr(target->final, '/');
    const uint64_t hash = random_of_text(slash != NULL ? slash + 1 : target->final);
    ShortText prefix;
    text_format(prefix.text, sizeof prefix.text, ".lamina-%016" PRIx64 "-", hash);
    return prefix;
}

/* A draft's writer holds a lock on it, where the file system has locks. Elsewhere only its age can tell. */
static void remove_if_abandoned(int directory, const char *name) {
    const int file = openat(directory, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return;
    enum { DAY = 24 * 60 * 60 };
    struct stat facts;
    const bool is_old = fstat(file, &facts) == 0 && time(NULL) - facts.st_mtime > DAY;
    if (flock(file, LOCK_EX | LOCK_NB) == 0 || (errno != EWOULDBLOCK && is_old))
        (void)unlinkat(directory, name, 0);
    close(file);
}

void target_sweep(const Target *target) {
    char path[PATH_MAX];
    DIR *directory = path_beside(path, target->final, ".") ? opendir(path) : NULL;
    if (directory == NULL)
        return;
    const ShortText prefix = draft_prefix(target);
    for (const struct dirent *entry = readdir(directory); entry != NULL; entry = readdir(directory))
        if (strncmp(entry->d_name, prefix.text, strlen(prefix.text)) == 0)
            remove_if_abandoned(dirfd(directory), entry->d_name);
    closedir(directory);
}

/* mkstemp() would ignore the umask and the directory's default permissions. */
static int create_draft(Target *target) {
    uint64_t unique = 0;
    if (getentropy(&unique, sizeof unique) != 0)
        return -1;
    char name[2 * sizeof(ShortText)];
    text_format(name, sizeof name, "%s%016" PRIx64, draft_prefix(target).text, unique);
    if (!path_beside(target->draft, target->final, name))
        return -1;
    const mode_t mode = target->mode >= 0 ? (mode_t)target->mode | S_IWUSR : DEFFILEMODE;
    const int file = open(target->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        target->draft[0] = '\0';
    else
        (void)flock(file, LOCK_EX | LOCK_NB);
    return file;
}

Status target_open(Error *error, Target *target) {
    if (target->standard >= 0) /* what the program has printed comes first */
        target->file = fflush(stdout) == 0 ? fcntl(target->standard, F_DUPFD_CLOEXEC, 0) : -1;
    else
        target->file = target->direct ? open(target->path, O_WRONLY | O_CLOEXEC | O_NOCTTY) : create_draft(target);
    return target->file >= 0 ? LAMINA_OK : fail_output(error, target->path);
}

/* A rename survives a crash only once its directory is on the disk. A directory that may not be read cannot be opened,
 * and some file systems have no such call. */
static bool sync_directory(const Target *target) {
    char path[PATH_MAX];
    const int directory = path_beside(path, target->final, ".") ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (directory < 0)
        return errno == EACCES;
    const int cause = fsync(directory) == 0 ? 0 : errno;
    close(directory);
    errno = cause;
    return cause == 0 || cause == EINVAL;
}

static bool is_worth_keeping(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0 && standard_stream_of(&facts) < 0;
}

static Status rename_draft(Error *error, Target *target, char *previous) {
    const bool keeps = previous != NULL && is_worth_keeping(target->final);
    if (keeps)
        TRY(previous_keep(error, target->final, previous));
    if (rename(target->draft, target->final) != 0) {
        const Status status = fail_output(error, target->path);
        if (keeps && rename(previous, target->final) == 0)
            previous[0] = '\0';
        return status;
    }
    target->draft[0] = '\0';
    return sync_directory(target) ? LAMINA_OK : fail_output(error, target->path);
}

Status target_commit(Error *error, Target *target, char *previous) {
    if (!target->direct && target->mode >= 0) /* some file systems keep no permissions */
        (void)fchmod(target->file, (mode_t)target->mode);
    if (!target->direct && fsync(target->file) != 0)
        return fail_output(error, target->path);
    const int closed = close(target->file);
    target->file = -1;
    if (closed != 0)
        return fail_output(error, target->path);
    return target->direct ? LAMINA_OK : rename_draft(error, target, previous);
}

Status target_set_aside(Error *error, const char *path, char previous[PATH_MAX]) {
    Target target = {.path = path};
    if (!is_worth_keeping(path))
        return LAMINA_OK;
    if (!follow_links(&target))
        return fail_output(error, path);
    TRY(previous_keep(error, target.final, previous));
    return sync_directory(&target) ? LAMINA_OK : fail_output(error, path);
}

void target_discard(Target *target) {
    if (target->file >= 0)
        close(target->file);
    if (target->draft[0] != '\0')
        unlink(target->draft);
}
