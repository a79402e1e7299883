/* What reading and writing a checkpoint share. */
#ifndef LAMINA_DRIVER_CHECKPOINT_FORMAT_H
#define LAMINA_DRIVER_CHECKPOINT_FORMAT_H

#include "driver/checkpoint/contents.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a checkpoint's words are written as they lie in memory");

enum { VERSION = 2, WORD = 8, NAME_BYTES = 16 };

static const char magic[WORD] = {'L', 'A', 'M', 'I', 'N', 'A', 'C', 'K'};

typedef struct Header {
    char magic[WORD];
    int64_t version;
    Fingerprint fingerprint;
    int64_t first;
    int64_t width;
    int64_t directions;
    int64_t steps;
    int64_t running;
    int64_t first_iteration;
    int64_t history_length;
    uint64_t digest; /* of the words above */
} Header;

/* A candidate. Text, because the numbers of enumerations may change between releases. */
typedef struct StepRecord {
    OpSpec spec;
    char state[NAME_BYTES];
    double forecast;
} StepRecord;

_Static_assert(sizeof(StepRecord) == 1048, "docs/checkpoints.md gives its size");

/* The same in format 1. */
typedef struct FlatStepRecord {
    char method[NAME_BYTES];
    char pc[NAME_BYTES];
    char state[NAME_BYTES];
    int64_t restart;
    double forecast;
} FlatStepRecord;

StepRecord step_record_of(const Candidate *candidate);
StepRecord step_record_from_flat(const FlatStepRecord *flat);
Candidate step_record_candidate(const StepRecord *record);

uint64_t digest_fingerprint(const Job *job, const Fingerprint *fingerprint);
uint64_t digest_header(const Job *job, const Header *header);

/* The digest of a file so far. */
typedef struct Checksum {
    const Job *job;
    int64_t place; /* in words */
    uint64_t own;
} Checksum;

/* Words that every rank holds, and a vector of which each holds its part. */
void checksum_common(Checksum *checksum, const void *words, int64_t count);
void checksum_vector(Checksum *checksum, const double *values, const Layout *layout);

static inline const Layout *unknowns_in_file(const CheckpointFile *file) {
    return &file->solver->system.given->matrix->columns;
}

static inline int64_t own_unknowns(const CheckpointFile *file) {
    return file->solver->system.host->matrix->columns.count;
}

/* Collective. It lasts until the next call. */
const double *checkpoint_in_file_order(const CheckpointFile *file, const double *own);

#endif
