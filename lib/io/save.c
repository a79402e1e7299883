/* Hands a matrix or a vector to the writer that its file's name asks for. */
#include "io/save.h"

#include "io/market/write.h"
#include "io/petsc/write.h"
#include "io/write/binary.h"
#include "io/write/ending.h"

Status io_name_format(Job *job, const char *path, bool *is_petsc) {
    Ending ending;
    TRY(job_agree(job, ending_for_matrix(&job->error, path, &ending)));
    *is_petsc = ending.format == WRITTEN_PETSC;
    return LAMINA_OK;
}

Status io_check_vector_output(Job *job, const char *path) {
    Ending ending;
    TRY(job_agree(job, ending_for_vector(&job->error, path, &ending)));
    return io_check_output(job, path);
}

static Status check_system(Error *error, const char *path, const SavedSystem *system, Ending *ending) {
    TRY(ending_for_matrix(error, path, ending));
    if (system->index_bits != 0 && system->index_bits != 32 && system->index_bits != 64)
        return FAIL(error, LAMINA_BAD_INPUT, "%s: indices have 32 or 64 bits", path);
    if (ending->format != WRITTEN_PETSC && (system->index_bits != 0 || system->rhs != NULL || system->guess != NULL))
        return FAIL(error, LAMINA_BAD_INPUT, "%s: only a .petsc file holds vectors or has a width of indices", path);
    if (system->rhs == NULL && system->guess != NULL)
        return FAIL(error, LAMINA_BAD_INPUT, "%s: a guess can only follow a right-hand side; give both", path);
    if ((system->rhs != NULL && system->rhs->layout != &system->matrix->rows) ||
        (system->guess != NULL && system->guess->layout != &system->matrix->columns))
        return FAIL(error, LAMINA_BAD_INPUT, "%s: the vectors must be a right-hand side and a solution of this matrix",
                    path);
    return LAMINA_OK;
}

Status io_save_system(Job *job, const char *path, const SavedSystem *system) {
    Ending ending;
    TRY(job_agree(job, check_system(&job->error, path, system, &ending)));
    return ending.format == WRITTEN_PETSC ? petsc_write(job, (Destination){.path = path}, system)
                                          : market_write_coordinates(job, path, ending.compression, system->matrix);
}

Status io_save_vector(Job *job, Destination destination, const char *name, const DistVector *vector) {
    Ending ending;
    TRY(job_agree(job, ending_for_vector(&job->error, destination.path, &ending)));
    switch (ending.format) {
    case WRITTEN_PETSC:
        return petsc_write(job, destination, &(SavedSystem){.rhs = vector});
    case WRITTEN_NPY:
        return binary_write_npy(job, destination, vector);
    case WRITTEN_MAT:
        return binary_write_mat(job, destination, name, vector);
    case WRITTEN_CSV:
    case WRITTEN_TEXT:
        return market_write_table(job, destination, ending.compression, ending.format == WRITTEN_CSV ? ',' : ' ',
                                  vector);
    default:
        return market_write_array(job, destination, ending.compression, vector);
    }
}
