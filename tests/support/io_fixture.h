/* What the tests of reading, writing and building matrices share. */
#ifndef LAMINA_TESTS_IO_FIXTURE_H
#define LAMINA_TESTS_IO_FIXTURE_H

#include "sparse/matrix.h"
#include "support/harness.h"

/* harness_run(), with each test in a fresh working directory that all ranks share. */
int fixture_run_in_scratch(const struct CMUnitTest *tests, size_t count);

typedef enum Packing { PACK_NONE, PACK_GZIP, PACK_BZIP2, PACK_XZ, PACK_ZSTD, PACKINGS } Packing;

/* Collective: rank 0 writes the file. */
void fixture_write(const Job *job, const char *path, const char *text, size_t length, Packing packing);

/* The next number in [0, below) of a seeded sequence. */
int64_t fixture_draw(uint64_t *state, int64_t below);

/* Collective: checks every invariant of a DistMatrix. */
void fixture_check_matrix(const Job *job, const DistMatrix *matrix);
/* Collective: the same for a submatrix, whose two layouts may differ though it is square. */
void fixture_check_rows(const Job *job, const DistMatrix *matrix);

/* Collective: the whole matrix, row by row, for the caller to free. */
double *fixture_dense(const Job *job, const DistMatrix *matrix);

/* Fails unless the call gave `expected`, with `text` in its message. */
void fixture_check_refusal(const Job *job, Status status, Status expected, const char *text);

#endif
