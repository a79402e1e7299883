#include "api/objects.h"

#include "driver/checkpoint/file.h"
#include "io/save.h"
#include "io/write/target.h"

_Static_assert(sizeof(lamina_path) >= PATH_MAX, "a lamina_path holds any path");

lamina_status lamina_output_format(lamina_context *context, const char *path, bool *is_petsc) {
    REQUIRE_OBJECT(context);
    REQUIRE_GIVEN(&context->job, path != NULL && is_petsc != NULL);
    return io_name_format(&context->job, path, is_petsc);
}

lamina_status lamina_output_check_vector(lamina_context *context, const char *path) {
    REQUIRE_OBJECT(context);
    REQUIRE_GIVEN(&context->job, path != NULL);
    return io_check_vector_output(&context->job, path);
}

lamina_status lamina_matrix_save(const lamina_matrix *matrix, const char *path, const lamina_save_options *options) {
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, path != NULL);
    REQUIRE_VALUES((lamina_matrix *)matrix);
    const lamina_save_options given = options != NULL ? *options : (lamina_save_options){0};
    const SavedSystem system = {.matrix = &matrix->dist,
                                .rhs = given.rhs != NULL ? &given.rhs->dist : NULL,
                                .guess = given.guess != NULL ? &given.guess->dist : NULL,
                                .index_bits = given.index_bits};
    return io_save_system(matrix->job, path, &system);
}

lamina_status lamina_vector_save_keeping(const lamina_vector *vector, const char *path, lamina_path *previous) {
    REQUIRE_OBJECT(vector);
    REQUIRE_GIVEN(vector->job, path != NULL && previous != NULL);
    previous->text[0] = '\0';
    return io_save_vector(vector->job, (Destination){path, previous->text}, vector->role.name, &vector->dist);
}

lamina_status lamina_output_set_aside(const char *path, lamina_path *previous, lamina_error *error) {
    REQUIRE_LOCALLY(error, path != NULL && previous != NULL);
    previous->text[0] = '\0';
    return target_set_aside(error, path, previous->text);
}

lamina_status lamina_solver_remove_checkpoint(lamina_solver *solver) {
    REQUIRE_OBJECT(solver);
    REQUIRE(solver->job, solver->checkpointing.path != NULL, "the solver has no checkpoint's path");
    return checkpoint_file_remove(solver);
}
