/* Choosing each rank's rows so that the ranks hold equal numbers of nonzeros. */
#ifndef LAMINA_SPARSE_ASSEMBLY_BALANCE_H
#define LAMINA_SPARSE_ASSEMBLY_BALANCE_H

#include "comm/layout.h"

/* Collective: near-equal counts of indices. */
Status balance_evenly(Job *job, int64_t total, Layout *layout);

/* Collective. `entries_before` has counted->count + 1 running totals, from 0, of the nonzeros in this rank's rows of
 * `counted`. Each cut of `balanced` is the row boundary nearest to the ideal one, then rounded by align_rows().
 * `reals` is 2 for complex rows and nonzeros, else 1. */
Status balance_by_nonzeros(Job *job, const Layout *counted, const int64_t *entries_before, int32_t reals,
                           Layout *balanced);

/* Collective: the columns that go with `rows`. They are the same ranges in a square matrix, else even ones. */
Status balance_columns(Job *job, const Layout *rows, int64_t total, Layout *columns);

/* Turns counts[1..length] into running totals, with counts[0] = 0. */
void running_totals(const Job *job, int64_t *counts, int64_t length);

/* The index of the running total nearest to `target`, which is in [totals[0], totals[length]). */
int64_t nearest_total(const int64_t *totals, int64_t length, int64_t target);

#endif
