/* Each rank writes its own range of the draft. Where there is no draft, a rank cannot reach it, or the hosts' views of
 * it are not coherent, rank 0 writes all, a message at a time. */
#include "io/output.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/platform.h"
#include "io/file.h"
#include "io/write/target.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 1 << 20, FLUSHED_BYTES = 4 << 20 };

/* Lets the disk work on what has been written while more follows, which shortens the final fsync. */
static void start_flushing(int file, int64_t written) {
    const off_t end = lseek(file, 0, SEEK_CUR);
    if (written >= FLUSHED_BYTES / 8 && end >= written)
        platform_start_flushing(file, end - written, written - end % PAGE_BYTES);
}

static bool write_all(int file, Slice bytes) {
    while (bytes.begin < bytes.end) {
        const ssize_t written = write(file, bytes.begin, (size_t)smaller(slice_length(bytes), FLUSHED_BYTES));
        if (written < 0 && errno != EINTR)
            return false;
        start_flushing(file, written);
        bytes.begin += larger(written, 0);
    }
    return true;
}

static Status write_parts(Error *error, const char *path, int file, const Slice *parts, int count) {
    for (int part = 0; part < count; part++)
        if (!write_all(file, parts[part]))
            return fail_output(error, path);
    return LAMINA_OK;
}

/* Reads out one rank's share of a section. */
typedef struct Feed {
    const Contents *contents;
    int32_t section;
    const Slice *parts; /* the next to write; NULL after a failure */
    int64_t left;       /* bytes, with those of `parts` */
} Feed;

static int64_t bytes_at_hand(const Feed *feed) {
    int64_t bytes = 0;
    for (int part = 0; feed->parts != NULL && part < feed->contents->parts; part++)
        bytes += slice_length(feed->parts[part]);
    return bytes;
}

/* `sizes` is NULL where a section comes all at once. */
static Feed feed_begin(const Contents *contents, const int64_t *sizes, int32_t section) {
    Feed feed = {contents, section, contents->section(contents->context, section), 0};
    feed.left = sizes != NULL ? sizes[section] : bytes_at_hand(&feed);
    return feed;
}

/* Whether more follows the parts at hand. */
static bool feed_advance(Feed *feed) {
    feed->left -= bytes_at_hand(feed);
    if (feed->left > 0)
        feed->parts = feed->contents->section(feed->contents->context, feed->section);
    return feed->left > 0;
}

static Status write_feed(Error *error, const char *path, int file, Feed feed) {
    do {
        if (feed.parts == NULL)
            return LAMINA_UNAVAILABLE;
        TRY(write_parts(error, path, file, feed.parts, feed.contents->parts));
    } while (feed_advance(&feed));
    return LAMINA_OK;
}

static Status write_own_ranges(Job *job, const char *path, int file, const Contents *contents, const int64_t *sizes) {
    int64_t start = 0; /* of the section */
    bool wrote = false;
    for (int32_t section = 0; section < contents->sections; section++) {
        const Feed feed = feed_begin(contents, sizes, section);
        const int64_t place = start + job_sum_before(job, feed.left);
        TRY(job_agree(job, lseek(file, place, SEEK_SET) < 0 ? fail_output(&job->error, path)
                                                            : write_feed(&job->error, path, file, feed)));
        start += job_sum(job, feed.left);
        wrote |= feed.left > 0;
    }
    /* A network file system may report a full disk only now. Rank 0 does this as it commits. */
    return job->rank == 0 || !wrote || fsync(file) == 0 ? LAMINA_OK : fail_output(&job->error, path);
}

/* The sends are synchronous so that they do not pile up at rank 0. */
static void send_parts(const Job *job, const Slice *parts, int count) {
    for (const Slice *part = parts; part < parts + count; part++)
        for (int64_t sent = 0; sent < slice_length(*part); sent += MESSAGE_BYTES)
            MPI_Ssend(part->begin + sent, (int)smaller(MESSAGE_BYTES, slice_length(*part) - sent), MPI_CHAR, 0,
                      TAG_VECTOR, job->comm);
}

/* An empty message ends a rank's bytes. */
static Status send_feed(const Job *job, Feed feed) {
    for (bool more = true; more && feed.parts != NULL; more = feed_advance(&feed))
        send_parts(job, feed.parts, feed.contents->parts);
    MPI_Ssend(NULL, 0, MPI_CHAR, 0, TAG_VECTOR, job->comm);
    return feed.parts != NULL ? LAMINA_OK : LAMINA_UNAVAILABLE;
}

