#include "sparse/ties.h"

#include "base/integer.h"
#include "base/memory.h"
#include "sparse/assembly/row.h"

#include <math.h>

enum { MOST_NONZEROS = 1 << 22, MOST_MASTERS = 64, MASTERS_PER_NONZERO = 8 };

void ties_destroy(Ties *ties) {
    free(ties->items);
    free(ties->order);
    csr_destroy(&ties->c);
    free(ties->unknown);
    free(ties->is_fixed);
    free(ties->masters);
    *ties = (Ties){0};
}

/* A Tie begins with its multiplier. */
int32_t ties_find(const Ties *ties, int64_t multiplier) {
    const Tie *tie = bsearch(&multiplier, ties->items, (size_t)ties->count, sizeof *tie, compare_integers);
    return (int32_t)(tie - ties->items);
}

double ties_coefficient(const Ties *ties, int32_t tie, int64_t unknown) {
    FOR_EACH_ENTRY (entry, &ties->c, tie)
        if (ties->unknown[ties->c.column[entry]] == unknown)
            return ties->c.value[entry];
    return 0;
}

static int64_t column_of(Entry entry) {
    return entry.column < 0 ? ~entry.column : entry.column;
}

static Status list_unknowns(Error *error, const Entry *all, int64_t total, Ties *ties) {
    TRY(ALLOCATE(error, ties->unknown, total));
    for (int64_t k = 0; k < total; k++)
        ties->unknown[k] = column_of(all[k]);
    qsort(ties->unknown, (size_t)total, sizeof *ties->unknown, compare_integers);
    int32_t unknowns = 0;
    for (int64_t k = 0; k < total; k++) {
        if (k == 0 || ties->unknown[k] != ties->unknown[unknowns - 1])
            ties->unknown[unknowns++] = ties->unknown[k];
        ties->count += k == 0 || all[k].row != all[k - 1].row;
    }
    return csr_create(error, ties->count, unknowns, total, &ties->c);
}

static Status fill_ties(Error *error, const Entry *all, int64_t total, Ties *ties) {
    TRY(list_unknowns(error, all, total, ties));
    TRY(ALLOCATE(error, ties->items, ties->count));
    TRY(ALLOCATE(error, ties->order, ties->count));
    TRY(ALLOCATE_ZEROED(error, ties->is_fixed, ties->c.columns));
    TRY(ALLOCATE(error, ties->masters, MASTERS_PER_NONZERO * total));
    for (int64_t k = 0, tie = -1; k < total; k++) {
        if (k == 0 || all[k].row != all[k - 1].row)
            ties->items[++tie] = (Tie){.multiplier = all[k].row, .slave = NO_SLAVE};
        const int64_t *unknown = bsearch(&(int64_t){column_of(all[k])}, ties->unknown, (size_t)ties->c.columns,
                                         sizeof *unknown, compare_integers);
        ties->c.column[k] = (int32_t)(unknown - ties->unknown);
        ties->c.value[k] = all[k].value;
        ties->c.row_begin[tie + 1] = k + 1;
        ties->is_fixed[ties->c.column[k]] = all[k].column < 0;
    }
    return LAMINA_OK;
}

/* An unknown is `weight` times its parent, if g is 0. The one past the last stands for zero. */
typedef struct Link {
    int32_t parent;
    double weight;
} Link;

static Link find_root(Link *links, int32_t unknown) {
    double weight = 1;
    for (; links[unknown].parent != unknown; unknown = links[unknown].parent) {
        const Link above = links[links[unknown].parent];
        links[unknown] = (Link){above.parent, links[unknown].weight * above.weight};
        weight *= links[unknown].weight;
    }
    return (Link){unknown, weight};
}

/* As at a corner where two supported faces or two periodic pairs meet: a tie of one or two unknowns that closes a loop.
 */
