/* Each array is a section of known size, so every rank writes its own part at once, a few megabytes at a time. */
#include "io/petsc/write.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/output.h"
#include "io/petsc/format.h"
#include "io/write/cells.h"

enum { PIECE_ITEMS = 256, THREAD_ITEMS = 1 << 17, MOST_ARRAYS = 8 };

typedef enum ArrayKind { HEADER, LENGTHS, COLUMNS, VALUES, ONLY_COLUMN, VECTOR_VALUES } ArrayKind;

typedef struct Array {
    ArrayKind kind;
    int64_t count; /* on this rank */
    int64_t header[MAT_HEADER_WORDS];
    const DistVector *vector;
} Array;

typedef struct Encoder {
    const Job *job;
    const DistMatrix *matrix;
    int index_bytes;
    bool is_complex; /* a file has one kind of value */
    Array array[MOST_ARRAYS];
    int32_t arrays;
    int64_t done[MOST_ARRAYS];
    char *buffer;
    Slice encoded;
} Encoder;

static int item_bytes(const Encoder *encoder, const Array *array) {
    if (array->kind == HEADER || array->kind == LENGTHS || array->kind == COLUMNS)
        return encoder->index_bytes;
    return encoder->is_complex ? COMPLEX_BYTES : DOUBLE_BYTES;
}

/* Item `index` of an array that is not one of the matrix's entries. An integer is given as a column. */
static Cell item_at(const Encoder *encoder, const Array *array, int64_t index) {
    Cell cell = {0};
    if (array->kind == HEADER) {
        cell.column = array->header[index];
    } else if (array->kind == VECTOR_VALUES) {
        const DistVector *vector = array->vector;
        const int32_t column = (int32_t)(index % vector->columns);
        cell.real = *dist_vector_at(vector, index / vector->columns, column, 0);
        cell.imaginary = vector->field != VECTOR_REAL ? *dist_vector_at(vector, index / vector->columns, column, 1) : 0;
    } else {
        const int64_t first = cells_before_row(encoder->matrix, index);
        cell.column = cells_before_row(encoder->matrix, index + 1) - first;
        if (array->kind == ONLY_COLUMN && cell.column > 0)
            cells_list(encoder->matrix, first, 1, &cell);
    }
    return cell;
}

static void encode_piece(const Encoder *encoder, const Array *array, int64_t first, int64_t count, char *out) {
    Cell cells[PIECE_ITEMS];
    if (array->kind == COLUMNS || array->kind == VALUES)
        cells_list(encoder->matrix, first, count, cells);
    else
        for (int64_t k = 0; k < count; k++)
            cells[k] = item_at(encoder, array, first + k);
    for (int64_t k = 0; k < count; k++) {
        if (array->kind == HEADER || array->kind == LENGTHS || array->kind == COLUMNS) {
            petsc_put_integer(out, k, encoder->index_bytes, cells[k].column);
        } else if (encoder->is_complex) {
            petsc_put_real(out, 2 * k, cells[k].real);
            petsc_put_real(out, 2 * k + 1, cells[k].imaginary);
        } else {
            petsc_put_real(out, k, cells[k].real);
        }
    }
}

static const Slice *encode_more(const void *context, int32_t section) {
    Encoder *encoder = *(Encoder *const *)context;
    const Array *array = &encoder->array[section];
    const int64_t first = encoder->done[section];
    const int64_t count = smaller(array->count - first, (int64_t)THREAD_ITEMS * encoder->job->threads);
    const int width = item_bytes(encoder, array);
#pragma omp parallel for num_threads(encoder->job->threads)
    for (int64_t at = 0; at < count; at += PIECE_ITEMS)
        encode_piece(encoder, array, first + at, smaller(PIECE_ITEMS, count - at), encoder->buffer + at * width);
    encoder->done[section] += count;
    encoder->encoded = (Slice){encoder->buffer, encoder->buffer + count * width};
    return &encoder->encoded;
}

static void add_header(Encoder *encoder, bool is_vec, int64_t rows, int64_t columns, int64_t entries) {
    const int64_t words = is_vec ? VEC_HEADER_WORDS : MAT_HEADER_WORDS;
    encoder->array[encoder->arrays++] = (Array){.kind = HEADER,
                                                .count = encoder->job->rank == 0 ? words : 0,
                                                .header = {is_vec ? VEC_CLASS : MAT_CLASS, rows, columns, entries}};
}

static void add_matrix(Encoder *encoder, bool alone) {
    const DistMatrix *matrix = encoder->matrix;
    const int64_t reals = dist_matrix_rows_per_unknown(matrix);
    const int64_t own_rows = matrix->rows.count / reals;
    const bool is_vec = alone && matrix->columns.total == reals && matrix->rows.total != reals;
    add_header(encoder, is_vec, matrix->rows.total / reals, matrix->columns.total / reals,
               matrix->nonzeros / (reals * reals));
    encoder->array[encoder->arrays++] = (Array){.kind = is_vec ? ONLY_COLUMN : LENGTHS, .count = own_rows};
    for (ArrayKind kind = COLUMNS; kind <= VALUES && !is_vec; kind++)
        encoder->array[encoder->arrays++] = (Array){.kind = kind, .count = cells_before_row(matrix, own_rows)};
    encoder->is_complex = matrix->is_complex;
}

static void add_vector(Encoder *encoder, const DistVector *vector) {
    if (vector == NULL)
        return;
    add_header(encoder, vector->columns == 1, vector->layout->total / dist_vector_stride(vector), vector->columns,
               DENSE_MARK);
    encoder->array[encoder->arrays++] =
        (Array){.kind = VECTOR_VALUES, .count = (int64_t)dist_vector_rows(vector) * vector->columns, .vector = vector};
    encoder->is_complex |= vector->field != VECTOR_REAL;
}

static Status choose_index_bytes(Error *error, const char *path, int32_t index_bits, Encoder *encoder) {
    int64_t largest = 0;
    for (const Array *array = encoder->array; array < encoder->array + encoder->arrays; array++)
        for (int word = 1; word < MAT_HEADER_WORDS; word++)
            largest = larger(largest, array->header[word]);
    if (index_bits == 32 && largest > INT32_MAX)
        return FAIL(error, LAMINA_BAD_INPUT, "%s: a size of %s does not fit 32-bit indices; use 64", path,
                    text_count(largest).text);
    encoder->index_bytes = index_bits == 64 || largest > INT32_MAX ? 8 : 4;
    return LAMINA_OK;
}

Status petsc_write(Job *job, Destination destination, const SavedSystem *system) {
    Encoder encoder = {.job = job, .matrix = system->matrix};
    if (system->matrix != NULL)
        add_matrix(&encoder, system->rhs == NULL);
    add_vector(&encoder, system->rhs);
    add_vector(&encoder, system->guess);
    TRY(choose_index_bytes(&job->error, destination.path, system->index_bits, &encoder));
    int64_t bytes[MOST_ARRAYS] = {0};
    for (int32_t k = 0; k < encoder.arrays; k++)
        bytes[k] = encoder.array[k].count * item_bytes(&encoder, &encoder.array[k]);
    Status status =
        job_agree(job, ALLOCATE(&job->error, encoder.buffer, (int64_t)THREAD_ITEMS * COMPLEX_BYTES * job->threads));
    if (status == LAMINA_OK)
        status = output_save_sized(job, destination,
                                   &(Contents){encode_more, &(Encoder *){&encoder}, encoder.arrays, 1}, bytes);
    free(encoder.buffer);
    return status;
}
