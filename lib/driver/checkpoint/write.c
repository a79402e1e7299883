#include "driver/checkpoint/file.h"

#include "driver/checkpoint/digest.h"
#include "driver/checkpoint/format.h"
#include "io/output.h"

#include <string.h>

enum { PART_HEADER, PART_STEPS, PART_ITERATIONS, PART_HISTORY, PARTS };

typedef struct Writer {
    const CheckpointFile *file;
    const BatchState *stage;
    const double *iterates;
    Header header;
    StepRecord steps[MAX_CANDIDATES];
    Checksum checksum;
    uint64_t digest;
    Slice parts[PARTS];
} Writer;

static Slice slice_of_words(const void *words, int64_t count) {
    return count > 0 ? (Slice){words, (const char *)words + count * WORD} : (Slice){0};
}

static void put_common(Writer *writer, int part, const void *words, int64_t count) {
    checksum_common(&writer->checksum, words, count);
    writer->parts[part] = slice_of_words(words, writer->checksum.job->rank == 0 ? count : 0);
}

/* Each x, and then each direction. */
static const double *vector_to_write(const Writer *writer, int64_t index) {
    const Header *header = &writer->header;
    const int64_t length = own_unknowns(writer->file);
    if (index >= header->fingerprint.nrhs)
        return writer->stage->directions + (index - header->fingerprint.nrhs) * length;
    if (writer->iterates != NULL && index >= header->first && index < header->first + header->width)
        return writer->iterates + (index - header->first) * length;
    return writer->file->columns[index].x;
}

static const Slice *next_section(const void *context, int32_t index) {
    Writer *writer = *(Writer *const *)context;
    const Header *header = &writer->header;
    memset(writer->parts, 0, sizeof writer->parts);
    if (index == 0) {
        put_common(writer, PART_HEADER, header, sizeof *header / WORD);
        put_common(writer, PART_STEPS, writer->steps, header->steps * (int64_t)(sizeof(StepRecord) / WORD));
        put_common(writer, PART_ITERATIONS, writer->file->iterations, header->fingerprint.nrhs);
        put_common(writer, PART_HISTORY, writer->stage->history.values, header->history_length);
    } else if (index <= header->fingerprint.nrhs + header->directions) {
        const double *values = checkpoint_in_file_order(writer->file, vector_to_write(writer, index - 1));
        checksum_vector(&writer->checksum, values, unknowns_in_file(writer->file));
        writer->parts[0] = slice_of_words(values, unknowns_in_file(writer->file)->count);
    } else {
        writer->digest = digest_join(writer->checksum.job, writer->checksum.own);
        put_common(writer, 0, &writer->digest, 1);
    }
    return writer->parts;
}

Status checkpoint_file_save(const CheckpointFile *file, const BatchState *stage, const double *iterates) {
    Job *job = file->solver->job;
    Writer writer = {.file = file,
                     .stage = stage,
                     .iterates = iterates,
                     .header = {.version = VERSION,
                                .fingerprint = file->fingerprint,
                                .first = stage->first,
                                .width = stage->width,
                                .directions = stage->directions != NULL ? stage->width : 0,
                                .steps = stage->candidates.count,
                                .running = stage->running,
                                .first_iteration = stage->first_iteration,
                                .history_length = stage->history.length},
                     .checksum = {.job = job}};
    MPI_Bcast(&writer.header.history_length, 1, MPI_INT64_T, 0, job->comm); /* a rank may have lost some of its own */
    memcpy(writer.header.magic, magic, sizeof magic);
    writer.header.digest = digest_header(job, &writer.header);
    for (int32_t i = 0; i < stage->candidates.count; i++)
        writer.steps[i] = step_record_of(&stage->candidates.items[i]);
    const int32_t vectors = (int32_t)(file->fingerprint.nrhs + writer.header.directions);
    return output_save_sections(job, (Destination){.path = file->path},
                                &(Contents){next_section, &(Writer *){&writer}, vectors + 2, PARTS});
}
