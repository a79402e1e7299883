#include "precond/ilu/substitution.h"

#include "base/integer.h"
#include "base/memory.h"

enum { MOST_TERMS = 8 };

Status substitution_create(Error *error, int32_t inputs, int32_t outputs, int64_t tasks, int64_t terms,
                           Substitution *list) {
    *list = (Substitution){.inputs = inputs, .outputs = outputs, .levels = 1};
    if (larger(terms, inputs + tasks) >= INT32_MAX)
        return FAIL(error, LAMINA_UNAVAILABLE, "a rank's incomplete factors are past 2^31 nonzeros; use more ranks");
    TRY(ALLOCATE_ZEROED(error, list->level_begin, 2));
    TRY(ALLOCATE_ZEROED(error, list->task_begin, tasks + 1));
    TRY(ALLOCATE(error, list->source, terms));
    TRY(ALLOCATE(error, list->factor, terms));
    return ALLOCATE(error, list->output_slot, outputs);
}

void substitution_destroy(Substitution *list) {
    free(list->level_begin);
    free(list->task_begin);
    free(list->source);
    free(list->factor);
    free(list->output_slot);
    *list = (Substitution){0};
}

typedef struct Term {
    int32_t ready; /* the first level that may read it */
    int32_t source;
    double factor;
} Term;

typedef struct Leveler {
    Substitution cut; /* with short tasks, not yet sorted */
    int32_t *ready;   /* for each of its slots */
    int32_t *moved;   /* where each slot of one list is in the next */
    Term *terms;      /* of one task, and behind them its parts */
    int32_t *order;
    int32_t levels;
} Leveler;

static int compare_terms(const void *left, const void *right) {
    const Term *one = left, *other = right;
    return one->ready != other->ready ? one->ready - other->ready : one->source - other->source;
}

/* Parts become ready in the order that they are made, so the earliest term heads one of two queues. */
static int32_t cut_task(Leveler *leveler, int32_t length) {
    Term *terms = leveler->terms;
    if (length > MOST_TERMS)
        qsort(terms, (size_t)length, sizeof *terms, compare_terms);
    for (int32_t own = 0, part = length, end = length;; end++) {
        const int32_t left = length - own + end - part;
        const int32_t taken = left <= MOST_TERMS ? left : (int32_t)smaller(left - MOST_TERMS + 1, MOST_TERMS);
        const int32_t slot = substitution_begin_task(&leveler->cut);
        int32_t level = 0;
        for (int32_t i = 0; i < taken; i++) {
            const bool is_own = own < length && (part == end || terms[own].ready <= terms[part].ready);
            const Term term = terms[is_own ? own++ : part++];
            substitution_add_term(&leveler->cut, term.source, term.factor);
            level = (int32_t)larger(level, term.ready);
        }
        leveler->ready[slot] = level + 1;
        leveler->levels = (int32_t)larger(leveler->levels, level + 1);
        if (taken == left)
            return slot;
        terms[end] = (Term){level + 1, slot, 1};
    }
}

static void cut_tasks(Leveler *leveler, const Substitution *list) {
    for (int32_t slot = 0; slot < list->inputs; slot++)
        leveler->moved[slot] = slot;
    for (int32_t task = 0; task < list->tasks; task++) {
        int32_t length = 0;
        for (int32_t term = list->task_begin[task]; term < list->task_begin[task + 1]; term++) {
            const int32_t source = leveler->moved[list->source[term]];
            leveler->terms[length++] = (Term){leveler->ready[source], source, list->factor[term]};
        }
        leveler->moved[list->inputs + task] = cut_task(leveler, length);
    }
    for (int32_t i = 0; i < list->outputs; i++)
        leveler->cut.output_slot[i] = leveler->moved[list->output_slot[i]];
}

static Status sort_tasks(Error *error, Leveler *leveler, Substitution *leveled) {
    const Substitution *cut = &leveler->cut;
    TRY(substitution_create(error, cut->inputs, cut->outputs, cut->tasks, cut->task_begin[cut->tasks], leveled));
    int32_t *begin = NULL;
    TRY(ALLOCATE_ZEROED(error, begin, leveler->levels + 2));
    const int32_t *after = leveler->ready + cut->inputs; /* each task's level, plus 1 */
    for (int32_t task = 0; task < cut->tasks; task++)
        begin[after[task] + 1]++;
    for (int32_t level = 1; level <= leveler->levels; level++)
        begin[level + 1] += begin[level];
    for (int32_t task = 0; task < cut->tasks; task++)
        leveler->order[begin[after[task]]++] = task;
    for (const int32_t *task = leveler->order; task < leveler->order + cut->tasks; task++) {
        leveler->moved[cut->inputs + *task] = substitution_begin_task(leveled);
        for (int32_t term = cut->task_begin[*task]; term < cut->task_begin[*task + 1]; term++)
            substitution_add_term(leveled, leveler->moved[cut->source[term]], cut->factor[term]);
    }
    for (int32_t i = 0; i < cut->outputs; i++)
        leveled->output_slot[i] = leveler->moved[cut->output_slot[i]];
    free(leveled->level_begin);
    leveled->level_begin = begin;
    leveled->levels = leveler->levels;
    return LAMINA_OK;
}

static Status make_levels(Error *error, Leveler *leveler, const Substitution *list, Substitution *leveled) {
    int64_t parts = 0;
    int64_t longest = 0;
    for (int32_t task = 0; task < list->tasks; task++) {
        const int64_t length = list->task_begin[task + 1] - list->task_begin[task];
        parts += larger(length - 2, 0) / (MOST_TERMS - 1);
        longest = larger(longest, length);
    }
    const int64_t tasks = list->tasks + parts;
    TRY(substitution_create(error, list->inputs, list->outputs, tasks, list->task_begin[list->tasks] + parts,
                            &leveler->cut));
    TRY(ALLOCATE_ZEROED(error, leveler->ready, list->inputs + tasks));
    TRY(ALLOCATE(error, leveler->moved, list->inputs + tasks));
    TRY(ALLOCATE(error, leveler->terms, 2 * longest));
    TRY(ALLOCATE(error, leveler->order, tasks));
    cut_tasks(leveler, list);
    return sort_tasks(error, leveler, leveled);
}

Status substitution_in_levels(Error *error, const Substitution *list, Substitution *leveled) {
    Leveler leveler = {0};
    *leveled = (Substitution){0};
    const Status status = make_levels(error, &leveler, list, leveled);
    substitution_destroy(&leveler.cut);
    free(leveler.ready);
    free(leveler.moved);
    free(leveler.terms);
    free(leveler.order);
    return status;
}