/* Goes on receiving after a failure, so that no rank is left waiting. */
static Status write_for_all(Job *job, const Target *target, Feed feed, char *buffer) {
    Status status = write_feed(&job->error, target->path, target->file, feed);
    for (int rank = 1; rank < job->ranks;) {
        MPI_Status received;
        int bytes = 0;
        MPI_Recv(buffer, MESSAGE_BYTES, MPI_CHAR, rank, TAG_VECTOR, job->comm, &received);
        MPI_Get_count(&received, MPI_CHAR, &bytes);
        if (status == LAMINA_OK)
            status = write_parts(&job->error, target->path, target->file, &(Slice){buffer, buffer + bytes}, 1);
        rank += bytes == 0;
    }
    return status;
}

static Status write_through_first(Job *job, const Target *target, const Contents *contents, const int64_t *sizes) {
    char *buffer = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, buffer, job->rank == 0 ? MESSAGE_BYTES : 0));
    for (int32_t section = 0; section < contents->sections && status == LAMINA_OK; section++) {
        const Feed feed = feed_begin(contents, sizes, section);
        status = job_agree(job, job->rank == 0 ? write_for_all(job, target, feed, buffer) : send_feed(job, feed));
    }
    free(buffer);
    return status;
}

static Status write_everything(Job *job, const char *path, const Target *target, const Contents *contents,
                               const int64_t *sizes) {
    char draft[PATH_MAX];
    memcpy(draft, target->draft, sizeof draft);
    MPI_Bcast(draft, sizeof draft, MPI_CHAR, 0, job->comm);
    const int file = job->rank == 0 ? target->file : open(draft, O_WRONLY | O_CLOEXEC);
    const bool shared = job_sum(job, draft[0] != '\0' && file >= 0) == job->ranks && file_is_coherent(job, file);
    const Status status =
        shared ? write_own_ranges(job, path, file, contents, sizes) : write_through_first(job, target, contents, sizes);
    if (job->rank != 0 && file >= 0 && close(file) != 0 && status == LAMINA_OK)
        return fail_output(&job->error, path);
    return status;
}

static Status find_and_open(Error *error, const char *path, Target *target) {
    TRY(target_find(error, path, target));
    return target_open(error, target);
}

static Status save(Job *job, Destination destination, Target *target, const Contents *contents, const int64_t *sizes) {
    const char *path = destination.path;
    TRY(job_agree(job, job->rank == 0 ? find_and_open(&job->error, path, target) : LAMINA_OK));
    TRY(job_agree(job, write_everything(job, path, target, contents, sizes)));
    return job->rank == 0 ? target_commit(&job->error, target, destination.previous) : LAMINA_OK;
}

Status output_save_sized(Job *job, Destination destination, const Contents *contents, const int64_t *bytes) {
    Target target = {.file = -1};
    const Status status = save(job, destination, &target, contents, bytes);
    target_discard(&target);
    return job_agree(job, status);
}

Status output_save_sections(Job *job, Destination destination, const Contents *contents) {
    return output_save_sized(job, destination, contents, NULL);
}

static const Slice *only_section(const void *parts, int32_t index) {
    (void)index;
    return parts;
}

Status output_save(Job *job, const char *path, const Slice *parts, int count) {
    return output_save_sections(job, (Destination){.path = path}, &(Contents){only_section, parts, 1, count});
}

Status io_save_text(Job *job, const char *path, const char *text, size_t length) {
    const Slice whole = job->rank == 0 && length > 0 ? (Slice){text, text + length} : (Slice){0};
    return output_save(job, path, &whole, 1);
}

/* A pipe is not opened, since closing it again would end its reader. A byte shows whether the disk is already full. */
static Status try_target(Error *error, const char *path, Target *target) {
    static const char byte[] = "\n";
    TRY(target_find(error, path, target));
    if (target->direct)
        return LAMINA_OK;
    target_sweep(target);
    TRY(target_open(error, target));
    return write_parts(error, path, target->file, &(Slice){byte, byte + 1}, 1);
}

Status io_check_output(Job *job, const char *path) {
    Target target = {.file = -1};
    const Status status = job->rank == 0 ? try_target(&job->error, path, &target) : LAMINA_OK;
    target_discard(&target);
    return job_agree(job, status);
}
