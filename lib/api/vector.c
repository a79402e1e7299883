#include "api/objects.h"

#include "base/text.h"
#include "comm/host_vector.h"
#include "graph/components.h"
#include "graph/nodes.h"
#include "io/save.h"

#include <math.h>

static bool same_shape(const DistVector *one, const DistVector *other) {
    return one->columns == other->columns && one->field == other->field;
}

Status vectors_check(Job *job, const DistMatrix *matrix, const lamina_vector *b, const lamina_vector *x) {
    const bool fit =
        b->dist.layout == &matrix->rows && x->dist.layout == &matrix->columns && same_shape(&b->dist, &x->dist);
    if (!ranks_agree_on(job, dist_vector_real_columns(&b->dist)))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "the ranks pass vectors of different shapes");
    return job_agree(job, fit ? LAMINA_OK
                              : FAIL(&job->error, LAMINA_BAD_INPUT,
                                     "b and x must be a right-hand side and a solution made from this matrix, with the "
                                     "same shape"));
}

/* A vector that has no values yet. */
static Status begin_vector(lamina_matrix *matrix, lamina_vector_role role, lamina_vector **vector) {
    Job *job = matrix->job;
    if (!ranks_agree_on(job, role))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "the ranks differ in the role of a vector");
    TRY(job_agree(job, ALLOCATE_ZEROED(&job->error, *vector, 1)));
    (*vector)->job = job;
    (*vector)->role = (VectorRole){role == LAMINA_RIGHT_HAND_SIDE ? "b" : "x", &matrix->inclusions.labels};
    (*vector)->dist =
        (DistVector){.layout = role == LAMINA_RIGHT_HAND_SIDE ? &matrix->dist.rows : &matrix->dist.columns,
                     .field = matrix->dist.is_complex ? VECTOR_INTERLEAVED : VECTOR_REAL};
    return LAMINA_OK;
}

static Status keep_if_made(Status status, lamina_vector **vector) {
    if (status != LAMINA_OK) {
        lamina_vector_destroy(*vector);
        *vector = NULL;
    }
    return status;
}

Status vector_check_shape(Job *job, lamina_vector_shape shape) {
    if (job_max(job, shape.columns < 1 || shape.columns > LAMINA_MOST_COLUMNS))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "a vector has 1 to %s columns",
                    text_count(LAMINA_MOST_COLUMNS).text);
    if (!ranks_agree_on(job, 2 * shape.columns + shape.is_complex))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "the ranks differ in the shape of a vector");
    return LAMINA_OK;
}

static Status give_zeros(lamina_vector *vector, lamina_vector_shape shape) {
    Job *job = vector->job;
    TRY(vector_check_shape(job, shape));
    vector->dist.columns = shape.columns;
    if (shape.is_complex && vector->dist.field == VECTOR_REAL)
        vector->dist.field = VECTOR_SPLIT;
    return dist_vector_allocate(job, &vector->dist);
}

lamina_status lamina_vector_create_shaped(lamina_matrix *matrix, lamina_vector_role role, lamina_vector_shape shape,
                                          lamina_vector **vector) {
    CLEAR(vector);
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, vector != NULL);
    const Status status = begin_vector(matrix, role, vector);
    return keep_if_made(status == LAMINA_OK ? give_zeros(*vector, shape) : status, vector);
}

lamina_status lamina_vector_create(lamina_matrix *matrix, lamina_vector_role role, lamina_vector **vector) {
    return lamina_vector_create_shaped(matrix, role, (lamina_vector_shape){.columns = 1}, vector);
}

int32_t matrix_adjacent_unknowns(const lamina_matrix *matrix) {
    const Strides strides = components_find_strides(matrix->job, &matrix->dist);
    if (strides.size > 1)
        return strides.by_component ? 1 : strides.size;
    return block_size_find(matrix->job, &matrix->dist) / dist_matrix_rows_per_unknown(&matrix->dist);
}

lamina_status lamina_vector_load(lamina_matrix *matrix, lamina_vector_role role, const char *path,
                                 lamina_vector **vector) {
    CLEAR(vector);
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, path != NULL && vector != NULL);
    const Status status = begin_vector(matrix, role, vector);
    if (status == LAMINA_OK && role == LAMINA_NODAL)
        (*vector)->dist.adjacent = matrix_adjacent_unknowns(matrix);
    return keep_if_made(status == LAMINA_OK ? lamina_vector_read(*vector, path) : status, vector);
}

