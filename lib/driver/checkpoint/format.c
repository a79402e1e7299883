#include "driver/checkpoint/format.h"

#include "base/integer.h"
#include "base/text.h"
#include "driver/checkpoint/digest.h"

#include <string.h>

static const char *const state_names[] = {
    [STEP_UNTRIED] = "untried", [STEP_SET_ASIDE] = "set-aside", [STEP_RESUMED] = "resumed", [STEP_SPENT] = "spent"};

const double *checkpoint_in_file_order(const CheckpointFile *file, const double *own) {
    if (file->solver->renumbering == NULL)
        return own;
    renumbering_undo(file->solver->renumbering, own, file->scratch);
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

StepRecord step_record_of(const PlanEntry *entry) {
    StepRecord record = {.restart = entry->step.restart, .forecast = entry->forecast};
    text_format(record.method, NAME_BYTES, "%s", method_name(entry->step.method));
    text_format(record.pc, NAME_BYTES, "%s", preconditioner_name(entry->step.pc));
    text_format(record.state, NAME_BYTES, "%s", state_names[entry->state]);
    return record;
}

static bool is_named(const char field[NAME_BYTES], const char *name) {
    return strncmp(field, name, NAME_BYTES) == 0;
}

/* A step that this release does not know matches none of a plan, which has no METHOD_AUTO. */
PlanEntry step_record_entry(const StepRecord *record) {
    PlanEntry entry = {.step.restart = (int32_t)clamp(record->restart, 0, MAX_RESTART), .forecast = record->forecast};
    for (Method method = METHOD_AUTO; method <= METHOD_PETSC; method++)
        entry.step.method = is_named(record->method, method_name(method)) ? method : entry.step.method;
    for (PreconditionerKind pc = PC_AUTO; pc <= PC_AMG; pc++)
        entry.step.pc = is_named(record->pc, preconditioner_name(pc)) ? pc : entry.step.pc;
    for (StepState state = STEP_UNTRIED; state <= STEP_SPENT; state++)
        entry.state = is_named(record->state, state_names[state]) ? state : entry.state;
    return entry;
}
