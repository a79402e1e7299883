#include "io/read/input.h"

#include "base/integer.h"
#include "base/memory.h"
#include "io/file.h"
#include "io/read/shares.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool open_on_every_rank(const Job *job, Input *input) {
    input->file = open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    const bool is_open = input->file >= 0 && fstat(input->file, &facts) == 0 && facts.st_size == input->file_bytes;
    return file_is_common(job, is_open ? &facts : NULL);
}

Status input_open(Job *job, const char *path, Input *input) {
    *input = (Input){.path = strcmp(path, "-") == 0 ? "standard input" : path, .stream.file = -1, .file = -1};
    TRY(job_agree(job, job->rank == 0 ? stream_open(&job->error, path, input->path, &input->stream) : LAMINA_OK));
    struct {
        int64_t plain, bytes, has_members, is_zip;
    } first = {input->stream.plain, input->stream.file_bytes, input->stream.has_members, input->stream.is_zip};
    MPI_Bcast(&first, 4, MPI_INT64_T, 0, job->comm);
    input->file_bytes = first.bytes;
    input->has_members = first.has_members;
    input->is_zip = first.is_zip;
    input->in_place = first.plain && open_on_every_rank(job, input);
    return input->in_place ? LAMINA_OK : job_agree(job, ALLOCATE(&job->error, input->piece, STREAM_WINDOW));
}

void input_close(Input *input) {
    stream_close(&input->stream);
    if (input->file >= 0)
        close(input->file);
    free(input->piece);
}

static void extend_tail(Input *input, Slice lines) {
    const int64_t added = smaller(slice_length(lines), INPUT_TAIL);
    const int64_t kept = smaller(input->tail_bytes, INPUT_TAIL - added);
    memmove(input->tail, input->tail + input->tail_bytes - kept, (size_t)kept);
    memcpy(input->tail + kept, lines.end - added, (size_t)added);
    input->tail_bytes = kept + added;
}

/* A read that fails is left for the parser to report. */
static void read_tail(Input *input, Span text) {
    const int64_t bytes = clamp(text.end - text.begin, 0, INPUT_TAIL);
    input->tail_bytes = file_read_fully(input->file, text.end - bytes, input->tail, bytes) ? bytes : 0;
}

/* After a failure the remaining ranks still get their message, an empty one. */
static Status deal_pieces(Job *job, Input *input, int *own_bytes) {
    Status status = LAMINA_OK;
    for (int rank = 0; rank < job->ranks; rank++) {
        Slice lines = {input->piece, input->piece};
        if (status == LAMINA_OK)
            status = stream_take_lines(&job->error, &input->stream, &lines);
        const int bytes = (int)slice_length(lines);
        extend_tail(input, lines);
        if (rank > 0) {
            MPI_Send(lines.begin, bytes, MPI_CHAR, rank, TAG_TEXT, job->comm);
        } else {
            memmove(input->piece, lines.begin, (size_t)bytes);
            *own_bytes = bytes;
        }
    }
    return status;
}

static Status receive_piece(const Job *job, const Input *input, int *bytes) {
    MPI_Status received;
    MPI_Recv(input->piece, STREAM_WINDOW, MPI_CHAR, 0, TAG_TEXT, job->comm, &received);
    MPI_Get_count(&received, MPI_CHAR, bytes);
    return LAMINA_OK;
}

Status input_next_round(Job *job, Input *input, Span *span) {
    if (input->in_place) {
        const int64_t end = input->file_bytes;
        const Span rest = {input->file, NULL, end, job_max(job, input->stream.offset), end, true};
        input->exhausted = true;
        if (job->rank == 0)
            read_tail(input, rest);
        return shares_by_lines(job, rest, span);
    }
    int bytes = 0;
    TRY(job_agree(job, job->rank == 0 ? deal_pieces(job, input, &bytes) : receive_piece(job, input, &bytes)));
    *span = (Span){-1, input->piece, bytes, 0, bytes, true};
    input->exhausted = job_max(job, input->stream.drained && slice_length(input->stream.window) == 0);
    return LAMINA_OK;
}
