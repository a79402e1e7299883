/* The readers of matrices. The program's name says which kind of file it keeps to. */
#include "harness.h"

#include "base/text.h"
#include "io/boeing/boeing.h"
#include "io/hypre/hypre.h"
#include "io/matlab/frames.h"
#include "io/matlab/version_4.h"
#include "io/read/array.h"
#include "io/read/shape.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

enum { TAR_BLOCK = 512, TAR_SUM = 148, TAR_SUM_BYTES = 8, TAR_MAGIC = 257 };

typedef enum Kind {
    KIND_MARKET,
    KIND_BOEING,
    KIND_PETSC,
    KIND_TAR,
    KIND_COMPRESSED,
    KIND_TRIPLETS,
    KIND_HYPRE,
    KIND_NUMPY,
    KIND_MATLAB,
    KIND_COUNT
} Kind;

static Kind wanted;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names for a wrapped function */
__typeof__(shape_check_matrix) __real_shape_check_matrix, __wrap_shape_check_matrix;

/* A few bytes may declare millions of empty rows, which are legal and take a second. */
Status __wrap_shape_check_matrix(Error *error, const char *path, const Shape *shape) {
    enum { LONGEST_SIDE = 1 << 13, ENTRIES_TO_LIE_ABOUT = 1 << 20 };
    TRY(__real_shape_check_matrix(error, path, shape));
    if ((shape->rows > LONGEST_SIDE || shape->columns > LONGEST_SIDE) && shape->entries < ENTRIES_TO_LIE_ABOUT)
        return FAIL(error, LAMINA_BAD_INPUT, "%s: too slow to fuzz", path);
    return LAMINA_OK;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

#define BEARS(offset, text)                                                                                            \
    (size >= (offset) + sizeof(text) - 1 && memcmp(data + (offset), text, sizeof(text) - 1) == 0)

/* Every input is of some kind, so the targets together leave none out. */
static Kind kind_of(const uint8_t *data, size_t size) {
    if (BEARS(0, "\x1f\x8b") || BEARS(0, "BZh") || BEARS(0, "\xfd\x37zXZ") || BEARS(0, "\x28\xb5\x2f\xfd"))
        return KIND_COMPRESSED;
    if (BEARS(TAR_MAGIC, "ustar"))
        return KIND_TAR;
    const Stream stream = {.path = "", .window = {(const char *)data, (const char *)data + size}};
    if (BEARS(0, "PK") || BEARS(0, "\x93NUMPY"))
        return KIND_NUMPY;
    if (matlab_begins(stream.window) || matlab_4_begins(stream.window))
        return KIND_MATLAB;
    if (hypre_begins(&stream, -1))
        return KIND_HYPRE;
    if (size > 0 && data[0] == 0)
        return KIND_PETSC;
    size_t first = BEARS(0, "\xef\xbb\xbf") ? 3 : 0;
    while (first < size && data[first] <= ' ')
        first++;
    return BEARS(first, "%") ? KIND_MARKET : boeing_begins(stream.window) ? KIND_BOEING : KIND_TRIPLETS;
}

/* Else no changed header would get past libarchive. */
static void seal_tar_headers(uint8_t *data, size_t size) {
    for (size_t at = 0; at + TAR_BLOCK <= size; at += TAR_BLOCK) {
        if (!BEARS(at + TAR_MAGIC, "ustar"))
            continue;
        unsigned sum = 0;
        memset(data + at + TAR_SUM, ' ', TAR_SUM_BYTES);
        for (size_t i = 0; i < TAR_BLOCK; i++)
            sum += data[at + i];
        text_format((char *)data + at + TAR_SUM, TAR_SUM_BYTES, "%06o", sum);
    }
}

/* The same for the checksums of a zip archive's stored members. */
static void seal_zip_members(uint8_t *data, size_t size) {
    enum { SUM = 14, BYTES = 18, NAME_BYTES = 26, HEADER = 30 };
    for (size_t at = 0; at + HEADER <= size && BEARS(at, "PK\x03\x04");) {
        const size_t bytes = element_bits((Element){ELEMENT_UNSIGNED, 4, false}, (const char *)data + at + BYTES);
        const size_t begin = at + HEADER + data[at + NAME_BYTES];
        if (begin + bytes > size)
            return;
        const uLong sum = crc32(0, data + begin, (uInt)bytes);
        for (size_t i = 0; i < 4; i++)
            data[at + SUM + i] = (uint8_t)(sum >> 8 * i);
        at = begin + bytes;
    }
}

static void check_matrix(const DistMatrix *matrix, const lamina_matrix_info *info) {
    const Csr *csr = &matrix->local;
    const int64_t block_size = dist_matrix_rows_per_unknown(matrix);
    INSIST(info->format != NULL && info->field != NULL && info->symmetry != NULL && info->duplicates >= 0);
    INSIST(csr->rows == block_size * info->rows && csr->rows == matrix->rows.count);
    INSIST(csr->columns == block_size * info->columns && csr->columns == csr->owned_columns);
    INSIST(csr->row_begin[0] == 0 && csr_nonzeros(csr) == block_size * block_size * info->entries);
    for (int32_t row = 0; row < csr->rows; row++) {
        INSIST(csr->row_begin[row] <= csr->row_begin[row + 1]);
        int32_t last = -1;
        FOR_EACH_ENTRY (entry, csr, row) {
            INSIST(csr->column[entry] > last && csr->column[entry] < csr->columns && isfinite(csr->value[entry]));
            last = csr->column[entry];
        }
    }
}

static void check_included(const Included *included, bool announced) {
    INSIST(announced || included->vector.values == NULL);
    if (included->vector.values != NULL)
        fuzz_check_vector(&included->vector);
    else if (announced)
        fuzz_check_message(included->misfit.message);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) { /* NOLINT(readability-non-const-parameter): libFuzzer's */
    static const char *const names[KIND_COUNT] = {"fuzz_market", "fuzz_boeing",     "fuzz_petsc",
                                                  "fuzz_tar",    "fuzz_compressed", "fuzz_triplets",
                                                  "fuzz_hypre",  "fuzz_numpy",      "fuzz_matlab"};
    INSIST(*argc > 0);
    while (wanted < KIND_COUNT && strcmp(basename((*argv)[0]), names[wanted]) != 0)
        wanted++;
    INSIST(wanted < KIND_COUNT);
    fuzz_start();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (kind_of(data, size) != wanted)
        return 0;
    uint8_t *file = fuzz_copy(data, size);
    if (wanted == KIND_TAR)
        seal_tar_headers(file, size);
    if (wanted == KIND_NUMPY)
        seal_zip_members(file, size);
    fuzz_write(file, size);
    free(file);

    DistMatrix matrix;
    lamina_matrix_info info;
    Inclusions inclusions;
    if (fuzz_accepted(io_load_matrix(fuzz.job, fuzz.path, NULL, NULL, &matrix, &info, &inclusions))) {
        check_matrix(&matrix, &info);
        check_included(&inclusions.rhs, info.has_rhs);
        check_included(&inclusions.guess, info.has_guess);
    }
    inclusions_destroy(&inclusions);
    dist_matrix_destroy(&matrix);
    return 0;
}