static Status mark_redundant(Error *error, Ties *ties) {
    const int32_t zero = ties->c.columns;
    Link *links = NULL;
    TRY(ALLOCATE(error, links, (int64_t)zero + 1));
    for (int32_t unknown = 0; unknown <= zero; unknown++)
        links[unknown] = (Link){unknown < zero && ties->is_fixed[unknown] ? zero : unknown, 1};
    for (int32_t tie = 0; tie < ties->count; tie++) {
        Link ends[2] = {{zero, 1}, {zero, 1}};
        if (csr_row_length(&ties->c, tie) > 2)
            continue;
        FOR_EACH_ENTRY (entry, &ties->c, tie) {
            Link *end = &ends[entry - ties->c.row_begin[tie]];
            *end = find_root(links, ties->c.column[entry]);
            end->weight *= ties->c.value[entry];
        }
        const Link low = ends[ends[1].parent < ends[0].parent], high = ends[ends[1].parent >= ends[0].parent];
        if (low.parent != high.parent)
            links[low.parent] = (Link){high.parent, -high.weight / low.weight};
        else if (low.parent == zero || fabs(low.weight + high.weight) <= 1e-12 * fabs(low.weight))
            ties->items[tie].slave = TIE_IS_REDUNDANT;
    }
    free(links);
    return LAMINA_OK;
}

/* For each unknown, the ties without a slave that it is in. */
typedef struct Membership {
    int32_t count;
    int32_t sum; /* of their numbers without carries, which is the number of the last */
} Membership;

static void change_membership(const Ties *ties, int32_t tie, int32_t change, Membership *members) {
    FOR_EACH_ENTRY (entry, &ties->c, tie) {
        members[ties->c.column[entry]].count += change;
        members[ties->c.column[entry]].sum ^= tie;
    }
}

/* The largest coefficient among the unknowns that are in no other tie, if it has this share of the largest of all. */
static bool choose_slave(const Ties *ties, int32_t number, const Membership *members, double share) {
    Tie *tie = &ties->items[number], best = *tie;
    double largest = 0;
    FOR_EACH_ENTRY (entry, &ties->c, number) {
        const int32_t unknown = ties->c.column[entry];
        const double value = ties->is_fixed[unknown] ? 0 : ties->c.value[entry];
        largest = fmax(largest, fabs(value));
        if (members[unknown].count == 1 && value != 0 && fabs(value) >= fabs(best.pivot))
            best = (Tie){.multiplier = tie->multiplier, .slave = unknown, .pivot = value};
    }
    if (best.slave == NO_SLAVE || fabs(best.pivot) < share * largest)
        return false;
    *tie = best;
    return true;
}

/* Each tie that gets its slave may leave an unknown in only one other. Returns how many have one. */
static int32_t choose_slaves(Ties *ties, Membership *members, double share, int32_t chosen) {
    for (int32_t first = 0, next = chosen; first < ties->count; first++) {
        if (ties->items[first].slave == NO_SLAVE && choose_slave(ties, first, members, share))
            ties->order[chosen++] = first;
        for (; next < chosen; next++) {
            change_membership(ties, ties->order[next], -1, members);
            FOR_EACH_ENTRY (entry, &ties->c, ties->order[next]) {
                const Membership left = members[ties->c.column[entry]];
                if (left.count == 1 && ties->items[left.sum].slave == NO_SLAVE &&
                    choose_slave(ties, left.sum, members, share))
                    ties->order[chosen++] = left.sum;
            }
        }
    }
    return chosen;
}

/* `tie_of` is one more than the tie of each slave. Returns the number of terms, which have room for twice the most. */
static int64_t substitute(const Ties *ties, int32_t number, const int32_t *tie_of, RowEntry *terms) {
    const Tie *tie = &ties->items[number];
    int64_t count = 0;
    FOR_EACH_ENTRY (entry, &ties->c, number) {
        const int32_t unknown = ties->c.column[entry];
        const double weight = -ties->c.value[entry] / tie->pivot;
        if (unknown == tie->slave || ties->is_fixed[unknown])
            continue;
        if (tie_of[unknown] == 0) {
            terms[count++] = (RowEntry){ties->unknown[unknown], weight};
            continue;
        }
        const Tie *later = &ties->items[tie_of[unknown] - 1];
        for (int64_t k = later->first_master; k < later->end_master; k++)
            terms[count++] = (RowEntry){ties->masters[k].unknown, weight * ties->masters[k].weight};
    }
    return row_sort_and_sum(terms, count);
}

