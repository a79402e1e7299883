/* Crout's order: step k forms row k of U and column k of L, which are alike but for transposition and here both called
 * lines. Threads take the ranges of a wave, and the result is the same on any number of them. */
#include "precond/ilu/factor.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/random.h"
#include "precond/ilu/triangle.h"
#include "precond/ilu/waves.h"

#include <math.h>
#include <omp.h>

/* Of those in one wave the last counts, since a range that found no room may have been about to break down. */
typedef enum Outcome { FACTORED, UNSTABLE, BROKE_DOWN, TOO_FULL } Outcome;

enum { MOST_THREADS = 16, ROWS_A_THREAD = 4096 };

static const double MOST_AMPLIFICATION = 1e16; /* past which no digit of r is left */

/* A thread's current line of one triangle. */
typedef struct Draft {
    double *dense;
    bool *is_touched;
    int32_t *touched; /* the pivot's index first */
    int32_t count;
} Draft;

typedef struct Crout {
    Factors *factors;
    const Csr *sources[2];
    Triangle side[2];
    int32_t sides;
    int32_t longest_line;
    double epsilon;
    int threads;
    Waves waves;
    int32_t (*later)[2]; /* for each range and side, the list of lines that wait for a later wave */
    Draft drafts[2 * MOST_THREADS];
} Crout;

static void add_multiple(Draft *draft, double factor, const Csr *from, int64_t begin, int64_t end) {
    const Draft to = *draft;
    const int32_t *column = from->column;
    const double *value = from->value;
    int32_t count = to.count;
    for (int64_t entry = begin; entry < end; entry++) {
        const int32_t index = column[entry];
        if (!to.is_touched[index]) {
            to.is_touched[index] = true;
            to.touched[count++] = index;
            to.dense[index] = 0;
        }
        to.dense[index] += factor * value[entry];
    }
    draft->count = count;
}

/* Returns the largest magnitude beside the pivot. */
static double form_line(const Crout *crout, int32_t s, Draft *draft, int32_t k) {
    const Triangle *own = &crout->side[s], *across = &crout->side[crout->sides - 1 - s];
    const Csr *source = crout->sources[s];
    draft->dense[k] = 0;
    draft->is_touched[k] = true;
    draft->touched[0] = k;
    draft->count = 1;
    FOR_EACH_ENTRY (entry, source, k)
        if (source->column[entry] >= k)
            add_multiple(draft, 1, source, entry, entry + 1);
    for (int32_t j = across->waiting[k]; j != NO_LINE; j = across->next_waiting[j]) {
        const TriangleLine *line = &own->lines[j], *crossing = &across->lines[j];
        add_multiple(draft, -across->entries->value[crossing->begin + crossing->passed] * crout->factors->pivots[j],
                     own->entries, line->begin + line->passed, line->begin + line->length);
    }
    double largest = 0;
    for (int32_t i = 0; i < draft->count; i++) {
        const double size = i > 0 ? fabs(draft->dense[draft->touched[i]]) : 0;
        largest = size > largest ? size : largest;
        draft->is_touched[draft->touched[i]] = false;
    }
    return largest;
}

static void keep_above(Draft *draft, double threshold) {
    int32_t kept = 1;
    for (int32_t i = 1; i < draft->count; i++) {
        draft->touched[kept] = draft->touched[i];
        kept += fabs(draft->dense[draft->touched[i]]) > threshold;
    }
    draft->count = kept;
}

static void drop_entries(Draft *draft, double threshold, int32_t longest) {
    keep_above(draft, threshold);
    if (draft->count - 1 <= longest)
        return;
    Census census = {0};
    for (int32_t i = 1; i < draft->count; i++)
        census_add(&census, fabs(draft->dense[draft->touched[i]]) / threshold);
    keep_above(draft, threshold * census_rise(&census, longest));
}

static int compare_indices(const void *left, const void *right) {
    return *(const int32_t *)left - *(const int32_t *)right;
}

static bool store_line(Triangle *triangle, Draft *draft, int32_t k, double pivot) {
    const int32_t length = draft->count - 1;
    int32_t *indices = draft->touched + 1;
    if (!triangle_reserve(triangle, k, length))
        return false;
    qsort(indices, (size_t)length, sizeof *indices, compare_indices);
    const int64_t begin = triangle->lines[k].begin;
    for (int32_t i = 0; i < length; i++) {
        triangle->entries->column[begin + i] = indices[i];
        triangle->entries->value[begin + i] = draft->dense[indices[i]] / pivot;
    }
    return true;
}

static void leave_step(Triangle *triangle, int32_t k, int32_t end, int32_t *later) {
    triangle_enqueue(triangle, k, end, later);
    for (int32_t j = triangle->waiting[k], next = 0; j != NO_LINE; j = next) {
        next = triangle->next_waiting[j];
        triangle->lines[j].passed++;
        triangle_enqueue(triangle, j, end, later);
    }
}

/* A pivot that is lost in rounding or dwarfed by its lines is replaced, by one so small that the change to the matrix
 * and the growth of the errors that follow weigh about alike. NaN for a breakdown. */
