/* Crout's order: step k forms row k of U and column k of L, which are alike but for transposition and here both called
 * lines. Each earlier line waits in a list for the step of its next entry. */
#include "precond/ilu/factor.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/random.h"

#include <math.h>

enum { NONE = -1 };
typedef enum Outcome { FACTORED, TOO_FULL, BROKE_DOWN, UNSTABLE } Outcome;

static const double MOST_AMPLIFICATION = 1e16; /* past which no digit of r is left */

typedef struct Triangle {
    const Csr *source;
    Csr *lines;
    int64_t *cursor; /* each line's first entry at or past the current step */
    int32_t *waiting;
    int32_t *next_waiting;
    double *dense;    /* the current line */
    int32_t *touched; /* its indices */
    int32_t touched_count;
    int32_t *touched_at; /* the step that last wrote each item of `dense` */
} Triangle;

typedef struct Crout {
    Factors *factors;
    int64_t room; /* in each triangle */
    int32_t sides;
    Triangle side[2];
} Crout;

static void add_to_line(Triangle *t, int32_t k, int32_t index, double value) {
    if (t->touched_at[index] != k) {
        t->touched_at[index] = k;
        t->touched[t->touched_count++] = index;
        t->dense[index] = 0;
    }
    t->dense[index] += value;
}

/* Returns the largest magnitude beside the pivot. */
static double form_line(Triangle *t, const Triangle *across, const double *pivots, int32_t k) {
    t->touched_count = 0;
    add_to_line(t, k, k, 0);
    FOR_EACH_ENTRY (entry, t->source, k)
        if (t->source->column[entry] >= k)
            add_to_line(t, k, t->source->column[entry], t->source->value[entry]);
    const Csr *lines = t->lines;
    for (int32_t j = across->waiting[k]; j != NONE; j = across->next_waiting[j]) {
        const double factor = -across->lines->value[across->cursor[j]] * pivots[j];
        for (int64_t entry = t->cursor[j]; entry < lines->row_begin[j + 1]; entry++)
            add_to_line(t, k, lines->column[entry], factor * lines->value[entry]);
    }
    double largest = 0;
    for (int32_t i = 1; i < t->touched_count; i++)
        largest = fabs(t->dense[t->touched[i]]) > largest ? fabs(t->dense[t->touched[i]]) : largest;
    return largest;
}

static void enqueue(Triangle *t, int32_t line) {
    if (t->cursor[line] == t->lines->row_begin[line + 1])
        return;
    int32_t *head = &t->waiting[t->lines->column[t->cursor[line]]];
    t->next_waiting[line] = *head;
    *head = line;
}

static int compare_indices(const void *left, const void *right) {
    return *(const int32_t *)left - *(const int32_t *)right;
}

/* The entries kept are those that the balanced factors L sqrt(D) and sqrt(D) U would have above `drop`. */
static bool store_line(Triangle *t, int32_t k, double pivot, double drop, int64_t room) {
    Csr *lines = t->lines;
    const double threshold = drop * sqrt(fabs(pivot));
    const int64_t begin = lines->row_begin[k];
    int64_t end = begin;
    for (int32_t i = 1; i < t->touched_count; i++) {
        if (fabs(t->dense[t->touched[i]]) <= threshold)
            continue;
        if (end == room)
            return false;
        lines->column[end++] = t->touched[i];
    }
    qsort(lines->column + begin, (size_t)(end - begin), sizeof *lines->column, compare_indices);
    for (int64_t entry = begin; entry < end; entry++)
        lines->value[entry] = t->dense[lines->column[entry]] / pivot;
    lines->row_begin[k + 1] = end;
    t->cursor[k] = begin;
    enqueue(t, k);
    for (int32_t j = t->waiting[k], next = 0; j != NONE; j = next) {
        next = t->next_waiting[j];
        t->cursor[j]++;
        enqueue(t, j);
    }
    return true;
}

/* A pivot that is lost in rounding or dwarfed by its lines is replaced. That changes the matrix by rank one, which
 * costs the method one iteration. NaN for a breakdown. */
static double choose_pivot(const Crout *crout, double pivot, double largest) {
    const Factors *factors = crout->factors;
    pivot += crout->sides == 1 ? factors->shift : copysign(factors->shift, pivot);
    if (!(largest < 1e12))
        return NAN;
    if (fabs(pivot) < 1e-14 && largest < 1e-7)
        return 1;
    if (crout->sides == 1)
        return pivot > 0 ? pivot : NAN;
    return fabs(pivot) > fmax(1e-8, factors->drop) * largest ? pivot : copysign(largest, pivot);
}

