#include "io/read/shape.h"

#include "base/integer.h"
#include "base/text.h"

#include "setup/arguments/rows.h"

/* Rows and columns cost memory even when they are empty, so the entries, which are counted first, must vouch for
 * them. The same goes for the values in a vector's empty columns. */
enum { FREE_DIMENSION = 1 << 24, DIMENSION_PER_ENTRY = 16, FREE_VALUES = 1 << 24 };

const char *shape_symmetry_name(const Shape *shape) {
    if (shape->mirror <= 0)
        return shape->mirror < 0 ? "skew-symmetric" : "general";
    return shape->hermitian ? "hermitian" : "symmetric";
}

Status shape_check_sizes(Place place, const Shape *shape) {
    if (shape->mirror != 0 && shape->rows != shape->columns)
        return FAIL_AT(place, "a %s matrix must be square, and this one is %s by %s; declare it general",
                       shape_symmetry_name(shape), text_count(shape->rows).text, text_count(shape->columns).text);
    if (shape->dense && shape->columns > 0 && shape->rows > SIZE_LIMIT / shape->columns)
        return FAIL_AT(place, "an array of %s by %s is past the limit of 2^60 entries; check the sizes",
                       text_count(shape->rows).text, text_count(shape->columns).text);
    return LAMINA_OK;
}

Status shape_check_matrix(Error *error, const char *path, const Shape *shape) {
    if (divide_up(larger(shape->rows, shape->columns) - FREE_DIMENSION, DIMENSION_PER_ENTRY) <= shape->entries)
        return LAMINA_OK;
    return FAIL_AT(((Place){error, path, shape->line}),
                   "a matrix of %s by %s with %s entries is past the limit of %s rows or columns and %d more for each "
                   "entry; check its sizes, or number them without gaps",
                   text_count(shape->rows).text, text_count(shape->columns).text, text_count(shape->entries).text,
                   text_count(FREE_DIMENSION).text, DIMENSION_PER_ENTRY);
}

Status shape_check_vector(Error *error, const char *path, const Shape *shape, const DistVector *vector) {
    const Place place = {error, path, shape->line};
    const int64_t length = vector_length(vector);
    const bool is_by_nodes = shape->rows > 0 && length % shape->rows == 0 && length / shape->rows <= MAX_BLOCK_SIZE;
    if (shape->rows != length && vector->adjacent > 0 && !is_by_nodes)
        return FAIL_AT(place,
                       "the file has %s rows, and the matrix has %s unknowns; give a row for each of those, or for "
                       "each node if none of its unknowns has been removed",
                       text_count(shape->rows).text, text_count(length).text);
    if (shape->rows != length && vector->adjacent == 0)
        return FAIL_AT(place, "the vector has %s values, and the matrix needs %s; %s", text_count(shape->rows).text,
                       text_count(length).text,
                       shape->columns == length ? "if each row is a vector, save them as columns"
                                                : "check that the two belong together");
    if (shape->columns < 1 || shape->columns > LAMINA_MOST_COLUMNS)
        return FAIL_AT(place,
                       "the file has %s columns, and a vector has 1 to %s; check that it is not the matrix, or solve "
                       "in several runs",
                       text_count(shape->columns).text, text_count(LAMINA_MOST_COLUMNS).text);
    if (length > 0 && shape->columns - 1 - shape->entries > FREE_VALUES / length)
        return FAIL_AT(place,
                       "the file has %s columns and only %s entries, so its empty columns are past the limit of %s "
                       "values; check its sizes, or leave them out",
                       text_count(shape->columns).text, text_count(shape->entries).text, text_count(FREE_VALUES).text);
    if (vector->values != NULL && shape->columns != vector->columns)
        return FAIL_AT(place,
                       "the file has %s column%s, and needs %d, one for each right-hand side; check that the files "
                       "belong together",
                       text_count(shape->columns).text, shape->columns == 1 ? "" : "s", vector->columns);
    if (vector->values != NULL && shape->is_complex && vector->field == VECTOR_REAL)
        return FAIL(error, LAMINA_BAD_INPUT, "%s: the vector is complex, and the system is real; give its real part",
                    path);
    return LAMINA_OK;
}

Status shape_check_side(Place place, const Shape *shape, Entry entry, Sides *sides) {
    if (!entry_has_image(entry, shape->mirror))
        return LAMINA_OK;
    const bool above = entry.row < entry.column;
    if ((above ? sides->below : sides->above) > 0)
        return FAIL_AT(place,
                       "this entry is %s the diagonal and earlier ones are %s it, but a %s file lists one triangle; "
                       "if it lists both, declare it general",
                       above ? "above" : "below", above ? "below" : "above", shape_symmetry_name(shape));
    ++*(above ? &sides->above : &sides->below);
    return LAMINA_OK;
}

Status shape_check_diagonal(Place place, const Shape *shape, Entry entry, double imaginary) {
    if (entry.row != entry.column)
        return LAMINA_OK;
    if (shape->mirror < 0 && (entry.value != 0.0 || imaginary != 0.0))
        return FAIL_AT(place, "a skew-symmetric matrix has only zeros on its diagonal; check the declared symmetry");
    if (shape->hermitian && imaginary != 0.0)
        return FAIL_AT(place,
                       "a hermitian matrix has a real diagonal, and this entry of it has the imaginary part %g; write "
                       "0, or declare the matrix symmetric if that is what it is",
                       imaginary);
    return LAMINA_OK;
}
