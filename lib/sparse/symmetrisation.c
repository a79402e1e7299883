/* If A = D S, then d_j / d_i = a_ji / a_ij. So the divisors spread along a spanning forest of each rank's graph, whose
 * trees then take their scale from one another. */
#include "sparse/symmetrisation.h"

#include "base/memory.h"
#include "base/random.h"
#include "sparse/convert.h"
#include "sparse/remote_rows.h"

#include <math.h>

/* A ratio of two nonzeros that are small for both their rows is mostly rounding. */
static double ratio_of(double own, double mirror, double own_diagonal, double other_diagonal) {
    const bool counts = 1e3 * fabs(own) > fabs(own_diagonal) || 1e3 * fabs(mirror) > fabs(other_diagonal);
    return counts ? mirror / own : 0;
}

enum { AGREE, DIFFER, OUTCOMES };

static bool is_coupled(const Csr *csr, int32_t row) {
    for (int32_t k = 0; k < csr_row_length(csr, row); k++)
        if (csr_nonzero(csr, row, k).value != 0 && csr_nonzero(csr, row, k).column != row)
            return true;
    return false;
}

static void test_ball(const DistMatrix *matrix, int32_t seed, int64_t outcomes[OUTCOMES]) {
    const Csr *csr = &matrix->local;
    enum { ROWS = 48, LONGEST = 256 };
    int32_t rows[ROWS] = {seed}, count = 1;
    double divisors[ROWS] = {1};
    for (int32_t next = 0; next < count && outcomes[DIFFER] == 0; next++) {
        const int32_t row = rows[next];
        const double diagonal = csr_diagonal(csr, row);
        for (int32_t k = 0; k < csr_row_length(csr, row) && k < LONGEST; k++) {
            const Nonzero at = csr_nonzero(csr, row, k);
            if (at.column >= csr->rows || at.column == row || 1e3 * fabs(at.value) <= fabs(diagonal) ||
                !is_coupled(csr, at.column))
                continue;
            const double ratio = csr_value_at(csr, at.column, row) / at.value;
            const double divisor = divisors[next] * (matrix->is_complex ? fabs(ratio) : ratio);
            int32_t place = 0;
            while (place < count && rows[place] != at.column)
                place++;
            if (place < count || divisor == 0) {
                outcomes[divisor != 0 && fabs(divisor - divisors[place]) <= 1e-5 * fabs(divisor) ? AGREE : DIFFER]++;
            } else if (count < ROWS) {
                rows[count] = at.column;
                divisors[count++] = divisor;
            }
        }
    }
}

SymmetryProbe symmetrisation_probe(const Job *job, const DistMatrix *matrix) {
    const Csr *csr = &matrix->local;
    enum { BALLS = 8 };
    int64_t outcomes[OUTCOMES] = {0};
    for (uint64_t ball = 0; ball < BALLS && csr->rows > 0; ball++)
        test_ball(matrix, (int32_t)(random_mix(ball) % (uint64_t)csr->rows), outcomes);
    MPI_Allreduce(MPI_IN_PLACE, outcomes, OUTCOMES, MPI_INT64_T, MPI_SUM, job->comm);
    return outcomes[DIFFER] > 0 ? SYMMETRY_RULED_OUT : outcomes[AGREE] > 0 ? SYMMETRY_LIKELY : SYMMETRY_UNTESTED;
}

/* For each column. The label is the global number of the row from which the divisor has its scale. */
typedef struct Scaled {
    double divisor;
    int64_t label;
} Scaled;

typedef struct Forest {
    Engine engine;
    ParCsr a;
    const Csr *csr;
    double *diagonal; /* for each column */
    Scaled *scaled;
    int32_t *root; /* of each row's tree */
    int32_t *queue;
    Scaled *change; /* for each root: a factor, and the label that comes with it */
    RemoteRows ghost_rows;
} Forest;

static void grow_tree(Forest *forest, int32_t root) {
    const Csr *csr = forest->csr;
    forest->scaled[root] = (Scaled){forest->diagonal[root], forest->a.columns->first + root};
    forest->root[root] = forest->queue[0] = root;
    for (int32_t next = 0, count = 1; next < count; next++) {
        const int32_t row = forest->queue[next];
        FOR_EACH_ENTRY (entry, csr, row) {
            const int32_t other = csr->column[entry];
            if (other >= csr->rows || forest->root[other] >= 0)
                continue;
            const double ratio = ratio_of(csr->value[entry], csr_value_at(csr, other, row), forest->diagonal[row],
                                          forest->diagonal[other]);
            if (!isnormal(ratio))
                continue;
            forest->scaled[other] = (Scaled){ratio * forest->scaled[row].divisor, forest->scaled[row].label};
            forest->root[other] = root;
            forest->queue[count++] = other;
        }
    }
}

