/* The time from a file to a distributed CSR matrix, and the peak memory of that and, with --solve, of a whole solve.
 * A process has one peak, so give each run one matrix. */
#include "api/objects.h"
#include "base/clock.h"
#include "base/text.h"
#include "command.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static json_t *peak_bytes(const Job *job) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return json_integer(job_sum(job, (int64_t)usage.ru_maxrss * 1024));
}

/* The sum of bits(a_ij) (2 (i n + j) + 1) modulo 2^64, as in scipy_read.py. The odd factor keeps every bit. */
static json_t *checksum(const Job *job, const DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    uint64_t sum = 0;
    for (int32_t row = 0; row < csr->rows; row++) {
        const uint64_t row_place = (uint64_t)(matrix->rows.first + row) * (uint64_t)matrix->columns.total;
        for (int64_t k = csr->row_begin[row]; k < csr->row_begin[row + 1]; k++) {
            uint64_t bits = 0;
            memcpy(&bits, &(double){csr_value(csr, row, k)}, sizeof bits);
            sum += bits * (2 * (row_place + (uint64_t)dist_matrix_global_column(matrix, csr_column(csr, row, k))) + 1);
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, job->comm);
    return json_sprintf("%016" PRIx64, sum);
}

typedef struct Solve {
    lamina_vector *b, *x;
    lamina_solver *solver;
} Solve;

/* x is written beside the matrix, and removed again. */
static Status solve_and_save(const Trial *trial, lamina_matrix *matrix, Solve *solve) {
    TRY(lamina_vector_create(matrix, LAMINA_RIGHT_HAND_SIDE, &solve->b));
    TRY(lamina_vector_create(matrix, LAMINA_SOLUTION, &solve->x));
    lamina_vector_randomize(solve->b, 1);
    TRY(lamina_solver_create(matrix, trial->config, &solve->solver));
    lamina_result result;
    TRY(lamina_solver_solve(solve->solver, solve->b, solve->x, &result));
    char path[LAMINA_MESSAGE_SIZE];
    text_format(path, sizeof path, "%s.bench_x.mtx", trial->source);
    TRY(lamina_vector_save(solve->x, path));
    if (matrix->job->rank == 0)
        unlink(path);
    json_object_set_new(trial->row, "solve_peak_bytes", peak_bytes(matrix->job));
    return trial_name_device(trial, solve->solver);
}

static Status run(const Trial *trial) {
    lamina_matrix *matrix = NULL;
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = clock_seconds();
    TRY(lamina_matrix_load(trial->context, trial->source, &matrix));
    const double seconds = job_max_real(matrix->job, clock_seconds() - start);
    json_object_set_new(trial->row, "read_peak_bytes", peak_bytes(matrix->job));
    json_object_set_new(trial->row, "checksum", checksum(matrix->job, &matrix->dist));
    json_object_update_new(trial->row, json_pack("{s:f, s:I, s:i}", "seconds", seconds, "entries",
                                                 (json_int_t)matrix->info.entries, "threads", matrix->job->threads));
    Solve solve = {0};
    const Status status = trial->option ? solve_and_save(trial, matrix, &solve) : LAMINA_OK;
    lamina_solver_destroy(solve.solver);
    lamina_vector_destroy(solve.x);
    lamina_vector_destroy(solve.b);
    lamina_matrix_destroy(matrix);
    return status;
}

int main(int argc, char **argv) {
    return command_run(argc, argv,
                       &(Benchmark){.option = "--solve", .backend = "auto", .preconditioner = "auto", .run = run});
}
