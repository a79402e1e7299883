#include "petsc/system.h"

#include "base/text.h"
#include "comm/host_vector.h"
#include "io/io.h"
#include "sparse/traits.h"

#include <stdlib.h>
#include <string.h>

static void keep_line(void *user, lamina_log_level level, const char *line) {
    (void)level;
    System *system = user;
    const size_t length = strlen(system->log);
    text_format(system->log + length, sizeof system->log - length, "%s\n", line);
}

static System *begin(const Job *job) {
    System *system = test_calloc(1, sizeof *system);
    system->job = *job;
    system->job.log = keep_line;
    system->job.log_user = system;
    return system;
}

static System *finish(System *system) {
    Job *job = &system->job;
    const size_t count = (size_t)system->matrix.rows.count;
    assert_ok(job, host_operator_create(job, &system->matrix, &system->host));
    system->b = test_calloc(3 * count + 1, sizeof *system->b);
    system->x = system->b + count;
    system->r = system->x + count;
    host_randomize(job, &system->matrix.rows, 1, system->x);
    host_multiply(&system->host, system->x, system->b);
    return system;
}

System *system_load(const Job *job, const char *source) {
    System *system = begin(job);
    lamina_matrix_info info;
    assert_ok(&system->job, io_load_matrix(&system->job, source, NULL, NULL, &system->matrix, &info, NULL));
    return finish(system);
}

System *system_from_rows(const Job *job, const OwnRows *rows) {
    System *system = begin(job);
    assert_ok(&system->job, dist_matrix_from_rows(&system->job, rows, &system->matrix));
    return finish(system);
}

void system_destroy(System *system) {
    external_destroy(system->external);
    system->external = NULL;
    direct_factors_destroy(&system->factors);
    host_operator_destroy(&system->host);
    dist_matrix_destroy(&system->matrix);
    test_free(system->b);
    test_free(system);
}

Status system_start(System *system, const char *options) {
    external_destroy(system->external);
    system->external = NULL;
    direct_factors_destroy(&system->factors);
    system->log[0] = '\0';
    const Traits traits = traits_examine(&system->job, &system->matrix);
    if (options != NULL)
        return external_create(&system->job, &system->matrix, traits.shown.symmetric, options, &system->external);
    const FactorWishes wishes = {.allows[LIBRARY_MUMPS] = true, .is_refined = true};
    return direct_factors_take_matrix(&system->factors, &system->host, &traits, &system->device, &wishes);
}

static void observe(void *user, double residual, bool latest) {
    (void)latest;
    System *system = user;
    system->iterations++;
    system->last_observed = residual;
}

double system_solve(System *system, double rtol, int64_t limit) {
    Job *job = &system->job;
    const int32_t count = system->matrix.rows.count;
    system->iterations = 0;
    const ExternalTask task = {.rtol = rtol, .limit = limit, .observe = observe, .user = system};
    if (system->external != NULL) {
        assert_ok(job, external_solve(system->external, system->b, system->x, &task, &system->stop));
    } else {
        Convergence convergence = {.rtol = rtol};
        assert_ok(job, direct_factors_solve(&system->factors, system->b, system->x, &convergence));
        system->stop = convergence.is_finite ? STOP_CONVERGED : STOP_NOT_FINITE;
    }
    (void)host_residual_accurate(&system->host, system->b, system->x, system->r);
    const double size = host_norms(job, system->b, count).euclidean;
    system->last_observed /= size;
    return host_norms(job, system->r, count).euclidean / size;
}

bool system_logged(const System *system, const char *text) {
    return job_max(&system->job, strstr(system->log, text) != NULL) > 0;
}
