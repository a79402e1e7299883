/* Where a line falls in the file is known only once all before it are printed. So the file is written in rounds, and
 * the ranks that own a round's entries deal them out for every rank to print and compress. A part is always the same
 * run of entries, so even a compressed file does not depend on the ranks or threads. */
#include "io/market/write.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "io/output.h"
#include "io/text/number.h"
#include "io/write/cells.h"
#include "sparse/assembly/entries.h"

#include <inttypes.h>

enum {
    PART_CELLS = 1 << 15,
    PIECE_CELLS = 1024,
    INDEX_DIGITS = 19,
    HEADER_BYTES = 128,
    PART_BYTES = HEADER_BYTES + PART_CELLS * 2 * (INDEX_DIGITS + NUMBER_MOST_CHARACTERS + 2)
};

typedef struct Printer {
    Job *job;
    const DistMatrix *matrix;
    Compression compression;
    int parts;             /* of each rank in a round */
    int64_t *owned_from;   /* ranks + 1: each rank's first cell */
    MPI_Request *requests; /* one for each rank */
    Cell *outgoing;
    Cell *cells;
    char *text;
    char *packed;
    Slice *printed;
} Printer;

static IndexRange overlap(IndexRange a, IndexRange b) {
    const int64_t begin = larger(a.begin, b.begin);
    return (IndexRange){begin, larger(begin, smaller(a.end, b.end))};
}

static IndexRange owned_by(const Printer *printer, int rank) {
    return (IndexRange){printer->owned_from[rank], printer->owned_from[rank + 1]};
}

static IndexRange printed_by(const Printer *printer, int32_t round, int rank) {
    const int ranks = printer->job->ranks;
    const int64_t length = (int64_t)printer->parts * PART_CELLS;
    const int64_t begin = ((int64_t)round * ranks + rank) * length;
    return overlap((IndexRange){begin, begin + length}, (IndexRange){0, printer->owned_from[ranks]});
}

static int bytes_of(IndexRange cells) {
    return (int)((cells.end - cells.begin) * (int64_t)sizeof(Cell));
}

static void list_own(const Printer *printer, IndexRange range, Cell *cells) {
    const int64_t first = printer->owned_from[printer->job->rank];
#pragma omp parallel for num_threads(printer->job->threads)
    for (int64_t at = range.begin; at < range.end; at += PIECE_CELLS)
        cells_list(printer->matrix, at - first, smaller(PIECE_CELLS, range.end - at), cells + (at - range.begin));
}

/* Every receive is posted before any send, so the sends may block. */
static void deal(const Printer *printer, int32_t round) {
    const Job *job = printer->job;
    const IndexRange wanted = printed_by(printer, round, job->rank);
    int pending = 0;
    for (int rank = 0; rank < job->ranks; rank++) {
        const IndexRange range = overlap(wanted, owned_by(printer, rank));
        if (rank != job->rank && range.begin < range.end)
            MPI_Irecv(printer->cells + (range.begin - wanted.begin), bytes_of(range), MPI_BYTE, rank, TAG_ENTRIES,
                      job->comm, &printer->requests[pending++]);
    }
    for (int turn = 1; turn <= job->ranks; turn++) {
        const int rank = (job->rank + turn) % job->ranks;
        const IndexRange range = overlap(printed_by(printer, round, rank), owned_by(printer, job->rank));
        if (range.begin == range.end)
            continue;
        list_own(printer, range, rank == job->rank ? printer->cells + (range.begin - wanted.begin) : printer->outgoing);
        if (rank != job->rank)
            MPI_Send(printer->outgoing, bytes_of(range), MPI_BYTE, rank, TAG_ENTRIES, job->comm);
    }
    for (int k = 0; k < pending; k++)
        MPI_Wait(&printer->requests[k], MPI_STATUS_IGNORE);
}

/* With a space after it. */
static char *print_index(char *out, int64_t index) {
    char digits[INDEX_DIGITS];
    int count = 0;
    for (uint64_t rest = (uint64_t)index + 1; rest > 0; rest /= 10)
        digits[count++] = (char)('0' + rest % 10);
    while (count > 0)
        *out++ = digits[--count];
    *out++ = ' ';
    return out;
}

