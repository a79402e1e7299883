#include "direct/external.h"

#include "base/clock.h"
#include "base/headroom.h"
#include "base/memory.h"
#include "base/module.h"
#include "base/text.h"
#include "direct/singularity.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { FIRST_SPARE_PERCENT = 30, SPARE_GROWTH = 4, MOST_SPARE_PERCENT = 1000000, PATIENCE_SECONDS = 10 };

struct External {
    Job *job;
    const ExternalModule *module;
    MPI_Comm comm; /* PETSc's own */
    ExternalSession *session;
    bool direct;
    bool used;
    const DistMatrix *matrix;
    Analysis analysis;
    ExternalCost cost;
    char name[LAMINA_NAME_SIZE];
};

static const ModuleRequest request = {
    .name = "petsc",
    .symbol = "lamina_external",
    .version = EXTERNAL_MODULE_VERSION,
    .needs = {"a real, double-precision PETSc 3.18 or later with MUMPS (Debian: libpetsc-real-dev pkg-config)",
              "the PETSc that it was built with"},
};

bool external_is_installed(Job *job) {
    return job_sum(job, module_is_built(request.name)) == job->ranks;
}

/* job_agree() after a collective step. PETSc does not share its errors: one that arises on some ranks alone can leave
 * the others inside it for ever, and then nothing is left but to end the job. */
static Status agree(Job *job, Status status) {
    MPI_Request arrival = MPI_REQUEST_NULL;
    MPI_Ibarrier(job->comm, &arrival);
    const double began = clock_seconds();
    for (int arrived = false; status != LAMINA_OK && !arrived; (void)usleep(1000)) {
        MPI_Test(&arrival, &arrived, MPI_STATUS_IGNORE);
        if (!arrived && clock_seconds() - began > PATIENCE_SECONDS) {
            (void)dprintf(STDERR_FILENO, "lamina: rank %d: %s\n", job->rank, job->error.message);
            MPI_Abort(job->comm, (int)status);
        }
    }
    MPI_Wait(&arrival, MPI_STATUS_IGNORE);
    return job_agree(job, status);
}

static Status load(External *external) {
    Error *error = &external->job->error;
    char reason[LAMINA_MESSAGE_SIZE];
    external->module = module_load(&request, reason, sizeof reason);
    if (external->module == NULL)
        return FAIL(error, LAMINA_UNAVAILABLE, "this method needs PETSc: %s", reason);
    if (external->direct && external->module->direct == NULL)
        return FAIL(error, LAMINA_UNAVAILABLE,
                    "the direct solver needs MUMPS, which this PETSc lacks; install %s, and build in a new folder",
                    request.needs.to_build);
    return LAMINA_OK;
}

/* PETSc's copy has a diagonal entry in every row. */
static int64_t copied_nonzeros(const DistMatrix *matrix) {
    return csr_nonzeros(&matrix->local) + matrix->local.rows;
}

static Status check_size(const External *external, const DistMatrix *matrix) {
    Error *error = &external->job->error;
    const int64_t largest = external->module->largest_index;
    if (matrix->rows.total != matrix->columns.total)
        return FAIL(error, LAMINA_BAD_INPUT, "this method needs a square matrix; choose another");
    if (matrix->rows.total > largest)
        return FAIL(error, LAMINA_UNAVAILABLE,
                    "this PETSc holds at most %s rows; build against one configured --with-64-bit-indices",
                    text_count(largest).text);
    if (copied_nonzeros(matrix) > largest)
        return FAIL(error, LAMINA_UNAVAILABLE,
                    "this PETSc holds at most %s nonzeros on a rank; use more ranks, or build against one configured "
                    "--with-64-bit-indices",
                    text_count(largest).text);
    return LAMINA_OK;
}

static Status analyse(External *external) {
    return agree(external->job,
                 external->module->direct->analyse(external->session, &external->analysis, &external->cost));
}

static Status set_up(External *external, const DistMatrix *matrix, bool symmetric, const char *options) {
    enum { BYTES_PER_ENTRY = 32, BYTES_PER_ROW = 128 }; /* a copy, and MUMPS's triples or a preconditioner's copy */
    Job *job = external->job;
    TRY(job_agree(job, load(external)));
    const ExternalModule *module = external->module;
    TRY(job_agree(job, check_size(external, matrix)));
    TRY(headroom_check(job, BYTES_PER_ENTRY * copied_nonzeros(matrix) + BYTES_PER_ROW * (int64_t)matrix->local.rows,
                       "PETSc's copy of the matrix"));
    TRY(job_agree(job, module->open(job, external->comm, &external->session)));
    TRY(agree(job, module->copy_matrix(external->session, matrix, symmetric)));
    if (external->direct) {
        text_format(external->name, sizeof external->name, symmetric ? "ldlt" : "lu");
        return analyse(external);
    }
    TRY(job_agree(job, module->iterative->read_options(external->session, options)));
    return agree(job, module->iterative->set_up(external->session, external->name));
}