static double row_product(const Csr *csr, int32_t row, const double *x) {
    double sum = 0;
    FOR_EACH_ENTRY (entry, csr, row)
        sum += csr->value[entry] * x[csr->column[entry]];
    return sum;
}

/* The largest magnitude in A (L D U)^-1 r for a random r of size 1, which good factors keep near 1. Bounded entries do
 * not ensure that: a substitution can grow by a factor at each link of a chain, until it overflows. */
static double amplification(const Crout *crout) {
    const Factors *factors = crout->factors;
    const Csr *matrix = crout->side[0].source, *upper = &factors->upper, *lower = crout->side[crout->sides - 1].lines;
    double *const z = crout->side[0].dense;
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

static Outcome attempt(Crout *crout) {
    Factors *factors = crout->factors;
    const int32_t rows = factors->upper.rows, sides = crout->sides;
    for (Triangle *t = crout->side; t < crout->side + sides; t++)
        for (int32_t i = 0; i < rows; i++)
            t->waiting[i] = t->touched_at[i] = NONE;
    for (int32_t k = 0; k < rows; k++) {
        double largest = 0;
        for (int32_t s = 0; s < sides; s++)
            largest = fmax(largest, form_line(&crout->side[s], &crout->side[sides - 1 - s], factors->pivots, k));
        factors->pivots[k] = choose_pivot(crout, crout->side[0].dense[k], largest);
        if (!isfinite(factors->pivots[k]))
            return BROKE_DOWN;
        for (int32_t s = 0; s < sides; s++)
            if (!store_line(&crout->side[s], k, factors->pivots[k], factors->drop, crout->room))
                return TOO_FULL;
    }
    return amplification(crout) < MOST_AMPLIFICATION ? FACTORED : UNSTABLE;
}

static Status allocate_triangle(Error *error, Triangle *t, int32_t rows, int64_t room) {
    TRY(csr_create(error, rows, rows, room, t->lines));
    TRY(ALLOCATE(error, t->cursor, rows));
    TRY(ALLOCATE(error, t->waiting, rows));
    TRY(ALLOCATE(error, t->next_waiting, rows));
    TRY(ALLOCATE(error, t->dense, rows));
    TRY(ALLOCATE(error, t->touched, rows));
    return ALLOCATE(error, t->touched_at, rows);
}

/* The further the complete factors are past the budget, the more is dropped from the start. */
static double first_drop(double excess) {
    return excess <= 1 ? 1e-14 : excess <= 2 ? 1e-7 : excess <= 4 ? 1e-4 : excess <= 12 ? 1e-3 : 1e-2;
}

static Status factorise(Error *error, const FactorRequest *request, Crout *crout) {
    enum { MOST_ATTEMPTS = 64 };
    Factors *factors = crout->factors;
    const int32_t rows = request->rows->rows;
    TRY(ALLOCATE(error, factors->pivots, rows));
    for (int32_t s = 0; s < crout->sides; s++)
        TRY(allocate_triangle(error, &crout->side[s], rows, crout->room));
    factors->drop = first_drop(request->triangle / (double)larger(crout->room, 1));
    for (int32_t i = 0; i < MOST_ATTEMPTS; i++) {
        const Outcome outcome = attempt(crout);
        factors->unstable = outcome == UNSTABLE;
        if (outcome == FACTORED || (factors->unstable && request->has_alternative))
            return LAMINA_OK;
        if (outcome == TOO_FULL)
            factors->drop = fmax(factors->drop * (factors->drop < 1e-5 ? 10 : 4), 1e-8);
        else
            factors->shift = fmax(factors->shift * (factors->shift < 1e-4 ? 30 : 4), fmax(0.1 * factors->drop, 1e-12));
    }
    return FAIL(error, LAMINA_UNAVAILABLE, "the incomplete factors break down at any shift; try another --pc");
}

Status factors_create(Error *error, const FactorRequest *request, Factors *factors) {
    *factors = (Factors){0};
    Crout crout = {.factors = factors,
                   .room = larger(request->budget - request->rows->rows, 0) / 2,
                   .sides = request->columns != NULL ? 2 : 1,
                   .side = {{.source = request->rows, .lines = &factors->upper},
                            {.source = request->columns, .lines = &factors->lower_transposed}}};
    const Status status = factorise(error, request, &crout);
    for (Triangle *t = crout.side; t < crout.side + crout.sides; t++) {
        free(t->cursor);
        free(t->waiting);
        free(t->next_waiting);
        free(t->dense);
        free(t->touched);
        free(t->touched_at);
    }
    return status;
}

void factors_destroy(Factors *factors) {
    csr_destroy(&factors->upper);
    csr_destroy(&factors->lower_transposed);
    free(factors->pivots);
    *factors = (Factors){0};
}