/* Weights that are far from 1 would ruin the matrix that is left. */
static bool find_masters(Ties *ties, int32_t *tie_of, RowEntry *terms) {
    int64_t used = 0;
    for (int32_t place = ties->slaves - 1; place >= 0; place--) {
        Tie *tie = &ties->items[ties->order[place]];
        const int64_t count = substitute(ties, ties->order[place], tie_of, terms);
        if (count > MOST_MASTERS || used + count > MASTERS_PER_NONZERO * csr_nonzeros(&ties->c))
            return false;
        tie->first_master = used;
        for (const RowEntry *term = terms; term < terms + count; term++) {
            if (fabs(term->value) > 1e4)
                return false;
            ties->masters[used++] = (Master){term->column, term->value};
        }
        tie->end_master = used;
        tie_of[tie->slave] = ties->order[place] + 1;
    }
    return true;
}

static Status solve_for_slaves(Error *error, Ties *ties) {
    Membership *members = NULL;
    int32_t *tie_of = NULL;
    RowEntry *terms = NULL;
    int64_t longest = 0;
    for (int32_t tie = 0; tie < ties->count; tie++)
        longest = larger(longest, csr_row_length(&ties->c, tie));
    TRY(mark_redundant(error, ties));
    Status status = ALLOCATE_ZEROED(error, members, ties->c.columns);
    status = status == LAMINA_OK ? ALLOCATE_ZEROED(error, tie_of, ties->c.columns) : status;
    status = status == LAMINA_OK ? ALLOCATE(error, terms, 2 * longest * MOST_MASTERS) : status;
    if (status == LAMINA_OK) {
        for (int32_t tie = 0; tie < ties->count; tie++) {
            if (ties->items[tie].slave == NO_SLAVE)
                change_membership(ties, tie, 1, members);
            ties->slaves += ties->items[tie].slave == NO_SLAVE;
        }
        const int32_t chosen = choose_slaves(ties, members, 1e-3, choose_slaves(ties, members, 0.9, 0));
        if (chosen < ties->slaves || !find_masters(ties, tie_of, terms))
            ties_destroy(ties);
    }
    free(members);
    free(tie_of);
    free(terms);
    return status;
}

Status ties_create(Job *job, const Entry *own, int64_t count, Ties *ties) {
    const int64_t total = job_sum(job, count), first = job_sum_before(job, count);
    Entry *all = NULL;
    *ties = (Ties){0};
    if (total == 0 || total > MOST_NONZEROS)
        return LAMINA_OK;
    Status status = job_agree(job, ALLOCATE_ZEROED(&job->error, all, total));
    if (status == LAMINA_OK) {
        memcpy(all + first, own, (size_t)count * sizeof *own);
        MPI_Allreduce(MPI_IN_PLACE, all, (int)(total * (int64_t)(sizeof *all / sizeof(uint64_t))), MPI_UINT64_T,
                      MPI_BOR, job->comm);
        status = fill_ties(&job->error, all, total, ties);
    }
    free(all);
    return job_agree(job, status == LAMINA_OK ? solve_for_slaves(&job->error, ties) : status);
}

void ties_solve(const Ties *ties, const double *g, double *x) {
    for (int32_t place = ties->slaves - 1; place >= 0; place--) {
        const int32_t number = ties->order[place];
        const Tie *tie = &ties->items[number];
        double rest = g[number];
        FOR_EACH_ENTRY (entry, &ties->c, number)
            rest -= ties->c.column[entry] != tie->slave ? ties->c.value[entry] * x[ties->c.column[entry]] : 0;
        x[tie->slave] = rest / tie->pivot;
    }
}

void ties_solve_transposed(const Ties *ties, double *forces, double *work) {
    memset(work, 0, (size_t)ties->c.columns * sizeof *work);
    for (const int32_t *number = ties->order; number < ties->order + ties->slaves; number++) {
        const Tie *tie = &ties->items[*number];
        forces[*number] = (forces[*number] - work[tie->slave]) / tie->pivot;
        FOR_EACH_ENTRY (entry, &ties->c, *number)
            work[ties->c.column[entry]] += ties->c.value[entry] * forces[*number];
    }
}