Status external_create(Job *job, const DistMatrix *matrix, bool symmetric, const char *options, External **external) {
    *external = NULL;
    External *created = NULL;
    Status status = job_agree(job, ALLOCATE(&job->error, created, 1));
    if (status != LAMINA_OK) {
        free(created);
        return status;
    }
    *created = (External){
        .job = job, .direct = options == NULL, .matrix = matrix, .analysis.spare_percent = FIRST_SPARE_PERCENT};
    MPI_Comm_dup(job->comm, &created->comm);
    status = set_up(created, matrix, symmetric, options);
    if (status == LAMINA_OK)
        *external = created;
    else
        external_destroy(created);
    return status;
}

void external_destroy(External *external) {
    if (external == NULL)
        return;
    if (external->session != NULL)
        external->module->close(external->session);
    MPI_Comm_free(&external->comm);
    free(external);
}

ExternalCost external_cost(const External *external) {
    return external->cost;
}

const char *external_name(const External *external) {
    return external->name;
}

/* A thorough ordering takes about as long as this many operations for each nonzero. On a large mesh it then saves many
 * of them, and on other graphs it may double them. */
static Status try_thorough_ordering(External *external) {
    const double by_degree = external->cost.operations;
    if (external->analysis.thorough || by_degree < 5e4 * (double)external->matrix->nonzeros)
        return LAMINA_OK;
    external->analysis.thorough = true;
    TRY(analyse(external));
    job_log(external->job, LAMINA_LOG_DETAIL,
            "operations to factorise: %.1e by minimum degree, %.1e by a thorough ordering", by_degree,
            external->cost.operations);
    external->analysis.thorough = external->cost.operations < by_degree;
    return external->analysis.thorough ? LAMINA_OK : analyse(external);
}

static Status check_headroom(const External *external) {
    return headroom_check(external->job, external->cost.bytes, "the factorisation");
}

/* The analysis cannot foresee the pivots that stability will delay, nor the fill that they bring. */
static Status eliminate(External *external, NullPivots dropped, int64_t *null_pivots) {
    Job *job = external->job;
    for (;;) {
        bool cramped = false;
        TRY(agree(job, external->module->direct->factorise(external->session, dropped, &cramped, null_pivots)));
        if (!cramped)
            return LAMINA_OK;
        if (external->analysis.spare_percent > MOST_SPARE_PERCENT)
            return FAIL(&job->error, LAMINA_UNAVAILABLE,
                        "MUMPS finds no work space large enough for its pivoting; try another method");
        external->analysis.spare_percent *= SPARE_GROWTH;
        job_log(job, LAMINA_LOG_DETAIL, "MUMPS asks for more work space; again with %" PRId32 "%% to spare",
                external->analysis.spare_percent);
        TRY(analyse(external));
        TRY(check_headroom(external));
    }
}

static Status solve_by_factors(void *user, const double *r, double *d, bool *finite) {
    External *external = user;
    Stop stop = STOP_NONE;
    TRY(agree(external->job, external->module->direct->solve(external->session, r, d, &(ExternalTask){0}, &stop)));
    *finite = stop != STOP_NOT_FINITE;
    return LAMINA_OK;
}

/* Dropping its small pivots keeps a singular system's x small, and ruins the factors of a nonsingular one. So where
 * there are any, the factors that keep them are tried. */
static Status factorise(External *external) {
    int64_t null_pivots = 0;
    TRY(try_thorough_ordering(external));
    TRY(check_headroom(external));
    TRY(eliminate(external, NULL_PIVOTS_SMALL, &null_pivots));
    if (null_pivots == 0)
        return LAMINA_OK;
    const int64_t small_pivots = null_pivots;
    TRY(eliminate(external, NULL_PIVOTS_ZERO, &null_pivots));
    bool singular = null_pivots > 0;
    if (!singular)
        TRY(singularity_test(external->job, external->matrix, solve_by_factors, external, &singular));
    if (!singular)
        return LAMINA_OK;
    if (null_pivots != small_pivots) {
        TRY(analyse(external)); /* keeping the pivots may have replaced its scaling */
        TRY(eliminate(external, NULL_PIVOTS_SMALL, &null_pivots));
    }
    job_log(external->job, LAMINA_LOG_INFO, "the matrix is singular to working precision; null pivots: %s",
            text_count(null_pivots).text);
    return LAMINA_OK;
}

/* PETSc reads some options only when it solves. */
static Status warn_of_unused_options(External *external) {
    char names[LAMINA_MESSAGE_SIZE] = "";
    TRY(job_agree(external->job, external->module->iterative->list_unused(external->session, names)));
    if (names[0] != '\0')
        job_log(external->job, LAMINA_LOG_WARNING, "PETSc never used %.1500s; check the spelling", names);
    return LAMINA_OK;
}

Status external_factorise(External *external) {
    if (external->direct && !external->used) {
        TRY(factorise(external));
        external->used = true;
    }
    return LAMINA_OK;
}

Status external_solve(External *external, const double *r, double *d, const ExternalTask *task, Stop *stop) {
    const ExternalModule *module = external->module;
    TRY(external_factorise(external));
    if (external->direct)
        return agree(external->job, module->direct->solve(external->session, r, d, task, stop));
    const bool first = !external->used;
    external->used = true;
    TRY(agree(external->job, module->iterative->solve(external->session, r, d, task, stop)));
    return first ? warn_of_unused_options(external) : LAMINA_OK;
}
