/* Solving with an operator that the caller applies. */
#include "api/objects.h"

#include "driver/matrix_free.h"

lamina_status lamina_solver_set_operator(lamina_solver *solver, lamina_operator_function function, void *user) {
    REQUIRE_OBJECT(solver);
    REQUIRE(solver->job, solver_is_square(solver), "the matrix must be square");
    REQUIRE(solver->job, ranks_agree_on(solver->job, function != NULL), "only some ranks give a function");
    REQUIRE(solver->job, function != NULL || !solver->matrix_free.has_no_matrix,
            "the solver has no matrix to return to");
    if (function != NULL && solver->matrix_free.function == NULL)
        job_log(solver->job, LAMINA_LOG_DETAIL,
                "x is checked with the operator, and never counts as at the rounding floor");
    solver->matrix_free.function = function;
    solver->matrix_free.user = user;
    return LAMINA_OK;
}

/* It gives the solver its layout, and the check its row scales. */
static Status create_diagonal(lamina_context *context, const MatrixFree *given, const Layout *layout,
                              lamina_matrix **matrix) {
    Job *job = &context->job;
    const int64_t count = layout->count;
    int64_t *indices = NULL;
    double *norms = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, indices, 2 * count + 1));
    status = status == LAMINA_OK ? job_agree(job, ALLOCATE(&job->error, norms, count)) : status;
    status = status == LAMINA_OK ? matrix_free_estimate_rows(job, given, layout, norms) : status;
    for (int64_t i = 0; status == LAMINA_OK && i <= 2 * count; i++)
        indices[i] = i <= count ? i : layout->first + i - count - 1;
    if (status == LAMINA_OK)
        status = lamina_matrix_create(context,
                                      &(lamina_rows){.count = count,
                                                     .offsets = indices,
                                                     .columns = indices + count + 1,
                                                     .values = norms,
                                                     .offset_size = sizeof *indices,
                                                     .column_size = sizeof *indices,
                                                     .block_size = 1},
                                      matrix);
    free(indices);
    free(norms);
    return status;
}

lamina_status lamina_solver_create_matrix_free(lamina_context *context, int64_t rows, lamina_operator_function function,
                                               void *user, const lamina_config *config, lamina_solver **solver) {
    CLEAR(solver);
    REQUIRE_OBJECT(context);
    Job *job = &context->job;
    REQUIRE_GIVEN(job, function != NULL && solver != NULL);
    REQUIRE(job, rows >= 0, "rows is negative");
    Config settings = config != NULL ? *config : config_defaults();
    REQUIRE(job, matrix_free_adapt_settings(&settings),
            "the settings name a preconditioner or factors, which need a matrix; see lamina_solver_set_operator()");
    const MatrixFree given = {.function = function, .user = user, .has_no_matrix = true};
    Layout layout = {0};
    lamina_matrix *diagonal = NULL;
    Status status = layout_create(job, rows, &layout);
    status = status == LAMINA_OK ? create_diagonal(context, &given, &layout, &diagonal) : status;
    layout_destroy(&layout);
    status = status == LAMINA_OK ? lamina_solver_create(diagonal, &settings, solver) : status;
    if (status != LAMINA_OK) {
        lamina_matrix_destroy(diagonal);
        return status;
    }
    (*solver)->matrix_free = given;
    job_log(job, LAMINA_LOG_DETAIL,
            "x is checked with the operator and estimated row scales, and never counts as at the rounding floor");
    return LAMINA_OK;
}
