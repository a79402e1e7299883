#include "io/write/ending.h"

#include <string.h>
#include <strings.h>

#define CURE "end it in .mtx, .mtx.gz, .mtx.bz2, .mtx.xz, .mtx.zst or .petsc"

/* Higher levels of gzip and xz take several times as long on digits, and save a few percent. */
static const struct {
    const char *suffix;
    Compression compression;
} compressions[] = {
    {".gz", {"gzip", "compression-level=3,!timestamp"}},
    {".bz2", {"bzip2", "compression-level=9"}},
    {".xz", {"xz", "compression-level=1"}},
    {".zst", {"zstd", "compression-level=3"}},
};

static const char *const suffixes[] = {[WRITTEN_MARKET] = ".mtx", [WRITTEN_PETSC] = ".petsc", [WRITTEN_NPY] = ".npy",
                                       [WRITTEN_MAT] = ".mat",    [WRITTEN_CSV] = ".csv",     [WRITTEN_TEXT] = ".txt"};

/* The programs that open such files could not read Matrix Market text. */
static const char *const unwritten[] = {
    ".npz",  ".pkl",  ".pickle", ".pt",   ".safetensors", ".jld",  ".jld2", ".rds",     ".rdata", ".bin",     ".raw",
    ".h5",   ".hdf",  ".hdf5",   ".nc",   ".zarr",        ".bp",   ".fits", ".parquet", ".arrow", ".feather", ".tsv",
    ".xls",  ".xlsx", ".ods",    ".json", ".xml",         ".yaml", ".yml",  ".html",    ".pdf",   ".png",     ".svg",
    ".vtk",  ".vtu",  ".vti",    ".vtp",  ".vtr",         ".vts",  ".pvtu", ".xdmf",    ".xmf",   ".exo",     ".cgns",
    ".msh",  ".hb",   ".rb",     ".rua",  ".rsa",         ".rra",  ".cua",  ".csa",     ".zip",   ".tar",     ".tgz",
    ".tbz2", ".txz",  ".7z",     ".rar",  ".lz",          ".lz4",  ".lzma", ".zstd",    ".gzip",  ".bzip2"};

/* Whether the first `length` bytes of `path` end in `suffix`. */
static bool ends_in(const char *path, size_t length, const char *suffix) {
    return length >= strlen(suffix) && strncasecmp(path + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

/* Returns the length of the name without the suffix of its compression. */
static size_t read_ending(const char *path, Ending *ending) {
    const size_t whole = strlen(path);
    size_t length = whole;
    *ending = (Ending){0};
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        if (ends_in(path, whole, compressions[i].suffix)) {
            ending->compression = compressions[i].compression;
            length = whole - strlen(compressions[i].suffix);
        }
    }
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (ends_in(path, length, suffixes[i]))
            ending->format = (Written)i;
    return length;
}

static Status check_ending(Error *error, const char *path, const char *cure, Ending *ending) {
    const size_t length = read_ending(path, ending);
    const bool is_binary =
        ending->format == WRITTEN_PETSC || ending->format == WRITTEN_NPY || ending->format == WRITTEN_MAT;
    const bool is_packed = is_binary && ending->compression.filter != NULL;
    const char *format = is_packed ? suffixes[ending->format] : NULL;
    for (size_t i = 0; i < COUNT_OF(unwritten); i++)
        if (ends_in(path, length, unwritten[i]))
            format = unwritten[i];
    if (format != NULL)
        return FAIL(error, LAMINA_BAD_INPUT, "%s: the name asks for a %s%s file, which Lamina does not write; %s", path,
                    is_packed ? "compressed " : "", format, cure);
    return LAMINA_OK;
}

Status ending_for_vector(Error *error, const char *path, Ending *ending) {
    return check_ending(error, path, "end it in .mtx, .npy, .mat, .csv, .txt or .petsc", ending);
}

Status ending_for_matrix(Error *error, const char *path, Ending *ending) {
    TRY(check_ending(error, path, CURE, ending));
    if (ending->format == WRITTEN_PETSC || ends_in(path, read_ending(path, ending), ".mtx"))
        return LAMINA_OK;
    return FAIL(error, LAMINA_BAD_INPUT, "%s: %s; " CURE, path,
                ending->format != WRITTEN_MARKET ? "only a vector is written in this format"
                                                 : "the name does not say which format to write");
}
