/* Rank 0 holds a variable as matio gives it, and the other ranks fetch their shares from there. */
#include "io/matlab/matlab.h"

#include "base/memory.h"
#include "base/module.h"
#include "io/matlab/frames.h"
#include "io/matlab/matio/module.h"
#include "io/read/workspace.h"

static const ModuleRequest matio = {"matio", "lamina_mat_reader", MAT_READER_VERSION, {"libmatio-dev", "matio"}};

typedef struct MatlabFile {
    Job *job;
    Input *input;
    const MatReader *reader; /* on rank 0 */
    MatFile *file;           /* on rank 0 */
    Store store[MAT_ARRAYS];
    Workspace workspace;
} MatlabFile;

static Status blame(const MatlabFile *matlab, const char *fault) {
    if (fault == NULL)
        return LAMINA_OK;
    return FAIL(&matlab->job->error, LAMINA_BAD_INPUT,
                "%s: this MATLAB file cannot be read (%s); save the system again, by itself", matlab->input->path,
                fault);
}

static Status open_file(MatlabFile *matlab) {
    Error *error = &matlab->job->error;
    Input *input = matlab->input;
    if (!input->stream.plain)
        return FAIL(error, LAMINA_BAD_INPUT, "%s: a MATLAB file is read only as a plain file; unpack it, and name that",
                    input->path);
    char reason[LAMINA_MESSAGE_SIZE / 2];
    matlab->reader = module_load(&matio, reason, sizeof reason);
    if (matlab->reader == NULL)
        return FAIL(error, LAMINA_UNAVAILABLE, "%s: the reader of MATLAB's files: %s", input->path, reason);
    TRY(matlab_check_frames(error, &input->stream));
    return blame(
        matlab, matlab->reader->open(input->path, &matlab->file, matlab->workspace.variable, &matlab->workspace.count));
}

static Status unpack(void *context, int32_t index, Packed *packed) {
    MatlabFile *matlab = context;
    Job *job = matlab->job;
    const Variable *variable = &matlab->workspace.variable[index];
    MatArray loaded[MAT_ARRAYS] = {0};
    TRY(job_agree(job, blame(matlab, job->rank == 0 ? matlab->reader->load(matlab->file, variable, loaded) : NULL)));
    MPI_Bcast(loaded, sizeof loaded, MPI_BYTE, 0, job->comm);
    *packed = (Packed){.scheme = variable->is_sparse ? SCHEME_COMPRESSED : SCHEME_DENSE,
                       .by_columns = true,
                       .rows = variable->rows,
                       .columns = variable->columns};
    BinaryArray *const arrays[MAT_ARRAYS] = {&packed->values, &packed->imaginary, &packed->major, &packed->minor};
    for (int k = 0; k < MAT_ARRAYS; k++) {
        matlab->store[k] = (Store){.job = job, .input = matlab->input, .on_first_rank = true, .whole = loaded[k].data};
        if (loaded[k].count >= 0)
            *arrays[k] = (BinaryArray){&matlab->store[k], 0, loaded[k].count, loaded[k].element};
    }
    return LAMINA_OK;
}

static Status read_file(MatlabFile *matlab, Reading *reading) {
    Job *job = matlab->job;
    Workspace *workspace = &matlab->workspace;
    TRY(job_agree(job, job->rank == 0 ? open_file(matlab) : LAMINA_OK));
    MPI_Bcast(&workspace->count, 1, MPI_INT32_T, 0, job->comm);
    MPI_Bcast(workspace->variable, workspace->count * (int)sizeof(Variable), MPI_BYTE, 0, job->comm);
    reading->info.format = "MATLAB";
    return workspace_read(reading, workspace);
}

Status matlab_read(Reading *reading, Input *input) {
    MatlabFile matlab = {
        .job = reading->job, .input = input, .workspace = {.path = input->path, .unpack = unpack, .context = &matlab}};
    const Status status = read_file(&matlab, reading);
    if (matlab.reader != NULL)
        matlab.reader->close(matlab.file);
    return status;
}
