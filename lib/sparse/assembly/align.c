#include "sparse/assembly/align.h"

#include "base/integer.h"
#include "base/memory.h"

#include <string.h>

enum { SPARE_PARTS = 20, SPARE_ENTRIES = 1024 };

/* Coarsest first. */
static const struct {
    int64_t multiple;    /* of the node sizes that it serves */
    int64_t least_units; /* in the mean rank */
} grains[] = {{840, 20}, {24, 10}, {6, 10}};

typedef struct Trial {
    const Job *job;
    EntryCounter counter;
    const Layout *rows;
    Layout moved;
    int64_t *load;
} Trial;

/* Rounds the cuts into trial->moved, and returns the nonzeros of the fullest rank. */
static int64_t try_unit(const Trial *trial, int64_t unit) {
    const int ranks = trial->rows->ranks;
    for (int rank = 0; rank <= ranks; rank++)
        trial->moved.begin[rank] = (trial->rows->begin[rank] + unit / 2) / unit * unit;
    memset(trial->load, 0, (size_t)ranks * sizeof *trial->load);
    trial->counter.count(trial->counter.context, trial->rows, &trial->moved, trial->load);
    MPI_Allreduce(MPI_IN_PLACE, trial->load, ranks, MPI_INT64_T, MPI_SUM, trial->job->comm);
    int64_t most = 0;
    for (int rank = 0; rank < ranks; rank++)
        most = larger(most, trial->load[rank]);
    return most;
}

/* Whether some unit will do. The cuts are then in trial->moved. */
static bool find_unit(const Trial *trial, int32_t block_size) {
    const int64_t fullest = try_unit(trial, 1);
    const int64_t allowed = fullest + larger(fullest / SPARE_PARTS, SPARE_ENTRIES);
    for (size_t k = 0; k < COUNT_OF(grains); k++) {
        const int64_t unit = common_divisor(trial->rows->total, grains[k].multiple / block_size);
        if (unit > 1 && unit * grains[k].least_units <= trial->rows->total / trial->rows->ranks &&
            try_unit(trial, unit) <= allowed)
            return true;
    }
    return false;
}

static Status allocate_trial(Job *job, Trial *trial) {
    TRY(ALLOCATE(&job->error, trial->moved.begin, trial->moved.ranks + 1));
    return ALLOCATE(&job->error, trial->load, trial->moved.ranks);
}

Status align_cuts(Job *job, EntryCounter counter, int32_t block_size, Layout *rows) {
    Trial trial = {.job = job, .counter = counter, .rows = rows, .moved.ranks = rows->ranks};
    const Status status = job_agree(job, allocate_trial(job, &trial));
    if (status == LAMINA_OK && find_unit(&trial, block_size))
        memcpy(rows->begin, trial.moved.begin, (size_t)rows->ranks * sizeof *rows->begin);
    layout_destroy(&trial.moved);
    free(trial.load);
    return status;
}

Status align_rows(Job *job, EntryCounter counter, int32_t block_size, Layout *rows) {
    TRY(align_cuts(job, counter, block_size, rows));
    const int64_t count = rows->begin[job->rank + 1] - rows->begin[job->rank];
    layout_destroy(rows);
    return layout_create(job, count, rows);
}
