#include "driver/checkpoint/format.h"

#include "base/integer.h"
#include "base/text.h"
#include "driver/checkpoint/digest.h"

#include <string.h>

static const char *const state_names[] = {[CANDIDATE_UNTRIED] = "untried",
                                          [CANDIDATE_SET_ASIDE] = "set-aside",
                                          [CANDIDATE_RESUMED] = "resumed",
                                          [CANDIDATE_SPENT] = "spent"};

const double *checkpoint_in_file_order(const CheckpointFile *file, const double *own) {
    if (file->solver->system.renumbering == NULL)
        return own;
    renumbering_undo(file->solver->system.renumbering, own, file->scratch);
    return file->scratch;
}

uint64_t digest_fingerprint(const Job *job, const Fingerprint *fingerprint) {
    return digest_words(job, fingerprint, sizeof *fingerprint / WORD, 0);
}

uint64_t digest_header(const Job *job, const Header *header) {
    return digest_words(job, header, offsetof(Header, digest) / WORD, 0);
}

void checksum_common(Checksum *checksum, const void *words, int64_t count) {
    if (checksum->job->rank == 0)
        checksum->own += digest_words(checksum->job, words, count, checksum->place);
    checksum->place += count;
}

void checksum_vector(Checksum *checksum, const double *values, const Layout *layout) {
    checksum->own += digest_words(checksum->job, values, layout->count, checksum->place + layout->first);
    checksum->place += layout->total;
}

StepRecord step_record_of(const Candidate *candidate) {
    StepRecord record = {.spec = candidate->spec, .forecast = candidate->forecast};
    text_format(record.state, NAME_BYTES, "%s", state_names[candidate->state]);
    return record;
}

StepRecord step_record_from_flat(const FlatStepRecord *flat) {
    StepRecord record = {.forecast = flat->forecast};
    SpecValue value;
    memcpy(record.state, flat->state, NAME_BYTES);
    text_format(value.text, sizeof value.text, "%.*s", NAME_BYTES, flat->method);
    (void)spec_set(&record.spec, "method", value.text);
    text_format(value.text, sizeof value.text, "%.*s", NAME_BYTES, flat->pc);
    (void)spec_set(&record.spec, "pc", strcmp(value.text, "auto") != 0 ? value.text : "");
    text_format(value.text, sizeof value.text, "%d", (int)clamp(flat->restart, 1, INT32_MAX));
    (void)spec_set(&record.spec, "restart", flat->restart > 0 ? value.text : "");
    return record;
}

/* One that this release does not know matches none of a solve's. */
Candidate step_record_candidate(const StepRecord *record) {
    Candidate candidate = {.forecast = record->forecast};
    text_format(candidate.spec.text, SPEC_SIZE, "%.*s", SPEC_SIZE - 1, record->spec.text);
    for (CandidateState state = CANDIDATE_UNTRIED; state <= CANDIDATE_SPENT; state++)
        candidate.state = strncmp(record->state, state_names[state], NAME_BYTES) == 0 ? state : candidate.state;
    return candidate;
}