static double choose_pivot(const Crout *crout, double pivot, double largest) {
    const Factors *factors = crout->factors;
    pivot += crout->sides == 1 ? factors->shift : copysign(factors->shift, pivot);
    if (!(largest < 1e12))
        return NAN;
    if (fabs(pivot) < 1e-14 && largest < 1e-7)
        return 1;
    if (crout->sides == 1)
        return pivot > 0 ? pivot : NAN;
    const double share = sqrt(fmin(fmax(factors->drop, crout->epsilon), 1));
    return fabs(pivot) > fmax(1e-8, factors->drop) * largest ? pivot : copysign(share * largest, pivot);
}

static double row_product(const Csr *csr, int32_t row, const double *x) {
    double sum = 0;
    FOR_EACH_ENTRY (entry, csr, row)
        sum += csr->value[entry] * x[csr->column[entry]];
    return sum;
}

/* Good factors keep it near 1. Bounded entries do not ensure that: a substitution can grow by a factor at each link of
 * a chain, until it overflows. */
static double amplification(const Crout *crout) {
    const Factors *factors = crout->factors;
    const Csr *matrix = crout->sources[0], *upper = &factors->upper, *lower = crout->side[crout->sides - 1].entries;
    double *const z = crout->drafts[0].dense;
    for (int32_t k = 0; k < upper->rows; k++)
        z[k] = 2 * random_unit(0, (uint64_t)k) - 1;
    for (int32_t k = 0; k < upper->rows; k++)
        FOR_EACH_ENTRY (entry, lower, k)
            z[lower->column[entry]] -= lower->value[entry] * z[k];
    for (int32_t k = upper->rows - 1; k >= 0; k--)
        z[k] = z[k] / factors->pivots[k] - row_product(upper, k, z);
    double largest = 0;
    for (int32_t k = 0; k < upper->rows; k++)
        largest = isfinite(z[k]) ? fmax(largest, fabs(row_product(matrix, k, z))) : INFINITY;
    return largest;
}

static Outcome run_range(Crout *crout, int32_t index, const Draft *memory) {
    Factors *factors = crout->factors;
    const PivotRange range = crout->waves.ranges[index];
    Draft drafts[2] = {memory[0], memory[1]};
    int32_t later[2] = {NO_LINE, NO_LINE};
    for (int32_t k = range.begin; k < range.end; k++) {
        double largest = form_line(crout, 0, &drafts[0], k);
        if (crout->sides == 2)
            largest = fmax(largest, form_line(crout, 1, &drafts[1], k));
        const double pivot = choose_pivot(crout, drafts[0].dense[k], largest);
        if (!isfinite(pivot))
            return BROKE_DOWN;
        factors->pivots[k] = pivot;
        for (int32_t s = 0; s < crout->sides; s++) {
            drop_entries(&drafts[s], factors->drop * sqrt(fabs(pivot)), crout->longest_line);
            if (!store_line(&crout->side[s], &drafts[s], k, pivot))
                return TOO_FULL;
            leave_step(&crout->side[s], k, range.end, &later[s]);
        }
    }
    crout->later[index][0] = later[0];
    crout->later[index][1] = later[1];
    return FACTORED;
}

/* Ranges [first, end). */
static Outcome run_wave(Crout *crout, int32_t first, int32_t end) {
    int outcome = FACTORED;
#pragma omp parallel for schedule(dynamic) reduction(max : outcome) if (end - first > 1) num_threads(crout->threads)
    for (int32_t index = first; index < end; index++) {
        const int own = (int)run_range(crout, index, crout->drafts + 2 * (size_t)omp_get_thread_num());
        outcome = own > outcome ? own : outcome;
    }
    for (int32_t index = first; outcome == FACTORED && index < end; index++) {
        for (int32_t s = 0; s < crout->sides; s++) {
            for (int32_t j = crout->later[index][s], next = 0; j != NO_LINE; j = next) {
                next = crout->side[s].next_waiting[j];
                triangle_enqueue(&crout->side[s], j, INT32_MAX, &(int32_t){NO_LINE});
            }
        }
    }
    return (Outcome)outcome;
}

/* Back to the wave that begins with this range. */
static void rewind_to(Crout *crout, int32_t first) {
    for (const PivotRange *range = crout->waves.ranges + first; range < crout->waves.ranges + crout->waves.count;
         range++)
        for (int32_t k = range->begin; k < range->end; k++)
            crout->factors->pivots[k] = 0;
    for (int32_t s = 0; s < crout->sides; s++)
        triangle_rewind(&crout->side[s], crout->factors->pivots);
}

static Status thin(Error *error, Crout *crout, double drop) {
    for (int32_t s = 0; s < crout->sides; s++)
        TRY(triangle_thin(error, crout->threads, &crout->side[s], crout->factors->pivots, drop));
    return LAMINA_OK;
}

