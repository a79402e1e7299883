/* Only the indices are sorted, and only once. Values are then gathered and summed, in a fixed order. */
#include "sparse/assembly/triplets.h"

#include "base/integer.h"
#include "base/memory.h"
#include "base/text.h"
#include "comm/counts.h"
#include "comm/sample.h"
#include "sparse/exchange.h"

#include <inttypes.h>
#include <string.h>

typedef struct Position {
    int64_t row; /* global, from 0 */
    int64_t column;
} Position;

typedef struct Term {
    int64_t column;
    int64_t index;
} Term;

/* Its arrays are the engine's. */
typedef struct Assembler {
    Engine engine;
    const CallerTriplets *given;
    Summation *summation;
    Layout rows;
    Position *arrived;
    int64_t *first_term; /* of each row, and one more */
    Term *terms;
    int64_t *offsets; /* the summed rows, counted as the caller does */
    int64_t *columns;
} Assembler;

/* Of one of the rank's own triplets, or of one that has arrived. */
static Position position_of(const Assembler *assembler, int64_t index) {
    const CallerTriplets *given = assembler->given;
    if (index >= given->count)
        return assembler->arrived[index - given->count];
    return (Position){index_at(given->rows, index) - given->base, index_at(given->columns, index) - given->base};
}

static Status check_indices(const Job *job, Error *error, const CallerTriplets *given, int64_t rows, int64_t columns) {
    if (given->count > 0 && (given->rows.items == NULL || given->columns.items == NULL))
        return FAIL(error, LAMINA_BAD_INPUT, "the rows or the columns are NULL on a rank that has triplets");
    const int64_t base = given->base;
    int64_t first = given->count;
#pragma omp parallel for reduction(min : first) num_threads(job->threads)
    for (int64_t index = 0; index < given->count; index++) {
        const int64_t row = index_at(given->rows, index), column = index_at(given->columns, index);
        if (row < base || row - base >= rows || column < base || column - base >= columns)
            first = smaller(first, index);
    }
    if (first == given->count)
        return LAMINA_OK;
    return FAIL(error, LAMINA_BAD_INPUT,
                "triplet %" PRId64 " of rank %d is at row %" PRId64 " and column %" PRId64 ", outside the %s by %s "
                "matrix; indices are global, and count from %" PRId64,
                first + base, job->rank, index_at(given->rows, first), index_at(given->columns, first),
                text_count(rows).text, text_count(columns).text, base);
}

/* Local: makes a neighbour of each rank whose count is not 0. */
static Status list_neighbours(Job *job, const int *counts, Neighbour **list, int *length, int32_t *items) {
    int64_t neighbours = 0, total = 0;
    for (int rank = 0; rank < job->ranks; rank++) {
        neighbours += counts[rank] > 0;
        total += counts[rank];
    }
    if (total >= MAX_LOCAL_SIZE)
        return FAIL(&job->error, LAMINA_UNAVAILABLE,
                    "a rank would send or receive %s triplets or more; give each rank more of those in its own rows",
                    text_count(MAX_LOCAL_SIZE).text);
    TRY(ALLOCATE(&job->error, *list, neighbours));
    for (int rank = 0; rank < job->ranks; rank++) {
        if (counts[rank] > 0)
            (*list)[(*length)++] = (Neighbour){rank, *items, counts[rank]};
        *items += counts[rank];
    }
    return LAMINA_OK;
}

static Status plan_messages(Assembler *assembler) {
    Engine *engine = &assembler->engine;
    Job *job = engine->job;
    Summation *summation = assembler->summation;
    HaloPlan *plan = &summation->plan;
    const int64_t count = job->ranks > 1 ? summation->count : 0;
    int *to = NEW_HOST_ARRAY(engine, to, job->ranks), *from = NEW_HOST_ARRAY(engine, from, job->ranks);
    MPI_Request *requests = engine_allocate(engine, &engine->host_arena, job->ranks, sizeof(MPI_Request));
    TRY(engine_agree(engine));
    memset(to, 0, (size_t)job->ranks * sizeof *to);
    for (int64_t index = 0; index < count; index++) {
        const int64_t row = position_of(assembler, index).row;
        if (layout_own_index(&assembler->rows, row) >= 0)
            continue;
        int *items = &to[layout_owner(&assembler->rows, row)];
        *items += *items < MAX_LOCAL_SIZE;
    }
    counts_trade(job, to, from, requests);
    TRY(job_agree(job, list_neighbours(job, to, &plan->targets, &plan->target_count, &plan->sends)));
    TRY(job_agree(job, list_neighbours(job, from, &plan->sources, &plan->source_count, &plan->ghosts)));
    TRY(job_agree(job, ALLOCATE(&job->error, summation->sent, plan->sends)));
    int *next = to;
    for (const Neighbour *target = plan->targets; target < plan->targets + plan->target_count; target++)
        next[target->rank] = target->first;
    for (int64_t index = 0; index < count; index++) {
        const int64_t row = position_of(assembler, index).row;
        if (layout_own_index(&assembler->rows, row) < 0)
            summation->sent[next[layout_owner(&assembler->rows, row)]++] = index;
    }
    return LAMINA_OK;
}

