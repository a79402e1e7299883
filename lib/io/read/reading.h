/* What is asked of a format's reader, and what it hands back. */
#ifndef LAMINA_IO_READ_READING_H
#define LAMINA_IO_READ_READING_H

#include "device/waking.h"
#include "io/read/labels.h"
#include "io/read/listing.h"

/* What it means if a matrix has entries in only one triangle. */
typedef enum TriangleRule {
    TRIANGLE_DECLARED,  /* the file says */
    TRIANGLE_LITERAL,   /* that is all of the matrix, unless the user says otherwise */
    TRIANGLE_SYMMETRIC, /* it is to be mirrored, unless the user says otherwise */
    TRIANGLE_DOUBTFUL   /* the user must say */
} TriangleRule;

typedef struct Reading {
    Job *job;
    /* NULL where a vector is asked for. A reader of whole rows may build the matrix here, and leave `main` out. */
    DistMatrix *matrix;
    Waking *waking;           /* as for io_load_matrix() */
    const DistVector *vector; /* as for io_load_vector(); NULL for a matrix, or where its matrix is yet to be read */
    VectorRole role;
    lamina_matrix_info info; /* the reader sets `format`, `field` and `symmetry` */
    Listing main;
    Listing rhs; /* these two exist only if the file has them after its matrix */
    Listing guess;
    TriangleRule triangle;
    int64_t block_size; /* that the file gives, or 0 */
    Labels labels;      /* where it has them */
    Error assumption;   /* to be told once the file has passed */
} Reading;

/* Of the vector that is asked for, or -1. */
static inline int64_t reading_length(const Reading *reading) {
    return reading->vector != NULL ? vector_length(reading->vector) : -1;
}

#define reading_assume(reading, ...) error_write(&(reading)->assumption, __VA_ARGS__)

/* Refuses at once a shape that is not what was asked for. */
Status reading_accept(const Reading *reading, const char *path, Shape shape);
/* Collective: the same, and creates `main`. */
Status reading_begin(Reading *reading, const char *path, Shape shape);

void reading_destroy(Reading *reading);

#endif
