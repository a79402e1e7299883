/* A variable is five words, its name, and its real and then its imaginary parts, column by column. The first word's
 * decimal digits are the byte order, 0, the precision and the kind. A sparse matrix is a table of each entry's row,
 * column, real part and any imaginary part, whose last row has the sizes. */
#include "io/matlab/version_4.h"

#include "base/integer.h"
#include "base/text.h"
#include "io/matlab/frames.h"
#include "io/read/workspace.h"

enum { TYPE, ROWS, COLUMNS, IS_COMPLEX, NAME_BYTES, WORDS, NAME_AT = 4 * WORDS, LONGEST_NAME = 64 };
enum { KIND_DENSE, KIND_TEXT, KIND_SPARSE };

typedef struct VariableHeader {
    int64_t word[WORDS];
    Element element;
} VariableHeader;

typedef struct OldFile {
    Store store;
    Workspace workspace;
} OldFile;

static bool read_header(Slice start, VariableHeader *header) {
    static const Element precisions[] = {{ELEMENT_REAL, 8, false},     {ELEMENT_REAL, 4, false},
                                         {ELEMENT_SIGNED, 4, false},   {ELEMENT_SIGNED, 2, false},
                                         {ELEMENT_UNSIGNED, 2, false}, {ELEMENT_UNSIGNED, 1, false}};
    if (slice_length(start) <= NAME_AT)
        return false;
    Element unsigned_word = {ELEMENT_UNSIGNED, 4, false};
    unsigned_word.big_endian = element_bits(unsigned_word, start.begin) >= 1000;
    int64_t *word = header->word;
    for (int64_t k = 0; k < WORDS; k++)
        word[k] = (int64_t)element_bits(unsigned_word, start.begin + 4 * k);
    const int64_t precision = word[TYPE] / 10 - (unsigned_word.big_endian ? 100 : 0);
    const char initial = lower_case_of(start.begin[NAME_AT]);
    if (precision < 0 || precision >= (int64_t)COUNT_OF(precisions))
        return false;
    header->element = precisions[precision];
    header->element.big_endian = unsigned_word.big_endian;
    return word[TYPE] % 10 <= KIND_SPARSE && word[IS_COMPLEX] <= 1 && word[NAME_BYTES] >= 2 &&
           word[NAME_BYTES] <= LONGEST_NAME && initial >= 'a' && initial <= 'z' &&
           word[ROWS] <= COUNT_LIMIT / larger(word[COLUMNS], 1);
}

bool matlab_4_begins(Slice start) {
    VariableHeader header;
    return read_header(start, &header);
}

static Status fail_variable(const Store *store, int64_t offset) {
    return matlab_fail_variable(&store->job->error, store->input->path, offset);
}

/* So many values, from one of the table's. */
static BinaryArray stretch(BinaryArray table, int64_t first, int64_t count) {
    return (BinaryArray){table.store, table.offset + first * table.element.bytes, count, table.element};
}

static Status describe(BinaryArray table, const int64_t *word, int64_t offset, Packed *packed) {
    const int64_t rows = word[ROWS];
    if (word[TYPE] % 10 == KIND_DENSE) {
        *packed = (Packed){.by_columns = true, .rows = rows, .columns = word[COLUMNS], .values = table};
        packed->imaginary = word[IS_COMPLEX] != 0 ? stretch(table, table.count, table.count) : (BinaryArray){0};
        return LAMINA_OK;
    }
    if (rows < 1 || word[COLUMNS] < 3 || word[COLUMNS] > 4 || word[IS_COMPLEX] != 0)
        return fail_variable(table.store, offset);
    *packed = (Packed){.scheme = SCHEME_COO,
                       .major = stretch(table, 0, rows - 1),
                       .minor = stretch(table, rows, rows - 1),
                       .values = stretch(table, 2 * rows, rows - 1),
                       .imaginary = word[COLUMNS] == 4 ? stretch(table, 3 * rows, rows - 1) : (BinaryArray){0},
                       .base = {1, 1}};
    TRY(array_read_integers(&table, rows - 1, 1, &packed->rows));
    TRY(array_read_integers(&table, 2 * rows - 1, 1, &packed->columns));
    return packed->rows >= 0 && packed->columns >= 0 ? LAMINA_OK : fail_variable(table.store, offset);
}

/* Moves `offset` past the variable, unless it is the file's end. */
static Status add_variable(OldFile *file, int64_t *offset) {
    Store *store = &file->store;
    const int64_t begin = *offset;
    char start[NAME_AT + LONGEST_NAME] = {0};
    int64_t reached = 0;
    VariableHeader header;
    TRY(store_reach(store, begin + (int64_t)sizeof start, &reached));
    if (reached == begin)
        return LAMINA_OK;
    TRY(store_read(store, begin, reached - begin, start));
    if (!read_header((Slice){start, start + (reached - begin)}, &header))
        return fail_variable(store, begin);
    const int64_t *word = header.word;
    const BinaryArray table = {store, begin + NAME_AT + word[NAME_BYTES], word[ROWS] * word[COLUMNS], header.element};
    *offset = table.offset + table.count * table.element.bytes * (1 + word[IS_COMPLEX]);
    TRY(store_reach(store, *offset, &reached));
    if (reached < *offset)
        return fail_variable(store, begin);
    char name[LONGEST_NAME];
    text_format(name, sizeof name, "%.*s", (int)word[NAME_BYTES], start + NAME_AT);
    Packed packed = {0};
    if (word[TYPE] % 10 == KIND_TEXT)
        return LAMINA_OK;
    TRY(describe(table, word, begin, &packed));
    return workspace_add(&store->job->error, &file->workspace, name, packed);
}

static Status read_file(OldFile *file, Reading *reading) {
    for (int64_t begin = -1, end = 0; end > begin;) {
        begin = end;
        TRY(add_variable(file, &end));
    }
    reading->info.format = "MATLAB";
    return workspace_read(reading, &file->workspace);
}

Status matlab_4_read(Reading *reading, Input *input) {
    OldFile file = {.store = {.job = reading->job, .input = input}, .workspace.path = input->path};
    const Status status = read_file(&file, reading);
    store_destroy(&file.store);
    return status;
}