static Status send_positions(Assembler *assembler) {
    Engine *engine = &assembler->engine;
    const HaloPlan *plan = &assembler->summation->plan;
    Position *outgoing = NEW_HOST_ARRAY(engine, outgoing, plan->sends);
    NEW_HOST_ARRAY(engine, assembler->arrived, plan->ghosts);
    TRY(engine_agree(engine));
    for (int32_t item = 0; item < plan->sends; item++)
        outgoing[item] = position_of(assembler, assembler->summation->sent[item]);
    TRY(exchange_items(engine, plan, outgoing, assembler->arrived, sizeof *outgoing));
    engine_free(engine, outgoing);
    return LAMINA_OK;
}

/* A counting sort, which keeps the order within a row. */
static Status sort_by_rows(Assembler *assembler) {
    Engine *engine = &assembler->engine;
    const Layout *rows = &assembler->rows;
    const Summation *summation = assembler->summation;
    const int64_t all = summation->count + summation->plan.ghosts;
    int64_t *first = assembler->first_term = NEW_HOST_ARRAY(engine, first, (int64_t)rows->count + 2);
    NEW_HOST_ARRAY(engine, assembler->terms, all - summation->plan.sends);
    TRY(engine_agree(engine));
    memset(first, 0, ((size_t)rows->count + 2) * sizeof *first);
    for (int64_t index = 0; index < all; index++) {
        const int64_t row = layout_own_index(rows, position_of(assembler, index).row);
        if (row >= 0)
            first[row + 2]++;
    }
    for (int32_t row = 0; row < rows->count; row++)
        first[row + 2] += first[row + 1];
    for (int64_t index = 0; index < all; index++) {
        const Position at = position_of(assembler, index);
        const int64_t row = layout_own_index(rows, at.row);
        if (row >= 0)
            assembler->terms[first[row + 1]++] = (Term){at.column, index};
    }
    return LAMINA_OK;
}

static int compare_terms(const void *one, const void *other) {
    const Term *a = one, *b = other;
    return a->column != b->column ? (a->column > b->column) - (a->column < b->column)
                                  : (a->index > b->index) - (a->index < b->index);
}

/* Returns the number of different columns. */
static int64_t sort_row(Term *terms, int64_t count) {
    int64_t sorted = 1, different = count > 0;
    while (sorted < count && terms[sorted].column >= terms[sorted - 1].column)
        sorted++;
    if (sorted < count)
        qsort(terms, (size_t)count, sizeof *terms, compare_terms);
    for (int64_t k = 1; k < count; k++)
        different += terms[k].column != terms[k - 1].column;
    return different;
}

static Status find_nonzeros(Assembler *assembler) {
    Engine *engine = &assembler->engine;
    Job *job = engine->job;
    Summation *summation = assembler->summation;
    const int32_t rows = assembler->rows.count;
    const int64_t *first = assembler->first_term, base = assembler->given->base;
    Term *terms = assembler->terms;
    int64_t *offsets = assembler->offsets = NEW_HOST_ARRAY(engine, offsets, (int64_t)rows + 1);
    TRY(engine_agree(engine));
#pragma omp parallel for schedule(dynamic, 256) num_threads(job->threads)
    for (int32_t row = 0; row < rows; row++)
        offsets[row + 1] = sort_row(terms + first[row], first[row + 1] - first[row]);
    offsets[0] = base;
    for (int32_t row = 0; row < rows; row++)
        offsets[row + 1] += offsets[row];
    summation->nonzeros = offsets[rows] - base;
    TRY(job_agree(job, ALLOCATE(&job->error, summation->term_begin, summation->nonzeros + 1)));
    TRY(job_agree(job, ALLOCATE(&job->error, summation->term, first[rows])));
    NEW_HOST_ARRAY(engine, assembler->columns, summation->nonzeros);
    TRY(engine_agree(engine));
#pragma omp parallel for num_threads(job->threads)
    for (int32_t row = 0; row < rows; row++) {
        for (int64_t k = first[row], nonzero = offsets[row] - base; k < first[row + 1]; k++) {
            summation->term[k] = terms[k].index;
            if (k > first[row] && terms[k].column == terms[k - 1].column)
                continue;
            assembler->columns[nonzero] = terms[k].column + base;
            summation->term_begin[nonzero++] = k;
        }
    }
    summation->term_begin[summation->nonzeros] = first[rows];
    ENGINE_FREE_ALL(engine, terms, first, assembler->arrived);
    return LAMINA_OK;
}

