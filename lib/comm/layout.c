#include "comm/layout.h"

#include "base/memory.h"
#include "base/text.h"

static Status allocate_ranges(Job *job, int64_t count, Layout *layout) {
    if (count > MAX_LOCAL_SIZE)
        return FAIL(&job->error, LAMINA_BAD_INPUT, "a rank would own %s rows and the limit is %s; use more ranks",
                    text_count(count).text, text_count(MAX_LOCAL_SIZE).text);
    return ALLOCATE(&job->error, layout->begin, job->ranks + 1);
}

Status layout_create(Job *job, int64_t count, Layout *layout) {
    *layout = (Layout){.ranks = job->ranks};
    TRY(job_agree(job, allocate_ranges(job, count, layout)));
    layout->begin[0] = 0;
    MPI_Allgather(&count, 1, MPI_INT64_T, layout->begin + 1, 1, MPI_INT64_T, job->comm);
    for (int rank = 0; rank < job->ranks; rank++)
        layout->begin[rank + 1] += layout->begin[rank];
    layout->total = layout->begin[job->ranks];
    layout->first = layout->begin[job->rank];
    layout->count = (int32_t)count;
    return LAMINA_OK;
}

void layout_destroy(Layout *layout) {
    free(layout->begin);
    *layout = (Layout){0};
}

int layout_owner(const Layout *layout, int64_t index) {
    int low = 0;
    int high = layout->ranks; /* begin[low] <= index < begin[high] */
    while (high - low > 1) {
        const int middle = low + (high - low) / 2;
        if (layout->begin[middle] <= index)
            low = middle;
        else
            high = middle;
    }
    return low;
}
