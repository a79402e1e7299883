#include "precond/ilu/triangle.h"

#include "base/integer.h"
#include "base/memory.h"

#include <math.h>
#include <stdatomic.h>

void census_add(Census *census, double ratio) {
    census->count[clamp(ilogb(ratio), 0, SIZE_CLASSES - 1)]++;
}

double census_rise(const Census *census, int64_t most) {
    int kept = SIZE_CLASSES;
    for (; kept > 0 && census->count[kept - 1] <= most; kept--)
        most -= census->count[kept - 1];
    return ldexp(1, kept);
}

Status triangle_create(Error *error, int32_t rows, int64_t room, Csr *entries, Triangle *triangle) {
    *triangle = (Triangle){.entries = entries, .room = room};
    TRY(csr_create(error, rows, rows, room, entries));
    TRY(ALLOCATE(error, triangle->lines, rows));
    TRY(ALLOCATE(error, triangle->waiting, rows));
    return ALLOCATE(error, triangle->next_waiting, rows);
}

void triangle_destroy(Triangle *triangle) {
    free(triangle->lines);
    free(triangle->waiting);
    free(triangle->next_waiting);
}

bool triangle_reserve(Triangle *triangle, int32_t k, int32_t length) {
    const int64_t begin = atomic_fetch_add_explicit(&triangle->used, length, memory_order_relaxed);
    if (begin + length > triangle->room)
        return false;
    triangle->lines[k] = (TriangleLine){.begin = begin, .length = length};
    return true;
}

double triangle_rise(const Triangle *triangle, const double *pivots, double drop) {
    Census census = {0};
    int64_t entries = 0;
    for (int32_t k = 0; k < triangle->entries->rows; k++) {
        const TriangleLine *line = &triangle->lines[k];
        const double scale = sqrt(fabs(pivots[k])) / drop;
        for (int32_t i = 0; i < line->length; i++)
            census_add(&census, scale * fabs(triangle->entries->value[line->begin + i]));
        entries += line->length;
    }
    return census_rise(&census, entries - divide_up(entries, 10));
}

/* Within its own place. */
static void thin_line(Csr *entries, TriangleLine *line, double least) {
    int64_t end = line->begin;
    for (int64_t entry = line->begin; entry < line->begin + line->length; entry++) {
        entries->column[end] = entries->column[entry];
        entries->value[end] = entries->value[entry];
        end += fabs(entries->value[entry]) > least;
    }
    line->length = (int32_t)(end - line->begin);
}

Status triangle_thin(Error *error, int threads, Triangle *triangle, const double *pivots, double drop) {
    Csr *from = triangle->entries, to;
    TriangleLine *lines = triangle->lines;
    const Status status = csr_create(error, from->rows, from->rows, triangle->room, &to);
    if (status != LAMINA_OK) {
        csr_destroy(&to);
        return status;
    }
#pragma omp parallel for schedule(dynamic, 1024) num_threads(threads)
    for (int32_t k = 0; k < from->rows; k++)
        if (drop > 0 && lines[k].length > 0)
            thin_line(from, &lines[k], drop / sqrt(fabs(pivots[k])));
    for (int32_t k = 0; k < from->rows; k++)
        to.row_begin[k + 1] = to.row_begin[k] + lines[k].length;
#pragma omp parallel for schedule(dynamic, 1024) num_threads(threads)
    for (int32_t k = 0; k < from->rows; k++) {
        for (int32_t i = 0; i < lines[k].length; i++) {
            to.column[to.row_begin[k] + i] = from->column[lines[k].begin + i];
            to.value[to.row_begin[k] + i] = from->value[lines[k].begin + i];
        }
        lines[k].begin = to.row_begin[k];
    }
    csr_destroy(from);
    *from = to;
    triangle->used = csr_nonzeros(from);
    return LAMINA_OK;
}

void triangle_rewind(Triangle *triangle, const double *pivots) {
    const Csr *entries = triangle->entries;
    int64_t used = 0;
    for (int32_t k = 0; k < entries->rows; k++)
        triangle->waiting[k] = NO_LINE;
    for (int32_t k = 0; k < entries->rows; k++) {
        TriangleLine *line = &triangle->lines[k];
        *line = pivots[k] != 0 ? (TriangleLine){line->begin, line->length, 0} : (TriangleLine){0};
        while (line->passed < line->length && pivots[entries->column[line->begin + line->passed]] != 0)
            line->passed++;
        triangle_enqueue(triangle, k, entries->rows, &(int32_t){NO_LINE});
        used = larger(used, line->begin + line->length);
    }
    triangle->used = used;
}
