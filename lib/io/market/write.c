/* Of an array, a column is printed and written at a time, so the text of only one is held. */
#include "io/market/write.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/text/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NUMBER_BYTES = NUMBER_MOST_CHARACTERS + 3 };

typedef struct Printer {
    Job *job;
    const DistVector *vector;
    char separator;  /* of a table, whose lines hold all columns; 0 for an array */
    int32_t numbers; /* on a line */
    char header[96];
    char *text;
    Compression compression;
    int64_t room; /* for each part in `packed` */
    char *packed;
    Slice *parts; /* the header, then each thread's lines */
} Printer;

/* A reader would take whole numbers in a table for an index or a length, and 1,5 for one number. */
static char *print_real(char *begin, double value) {
    char *end = number_write(begin, value);
    const Slice text = {begin, end};
    return isfinite(value) && !slice_holds(text, '.') && !slice_holds(text, 'e') ? mempcpy(end, ".0", 2) : end;
}

static Slice print_lines(const Printer *printer, int32_t column, int64_t begin, int64_t end) {
    char *start = printer->text + begin * printer->numbers * NUMBER_BYTES;
    char *at = start;
    for (int64_t row = begin; row < end; row++) {
        for (int32_t k = 0; k < printer->numbers; k++) {
            const double value = *dist_vector_at(printer->vector, row, column + k / dist_vector_parts(printer->vector),
                                                 k % dist_vector_parts(printer->vector));
            at = printer->separator != 0 ? print_real(at, value) : number_write(at, value);
            *at++ = (char)(printer->separator != 0 ? printer->separator : ' ');
        }
        at[-1] = '\n';
    }
    return (Slice){start, at};
}

static const Slice *print_column(const void *context, int32_t column) {
    const Printer *printer = context;
    const int threads = printer->job->threads;
    const int32_t rows = dist_vector_rows(printer->vector);
    const bool opens = column == 0 && printer->job->rank == 0;
    printer->parts[0] = (Slice){printer->header, printer->header + (opens ? strlen(printer->header) : 0)};
#pragma omp parallel for num_threads(threads)
    for (int part = 0; part < threads; part++)
        printer->parts[part + 1] =
            print_lines(printer, column, share_begin(rows, part, threads), share_begin(rows, part + 1, threads));
    const Status status = compress_parts(&printer->job->error, printer->compression, printer->parts, threads + 1,
                                         printer->packed, printer->room, threads);
    return status == LAMINA_OK ? printer->parts : NULL;
}

static Status print_vector(Job *job, Destination destination, Compression compression, char separator,
                           const DistVector *vector) {
    const bool real = vector->field == VECTOR_REAL;
    const int32_t sections = separator != 0 ? 1 : vector->columns;
    Printer printer = {.job = job, .vector = vector, .separator = separator, .compression = compression};
    printer.numbers = dist_vector_parts(vector) * vector->columns / sections;
    const int64_t line_bytes = (int64_t)printer.numbers * NUMBER_BYTES;
    printer.room = compress_bound(compression, divide_up(dist_vector_rows(vector), job->threads) * line_bytes);
    if (separator == 0)
        text_format(printer.header, sizeof printer.header, "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %d\n",
                    real ? "real" : "complex", vector->layout->total / dist_vector_stride(vector), vector->columns);
    Status status = ALLOCATE(&job->error, printer.text, dist_vector_rows(vector) * line_bytes);
    if (status == LAMINA_OK)
        status = ALLOCATE(&job->error, printer.packed, (job->threads + 1) * printer.room);
    if (status == LAMINA_OK)
        status = ALLOCATE(&job->error, printer.parts, job->threads + 1);
    status = job_agree(job, status);
    if (status == LAMINA_OK)
        status =
            output_save_sections(job, destination, &(Contents){print_column, &printer, sections, job->threads + 1});
    free(printer.text);
    free(printer.packed);
    free(printer.parts);
    return status;
}

Status market_write_array(Job *job, Destination destination, Compression compression, const DistVector *vector) {
    return print_vector(job, destination, compression, 0, vector);
}

Status market_write_table(Job *job, Destination destination, Compression compression, char separator,
                          const DistVector *vector) {
    return print_vector(job, destination, compression, separator, vector);
}
