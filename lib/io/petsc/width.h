/* What the bits of values show of their type, which a PETSc binary file does not record. */
#ifndef LAMINA_IO_PETSC_WIDTH_H
#define LAMINA_IO_PETSC_WIDTH_H

#include <stdbool.h>
#include <stdint.h>

/* Whether these words of 4 bytes are floats, as against half as many doubles. */
bool width_resembles_singles(const char *bytes, int64_t words);

/* The odds that these values of 8 bytes are complex floats, as against doubles: roughly their logarithm to base 2. */
int64_t width_odds_of_complex_singles(const char *bytes, int64_t values);

/* Whether these values of 16 bytes are reals of quadruple precision, as against complex doubles. */
bool width_resembles_quadruples(const char *bytes, int64_t values);

#endif
