#include "sparse/tiles/hubs.h"

#include "base/integer.h"
#include "base/memory.h"

#include <string.h>

enum { SAMPLE_STRIDE = 61, LEAST_HITS = 6, HUB_FACTOR = 16 };
static const double least_share = 0.1;

/* Counts hits on each column into `number`, and returns the number of samples. */
static int64_t sample_columns(const Csr *csr, uint16_t *hits) {
    int64_t samples = 0;
    for (int64_t entry = 0; entry < csr_entries(csr); entry += SAMPLE_STRIDE, samples++) {
        const int32_t column = csr->column[entry];
        if (column < csr->owned_columns && hits[column] < UINT16_MAX)
            hits[column]++;
    }
    return samples;
}

static int compare_descending(const void *left, const void *right) {
    return (*(const int64_t *)left < *(const int64_t *)right) - (*(const int64_t *)left > *(const int64_t *)right);
}

static void keep_busiest(const Csr *csr, int64_t samples, int64_t least_hits, int64_t *ranking, Hubs *hubs) {
    int64_t candidates = 0;
    for (int32_t column = 0; column < csr->owned_columns; column++)
        if (hubs->number[column] >= least_hits)
            ranking[candidates++] = (int64_t)hubs->number[column] << 32 | column;
    qsort(ranking, (size_t)candidates, sizeof *ranking, compare_descending);
    memset(hubs->number, 0, (size_t)csr->owned_columns * sizeof *hubs->number);
    const int32_t count = (int32_t)smaller(candidates, MAX_HUBS);
    int64_t hits = 0;
    for (int32_t hub = 0; hub < count; hub++) {
        hubs->column[hub] = (int32_t)(ranking[hub] & INT32_MAX);
        hubs->number[hubs->column[hub]] = (uint16_t)(hub + 1);
        hits += ranking[hub] >> 32;
    }
    hubs->count = (double)hits >= least_share * (double)samples ? count : 0;
}

Status hubs_find(Error *error, const Csr *csr, Hubs *hubs) {
    TRY(ALLOCATE_ZEROED(error, hubs->number, csr->owned_columns));
    TRY(ALLOCATE(error, hubs->column, MAX_HUBS));
    const int64_t samples = sample_columns(csr, hubs->number);
    const int64_t least_hits = larger(LEAST_HITS, HUB_FACTOR * samples / larger(csr->owned_columns, 1));
    int64_t *ranking = NULL;
    TRY(ALLOCATE(error, ranking, samples / least_hits));
    keep_busiest(csr, samples, least_hits, ranking, hubs);
    free(ranking);
    return LAMINA_OK;
}

void hubs_destroy(Hubs *hubs) {
    free(hubs->column);
    free(hubs->number);
    *hubs = (Hubs){0};
}