static double ghost_ratio(const Forest *forest, int32_t row, int64_t entry) {
    const RemoteRows *remote = &forest->ghost_rows;
    const int32_t other = forest->csr->column[entry], ghost = other - forest->csr->rows;
    for (int64_t k = remote->begin[ghost]; k < remote->begin[ghost + 1]; k++)
        if (remote->column[k] == forest->a.columns->first + row)
            return ratio_of(forest->csr->value[entry], remote->value[k], forest->diagonal[row],
                            forest->diagonal[other]);
    return 0;
}

/* Each tree takes the lowest label beside it. Returns whether any has changed. */
static bool join_trees(Forest *forest) {
    const Csr *csr = forest->csr;
    bool has_changed = false;
    for (int32_t row = 0; row < csr->rows; row++)
        forest->change[row] = (Scaled){1, forest->scaled[row].label};
    for (int32_t row = 0; row < csr->rows; row++) {
        Scaled *change = &forest->change[forest->root[row]];
        const int64_t end = csr->row_begin[row + 1];
        for (int64_t entry = csr_first_ghost(csr, csr->row_begin[row], end); entry < end; entry++) {
            const Scaled other = forest->scaled[csr->column[entry]];
            const double ratio = other.label < change->label ? ghost_ratio(forest, row, entry) : 0;
            if (isnormal(ratio)) {
                *change = (Scaled){other.divisor / ratio / forest->scaled[row].divisor, other.label};
                has_changed = true;
            }
        }
    }
    for (int32_t row = 0; row < csr->rows; row++) {
        const Scaled change = forest->change[forest->root[row]];
        forest->scaled[row] = (Scaled){change.divisor * forest->scaled[row].divisor, change.label};
    }
    return job_max(forest->engine.job, has_changed) != 0;
}

static Status spread_divisors(Forest *forest) {
    Engine *engine = &forest->engine;
    const int32_t rows = forest->csr->rows;
    NEW_ARRAY(engine, forest->diagonal, forest->csr->columns);
    NEW_ARRAY(engine, forest->scaled, forest->csr->columns);
    NEW_ARRAY(engine, forest->root, rows);
    NEW_ARRAY(engine, forest->queue, rows);
    NEW_ARRAY(engine, forest->change, rows);
    TRY(par_csr_plan(engine, &forest->a));
    TRY(remote_rows_fetch(engine, &forest->a, &forest->a.plan, &forest->ghost_rows));
    TRY(engine_agree(engine));
#pragma omp parallel for num_threads(engine->job->threads)
    for (int32_t row = 0; row < rows; row++) {
        forest->diagonal[row] = csr_diagonal(forest->csr, row);
        forest->root[row] = -1;
    }
    TRY(par_csr_share(engine, &forest->a, forest->diagonal, sizeof *forest->diagonal));
    for (int32_t row = 0; row < rows; row++)
        if (forest->root[row] < 0)
            grow_tree(forest, row);
    do
        TRY(par_csr_share(engine, &forest->a, forest->scaled, sizeof *forest->scaled));
    while (join_trees(forest));
    return LAMINA_OK;
}

/* A uniform flow can be scaled away too, but only by exponentials. */
static bool leaves_level_rows(const Forest *forest) {
    double most = 0;
    double least = INFINITY;
    for (int32_t row = 0; row < forest->csr->rows; row++) {
        const double diagonal = forest->diagonal[row] / forest->scaled[row].divisor;
        most = diagonal <= most ? most : isnan(diagonal) ? INFINITY : diagonal;
        least = fmin(least, diagonal);
    }
    most = job_max_real(forest->engine.job, most);
    return most < -1e7 * job_max_real(forest->engine.job, -least);
}

Status symmetrisation_find(HostOperator *a, double **divisors) {
    Job *job = a->job;
    *divisors = NULL;
    if (symmetrisation_probe(job, a->matrix) != SYMMETRY_LIKELY)
        return LAMINA_OK;
    TRY(host_operator_complete(a));
    Forest forest = {.csr = &a->matrix->local};
    engine_open_host(&forest.engine, job);
    forest.a = par_csr_view(&forest.engine, a->matrix);
    Status status = spread_divisors(&forest);
    if (status == LAMINA_OK && leaves_level_rows(&forest)) {
        status = job_agree(job, ALLOCATE(&job->error, *divisors, forest.csr->rows));
        for (int32_t row = 0; status == LAMINA_OK && row < forest.csr->rows; row++)
            (*divisors)[row] = forest.scaled[row].divisor;
    }
    par_csr_destroy(&forest.engine, &forest.a);
    engine_close(&forest.engine);
    return status;
}
