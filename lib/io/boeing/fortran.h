/* Runs of numbers that Fortran wrote under a format such as (16I5) or (1P,5D16.9). One rank reads them. */
#ifndef LAMINA_IO_BOEING_FORTRAN_H
#define LAMINA_IO_BOEING_FORTRAN_H

#include "io/text/cut.h"
#include "io/text/stream.h"

enum { WIDEST_FIELD = 255 };

typedef struct FortranFormat {
    int64_t fields; /* on a line */
    int64_t indent;
    int64_t width;
    bool implies_point; /* where a field has none */
    bool scaled;        /* where a field has no exponent */
} FortranFormat;

/* Takes the next format, with its parentheses, off `line`. */
Status fortran_take_format(Place place, Slice *line, FortranFormat *format);

typedef struct FieldReader {
    Place place; /* of the last line taken */
    Stream *stream;
    FortranFormat format;
    const char *what; /* the run is, for messages */
    Slice line;
    bool unended;  /* by a newline */
    Slice rest;    /* of the line */
    int64_t taken; /* of its fields */
    bool by_words;
    NumberFormat written; /* of the run's values near the end of the file, which may not be the declared one */
    char field[WIDEST_FIELD];
} FieldReader;

/* A run begins on a new line. */
void fortran_begin_run(FieldReader *reader, FortranFormat format, const char *what);

/* Refuses more on the run's last line. */
Status fortran_end_run(const FieldReader *reader);

/* The field lasts until the next call. */
Status fortran_take_field(FieldReader *reader, Slice *field);
Status fortran_take_real(FieldReader *reader, double *value);

#endif