static Status copy_included(const lamina_matrix *matrix, lamina_vector_role role, DistVector *copy) {
    Job *job = matrix->job;
    const Included *included = role == LAMINA_SOLUTION ? &matrix->inclusions.guess : &matrix->inclusions.rhs;
    if (included->misfit.message[0] != '\0')
        return FAIL(&job->error, LAMINA_BAD_INPUT, "%s", included->misfit.message);
    if (included->vector.values == NULL)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "%s: no %s came with the matrix", matrix->source,
                    role == LAMINA_SOLUTION ? "guess" : "right-hand side");
    *copy = included->vector;
    TRY(dist_vector_allocate(job, copy));
    memory_copy(copy->values, included->vector.values,
                (int64_t)sizeof *copy->values * dist_vector_real_columns(copy) * copy->layout->count, job->threads);
    return LAMINA_OK;
}

lamina_status lamina_vector_load_included(lamina_matrix *matrix, lamina_vector_role role, lamina_vector **vector) {
    CLEAR(vector);
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, vector != NULL);
    const Status status = begin_vector(matrix, role, vector);
    return keep_if_made(status == LAMINA_OK ? copy_included(matrix, role, &(*vector)->dist) : status, vector);
}

lamina_status lamina_vector_read(lamina_vector *vector, const char *path) {
    REQUIRE_OBJECT(vector);
    REQUIRE_GIVEN(vector->job, path != NULL);
    return io_load_vector(vector->job, path, vector->role, &vector->dist);
}

void lamina_vector_destroy(lamina_vector *vector) {
    if (vector != NULL)
        free(vector->dist.values);
    free(vector);
}

lamina_vector_shape lamina_vector_describe(const lamina_vector *vector) {
    if (vector == NULL)
        return (lamina_vector_shape){0};
    return (lamina_vector_shape){.columns = vector->dist.columns, .is_complex = vector->dist.field != VECTOR_REAL};
}

double *lamina_vector_values(lamina_vector *vector, int64_t *first, int64_t *count) {
    if (first != NULL)
        *first = vector != NULL ? vector->dist.layout->first / dist_vector_stride(&vector->dist) : 0;
    if (count != NULL)
        *count = vector != NULL ? dist_vector_rows(&vector->dist) : 0;
    return vector != NULL ? vector->dist.values : NULL;
}

void lamina_vector_fill(lamina_vector *vector, double value) {
    if (vector == NULL)
        return;
    const DistVector *dist = &vector->dist;
    for (int32_t column = 0; column < dist->columns; column++) {
#pragma omp parallel for num_threads(vector->job->threads)
        for (int32_t row = 0; row < dist_vector_rows(dist); row++) {
            *dist_vector_at(dist, row, column, 0) = value;
            if (dist->field != VECTOR_REAL)
                *dist_vector_at(dist, row, column, 1) = 0;
        }
    }
}

void lamina_vector_randomize(lamina_vector *vector, uint64_t seed) {
    if (vector == NULL)
        return;
    const DistVector *dist = &vector->dist;
    for (int32_t index = 0; index < dist_vector_real_columns(dist); index++)
        host_randomize(vector->job, dist->layout, seed + ((uint64_t)index << 32), dist_vector_real_column(dist, index));
}

/* `difference` has one column. */
static double column_distance(const Job *job, const DistVector *vector, const DistVector *reference, int32_t column,
                              const DistVector *difference) {
    for (int32_t part = 0; part < dist_vector_width(vector); part++)
        host_add_multiple(job, dist_vector_at(difference, 0, 0, part), dist_vector_at(vector, 0, column, part), -1,
                          dist_vector_at(reference, 0, column, part), vector->layout->count);
    const double apart = dist_vector_norm(job, difference, 0);
    return apart > 0 ? apart / dist_vector_norm(job, reference, column) : 0;
}

lamina_status lamina_vector_distance(const lamina_vector *vector, const lamina_vector *reference, double *distance) {
    REQUIRE_OBJECT(vector);
    REQUIRE_GIVEN(vector->job, reference != NULL && distance != NULL);
    Job *job = vector->job;
    const DistVector *dist = &vector->dist;
    if (job_max(job, dist->layout != reference->dist.layout || !same_shape(dist, &reference->dist)))
        return FAIL(&job->error, LAMINA_BAD_INPUT, "the vectors must share a matrix, a role and a shape");
    DistVector difference = {.layout = dist->layout, .columns = 1, .field = dist->field};
    const Status status = dist_vector_allocate(job, &difference);
    *distance = 0;
    for (int32_t column = 0; column < dist->columns && status == LAMINA_OK; column++) {
        const double own = column_distance(job, dist, &reference->dist, column, &difference);
        *distance = isnan(own) || own > *distance ? own : *distance;
    }
    free(difference.values);
    return status;
}

lamina_status lamina_vector_save(const lamina_vector *vector, const char *path) {
    REQUIRE_OBJECT(vector);
    REQUIRE_GIVEN(vector->job, path != NULL);
    return io_save_vector(vector->job, (Destination){.path = path}, vector->role.name, &vector->dist);
}