/* The earlier waves give up their smallest entries, and need not run again. */
static Status make_room(Error *error, Crout *crout, int32_t first) {
    Factors *factors = crout->factors;
    rewind_to(crout, first);
    const Triangle *fuller = &crout->side[crout->side[crout->sides - 1].used > crout->side[0].used];
    const double step = factors->drop < 1e-5 ? 10 : 4;
    const double rise = 2 * fuller->used > fuller->room ? triangle_rise(fuller, factors->pivots, factors->drop) : step;
    factors->drop = fmax(factors->drop * fmin(fmax(rise, 2), step * step), 1e-8);
    TRY(thin(error, crout, factors->drop));
    rewind_to(crout, first);
    return LAMINA_OK;
}

static Status attempt(Error *error, Crout *crout, Outcome *outcome) {
    const Waves *waves = &crout->waves;
    rewind_to(crout, 0);
    for (int32_t first = 0, end = 0; first < waves->count;) {
        while (end < waves->count && waves->ranges[end].wave == waves->ranges[first].wave)
            end++;
        *outcome = run_wave(crout, first, end);
        if (*outcome == BROKE_DOWN)
            return LAMINA_OK;
        if (*outcome == TOO_FULL)
            TRY(make_room(error, crout, first));
        else
            first = end;
    }
    TRY(thin(error, crout, 0));
    crout->factors->amplification = amplification(crout);
    *outcome = crout->factors->amplification < MOST_AMPLIFICATION ? FACTORED : UNSTABLE;
    return LAMINA_OK;
}

static Status allocate(Error *error, Crout *crout, int64_t room) {
    Factors *factors = crout->factors;
    const int32_t rows = crout->sources[0]->rows;
    TRY(ALLOCATE(error, factors->pivots, rows));
    TRY(ALLOCATE(error, crout->later, crout->waves.count));
    for (int32_t s = 0; s < crout->sides; s++) {
        TRY(triangle_create(error, rows, room, s == 0 ? &factors->upper : &factors->lower_transposed, &crout->side[s]));
        for (int32_t i = s; i < 2 * crout->threads; i += 2) {
            TRY(ALLOCATE(error, crout->drafts[i].dense, rows));
            TRY(ALLOCATE_ZEROED(error, crout->drafts[i].is_touched, rows));
            TRY(ALLOCATE(error, crout->drafts[i].touched, rows));
        }
    }
    return LAMINA_OK;
}

/* The further the complete factors are past the budget, the more is dropped from the start. */
static double first_drop(double excess) {
    return excess <= 1 ? 1e-14 : excess <= 2 ? 1e-7 : excess <= 4 ? 1e-4 : excess <= 12 ? 1e-3 : 1e-2;
}

/* The work is at most the room times the longest line. So it is linear in the rows, once it is past a second or so. */
static int32_t longest_line(int64_t room, int32_t rows) {
    const int64_t times_the_mean = 8, work_allowed = 1000000000;
    return (int32_t)smaller(larger(times_the_mean * room / larger(rows, 1), work_allowed / larger(room, 1)), rows);
}

static Status factorise(Error *error, const FactorRequest *request, Crout *crout) {
    enum { MOST_ATTEMPTS = 64 };
    Factors *factors = crout->factors;
    const int32_t rows = request->rows->rows;
    const int64_t room = larger(request->budget - rows, 0) / 2;
    TRY(waves_create(error, request->rows, request->columns, &crout->waves));
    TRY(allocate(error, crout, room));
    crout->longest_line = longest_line(room, rows);
    factors->drop = first_drop(request->triangle / (double)larger(room, 1));
    for (int32_t i = 0; i < MOST_ATTEMPTS; i++) {
        Outcome outcome = FACTORED;
        TRY(attempt(error, crout, &outcome));
        factors->unstable = outcome != FACTORED;
        if (outcome == FACTORED || (factors->unstable && request->has_alternative))
            return LAMINA_OK;
        factors->shift = fmax(factors->shift * (factors->shift < 1e-4 ? 30 : 4), fmax(0.1 * factors->drop, 1e-12));
    }
    return FAIL(error, LAMINA_UNAVAILABLE, "the incomplete factors break down at any shift; try another --pc");
}

Status factors_create(Error *error, const FactorRequest *request, Factors *factors) {
    *factors = (Factors){0};
    Crout crout = {.factors = factors,
                   .sources = {request->rows, request->columns},
                   .epsilon = request->epsilon,
                   .sides = request->is_symmetric ? 1 : 2,
                   .threads =
                       (int)clamp(smaller(request->threads, request->rows->rows / ROWS_A_THREAD), 1, MOST_THREADS)};
    const Status status = factorise(error, request, &crout);
    for (int32_t s = 0; s < crout.sides; s++)
        triangle_destroy(&crout.side[s]);
    for (Draft *draft = crout.drafts; draft < crout.drafts + COUNT_OF(crout.drafts); draft++) {
        free(draft->dense);
        free(draft->is_touched);
        free(draft->touched);
    }
    free(crout.waves.ranges);
    free(crout.later);
    return status;
}

void factors_destroy(Factors *factors) {
    csr_destroy(&factors->upper);
    csr_destroy(&factors->lower_transposed);
    free(factors->pivots);
    *factors = (Factors){0};
}
