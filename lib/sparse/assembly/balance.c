#include "sparse/assembly/balance.h"

#include "base/integer.h"
#include "base/memory.h"
#include "sparse/assembly/align.h"

Status balance_evenly(Job *job, int64_t total, Layout *layout) {
    const int64_t first = share_begin(total, job->rank, job->ranks);
    return layout_create(job, share_begin(total, job->rank + 1, job->ranks) - first, layout);
}

int64_t nearest_total(const int64_t *totals, int64_t length, int64_t target) {
    int64_t low = 0;
    int64_t high = length;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        if (totals[middle] <= target)
            low = middle;
        else
            high = middle;
    }
    return target - totals[low] < totals[high] - target ? low : high;
}

static Status cut_rows(Job *job, const Layout *counted, const int64_t *entries_before, int64_t *cut, Layout *balanced) {
    const int64_t own = entries_before[counted->count];
    const int64_t total = job_sum(job, own);
    if (total == 0)
        return balance_evenly(job, counted->total, balanced);
    const int64_t before = job_sum_before(job, own);
    for (int rank = 1; rank < job->ranks; rank++) {
        const int64_t target = smaller(share_begin(total, rank, job->ranks), total - 1) - before;
        if (target >= 0 && target < own)
            cut[rank] = counted->first + nearest_total(entries_before, counted->count, target);
    }
    cut[job->ranks] = counted->total;
    MPI_Allreduce(MPI_IN_PLACE, cut, job->ranks, MPI_INT64_T, MPI_MAX, job->comm);
    return layout_create(job, cut[job->rank + 1] - cut[job->rank], balanced);
}

typedef struct CountedRows {
    const Layout *layout;
    const int64_t *entries_before;
    int32_t reals;
} CountedRows;

static int64_t own_entries_before(const CountedRows *counted, int64_t row) {
    return counted->reals * counted->entries_before[clamp(row - counted->layout->first, 0, counted->layout->count)];
}

static void count_loads(const void *context, const Layout *rows, const Layout *moved, int64_t *load) {
    for (int rank = 0; rank < rows->ranks; rank++)
        load[rank] +=
            own_entries_before(context, moved->begin[rank + 1]) - own_entries_before(context, moved->begin[rank]);
}

Status balance_by_nonzeros(Job *job, const Layout *counted, const int64_t *entries_before, int32_t reals,
                           Layout *balanced) {
    int64_t *cut = NULL;
    Status status = job_agree(job, ALLOCATE_ZEROED(&job->error, cut, job->ranks + 1));
    if (status == LAMINA_OK)
        status = cut_rows(job, counted, entries_before, cut, balanced);
    free(cut);
    TRY(status);
    return align_rows(job, (EntryCounter){count_loads, &(CountedRows){counted, entries_before, reals}}, reals,
                      balanced);
}

Status balance_columns(Job *job, const Layout *rows, int64_t total, Layout *columns) {
    return total == rows->total ? layout_create(job, rows->count, columns) : balance_evenly(job, total, columns);
}

void running_totals(const Job *job, int64_t *counts, int64_t length) {
    enum { PARTS = 64 };
    int64_t before[PARTS + 1] = {0};
    counts[0] = 0;
#pragma omp parallel for num_threads(job->threads)
    for (int part = 0; part < PARTS; part++) {
        const int64_t end = share_begin(length, part + 1, PARTS);
        int64_t sum = 0;
        for (int64_t k = share_begin(length, part, PARTS); k < end; k++)
            sum += counts[k + 1];
        before[part + 1] = sum;
    }
    for (int part = 0; part < PARTS; part++)
        before[part + 1] += before[part];
#pragma omp parallel for num_threads(job->threads)
    for (int part = 0; part < PARTS; part++) {
        const int64_t end = share_begin(length, part + 1, PARTS);
        int64_t sum = before[part];
        for (int64_t k = share_begin(length, part, PARTS); k < end; k++)
            counts[k + 1] = sum += counts[k + 1];
    }
}
