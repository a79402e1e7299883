/* A pivot's subtree is taken to be all pivots from the first that it depends on. Small subtrees make the first wave,
 * and the chains between the branches above them the others. */
#include "precond/ilu/waves.h"

#include "base/integer.h"
#include "base/memory.h"

enum { LEAST_GRAIN = 512, MOST_GRAINS = 256 };

static int32_t lowest_column(const Csr *csr, int32_t row) {
    int32_t lowest = row;
    FOR_EACH_ENTRY (entry, csr, row)
        lowest = csr->column[entry] < lowest ? csr->column[entry] : lowest;
    return lowest;
}

/* The root of each finished subtree lies just before the next one's first pivot. */
static void find_subtrees(const Csr *rows, const Csr *columns, int32_t *first) {
    for (int32_t k = 0; k < rows->rows; k++) {
        const int64_t lowest = smaller(lowest_column(rows, k), lowest_column(columns, k));
        first[k] = k;
        while (first[k] > lowest)
            first[k] = first[first[k] - 1];
    }
}

static PivotRange range_before(const int32_t *first, int32_t grain, int32_t end) {
    const bool is_chain = end - first[end - 1] > grain;
    int32_t begin = is_chain ? end - 1 : first[end - 1];
    while (is_chain && begin - first[begin - 1] > grain && first[begin - 1] - first[begin] <= grain)
        begin--;
    while (!is_chain && begin > 0 && end - first[begin - 1] <= grain)
        begin = first[begin - 1];
    return (PivotRange){begin, end, 0};
}

static int compare_ranges(const void *left, const void *right) {
    const PivotRange *one = left, *other = right;
    return one->wave != other->wave ? one->wave - other->wave : one->begin - other->begin;
}

static Status cut(Error *error, const int32_t *first, int32_t pivots, Waves *waves) {
    const int32_t grain = (int32_t)larger(pivots / MOST_GRAINS, LEAST_GRAIN);
    for (int32_t end = pivots; end > 0; end = range_before(first, grain, end).begin)
        waves->count++;
    TRY(ALLOCATE(error, waves->ranges, waves->count));
    PivotRange *ranges = waves->ranges;
    for (int32_t i = waves->count - 1, end = pivots; i >= 0; end = ranges[i--].begin)
        ranges[i] = range_before(first, grain, end);
    for (int32_t i = 0; i < waves->count; i++)
        for (int32_t below = i - 1; below >= 0 && ranges[below].end > first[ranges[i].end - 1]; below--)
            ranges[i].wave = (int32_t)larger(ranges[i].wave, ranges[below].wave + 1);
    qsort(ranges, (size_t)waves->count, sizeof *ranges, compare_ranges);
    return LAMINA_OK;
}

Status waves_create(Error *error, const Csr *rows, const Csr *columns, Waves *waves) {
    *waves = (Waves){0};
    int32_t *first = NULL;
    TRY(ALLOCATE(error, first, rows->rows));
    find_subtrees(rows, columns, first);
    const Status status = cut(error, first, rows->rows, waves);
    free(first);
    return status;
}
