#include "driver/checkpoint/file.h"

#include "base/integer.h"
#include "base/memory.h"
#include "driver/checkpoint/digest.h"
#include "driver/checkpoint/format.h"
#include "io/ranges.h"

#include <string.h>

typedef struct Reader {
    CheckpointFile *file;
    RangeReader ranges;
    Checksum checksum;
} Reader;

static Status refuse(const Reader *reader, const char *why) {
    return FAIL(&reader->ranges.job->error, LAMINA_BAD_INPUT,
                "%s: %s; remove it to start afresh, or give --checkpoint another name", reader->file->path, why);
}

static Status take_common(Reader *reader, void *words, int64_t count) {
    TRY(ranges_read_common(&reader->ranges, words, count * WORD));
    checksum_common(&reader->checksum, words, count);
    return LAMINA_OK;
}

static Status take_vector(Reader *reader, double *own) {
    const CheckpointFile *file = reader->file;
    Renumbering *renumbering = file->solver->system.renumbering;
    double *values = renumbering != NULL ? file->scratch : own;
    TRY(ranges_read_own(&reader->ranges, unknowns_in_file(file), values));
    checksum_vector(&reader->checksum, values, unknowns_in_file(file));
    if (renumbering != NULL)
        renumbering_apply(renumbering, values, own);
    return LAMINA_OK;
}

static bool is_within(int64_t value, int64_t least, int64_t most) {
    return value >= least && value <= most;
}

static bool is_plausible(const Header *header, int64_t file_bytes) {
    return is_within(header->width, 1, MAX_RHS) &&
           is_within(header->first, 0, header->fingerprint.nrhs - header->width) &&
           (header->directions == 0 || header->directions == header->width) &&
           is_within(header->steps, 0, MAX_CANDIDATES) && is_within(header->running, 0, larger(header->steps - 1, 0)) &&
           header->first_iteration >= 0 && is_within(header->history_length, 0, file_bytes / WORD);
}

static int64_t record_bytes(const Header *header) {
    return (int64_t)(header->version == 1 ? sizeof(FlatStepRecord) : sizeof(StepRecord));
}

static int64_t bytes_promised(const Header *header) {
    const Fingerprint *system = &header->fingerprint;
    return (int64_t)sizeof *header + header->steps * record_bytes(header) +
           WORD * (system->nrhs + header->history_length + (system->nrhs + header->directions) * system->unknowns) +
           WORD;
}

/* After this, every count in the header agrees with the system and with the size of the file. */
static Status take_header(Reader *reader, Header *header) {
    const Fingerprint *found = &header->fingerprint, *wanted = &reader->file->fingerprint;
    const int64_t size = reader->ranges.size;
    TRY(take_common(reader, header, smaller(size, sizeof *header) / WORD));
    if (memcmp(header->magic, magic, sizeof magic) != 0)
        return refuse(reader, "this is not a Lamina checkpoint");
    if (header->version > VERSION)
        return refuse(reader, "this checkpoint has a later format than this release of Lamina reads");
    if (header->version < 1 || header->digest != digest_header(reader->checksum.job, header))
        return refuse(reader, "this checkpoint is damaged: its header does not match its checksum");
    if (found->rows != wanted->rows || found->unknowns != wanted->unknowns || found->matrix != wanted->matrix)
        return refuse(reader, "this checkpoint belongs to another matrix");
    if (found->nrhs != wanted->nrhs || found->rhs != wanted->rhs)
        return refuse(reader, "this checkpoint belongs to another right-hand side");
    if (!is_plausible(header, size) || bytes_promised(header) != size)
        return refuse(reader, "this checkpoint is damaged: its size is not what its header says");
    return LAMINA_OK;
}

static Status take_stage(Reader *reader, const Header *header, BatchState *stage) {
    const CheckpointFile *file = reader->file;
    Job *job = reader->ranges.job;
    *stage = (BatchState){.first = (int32_t)header->first,
                          .width = (int32_t)header->width,
                          .candidates.count = (int32_t)header->steps,
                          .running = (int32_t)header->running,
                          .first_iteration = header->first_iteration,
                          .history = {NULL, header->history_length, header->history_length}};
    FOR_EACH_CANDIDATE (candidate, &stage->candidates) {
        union {
            StepRecord nested;
            FlatStepRecord flat;
        } stored;
        TRY(take_common(reader, &stored, record_bytes(header) / WORD));
        const StepRecord record = header->version == 1 ? step_record_from_flat(&stored.flat) : stored.nested;
        *candidate = step_record_candidate(&record);
    }
    TRY(take_common(reader, file->iterations, file->fingerprint.nrhs));
    for (int64_t c = 0; c < file->fingerprint.nrhs; c++)
        if (!is_within(file->iterations[c], 0, INT64_MAX / 4))
            return refuse(reader, "this checkpoint is damaged: it holds an impossible count of iterations");
    TRY(job_agree(job, ALLOCATE(&job->error, stage->history.values, header->history_length)));
    return take_common(reader, stage->history.values, header->history_length);
}

static Status take_everything(Reader *reader, BatchState *stage) {
    const CheckpointFile *file = reader->file;
    Job *job = reader->ranges.job;
    Header header = {0};
    TRY(take_header(reader, &header));
    TRY(take_stage(reader, &header, stage));
    for (int64_t c = 0; c < file->fingerprint.nrhs; c++)
        TRY(take_vector(reader, file->columns[c].x));
    if (header.directions > 0)
        TRY(job_agree(job, ALLOCATE(&job->error, stage->directions, header.directions * own_unknowns(file))));
    for (int64_t c = 0; c < header.directions; c++)
        TRY(take_vector(reader, stage->directions + c * own_unknowns(file)));
    uint64_t digest = 0;
    TRY(ranges_read_common(&reader->ranges, &digest, WORD));
    if (digest != digest_join(job, reader->checksum.own))
        return refuse(reader, "this checkpoint is damaged: its contents do not match its checksum");
    return LAMINA_OK;
}

Status checkpoint_file_load(CheckpointFile *file, BatchState *stage, bool *exists) {
    Reader reader = {.file = file, .checksum = {.job = file->solver->job}};
    Status status = ranges_open(file->solver->job, file->path, &reader.ranges);
    *exists = reader.ranges.size >= 0;
    if (status == LAMINA_OK && *exists)
        status = take_everything(&reader, stage);
    ranges_close(&reader.ranges);
    return status;
}
