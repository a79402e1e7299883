#include "io/read/formats.h"

#include "io/boeing/boeing.h"
#include "io/hypre/hypre.h"
#include "io/market/market.h"
#include "io/matlab/frames.h"
#include "io/matlab/matlab.h"
#include "io/matlab/version_4.h"
#include "io/numpy/npy.h"
#include "io/numpy/numpy.h"
#include "io/petsc/petsc.h"

enum { SIGNATURE_WINDOW = 4096 };

typedef enum Format {
    FORMAT_MARKET,
    FORMAT_BOEING,
    FORMAT_PETSC,
    FORMAT_HYPRE,
    FORMAT_NUMPY,
    FORMAT_MATLAB,
    FORMAT_MATLAB_4
} Format;

/* The first bytes of a kind of file. */
typedef struct Signature {
    const char *bytes;
    size_t length;
    const char *refusal;
} Signature;

#define BYTES(literal) literal, sizeof(literal) - 1

static const Signature byte_order_mark = {BYTES("\xef\xbb\xbf"), NULL};
static const Signature npy = {BYTES(NPY_MAGIC), NULL};
static const char wide_text[] = "the text is in UTF-16; save it as UTF-8 or ASCII";
static const char web_page[] = "this is a web page, perhaps from a download that failed; fetch the file itself";

static const Signature foreign[] = {
    {BYTES("\xff\xfe"), wide_text},
    {BYTES("\xfe\xff"), wide_text},
    {BYTES("%\0%\0"), wide_text},
    {BYTES("\0%\0%"), wide_text},
    {BYTES("\x1f\x8b"), "this is compressed a second time; unpack the outer file"},
    {BYTES("PK\x03\x04"), "this is a zip archive within another; unpack the outer one"},
    {BYTES("MATLAB "), "the header of this MATLAB file is damaged or cut short; copy or write it again"},
    {BYTES("Octave-1-"), "this is Octave's own binary format; save it with -v7"},
    {BYTES("\x89HDF"), "this is an HDF5 file; save it as Matrix Market"},
    {BYTES("%%NVAMGBinary"), "this is AMGX's binary format; have AMGX write Matrix Market"},
    {BYTES("Mat Object:"), "this is PETSc's text view of a matrix; write it with -ksp_view_mat binary"},
    {BYTES("%PDF-"), "this is a PDF document; name the matrix's file"},
    {BYTES("version https://git-lfs"), "this is a Git LFS pointer, not the data; run git lfs pull"},
    {BYTES("<!DOCTYPE"), web_page},
    {BYTES("<!doctype"), web_page},
    {BYTES("<html"), web_page},
};

static bool bears(Slice start, const Signature *signature) {
    return slice_length(start) >= (int64_t)signature->length &&
           memcmp(start.begin, signature->bytes, signature->length) == 0;
}

static bool ends_lines_in_returns(Slice start) {
    return slice_holds(slice_trim(slice_take_line(&start)), '\r') && !slice_holds(start, '\n');
}

/* Those that are told by their first bytes as they are, or else FORMAT_MARKET. */
static Format exact_format(const Stream *stream) {
    if (stream->is_zip || bears(stream->window, &npy))
        return FORMAT_NUMPY;
    if (petsc_is_binary(stream->window))
        return FORMAT_PETSC;
    return matlab_begins(stream->window)     ? FORMAT_MATLAB
           : matlab_4_begins(stream->window) ? FORMAT_MATLAB_4
                                             : FORMAT_MARKET;
}

static Status recognise(Error *error, Stream *stream, int64_t length, int *format) {
    const Place place = {error, stream->path, 0};
    TRY(stream_look(error, stream, SIGNATURE_WINDOW));
    *format = (int)exact_format(stream);
    if (*format != FORMAT_MARKET)
        return LAMINA_OK;
    if (bears(stream->window, &byte_order_mark))
        stream_skip(stream, (int64_t)byte_order_mark.length);
    const Slice start = stream->window;
    for (size_t k = 0; k < COUNT_OF(foreign); k++)
        if (bears(start, &foreign[k]))
            return FAIL_AT(place, "%s", foreign[k].refusal);
    if (ends_lines_in_returns(start) && !slice_holds(start, '\0'))
        return FAIL_AT(((Place){error, stream->path, 1}),
                       "the lines end in a carriage return alone; convert them with tr '\\r' '\\n'");
    *format = boeing_begins(start) ? FORMAT_BOEING : hypre_begins(stream, length) ? FORMAT_HYPRE : FORMAT_MARKET;
    return LAMINA_OK;
}

Status formats_read(Reading *reading, Input *input) {
    static Status (*const readers[])(Reading *, Input *) = {
        [FORMAT_MARKET] = market_read,    [FORMAT_BOEING] = boeing_read, [FORMAT_PETSC] = petsc_read,
        [FORMAT_HYPRE] = hypre_read,      [FORMAT_NUMPY] = numpy_read,   [FORMAT_MATLAB] = matlab_read,
        [FORMAT_MATLAB_4] = matlab_4_read};
    Job *job = reading->job;
    int format = FORMAT_MARKET;
    TRY(job_agree(job, job->rank == 0 ? recognise(&job->error, &input->stream, reading_length(reading), &format)
                                      : LAMINA_OK));
    MPI_Bcast(&format, 1, MPI_INT, 0, job->comm);
    return readers[format](reading, input);
}
