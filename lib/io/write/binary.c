/* Both formats record the byte order, so the host's serves. Their headers are so short that every rank can write its
 * own rows, where matio would need them all on one. */
#include "io/write/binary.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/matlab/frames.h"
#include "io/numpy/npy.h"
#include "io/read/shape.h"

#include <inttypes.h>

enum { NPY_HEADER_BYTES = 128 };

typedef struct ColumnWriter {
    const Job *job;
    const DistVector *vector;
    int32_t together; /* the parts of an entry that lie side by side; the others follow all columns */
    Slice lead[2];    /* what precedes the real and the imaginary parts */
    double *column;
    Slice *parts;
} ColumnWriter;

static const Slice *copy_column(const void *context, int32_t section) {
    const ColumnWriter *writer = context;
    const DistVector *vector = writer->vector;
    const int32_t column = section % vector->columns, first_part = section / vector->columns;
    double *at = writer->column;
    for (int32_t row = 0; row < dist_vector_rows(vector); row++)
        for (int32_t part = 0; part < writer->together; part++)
            *at++ = *dist_vector_at(vector, row, column, first_part + part);
    writer->parts[0] = column == 0 && writer->job->rank == 0 ? writer->lead[first_part] : (Slice){0};
    writer->parts[1] = (Slice){(const char *)writer->column, (const char *)at};
    return writer->parts;
}

static Status write_columns(Job *job, Destination destination, ColumnWriter writer) {
    const DistVector *vector = writer.vector;
    Slice parts[2];
    writer.parts = parts;
    Status status =
        job_agree(job, ALLOCATE(&job->error, writer.column, (int64_t)writer.together * dist_vector_rows(vector)));
    if (status == LAMINA_OK)
        status = output_save_sections(
            job, destination,
            &(Contents){copy_column, &writer, vector->columns * dist_vector_parts(vector) / writer.together, 2});
    free(writer.column);
    return status;
}

Status binary_write_npy(Job *job, Destination destination, const DistVector *vector) {
    static const char start[] = NPY_MAGIC "\x01\x00\x76"; /* version 1.0, and the length of the rest */
    char columns[16] = "", dictionary[NPY_HEADER_BYTES], header[NPY_HEADER_BYTES + 1];
    if (vector->columns > 1)
        text_format(columns, sizeof columns, " %d", vector->columns);
    text_format(dictionary, sizeof dictionary, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (%" PRId64 ",%s), }",
                HOST_IS_BIG_ENDIAN ? '>' : '<', vector->field == VECTOR_REAL ? "f8" : "c16",
                vector->columns > 1 ? "True" : "False", vector_length(vector), columns);
    memcpy(header, start, sizeof start);
    text_format(header + sizeof start, sizeof header - sizeof start, "%-*s\n", NPY_HEADER_BYTES - (int)sizeof start - 1,
                dictionary);
    return write_columns(
        job, destination,
        (ColumnWriter){job, vector, dist_vector_parts(vector), .lead = {{header, header + NPY_HEADER_BYTES}}});
}

/* A variable of version 5, up to its real parts. */
typedef struct MatHeader {
    char text[MAT_VERSION_AT - 8];
    char subsystem[8];
    uint16_t version, order_mark;
    uint32_t matrix[2], flags[4], sizes[4], name_tag[2];
    char name[8];
    uint32_t values[2];
} MatHeader;

Status binary_write_mat(Job *job, Destination destination, const char *name, const DistVector *vector) {
    enum { DOUBLE_CLASS = 6 };
    const int64_t rows = vector_length(vector), bytes = rows * vector->columns * (int64_t)sizeof(double);
    const int64_t all = (int64_t)(offsetof(MatHeader, values) - offsetof(MatHeader, flags)) +
                        dist_vector_parts(vector) * (MAT_TAG_BYTES + bytes);
    if (all > UINT32_MAX)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "%s: a .mat file holds at most 4 GiB; end the name in .npy",
                    destination.path);
    MatHeader header = {.version = MAT_VERSION_5,
                        .order_mark = MAT_ORDER_MARK,
                        .matrix = {MAT_MATRIX, (uint32_t)all},
                        .flags = {MAT_UINT32, 8, DOUBLE_CLASS | (vector->field == VECTOR_REAL ? 0 : MAT_COMPLEX_FLAG)},
                        .sizes = {MAT_INT32, 8, (uint32_t)rows, (uint32_t)vector->columns},
                        .name_tag = {MAT_INT8, (uint32_t)strlen(name)},
                        .values = {MAT_DOUBLE, (uint32_t)bytes}};
    text_format(header.text, sizeof header.text, "%-*s", (int)sizeof header.text,
                "MATLAB 5.0 MAT-file, written by Lamina");
    text_format(header.name, sizeof header.name, "%s", name);
    const Slice whole = {(const char *)&header, (const char *)(&header + 1)};
    return write_columns(job, destination,
                         (ColumnWriter){job, vector, 1, .lead = {whole, {(const char *)header.values, whole.end}}});
}
