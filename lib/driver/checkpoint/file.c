#include "driver/checkpoint/file.h"

#include "base/memory.h"
#include "driver/checkpoint/digest.h"
#include "driver/checkpoint/format.h"
#include "io/output.h"

Status checkpoint_file_create(Solver *solver, const RhsPair *columns, int32_t count, CheckpointFile *file) {
    Job *job = solver->job;
    const DistMatrix *matrix = solver->system.given->matrix;
    const Layout *rows = &matrix->rows;
    *file = (CheckpointFile){.solver = solver, .path = solver->checkpointing.path, .columns = columns};
    TRY(io_check_output(job, file->path));
    TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, file->iterations, count)));
    TRY(job_agree(job, ALLOCATE(&job->error, file->scratch, solver->system.renumbering != NULL ? rows->count : 0)));
    uint64_t rhs = 0;
    for (int32_t c = 0; c < count; c++)
        rhs +=
            digest_words(job, checkpoint_in_file_order(file, columns[c].b), rows->count, c * rows->total + rows->first);
    file->fingerprint =
        (Fingerprint){rows->total, matrix->columns.total, count, digest_matrix(job, matrix), digest_join(job, rhs)};
    solver->last.checkpoint_system = digest_fingerprint(job, &file->fingerprint);
    return LAMINA_OK;
}

void checkpoint_file_destroy(CheckpointFile *file) {
    free(file->iterations);
    free(file->scratch);
}
