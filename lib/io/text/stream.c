#include "io/text/stream.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/text/place.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { READ_BYTES = 64 << 10 };

static Status fail_unpacking(Error *error, const Stream *stream) {
    const char *cause = archive_error_string(stream->archive);
    return FAIL(error, LAMINA_BAD_INPUT, "%s: the file is damaged or cut short (%s); copy or download it again",
                stream->path, cause != NULL ? cause : "it cannot be unpacked");
}

/* zlib passes on what is not gzip, and verifies gzip's checksum, which libarchive does not. */
static la_ssize_t read_block(struct archive *archive, void *context, const void **block) {
    const Stream *stream = context;
    *block = stream->block;
    const int bytes = gzread(stream->gzip, stream->block, READ_BYTES);
    int code = Z_OK;
    (void)gzerror(stream->gzip, &code);
    /* Such a start reads as the end of a tar archive, after which the next is looked for without end. */
    static const char zeros[512];
    const bool blank =
        bytes >= (int)sizeof zeros && gztell(stream->gzip) == bytes && memcmp(*block, zeros, sizeof zeros) == 0;
    if (code == Z_OK && !blank)
        return bytes;
    const char *cause = code == Z_BUF_ERROR ? "its gzip data end too soon" : "its gzip data fail their check";
    archive_set_error(archive, EIO, "%s",
                      blank             ? "it begins with zero bytes"
                      : code == Z_ERRNO ? strerror(errno)
                                        : cause);
    return -1;
}

static Status start_unpacking(Error *error, Stream *stream) {
    stream->gzip = gzdopen(stream->file, "rb");
    struct archive *archive = stream->archive = archive_read_new();
    if (stream->gzip == NULL || archive == NULL)
        return FAIL(error, LAMINA_UNAVAILABLE, "out of host memory; ask for more");
    (void)gzbuffer(stream->gzip, READ_BYTES / 2); /* a read of twice this is not copied */
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_compress(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip_streamable(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    /* The first takes the reading to the very end, where the checksums are. The second leaves out a Mac's metadata. */
    archive_read_set_options(archive, "tar:read_concatenated_archives,tar:!mac-ext");
    return archive_read_open(archive, stream, NULL, read_block, NULL) == ARCHIVE_OK ? LAMINA_OK
                                                                                    : fail_unpacking(error, stream);
}

Status stream_next_member(Error *error, Stream *stream) {
    struct archive_entry *member = NULL;
    int outcome = ARCHIVE_OK;
    do /* a name that the locale cannot spell gives a warning */
        outcome = archive_read_next_header(stream->archive, &member);
    while ((outcome == ARCHIVE_OK || outcome == ARCHIVE_WARN) &&
           (archive_entry_filetype(member) == AE_IFDIR || archive_entry_pathname(member) == NULL));
    const bool found = outcome == ARCHIVE_OK || outcome == ARCHIVE_WARN;
    stream->member = found ? archive_entry_pathname(member) : NULL;
    stream->window = (Slice){stream->buffer, stream->buffer};
    stream->drained = !found;
    stream->offset = 0;
    return found || outcome == ARCHIVE_EOF ? LAMINA_OK : fail_unpacking(error, stream);
}

Status stream_open(Error *error, const char *path, const char *name, Stream *stream) {
    const bool standard = strcmp(path, "-") == 0;
    *stream = (Stream){.path = name,
                       .file = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC)};
    struct stat facts;
    if (stream->file < 0 || fstat(stream->file, &facts) != 0)
        return FAIL(error, LAMINA_BAD_INPUT, "%s: cannot be opened: %s; check the path", name, strerror(errno));
    if (S_ISDIR(facts.st_mode))
        return FAIL(error, LAMINA_BAD_INPUT, "%s: this is a directory; name a file in it", name);
    TRY(ALLOCATE(error, stream->buffer, STREAM_WINDOW));
    TRY(ALLOCATE(error, stream->block, READ_BYTES));
    TRY(start_unpacking(error, stream));
    TRY(stream_next_member(error, stream));
    stream->has_members = (archive_format(stream->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    stream->is_zip = (archive_format(stream->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    stream->file_bytes = S_ISREG(facts.st_mode) ? facts.st_size : 0;
    stream->plain = !standard && !stream->has_members && !stream->is_zip && stream->file_bytes > 0 &&
                    gzdirect(stream->gzip) && archive_filter_code(stream->archive, 0) == ARCHIVE_FILTER_NONE;
    return LAMINA_OK;
}

void stream_close(Stream *stream) {
    if (stream->archive != NULL)
        archive_read_free(stream->archive);
    if (stream->gzip != NULL)
        (void)gzclose_r(stream->gzip);
    else if (stream->file >= 0)
        close(stream->file);
    free(stream->block);
    free(stream->buffer);
    *stream = (Stream){.file = -1};
}

Status stream_look(Error *error, Stream *stream, int64_t bytes) {
    int64_t held = slice_length(stream->window);
    if (held >= bytes || stream->drained)
        return LAMINA_OK;
    memmove(stream->buffer, stream->window.begin, (size_t)held);
    const int64_t wanted = smaller(bytes + READ_BYTES, STREAM_WINDOW);
    while (held < wanted && !stream->drained) {
        const la_ssize_t got = archive_read_data(stream->archive, stream->buffer + held, (size_t)(wanted - held));
        if (got < 0)
            return fail_unpacking(error, stream);
        stream->drained = got == 0;
        held += got;
    }
    stream->window = (Slice){stream->buffer, stream->buffer + held};
    return LAMINA_OK;
}

void stream_skip(Stream *stream, int64_t bytes) {
    stream->window.begin += bytes;
    stream->offset += bytes;
}

Status stream_take_line(Error *error, Stream *stream, int64_t number, Slice *line) {
    TRY(stream_look(error, stream, LINE_LIMIT));
    Slice rest = stream->window;
    *line = slice_length(rest) > 0 ? slice_take_line(&rest) : (Slice){0};
    stream_skip(stream, rest.begin - stream->window.begin);
    const Slice text = slice_trim(*line);
    stream->idle_lines =
        text.begin == text.end || *text.begin == '%' || *text.begin == '#' ? stream->idle_lines + 1 : 0;
    if (stream->idle_lines > IDLE_LINE_LIMIT)
        return FAIL_AT(((Place){error, stream->path, number}),
                       "the blank or comment lines up to here are past the limit of %s; remove them",
                       text_count(IDLE_LINE_LIMIT).text);
    return slice_length(*line) < LINE_LIMIT ? LAMINA_OK : fail_long_line(error, stream->path, number);
}

void stream_put_back(Stream *stream, Slice line) {
    stream_skip(stream, line.begin - stream->window.begin);
}

Status stream_take_lines(Error *error, Stream *stream, Slice *lines) {
    TRY(stream_look(error, stream, STREAM_WINDOW));
    *lines = stream->window;
    const char *newline = memrchr(lines->begin, '\n', (size_t)slice_length(*lines));
    if (newline != NULL && !stream->drained)
        lines->end = newline + 1;
    stream_skip(stream, slice_length(*lines));
    return LAMINA_OK;
}

Status fail_long_line(Error *error, const char *path, int64_t number) {
    return FAIL(error, LAMINA_BAD_INPUT,
                "%s:%" PRId64 ": the line is longer than the limit of %s; check that this is a text file with one "
                "entry a line",
                path, number, text_bytes(LINE_LIMIT).text);
}
