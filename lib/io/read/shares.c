/* The lines of a sorted file grow longer with their indices. Under equal shares of its bytes, a rank would parse its
 * neighbour's rows and have to send them there. So each rank estimates the lines in such a share, and the cuts move. */
#include "io/read/shares.h"

#include "base/integer.h"
#include "base/memory.h"
#include "io/file.h"

enum { SAMPLES = 4, SAMPLE_BYTES = 16 << 10 };

/* Those that are not blank, from the middle of the span. A read that fails is left for the parser to report. */
static int64_t estimate_lines(Span span) {
    char sample[SAMPLE_BYTES];
    const int64_t length = span.end - span.begin;
    const int64_t bytes = smaller(length, SAMPLE_BYTES);
    if (bytes <= 0 || !file_read_fully(span.file, span.begin + (length - bytes) / 2, sample, bytes))
        return 0;
    int64_t lines = 0;
    bool has_text = false;
    for (int64_t at = 0; at < bytes; at++) {
        lines += has_text && sample[at] == '\n';
        has_text = sample[at] > ' ' || (has_text && sample[at] != '\n');
    }
    return length / bytes * lines + length % bytes * lines / bytes;
}

/* Sets the cuts that fall into this rank's share of the bytes. */
static void place_cuts(const Job *job, Span share, int64_t *cut) {
    int64_t lines = 1;
    for (int part = 0; part < SAMPLES; part++)
        lines += estimate_lines(span_part(share, part, SAMPLES));
    const int64_t total = job_sum(job, lines);
    const int64_t before = job_sum_before(job, lines);
    const double line_bytes = (double)(share.end - share.begin) / (double)lines;
    for (int rank = 0; rank < job->ranks; rank++) {
        const int64_t line = share_begin(total, rank, job->ranks) - before;
        if (line >= 0 && line < lines)
            cut[rank] = share.begin + (int64_t)((double)line * line_bytes);
    }
}

Status shares_by_lines(Job *job, Span text, Span *own) {
    *own = text;
    if (job->ranks == 1)
        return LAMINA_OK;
    int64_t *cut = NULL;
    const Status status = job_agree(job, ALLOCATE_ZEROED(&job->error, cut, job->ranks + 1));
    if (status == LAMINA_OK) {
        place_cuts(job, span_part(text, job->rank, job->ranks), cut);
        cut[job->ranks] = text.end;
        MPI_Allreduce(MPI_IN_PLACE, cut, job->ranks, MPI_INT64_T, MPI_MAX, job->comm);
        *own = span_between(text, cut[job->rank], cut[job->rank + 1]);
    }
    free(cut);
    return status;
}