/* `width` doubles make a value. The sums are the engine's. */
static Status sum_values(Engine *engine, const Summation *summation, const double *values, int64_t width,
                         const double **sums) {
    Job *job = engine->job;
    const HaloPlan *plan = &summation->plan;
    const int64_t own = summation->count;
    TRY(job_agree(job, own > 0 && values == NULL
                           ? FAIL(&job->error, LAMINA_BAD_INPUT, "the values are NULL on a rank that has triplets")
                           : LAMINA_OK));
    double *outgoing = NEW_HOST_ARRAY(engine, outgoing, width * plan->sends);
    double *arrived = NEW_HOST_ARRAY(engine, arrived, width * plan->ghosts);
    double *summed = NEW_HOST_ARRAY(engine, summed, width * summation->nonzeros);
    TRY(engine_agree(engine));
    for (int64_t item = 0; own > 0 && item < plan->sends; item++)
        for (int64_t part = 0; part < width; part++)
            outgoing[width * item + part] = values[width * summation->sent[item] + part];
    TRY(exchange_items(engine, plan, outgoing, arrived, (size_t)width * sizeof *values));
    for (int64_t part = 0; part < width; part++) {
#pragma omp parallel for num_threads(job->threads)
        for (int64_t nonzero = 0; nonzero < summation->nonzeros; nonzero++) {
            double sum = 0;
            for (int64_t k = summation->term_begin[nonzero]; k < summation->term_begin[nonzero + 1]; k++) {
                const int64_t term = summation->term[k];
                sum += term < own ? values[width * term + part] : arrived[width * (term - own) + part];
            }
            summed[width * nonzero + part] = sum;
        }
    }
    ENGINE_FREE_ALL(engine, outgoing, arrived);
    *sums = summed;
    return LAMINA_OK;
}

static Status assemble(Assembler *assembler, DistMatrix *matrix, Origin *origin) {
    Job *job = assembler->engine.job;
    const CallerTriplets *given = assembler->given;
    TRY(rows_check_counts(job, given->own_rows, given->unknowns));
    TRY(layout_create(job, given->own_rows, &assembler->rows));
    const int64_t columns = job_sum(job, smaller(given->unknowns, INT32_MAX));
    TRY(job_agree(job, check_indices(job, &job->error, given, assembler->rows.total, columns)));
    TRY(plan_messages(assembler));
    TRY(send_positions(assembler));
    TRY(sort_by_rows(assembler));
    TRY(find_nonzeros(assembler));
    CallerRows rows = {.count = given->own_rows,
                       .unknowns = given->unknowns,
                       .offsets = {assembler->offsets, sizeof *assembler->offsets},
                       .columns = {assembler->columns, sizeof *assembler->columns},
                       .base = given->base,
                       .is_complex = given->is_complex};
    TRY(sum_values(&assembler->engine, assembler->summation, given->values, 1 + given->is_complex, &rows.values));
    return rows_build(job, &rows, matrix, origin);
}

Status triplets_build(Job *job, const CallerTriplets *triplets, DistMatrix *matrix, Origin *origin,
                      Summation *summation) {
    *summation = (Summation){.count = triplets->count};
    Assembler assembler = {.given = triplets, .summation = summation};
    engine_open_host(&assembler.engine, job);
    const Status status = assemble(&assembler, matrix, origin);
    engine_close(&assembler.engine);
    layout_destroy(&assembler.rows);
    return status;
}

Status triplets_set_values(Job *job, const Summation *summation, const Origin *origin, const double *values,
                           DistMatrix *matrix) {
    Engine engine;
    engine_open_host(&engine, job);
    const double *sums = NULL;
    Status status = sum_values(&engine, summation, values, dist_matrix_rows_per_unknown(matrix), &sums);
    if (status == LAMINA_OK)
        status = rows_set_values(job, origin, sums, matrix);
    engine_close(&engine);
    return status;
}

void summation_destroy(Summation *summation) {
    halo_plan_destroy(&summation->plan);
    free(summation->sent);
    free(summation->term_begin);
    free(summation->term);
}
