/* What the caller may tell of a matrix beyond its nonzeros. */
#include "api/objects.h"

#include "base/integer.h"
#include "base/text.h"
#include "graph/edge_elements.h"
#include "sparse/edge_hint.h"
#include "sparse/hints.h"

#include "portable/kernel_table.h"

lamina_status lamina_matrix_set_near_nullspace(lamina_matrix *matrix, const lamina_vector *vectors) {
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, vectors != NULL);
    TRY(dist_matrix_set_near_nullspace(matrix->job, &matrix->dist, &vectors->dist));
    matrix->revision++;
    return LAMINA_OK;
}

lamina_status lamina_matrix_set_coordinates(lamina_matrix *matrix, const lamina_vector *coordinates) {
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, coordinates != NULL);
    TRY(dist_matrix_set_coordinates(matrix->job, &matrix->dist, &coordinates->dist));
    matrix->revision++;
    return LAMINA_OK;
}

lamina_status lamina_matrix_set_fields(lamina_matrix *matrix, const lamina_vector *fields) {
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, fields != NULL);
    TRY(dist_matrix_set_fields(matrix->job, &matrix->dist, &fields->dist));
    matrix->revision++;
    return LAMINA_OK;
}

lamina_status lamina_matrix_set_gradient(lamina_matrix *matrix, lamina_matrix *gradient,
                                         const lamina_vector *coordinates) {
    REQUIRE_OBJECT(matrix);
    Job *job = matrix->job;
    REQUIRE_GIVEN(job, gradient != NULL);
    REQUIRE(job, gradient->job == job && gradient != matrix, "the gradient must be another matrix of the same context");
    REQUIRE(job, ranks_agree_on(job, coordinates != NULL), "only some ranks give coordinates");
    REQUIRE_VALUES(matrix);
    REQUIRE_VALUES(gradient);
    DistMatrix hinted = matrix->dist;
    Status status =
        edges_create(&matrix->dist, &gradient->host, coordinates != NULL ? &coordinates->dist : NULL, &hinted.edges);
    if (status == LAMINA_OK && edge_elements_contradict_gradient(job, &hinted))
        status = FAIL(&job->error, LAMINA_BAD_INPUT,
                      "the matrix has gradients, and they are not these; check that the edges have the order and the "
                      "directions of its unknowns");
    free(status == LAMINA_OK ? matrix->dist.edges.values : hinted.edges.values);
    TRY(status);
    matrix->dist.edges = hinted.edges;
    matrix->revision++;
    return LAMINA_OK;
}

lamina_status lamina_matrix_set_block_size(lamina_matrix *matrix, int32_t block_size) {
    REQUIRE_OBJECT(matrix);
    Job *job = matrix->job;
    const lamina_matrix_info *info = &matrix->info;
    const int32_t reals = dist_matrix_rows_per_unknown(&matrix->dist);
    REQUIRE(job, ranks_agree_on(job, block_size), "the ranks differ in block_size");
    if (info->rows != info->columns)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "only a square matrix takes a block size");
    if (block_size < 0 || block_size > MAX_BLOCK_ROWS / reals || info->rows % larger(block_size, 1) != 0)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "the block size is %d; it must be at most %d and divide the %s rows",
                    block_size, MAX_BLOCK_ROWS / reals, text_count(info->rows).text);
    matrix->dist.node_rows = reals * block_size;
    matrix->revision++;
    return LAMINA_OK;
}
