/* An archive is read in one pass, and all ranks hold equal shares of its members until they are listed. */
#include "io/numpy/numpy.h"

#include "base/memory.h"
#include "base/text.h"
#include "io/numpy/npy.h"
#include "io/read/workspace.h"

typedef struct NpzMember {
    char name[64];
    Store store;
    Npy npy;
} NpzMember;

typedef struct Archive {
    Job *job;
    Input *input;
    int32_t count;
    NpzMember member[MOST_VARIABLES];
    Workspace workspace;
} Archive;

static Status add_member(Archive *archive, const char *name, const char *path) {
    if (archive->count == MOST_VARIABLES)
        return FAIL(&archive->job->error, LAMINA_BAD_INPUT,
                    "%s: the arrays are past the limit of %d; save the system by itself", archive->input->path,
                    MOST_VARIABLES);
    NpzMember *member = &archive->member[archive->count++];
    text_format(member->name, sizeof member->name, "%s", name);
    member->store = (Store){.job = archive->job, .input = archive->input};
    return npy_open(&member->store, path, &member->npy);
}

/* On rank 0: stops at the next .npy member, and gives its name without that ending; or an empty one at the end. */
static Status find_member(Error *error, Stream *stream, bool at_unread, char *name, size_t size) {
    static const char ending[] = ".npy";
    for (name[0] = '\0'; name[0] == '\0'; at_unread = false) {
        if (!at_unread)
            TRY(stream_next_member(error, stream));
        if (stream->member == NULL)
            break;
        const int length = (int)strlen(stream->member) - (int)strlen(ending);
        if (length > 0 && strcmp(stream->member + length, ending) == 0)
            text_format(name, size, "%.*s", length, stream->member);
    }
    return LAMINA_OK;
}

static Status read_members(Archive *archive) {
    Job *job = archive->job;
    Input *input = archive->input;
    for (;;) {
        char name[sizeof archive->member->name] = "", path[LAMINA_MESSAGE_SIZE / 2];
        TRY(job_agree(job, job->rank == 0
                               ? find_member(&job->error, &input->stream, archive->count == 0, name, sizeof name)
                               : LAMINA_OK));
        MPI_Bcast(name, sizeof name, MPI_CHAR, 0, job->comm);
        if (name[0] == '\0')
            break;
        text_format(path, sizeof path, "%s(%s)", input->path, name);
        TRY(add_member(archive, name, path));
    }
    if (archive->count > 0)
        return LAMINA_OK;
    return FAIL(&job->error, LAMINA_BAD_INPUT,
                "%s: this is a zip archive without NumPy arrays, as an .xlsx file is; unpack it, or save the data as "
                "CSV or Matrix Market",
                input->path);
}

static Status refuse_type(const Archive *archive, const NpzMember *member) {
    return FAIL(&archive->job->error, LAMINA_BAD_INPUT, "%s: %s has the type %s, which is not read; %s",
                archive->input->path, member->name, member->npy.type,
                strcmp(member->npy.type, "|O") == 0 ? "save a sparse matrix with scipy.sparse.save_npz"
                                                    : "save it as float64 or complex128");
}

static const NpzMember *find(const Archive *archive, const char *name) {
    for (const NpzMember *member = archive->member; member < archive->member + archive->count; member++)
        if (strcmp(member->name, name) == 0)
            return member;
    return NULL;
}

/* One of the arrays of a sparse matrix. */
static Status need(const Archive *archive, const char *name, const Npy **npy) {
    const NpzMember *member = find(archive, name);
    if (member == NULL)
        return FAIL(&archive->job->error, LAMINA_BAD_INPUT,
                    "%s: the sparse matrix lacks its array \"%s\"; save it with scipy.sparse.save_npz",
                    archive->input->path, name);
    *npy = &member->npy;
    return member->npy.array.store != NULL ? LAMINA_OK : refuse_type(archive, member);
}

static Status need_array(const Archive *archive, const char *name, BinaryArray *array) {
    const Npy *npy = NULL;
    TRY(need(archive, name, &npy));
    *array = npy->array;
    return LAMINA_OK;
}

/* A sparse array of one dimension is stored as a row. */
static Status read_sizes(const Archive *archive, Packed *packed) {
    BinaryArray shape;
    int64_t size[2] = {1, -1};
    TRY(need_array(archive, "shape", &shape));
    if (element_is_integer(shape.element) && shape.count >= 1 && shape.count <= 2)
        TRY(array_read_integers(&shape, 0, shape.count, size + 2 - shape.count));
    if (size[0] < 0 || size[1] < 0 || size[0] > SIZE_LIMIT || size[1] > SIZE_LIMIT)
        return FAIL(&archive->job->error, LAMINA_BAD_INPUT,
                    "%s: the shape is not that of a matrix, with two sizes from 0 to 2^60; save a matrix",
                    archive->input->path);
    packed->rows = size[0];
    packed->columns = size[1];
    return LAMINA_OK;
}

