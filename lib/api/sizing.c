#include "api/objects.h"

#include "tools/sizing/machine.h"
#include "tools/sizing/sizing.h"
#include "tools/sizing/whole_solve.h"

lamina_machine lamina_machine_defaults(bool cpu) {
    return machine_defaults(cpu);
}

lamina_status lamina_machine_set(lamina_machine *machine, const char *key, const char *value, lamina_error *error) {
    REQUIRE_LOCALLY(error, machine != NULL && key != NULL && value != NULL);
    return machine_set(machine, key, value, error);
}

lamina_status lamina_matrix_size_job_for(lamina_matrix *matrix, const lamina_machine *machine,
                                         const lamina_config *config, lamina_sizing *sizing) {
    REQUIRE_OBJECT(matrix);
    REQUIRE_GIVEN(matrix->job, machine != NULL && sizing != NULL);
    REQUIRE_VALUES(matrix);
    const Partition partition = config != NULL ? config->partition : PARTITION_AUTO;
    REQUIRE(matrix->job, ranks_agree_on(matrix->job, partition), "the ranks differ in partition");
    const Status status = sizing_create(&matrix->host, matrix_traits(matrix, NULL), machine, partition, sizing);
    if (status != LAMINA_OK) {
        free(sizing->shares);
        sizing->shares = NULL;
    }
    return status;
}

lamina_status lamina_matrix_size_job(lamina_matrix *matrix, const lamina_machine *machine, lamina_sizing *sizing) {
    return lamina_matrix_size_job_for(matrix, machine, NULL, sizing);
}

lamina_status lamina_matrix_model_solve(lamina_matrix *matrix, const lamina_machine *machine,
                                        const lamina_sizing *sizing, lamina_solve_model *model) {
    REQUIRE_OBJECT(matrix);
    Job *job = matrix->job;
    REQUIRE_GIVEN(job, machine != NULL && sizing != NULL && model != NULL);
    REQUIRE_VALUES(matrix);
    TRY(job_agree(job, machine_check(machine, &job->error)));
    if (matrix->dist.rows.total != matrix->dist.columns.total)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "only a square matrix's solve is modelled");
    return whole_solve_model(job, &matrix->dist, matrix_traits(matrix, NULL), machine, sizing, model);
}
