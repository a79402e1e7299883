#include "api/objects.h"

#include "tools/sizing/machine.h"
#include "tools/sizing/sizing.h"

lamina_machine lamina_machine_defaults(bool cpu) {
    return machine_defaults(cpu);
}

lamina_status lamina_machine_set(lamina_machine *machine, const char *key, const char *value, lamina_error *error) {
    REQUIRE_LOCALLY(error, machine != NULL && key != NULL && value != NULL);
    return machine_set(machine, key, value, error);
}

lamina_status lamina_matrix_size_job(lamina_matrix *matrix, const lamina_machine *machine, lamina_sizing *sizing) {
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, machine != NULL && sizing != NULL);
    const Status status = sizing_create(matrix->job, &matrix->dist, matrix_traits(matrix, NULL), machine, sizing);
    if (status != LAMINA_OK) {
        free(sizing->shares);
        sizing->shares = NULL;
    }
    return status;
}