/* Arrays that were saved one by one have none. */
static const char *format_of(const Archive *archive) {
    const NpzMember *format = find(archive, "format");
    if (format != NULL)
        return format->npy.text;
    if (find(archive, "indptr") == NULL)
        return "coo";
    job_log(archive->job, LAMINA_LOG_WARNING,
            "%s: no format is given, so this is taken as CSR; if it is CSC, save it with scipy.sparse.save_npz",
            archive->input->path);
    return "csr";
}

/* `values` is the member "data". */
static Status describe_indices(const Archive *archive, const Npy *values, Packed *packed) {
    const char *format = format_of(archive);
    const bool in_blocks = strcmp(format, "bsr") == 0 && values->dimensions == 3;
    if (values->by_columns && values->dimensions > 2)
        return FAIL(&archive->job->error, LAMINA_BAD_INPUT,
                    "%s: the blocks are in Fortran's order; save the matrix as csr", archive->input->path);
    if (strcmp(format, "coo") == 0) {
        packed->scheme = SCHEME_COO;
        TRY(need_array(archive, "row", &packed->major));
        return need_array(archive, "col", &packed->minor);
    }
    if (strcmp(format, "dia") == 0) {
        packed->scheme = SCHEME_DIAGONALS;
        packed->interleaved = values->by_columns;
        return need_array(archive, "offsets", &packed->major);
    }
    if (strcmp(format, "csr") != 0 && strcmp(format, "csc") != 0 && !in_blocks)
        return FAIL(&archive->job->error, LAMINA_BAD_INPUT,
                    "%s: the sparse format \"%s\" is not read; save it as csr, csc, coo, bsr or dia",
                    archive->input->path, format);
    packed->scheme = SCHEME_COMPRESSED;
    packed->by_columns = strcmp(format, "csc") == 0;
    if (in_blocks)
        memcpy(packed->block, values->size + 1, sizeof packed->block);
    TRY(need_array(archive, "indptr", &packed->major));
    return need_array(archive, "indices", &packed->minor);
}

static Status add_sparse(Archive *archive) {
    const Npy *values = NULL;
    TRY(need(archive, "data", &values));
    Packed packed = {.values = values->array};
    TRY(read_sizes(archive, &packed));
    TRY(describe_indices(archive, values, &packed));
    return workspace_add(&archive->job->error, &archive->workspace, "A", packed);
}

/* Beside a sparse matrix, only b is a variable of its own. */
static Status add_dense(Archive *archive, bool has_sparse) {
    const NpzMember *unread = NULL;
    for (const NpzMember *member = archive->member; member < archive->member + archive->count; member++) {
        const Npy *npy = &member->npy;
        const bool is_named = strcmp(member->name, "b") == 0 || strcmp(member->name, "A") == 0;
        if (has_sparse && strcmp(member->name, "b") != 0)
            continue;
        if (npy->array.store == NULL && is_named)
            return refuse_type(archive, member);
        if (npy->array.store == NULL)
            unread = member;
        else if (npy->dimensions <= 2)
            TRY(workspace_add(&archive->job->error, &archive->workspace, member->name,
                              (Packed){.by_columns = npy->by_columns,
                                       .rows = npy->dimensions > 0 ? npy->size[0] : 1,
                                       .columns = npy->dimensions > 1 ? npy->size[1] : 1,
                                       .values = npy->array}));
    }
    return archive->workspace.count == 0 && unread != NULL ? refuse_type(archive, unread) : LAMINA_OK;
}

static Status read_archive(Archive *archive, Reading *reading) {
    const Input *input = archive->input;
    TRY(input->is_zip ? read_members(archive) : add_member(archive, "the array", input->path));
    const bool has_sparse =
        find(archive, "data") != NULL &&
        (find(archive, "format") != NULL || find(archive, "indptr") != NULL || find(archive, "row") != NULL);
    if (has_sparse)
        TRY(add_sparse(archive));
    TRY(add_dense(archive, has_sparse));
    reading->info.format = has_sparse ? "SciPy" : "NumPy";
    return workspace_read(reading, &archive->workspace);
}

Status numpy_read(Reading *reading, Input *input) {
    Job *job = reading->job;
    Archive *archive = NULL;
    Status status = job_agree(job, ALLOCATE_ZEROED(&job->error, archive, 1));
    if (status == LAMINA_OK) {
        archive->job = job;
        archive->input = input;
        archive->workspace.path = input->path;
        status = read_archive(archive, reading);
        for (int32_t index = 0; index < archive->count; index++)
            store_destroy(&archive->member[index].store);
    }
    free(archive);
    return status;
}