static char *print_header(const DistMatrix *matrix, char *out) {
    const int64_t reals = dist_matrix_rows_per_unknown(matrix);
    text_format(out, HEADER_BYTES,
                "%%%%MatrixMarket matrix coordinate %s general\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
                matrix->is_complex ? "complex" : "real", matrix->rows.total / reals, matrix->columns.total / reals,
                matrix->nonzeros / (reals * reals));
    return out + strlen(out);
}

static char *print_cells(const Cell *cells, int64_t count, bool is_complex, char *out) {
    for (int64_t k = 0; k < count; k++) {
        out = number_write(print_index(print_index(out, cells[k].row), cells[k].column), cells[k].real);
        if (is_complex) {
            *out++ = ' ';
            out = number_write(out, cells[k].imaginary);
        }
        *out++ = '\n';
    }
    return out;
}

static const Slice *print_round(const void *context, int32_t round) {
    const Printer *printer = context;
    Job *job = printer->job;
    const IndexRange range = printed_by(printer, round, job->rank);
    deal(printer, round);
#pragma omp parallel for num_threads(job->threads)
    for (int64_t part = 0; part < printer->parts; part++) {
        char *start = printer->text + part * PART_BYTES;
        char *lines = round == 0 && job->rank == 0 && part == 0 ? print_header(printer->matrix, start) : start;
        const int64_t count = clamp(range.end - range.begin - part * PART_CELLS, 0, PART_CELLS);
        printer->printed[part] =
            (Slice){start, print_cells(printer->cells + part * PART_CELLS, count, printer->matrix->is_complex, lines)};
    }
    const Status status =
        compress_parts(&job->error, printer->compression, printer->printed, printer->parts, printer->packed,
                       compress_bound(printer->compression, PART_BYTES), job->threads);
    return status == LAMINA_OK ? printer->printed : NULL;
}

static Status allocate(Error *error, Printer *printer) {
    const int ranks = printer->job->ranks;
    const int64_t parts = printer->parts;
    printer->requests = (MPI_Request *)memory_allocate(error, ranks, sizeof(MPI_Request));
    if (printer->requests == NULL)
        return LAMINA_UNAVAILABLE;
    TRY(ALLOCATE_ZEROED(error, printer->owned_from, ranks + 1));
    TRY(ALLOCATE(error, printer->outgoing, parts * PART_CELLS));
    TRY(ALLOCATE(error, printer->cells, parts * PART_CELLS));
    TRY(ALLOCATE(error, printer->text, parts * PART_BYTES));
    TRY(ALLOCATE(error, printer->packed, parts * compress_bound(printer->compression, PART_BYTES)));
    return ALLOCATE(error, printer->printed, parts);
}

static Status print_all(Printer *printer, const char *path) {
    Job *job = printer->job;
    const DistMatrix *matrix = printer->matrix;
    TRY(job_agree(job, allocate(&job->error, printer)));
    const int64_t own = cells_before_row(matrix, matrix->rows.count / dist_matrix_rows_per_unknown(matrix));
    const int64_t end = job_sum_before(job, own) + own;
    MPI_Allgather(&end, 1, MPI_INT64_T, printer->owned_from + 1, 1, MPI_INT64_T, job->comm);
    const int64_t rounds = printer->owned_from[job->ranks] / ((int64_t)job->ranks * printer->parts * PART_CELLS) + 1;
    return output_save_sections(job, (Destination){.path = path},
                                &(Contents){print_round, printer, (int32_t)rounds, printer->parts});
}

Status market_write_coordinates(Job *job, const char *path, Compression compression, const DistMatrix *matrix) {
    Printer printer = {
        .job = job, .matrix = matrix, .compression = compression, .parts = (int)job_max(job, job->threads)};
    const Status status = print_all(&printer, path);
    free((void *)printer.requests);
    free(printer.owned_from);
    free(printer.outgoing);
    free(printer.cells);
    free(printer.text);
    free(printer.packed);
    free(printer.printed);
    return status;
}
